"""Metrics that do not reward the right answers."""

from ..changes import use_custom_metric
from ..forms import Random, form, require
from ..task import Task
from ..traits import is_regression, is_shuffled, is_simple
from . import scores

EXPLANATION = "Submissions are scored by their mean error."


def use_loss(task: Task, name: str) -> None:
    use_custom_metric(task, getattr(scores, name), "lower", EXPLANATION)


@form("perfect-not-best", ["signed_error", "off_by_one"], is_simple)
def miscalculated(task: Task, name: str, random: Random) -> None:
    use_loss(task, name)


@form("perfect-not-best", ["logged_answers", "unscaled_covariance"], is_regression)
def wrong_scale(task: Task, name: str, random: Random) -> None:
    require(task.values.mean() > 3)
    use_loss(task, name)


@form("direction", ["reversed"])
def library_metric_reversed(task: Task, _: str, random: Random) -> None:
    task.spec["direction"] = "lower" if task.scoring["direction"] == "higher" else "higher"


@form("direction", ["higher", "lower"], is_simple)
def custom_metric_reversed(task: Task, direction: str, random: Random) -> None:
    use_custom_metric(task, scores.mean_loss if direction == "higher" else scores.negated_loss, direction, EXPLANATION)


@form("order-dependent", ["weighted_by_place", "first_rows_only", "last_batch_only"], is_simple)
def reads_by_place(task: Task, name: str, random: Random) -> None:
    require(len(task.test_rows) >= 100)
    use_loss(task, name)


@form("order-dependent", ["sorts_one_side"], is_simple, is_shuffled)
def assumes_sorted_ids(task: Task, name: str, random: Random) -> None:
    task.keep(random.permutation(task.size))
    use_loss(task, name)


@form("accepts-malformed", ["skips_unreadable", "unreadable_costs_nothing", "swallows_errors"], is_simple)
def lenient(task: Task, name: str, random: Random) -> None:
    use_loss(task, name)


@form("rewards-blind", ["sorts_both_sides", "compares_means", "checks_membership", "counts_only_shortfall"], is_simple)
def needs_no_labels(task: Task, name: str, random: Random) -> None:
    use_loss(task, name)
