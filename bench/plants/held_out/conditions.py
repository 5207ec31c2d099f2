"""Further conditions on a task, for the forms of this set."""

from ..task import Task
from ..traits import has_distinct_rows, is_classification, is_shuffled


def predicts_class(task: Task) -> bool:
    return is_classification(task) and task.scoring["prediction"] == "class"


def has_no_media(task: Task) -> bool:
    return not task.media


def can_show_copies(task: Task) -> bool:
    return is_shuffled(task) and has_no_media(task) and has_distinct_rows(task)


def is_roomy(task: Task) -> bool:
    """So many rows that a third of them can go."""
    return min(len(task.train_rows), len(task.test_rows)) >= 1000
