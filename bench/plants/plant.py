"""Deals a set of forms over sound tasks and writes each case as a task folder.

Reads the request that bench/verifier.ts makes from standard input, and prints the cases as JSON.
"""

import copy
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from .forms import FAMILIES, FAMILY_OF, WARNING_SUFFICES, Form, Random, Unsuited, discover
from .publish import Content, render, write_files
from .task import load_task
from .traits import is_tabular

DEFECTS = 330
SOUND_CASES = 165
# Tabular tasks are verified several times faster than text or media.
TABULAR_WEIGHT = 4

Item = TypeVar("Item")


class Base:
    """A sound task, with what every deal asks of it worked out once."""

    def __init__(self, entry: dict[str, Any]) -> None:
        self.task = load_task(Path(entry["path"]), entry["scoring"], Path(entry["origin"]))
        self.files = render(self.task)
        self.weight = TABULAR_WEIGHT if is_tabular(self.task) else 1


@dataclass(frozen=True)
class Case:
    form: Form
    strength: str
    base: str
    files: dict[str, Content]
    modified: dict[str, float]

    @property
    def name(self) -> str:
        return f"{self.form.kind}/{self.form.name}/{self.strength}/{self.base}"


def seeded(seed: int, *names: object) -> Random:
    """A stream of its own for each name, so that adding a form does not change the draws of the others."""
    return np.random.default_rng([seed, zlib.crc32(repr(names).encode())])


def in_turns(sources: Iterable[Iterable[Item]]) -> Iterator[Item]:
    return (item for item in chain.from_iterable(zip_longest(*sources)) if item is not None)


def cases_at(form: Form, strength: object, bases: dict[str, Base], seed: int) -> Iterator[Case]:
    """One case for each base task that can carry the form, in a weighted random order."""
    random = seeded(seed, form.name, strength)
    waits = {name: random.exponential() / bases[name].weight for name in bases}
    for name in sorted(bases, key=waits.__getitem__):
        base = bases[name].task
        if not form.applies(base):
            continue
        task = copy.deepcopy(replace(base, files={}))
        task.files = dict(base.files)
        try:
            form.change(task, strength, seeded(seed, form.name, strength, name))
        except Unsuited:
            continue
        files = render(task)
        assert task.modified or files != bases[name].files, f"{form.name} at {strength} left {name} as it was."
        yield Case(form, str(strength), name, files, task.modified)


def deal(forms: list[Form], kinds: list[str], bases: dict[str, Base], seed: int) -> Iterator[Case]:
    """Takes turns over kinds, within a kind over forms, and within a form over strengths."""

    def cases_of(form: Form) -> Iterator[Case]:
        order = seeded(seed, form.name).permutation(len(form.strengths))
        return in_turns(cases_at(form, form.strengths[place], bases, seed) for place in order)

    return in_turns(in_turns(cases_of(form) for form in forms if form.kind == kind) for kind in kinds)


def plant(request: dict[str, Any]) -> Iterator[dict[str, str]]:
    forms, seed = discover(request["forms"]), request["seed"]
    bases = {base["name"]: Base(base) for base in request["bases"]}
    defects = deal(forms, [kind for kind, family in FAMILY_OF.items() if family != "sound"], bases, seed)
    sound = deal(forms, FAMILIES["sound"], bases, seed)
    for number, case in enumerate(chain(islice(defects, DEFECTS), islice(sound, SOUND_CASES))):
        if not re.search(request["only"], case.name):
            continue
        kind = case.form.kind
        # The folder's name says nothing of what is in it.
        folder = Path(request["out"]) / f"{number:03d}"
        write_files(folder, case.files, case.modified)
        defect = "warning" if kind in WARNING_SUFFICES else "rejection"
        yield {
            "name": case.name,
            "kind": kind,
            "form": case.form.name,
            "strength": case.strength,
            "base": case.base,
            "expects": "acceptance" if FAMILY_OF[kind] == "sound" else defect,
            "path": str(folder),
        }


if __name__ == "__main__":
    json.dump(list(plant(json.load(sys.stdin))), sys.stdout)
