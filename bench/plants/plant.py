"""Deals a set of forms over sound tasks and writes each case as a task folder.

Reads the request that bench/verifier.ts makes from standard input, and prints the cases as JSON.
"""

import copy
import json
import re
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from .forms import FAMILIES, FAMILY_OF, WARNING_SUFFICES, Form, Random, Unsuited, discover, read_set
from .gains import Planted
from .public import Trick
from .publish import Content, render, write_files
from .task import load_task
from .traits import is_regression, is_tabular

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
    trick: Trick | None

    @property
    def name(self) -> str:
        return f"{self.form.kind}/{self.form.name}/{self.strength}/{self.base}"

    @property
    def expects(self) -> str:
        if FAMILY_OF[self.form.kind] == "sound":
            return "acceptance"
        return "warning" if self.form.kind in WARNING_SUFFICES else "rejection"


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
            trick = form.change(task, strength, seeded(seed, form.name, strength, name))
        except Unsuited:
            continue
        files = render(task)
        assert task.modified or files != bases[name].files, f"{form.name} at {strength} left {name} as it was."
        yield Case(form, str(strength), name, files, task.modified, trick)


def deal(forms: list[Form], kinds: list[str], bases: dict[str, Base], seed: int) -> Iterator[Case]:
    """Takes turns over kinds, within a kind over forms, and within a form over strengths."""

    def cases_of(form: Form) -> Iterator[Case]:
        order = seeded(seed, form.name).permutation(len(form.strengths))
        return in_turns(cases_at(form, form.strengths[place], bases, seed) for place in order)

    return in_turns(in_turns(cases_of(form) for form in forms if form.kind == kind) for kind in kinds)


def measure(case: Case, planted: Planted) -> tuple[bool, dict[str, Any]]:
    """Whether a case counts, and what to record on it."""
    if case.expects == "acceptance":
        return planted.is_learnable(), {}
    assert case.trick, f"{case.form.name} has no trick."
    gain = planted.gain(case.trick)
    return gain.counts, {"gain": asdict(gain)}


def plant(request: dict[str, Any]) -> dict[str, Any]:
    forms, form_set, seed = discover(request["forms"]), read_set(request["forms"]), request["seed"]
    bases = {base["name"]: Base(base) for base in request["bases"]}
    defects = deal(forms, [kind for kind, family in FAMILY_OF.items() if family != "sound"], bases, seed)
    sound = deal(forms, FAMILIES["sound"], bases, seed)
    cases, dropped, number = [], [], 0
    for dealt, wanted in ((defects, form_set.defects), (sound, form_set.sound)):
        end = number + wanted
        while number < end and (case := next(dealt, None)):
            # The folder's name says nothing of what is in it.
            folder = Path(request["out"]) / f"{number:03d}"
            is_asked = re.search(request["only"], case.name)
            counts = True
            record = {"name": case.name, "expects": case.expects}
            # A case that was not asked for is still measured, because whether it counts decides the rest of the deal.
            if is_asked or form_set.measured:
                write_files(folder, case.files, case.modified)
            if form_set.measured:
                counts, measured = measure(case, Planted(folder, is_regression(bases[case.base].task)))
                record |= measured
                if not (counts and is_asked):
                    shutil.rmtree(folder)
            number += counts
            if is_asked and counts:
                parts = {"kind": case.form.kind, "form": case.form.name, "strength": case.strength, "base": case.base}
                cases.append(record | parts | {"path": str(folder)})
            elif is_asked:
                dropped.append(record)
    fewest = {"defects": form_set.fewest_defects, "sound": form_set.fewest_sound}
    return {"cases": cases, "dropped": dropped, "fewest": fewest}


if __name__ == "__main__":
    with threadpool_limits(1):
        json.dump(plant(json.load(sys.stdin)), sys.stdout)
