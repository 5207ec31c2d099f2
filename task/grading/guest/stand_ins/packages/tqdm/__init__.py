"""Stands in for the progress bar, which nobody would see."""

from typing import Any


def tqdm(iterable: Any, *_: Any, **__: Any) -> Any:
    return iterable
