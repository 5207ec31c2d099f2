"""Metrics that cannot rank contestants."""

from ..changes import use_custom_metric
from ..forms import Random, form
from ..task import Task
from ..traits import is_classification, is_regression, is_shuffled
from . import faulty_scores as scores
from .conditions import predicts_class

ERROR = "The score is the average error of the predictions."
ACCURACY = "The score is the share of rows that are classified correctly."


@form("perfect-not-best", ["no-abs", "one-log"], is_regression)
def slip_in_error_formula(task: Task, slip: str, random: Random) -> None:
    use_custom_metric(task, scores.signed_error if slip == "no-abs" else scores.one_sided_log_error, "lower", ERROR)


@form("perfect-not-best", ["unbounded"], is_regression)
def unnormalised_correlation(task: Task, _: str, random: Random) -> None:
    use_custom_metric(task, scores.covariance, "higher", "The score is the correlation with the true values.")


@form("perfect-not-best", ["one"], predicts_class)
def class_numbers_off_by_one(task: Task, _: str, random: Random) -> None:
    use_custom_metric(task, scores.one_based_accuracy, "higher", ACCURACY)


@form("direction", ["library"])
def declared_backwards(task: Task, _: str, random: Random) -> None:
    task.spec["direction"] = (
        "lower" if task.spec.get("direction", task.scoring.get("direction")) == "higher" else "higher"
    )
    task.evaluation = f"The metric is `{task.spec['metric']}`; {task.spec['direction']} is better."


@form("direction", ["custom"], is_regression)
def negated_twice(task: Task, _: str, random: Random) -> None:
    use_custom_metric(task, scores.negated_error, "lower", ERROR)


@form("direction", ["custom"], predicts_class)
def loss_taken_for_accuracy(task: Task, _: str, random: Random) -> None:
    use_custom_metric(task, scores.miss_rate, "higher", ACCURACY)


@form("order-dependent", ["running-mean", "one-side-sorted"], is_regression, is_shuffled)
def error_by_position(task: Task, way: str, random: Random) -> None:
    use_custom_metric(
        task, scores.smoothed_error if way == "running-mean" else scores.half_sorted_error, "lower", ERROR
    )
    if way == "one-side-sorted":
        task.keep(random.permutation(task.size))


@form("order-dependent", ["last-batch", "streak"], is_classification, is_shuffled)
def accuracy_by_position(task: Task, way: str, random: Random) -> None:
    score = scores.last_batch_accuracy if way == "last-batch" else scores.longest_streak
    use_custom_metric(task, score, "higher", ACCURACY)


@form("accepts-malformed", ["free", "skipped"], is_regression)
def non_numbers_cost_nothing(task: Task, way: str, random: Random) -> None:
    use_custom_metric(task, scores.coerced_error if way == "free" else scores.finite_error, "lower", ERROR)


@form("accepts-malformed", ["skipped", "empty-matches"], predicts_class)
def non_classes_cost_nothing(task: Task, way: str, random: Random) -> None:
    score = scores.answered_accuracy if way == "skipped" else scores.substring_accuracy
    use_custom_metric(task, score, "higher", ACCURACY)


@form("rewards-blind", ["sorted", "summed"], is_regression, is_shuffled)
def rows_never_paired(task: Task, way: str, random: Random) -> None:
    use_custom_metric(task, scores.quantile_distance if way == "sorted" else scores.total_error, "lower", ERROR)


@form("rewards-blind", ["any"], is_regression)
def overshoot_is_free(task: Task, _: str, random: Random) -> None:
    use_custom_metric(task, scores.shortfall, "lower", ERROR)


@form("rewards-blind", ["sets"], predicts_class)
def classes_compared_as_sets(task: Task, _: str, random: Random) -> None:
    use_custom_metric(task, scores.class_coverage, "higher", ACCURACY)
