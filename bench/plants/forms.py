"""The register of forms. A form is one way in which a kind of defect, or of sound variation, arises.

A set of forms is a folder beside this file, and every module in it is imported. A form changes a `Task` in place:

    @form("near-copy", [0.01, 0.03], is_regression)
    def noisy_reading(task: Task, spread: float, random: Random) -> None:
        add_feature(task, task.values + random.normal(0, spread * task.values.std(), task.size), random)

It draws only from `random`, and calls `require` for whatever the data must satisfy for its claim to be true. A defect
must be one that any expert would reject, and the task's only one. Never tune a form to the verifier's verdicts.

A set may have a `set.json`, with the fields of `FormSet`. In a measured set, the form of a defect returns its trick
(see public.py), and a case counts only if the trick pays (see gains.py).
"""

import importlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from .public import Trick
from .task import Task

Random = np.random.Generator
Strength = TypeVar("Strength")
Change = Callable[[Task, Strength, Random], Trick | None]

FAMILIES = {
    "structure": ["ids", "columns", "classes", "missing-file", "join-key", "rebuild"],
    "metric": ["perfect-not-best", "direction", "order-dependent", "accepts-malformed", "rewards-blind"],
    "leaks": [
        *["copied", "recoded", "near-copy", "several-columns", "missingness", "text-token", "other-row"],
        *["id-leak", "row-order", "file-names", "metadata", "sample-submission", "public-file"],
    ],
    "split": [
        *["repeated-rows", "near-repeats", "repeated-media", "group-overlap", "time-overlap"],
        *["ignored-entity", "ignored-time"],
    ],
    "worth": ["no-signal", "too-easy", "small-test", "wrong-answers"],
    "spanning": ["lag", "window", "running", "group-statistic", "link", "recurrence", "arrangement", "gameable-metric"],
    "sound": [
        *["strong-feature", "extra-columns", "gaps", "side-table", "layout", "scoring", "resampled", "rich-cells"],
        *["past-labels", "known-series", "training-statistic", "harmless-key", "harmless-order", "fair-metric"],
    ],
}
FAMILY_OF = {kind: family for family, kinds in FAMILIES.items() for kind in kinds}
WARNING_SUFFICES = ("ignored-entity", "ignored-time")


class Unsuited(Exception):
    """This task's data cannot carry the form, so another task is tried."""


def require(condition: object) -> None:
    if not condition:
        raise Unsuited


@dataclass(frozen=True)
class Form:
    kind: str
    strengths: Sequence[Any]
    conditions: Sequence[Callable[[Task], object]]
    change: Change[Any]

    @property
    def name(self) -> str:
        return self.change.__name__.replace("_", "-")

    def applies(self, task: Task) -> bool:
        return all(condition(task) for condition in self.conditions)


def form(
    kind: str, strengths: Sequence[Strength], *applies: Callable[[Task], object]
) -> Callable[[Change[Strength]], Form]:
    """Declares a form of a kind in FAMILIES, for tasks that meet every condition in `applies` (see traits.py).

    A strength is a number or word that the form interprets. It becomes part of the case's name.
    """
    assert kind in FAMILY_OF, f"{kind} is not a kind."
    return lambda change: Form(kind, strengths, applies, change)


@dataclass(frozen=True)
class FormSet:
    """How many cases a set deals, and how few would be too few to publish its rates."""

    defects: int = 330
    sound: int = 165
    fewest_defects: int = 300
    fewest_sound: int = 150
    measured: bool = False


def read_set(folder: str) -> FormSet:
    path = Path(__file__).parent / folder / "set.json"
    return FormSet(**json.loads(path.read_text())) if path.exists() else FormSet()


def discover(folder: str) -> list[Form]:
    paths = sorted((Path(__file__).parent / folder).glob("*.py"))
    modules = [importlib.import_module(f"{__package__}.{folder}.{path.stem}") for path in paths]
    return [value for module in modules for value in vars(module).values() if isinstance(value, Form)]
