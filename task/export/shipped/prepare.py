"""The task was exported already split, so preparing it is only copying."""

import shutil
from pathlib import Path


def prepare(raw: Path, public: Path, private: Path) -> None:
    """`raw` is a copy of the export's folder that holds public/ and private/."""
    if not (raw / "public").is_dir() or not (raw / "private").is_dir():
        raise FileNotFoundError(f"{raw} has no public/ and private/. This task came prepared; see the export's README.")
    shutil.copytree(raw / "public", public, dirs_exist_ok=True)
    shutil.copytree(raw / "private", private, dirs_exist_ok=True)
