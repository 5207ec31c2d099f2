"""What a task is like, for the `applies` of a form. A function that lists columns is true when it finds one."""

import numpy as np

from .task import Task


def is_regression(task: Task) -> bool:
    return len(task.targets) == 1 and task.scoring["prediction"] == "number"


def is_classification(task: Task) -> bool:
    return len(task.targets) == 1 and task.scoring["prediction"] in ("class", "probability", "class-probabilities")


def is_binary(task: Task) -> bool:
    return is_classification(task) and len(set(task.labels)) == 2


def has_few_classes(task: Task) -> bool:
    return is_classification(task) and len(set(task.labels)) <= 12


def is_simple(task: Task) -> bool:
    """One number or one class for each row."""
    return is_regression(task) or is_classification(task)


def is_timed(task: Task) -> bool:
    return task.split_kind == "time"


def is_grouped(task: Task) -> bool:
    return task.split_kind == "group"


def stands_alone(task: Task) -> bool:
    """No side table or query ties a row to its side of the split."""
    return not task.spec.get("sideTables") and "queryColumn" not in task.spec


def is_shuffled(task: Task) -> bool:
    """Split at random, so that rows can be moved, copied and reordered freely."""
    return not task.split_keys and stands_alone(task)


def has_media(task: Task) -> bool:
    return bool(task.media)


def has_images(task: Task) -> bool:
    return has_media(task) and task.spec["media"][0]["kind"] == "image"


def has_audio(task: Task) -> bool:
    return has_media(task) and not has_images(task)


def text_columns(task: Task) -> list[str]:
    """Free features that hold sentences."""
    wordy = [name for name in task.free_features if task.rows[name].str.count(" ").mean() >= 4]
    return [name for name in wordy if task.rows[name].nunique() > task.size / 4]


def measurements(task: Task) -> list[str]:
    """Free features that hold a number on every row, with many different values."""
    varied = [name for name in task.free_features if task.rows[name].nunique() >= 40]
    return [name for name in varied if np.isfinite(task.numbers(name)).all()]


def is_tabular(task: Task) -> bool:
    return not task.media and not text_columns(task)


def has_distinct_rows(task: Task) -> bool:
    """Rows are seldom equal by chance, so a copy is plainly a copy."""
    return bool(task.rows.duplicated(task.features).mean() < 0.3)


def is_large(task: Task) -> bool:
    """Enough rows that a harmless change will not bury the signal."""
    return min(len(task.train_rows), len(task.test_rows)) >= 300
