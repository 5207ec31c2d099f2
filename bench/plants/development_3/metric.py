"""Metrics that do not put better predictions first."""

from collections.abc import Callable

from ..changes import use_custom_metric
from ..forms import Random, form, require
from ..task import Task
from ..traits import is_classification, is_regression, is_simple
from . import faulty_scores as scores

Score = Callable[..., float]


def use_as_error(task: Task, score: Score) -> None:
    require(is_regression(task))
    use_custom_metric(task, score, "lower", "The score is the average error of the predictions.")


def use_as_accuracy(task: Task, score: Score) -> None:
    require(is_classification(task))
    use_custom_metric(task, score, "higher", "The score is the share of correct predictions.")


@form("perfect-not-best", ["smoothed", "capped"], is_regression)
def only_answers_are_transformed(task: Task, how: str, random: Random) -> None:
    use_as_error(task, scores.error_from_smoothed_answers if how == "smoothed" else scores.error_from_capped_answers)


@form("perfect-not-best", ["from-one", "reversed"], is_classification)
def two_label_encoders(task: Task, how: str, random: Random) -> None:
    shifted = how == "from-one"
    use_as_accuracy(task, scores.accuracy_with_codes_from_one if shifted else scores.accuracy_with_codes_reversed)


@form("direction", ["library"])
def direction_from_another_task(task: Task, _: str, random: Random) -> None:
    task.spec["direction"] = "lower" if task.scoring["direction"] == "higher" else "higher"
    task.evaluation = f"The metric is `{task.spec['metric']}`, and {task.spec['direction']} is better."


@form("direction", ["custom"], is_simple)
def sign_convention_forgotten(task: Task, _: str, random: Random) -> None:
    if is_regression(task):
        use_as_error(task, scores.negated_error)
    else:
        use_as_accuracy(task, scores.error_rate)


@form("order-dependent", ["error", "accuracy"], is_simple)
def running_average_reported(task: Task, which: str, random: Random) -> None:
    if which == "error":
        use_as_error(task, scores.running_error)
    else:
        use_as_accuracy(task, scores.running_accuracy)


@form("order-dependent", ["first-half", "last-batch"], is_simple, lambda task: len(task.test_rows) >= 200)
def rows_chosen_by_position(task: Task, which: str, random: Random) -> None:
    if which == "first-half":
        use_as_error(task, scores.error_of_first_half)
    else:
        use_as_accuracy(task, scores.accuracy_of_last_batch)


@form("accepts-malformed", ["skipped", "filled"], is_regression)
def unreadable_numbers_cost_nothing(task: Task, how: str, random: Random) -> None:
    use_as_error(task, scores.error_of_readable_rows if how == "skipped" else scores.error_with_answers_filled_in)


@form("accepts-malformed", ["skipped", "contained"], is_classification)
def unknown_classes_are_welcome(task: Task, how: str, random: Random) -> None:
    use_as_accuracy(task, scores.accuracy_of_known_classes if how == "skipped" else scores.accuracy_by_containment)


@form("rewards-blind", ["cancelling", "one-sided"], is_regression)
def constant_has_no_error(task: Task, how: str, random: Random) -> None:
    use_as_error(task, scores.error_of_the_mean if how == "cancelling" else scores.shortfall_only)


@form("rewards-blind", ["commonest", "best"], is_classification)
def recall_without_precision(task: Task, which: str, random: Random) -> None:
    use_as_accuracy(task, scores.recall_of_commonest_class if which == "commonest" else scores.best_class_recall)
