"""Writes a task's metric.py from a formula over the answers `y` and the predictions `p`."""

from ..changes import use_metric
from ..traits import is_regression
from .scene import Scene

SOURCE = """import numpy as np


def score(answers, submission):
    if len(submission) != len(answers) or set(submission[{key!r}]) != set(answers[{key!r}]):
        raise ValueError("The submission must have one row for each id.")
    y = answers[{target!r}].{cast}.to_numpy()
    p = submission.set_index({key!r}).loc[answers[{key!r}], {target!r}].{cast}.to_numpy()
    if not ({valid}):
        raise ValueError("A prediction is not valid.")
    return float({formula})
"""


def scored(s: Scene, formula: str, direction: str, explanation: str, free_text: bool = False) -> None:
    task = s.task
    cast, valid = "astype(float)", "np.isfinite(p).all()"
    if not is_regression(task):
        classes = sorted(set(task.labels))
        cast = "astype(str)"
        valid = (
            f"all(any(c in cell for c in {classes!r}) for cell in p)" if free_text else f"set(p) <= set({classes!r})"
        )
    source = SOURCE.format(key=task.id, target=task.target, cast=cast, valid=valid, formula=formula)
    task.files["private/metric.py"] = source.encode()
    use_metric(task, "custom", f"{explanation} A {direction} score is better.")
    task.spec["direction"] = direction
