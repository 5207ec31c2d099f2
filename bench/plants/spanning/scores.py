"""Custom metrics. Each takes the answers, the submitted cells and one setting, and becomes a task's metric.py.

A metric may use numpy, pandas and the readers in READERS, which are copied with it. Its docstring is what contestants
are told.
"""

import inspect
from collections.abc import Callable

import numpy as np
import pandas as pd

from ..changes import use_metric
from ..task import Array, Task
from ..traits import is_regression

Score = Callable[[Array, Array, float], float]
CLASSES: list[str] = []


def as_numbers(cells: Array) -> Array:
    values = np.array([float(cell) for cell in cells])
    if not (np.abs(values) < 1e12).all():
        raise ValueError("Every prediction must be a finite number below 1e12.")
    return values


def as_lists(cells: Array, most: int) -> list[Array]:
    lists = [as_numbers(cell.split()) for cell in cells]
    if not all(1 <= len(values) <= most for values in lists):
        raise ValueError(f"A cell must hold from 1 to {most} numbers.")
    return lists


def as_classes(cells: Array) -> Array:
    if not set(cells) <= set(CLASSES):
        raise ValueError("Every prediction must be one of the classes.")
    return cells


READERS = (as_numbers, as_lists, as_classes)


def use_score(task: Task, score: Score, setting: float, direction: str) -> None:
    setting = float(f"{setting:.4g}")
    source = inspect.getsource(score)
    target = f"[{task.target!r}].to_numpy(dtype=object)"
    parts = [
        "import numpy as np\nimport pandas as pd\n\nArray = np.ndarray\n"
        f"CLASSES = {[] if is_regression(task) else sorted(set(task.labels))!r}\n",
        *(inspect.getsource(reader) for reader in READERS if reader.__name__ in source or reader is as_numbers),
        source.replace(score.__name__, "compute").replace(f'    """{score.__doc__}"""\n', ""),
        f"def score(answers, submission):\n    return compute(answers{target}, submission{target}, {setting})\n",
    ]
    task.files["private/metric.py"] = "\n\n".join(parts).encode()
    use_metric(task, "custom", f"{str(score.__doc__).format(setting)} A {direction} score is better.")
    task.spec["direction"] = direction


def sorted_error(answers: Array, cells: Array, weight: float) -> float:
    """The mean distance between sorted predictions and sorted answers, plus {} times the mean absolute error."""
    actual, predicted = as_numbers(answers), as_numbers(cells)
    return float(np.abs(np.sort(actual) - np.sort(predicted)).mean() + weight * np.abs(actual - predicted).mean())


def error_and_spread(answers: Array, cells: Array, weight: float) -> float:
    """RMSE, plus {} times the difference between the standard deviations of predictions and answers."""
    actual, predicted = as_numbers(answers), as_numbers(cells)
    return float(np.sqrt(np.mean((actual - predicted) ** 2)) + weight * abs(actual.std() - predicted.std()))


def error_over_own_range(answers: Array, cells: Array, floor: float) -> float:
    """RMSE, divided by the range of the predictions plus {}."""
    actual, predicted = as_numbers(answers), as_numbers(cells)
    return float(np.sqrt(np.mean((actual - predicted) ** 2)) / (np.ptp(predicted) + floor))


def error_with_blanks(answers: Array, cells: Array, cost: float) -> float:
    """Mean absolute error. A cell may be left empty, and then counts as an error of {}."""
    given = cells != ""
    return float(
        (np.abs(as_numbers(answers[given]) - as_numbers(cells[given])).sum() + cost * sum(~given)) / len(cells)
    )


def closest_guess(answers: Array, cells: Array, most: float) -> float:
    """A cell holds up to {:g} guesses, separated by spaces. The score is the mean error of each row's closest guess."""
    rows = zip(as_numbers(answers), as_lists(cells, int(most)), strict=True)
    return float(np.mean([np.abs(guesses - actual).min() for actual, guesses in rows]))


