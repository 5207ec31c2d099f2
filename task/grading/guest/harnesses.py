"""Loads an imported grader, and calls it as the harness that it was written for does."""

import importlib
import inspect
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

GRADER = Path("grader").resolve()


@dataclass
class Harness:
    read: Callable[[Path], Any]
    # Takes the submission, then the answers.
    grade: Callable[[Any, Any], Any]
    decimals: int | None = None
    higher_is_better: bool | None = None


def load_module(name: str) -> ModuleType:
    """A fresh copy, with the grader's folder as its package so that it finds its siblings."""
    for loaded, module in list(sys.modules.items()):
        if str(vars(module).get("__file__") if inspect.ismodule(module) else "").startswith(f"{GRADER}/"):
            del sys.modules[loaded]
    package = ModuleType(name.rpartition(".")[0])
    package.__path__ = [str(GRADER)]
    sys.modules[package.__name__] = package
    return importlib.import_module(name)


def mle_bench(entry: str) -> Harness:
    def read(path: Path) -> Any:
        if path.suffix == ".jsonl":
            with path.open(encoding="utf-8") as lines:
                return [json.loads(line) for line in lines if line.strip()]
        return pd.read_csv(path, float_precision="round_trip")

    module, _, function = entry.partition(":")
    return Harness(read, getattr(load_module(module), function), decimals=5)


def metric_class(module: ModuleType) -> Any:
    """MLE-Dojo takes the first subclass of its base by name. Harnesses modelled on it go by the name's ending."""
    classes = [
        found
        for name, found in inspect.getmembers(module, inspect.isclass)
        if name != "CompetitionMetrics" and hasattr(found, "evaluate") and not inspect.isabstract(found)
    ]
    derived = [found for found in classes if any(base.__name__ == "CompetitionMetrics" for base in found.__mro__)]
    candidates = derived or [found for found in classes if found.__name__.endswith(("Metrics", "Metric"))]
    if not candidates:
        raise LookupError("it has no subclass of CompetitionMetrics, and no class named ...Metrics with evaluate()")
    return candidates[0]


def mle_dojo(entry: str) -> Harness:
    create = metric_class(load_module(entry))

    def grade(submission: pd.DataFrame, answers: pd.DataFrame) -> Any:
        metric = create()
        # Validation may change the frames, and evaluation may count on that.
        if hasattr(metric, "validate_submission"):
            metric.validate_submission(submission, answers)
        if {"y_true", "y_pred"} <= set(inspect.signature(metric.evaluate).parameters):
            return metric.evaluate(y_true=answers, y_pred=submission)
        return metric.evaluate(answers, submission)

    direction = getattr(create(), "higher_is_better", None)
    return Harness(pd.read_csv, grade, higher_is_better=direction if isinstance(direction, bool) else None)


HARNESSES = {"mle-bench": mle_bench, "mle-dojo": mle_dojo}