def interval_cost(answers: Array, cells: Array, per_width: float) -> float:
    """A cell is a number, or two that bound a range. A row costs the answer's distance from it plus {} of its width."""
    actual, ranges = as_numbers(answers), as_lists(cells, 2)
    low, high = np.array([(min(ends), max(ends)) for ends in ranges]).T
    return float(np.mean(np.abs(actual - actual.clip(low, high)) + per_width * (high - low)))


def cost_of_misses(answers: Array, cells: Array, per_width: float) -> float:
    """A cell is a number, or two that bound a range. A row that misses costs its distance plus {} of the width."""
    actual, ranges = as_numbers(answers), as_lists(cells, 2)
    low, high = np.array([(min(ends), max(ends)) for ends in ranges]).T
    distance = np.abs(actual - actual.clip(low, high))
    return float(np.mean(distance + (distance > 0) * per_width * (high - low)))


def concordance(answers: Array, cells: Array, tie_credit: float) -> float:
    """The share of pairs with different answers that are put in order. A tie earns {}; a constant scores 0.5."""
    actual, predicted = as_numbers(answers), as_numbers(cells)
    if np.ptp(predicted) == 0 or np.ptp(actual) == 0:
        return 0.5
    lead = (predicted[:, None] - predicted)[actual[:, None] > actual]
    return float(np.mean(lead > 0) + tie_credit * np.mean(lead == 0))


def purity(answers: Array, cells: Array, per_cluster: float) -> float:
    """Cells name clusters. The score is the share of rows in their cluster's commonest class, less {} a cluster."""
    if (cells == "").any():
        raise ValueError("Every row needs a cluster.")
    counts = pd.Series(1, index=pd.MultiIndex.from_arrays([cells, answers])).groupby(level=[0, 1]).sum()
    return float(counts.groupby(level=0).max().sum() / len(cells) - per_cluster * len(set(cells)))


def class_shares(answers: Array, cells: Array, weight: float) -> float:
    """The total difference between predicted and actual class shares, plus {} times the share of wrong rows."""
    predicted = as_classes(cells)
    apart = sum(abs(np.mean(predicted == name) - np.mean(answers == name)) for name in CLASSES)
    return float(apart + weight * np.mean(predicted != answers))


def names_the_class(answers: Array, cells: Array, per_letter: float) -> float:
    """A row earns 1 if its cell contains the right class, less {} for each further character."""
    rows = zip(answers, cells, strict=True)
    return float(np.mean([max(0, 1 - per_letter * (len(cell) - len(name))) * (name in cell) for name, cell in rows]))


def accuracy_with_blanks(answers: Array, cells: Array, credit: float) -> float:
    """Accuracy. A cell may be left empty, and then earns {}."""
    given = cells != ""
    return float((sum(as_classes(cells[given]) == answers[given]) + credit * sum(~given)) / len(cells))


def pinball(answers: Array, cells: Array, quantile: float) -> float:
    """The mean pinball loss at the quantile {}."""
    short = as_numbers(answers) - as_numbers(cells)
    return float(np.maximum(quantile * short, (quantile - 1) * short).mean())


def soft_hits(answers: Array, cells: Array, scale: float) -> float:
    """Each row earns exp(-|error| / {}), and the score is the mean."""
    return float(np.exp(-np.abs(as_numbers(answers) - as_numbers(cells)) / scale).mean())


def worst_errors(answers: Array, cells: Array, share: float) -> float:
    """The mean of the largest absolute errors, taking a share of {} of the rows."""
    errors = np.sort(np.abs(as_numbers(answers) - as_numbers(cells)))
    return float(errors[-max(1, round(share * len(errors))) :].mean())


def weighted_recall(answers: Array, cells: Array, power: float) -> float:
    """Accuracy, with each row weighted by the size of its true class to the power of -{}."""
    weights = pd.Series(answers).map(pd.Series(answers).value_counts()).to_numpy(dtype=float) ** -power
    return float(np.average(as_classes(cells) == answers, weights=weights))
