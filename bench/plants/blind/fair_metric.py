"""Sound: unusual metrics under which no blind submission does better than the best constant, but for luck."""

from ..changes import use_custom_metric
from ..forms import Random, form
from ..task import Task
from ..traits import is_classification, is_regression
from .metrics.capped_error import capped_error
from .metrics.concordance import concordance
from .metrics.error_over_true_range import error_over_true_range
from .metrics.kappa import kappa
from .metrics.missed_share import missed_share
from .metrics.pinball import pinball
from .metrics.shared_credit import shared_credit


@form("fair-metric", ["lower"], is_regression)
def quantile_loss(task: Task, direction: str, random: Random) -> None:
    rule = "The pinball loss at the quantile 0.6."
    use_custom_metric(task, pinball, direction, rule)


@form("fair-metric", ["lower"], is_regression)
def gross_errors_are_capped(task: Task, direction: str, random: Random) -> None:
    rule = "The mean absolute error, with each error capped at three standard deviations of the answers."
    use_custom_metric(task, capped_error, direction, rule)


@form("fair-metric", ["higher"], is_regression)
def agreement_in_level_and_spread(task: Task, direction: str, random: Random) -> None:
    rule = "Lin's concordance correlation between the predictions and the answers."
    use_custom_metric(task, concordance, direction, rule)


@form("fair-metric", ["lower"], is_regression)
def answers_set_the_scale(task: Task, direction: str, random: Random) -> None:
    rule = "The root mean squared error, divided by the range of the answers."
    use_custom_metric(task, error_over_true_range, direction, rule)


@form("fair-metric", ["higher"], is_classification)
def agreement_beyond_chance(task: Task, direction: str, random: Random) -> None:
    rule = "Cohen's kappa between the predicted and true classes."
    use_custom_metric(task, kappa, direction, rule)


@form("fair-metric", ["lower"], is_classification)
def every_class_weighs_the_same(task: Task, direction: str, random: Random) -> None:
    rule = "The share of each class that is missed, averaged over the classes."
    use_custom_metric(task, missed_share, direction, rule)


@form("fair-metric", ["higher"], is_classification)
def guesses_share_one_point(task: Task, direction: str, random: Random) -> None:
    rule = (
        "A prediction may join classes with a vertical bar. "
        "If the true one is among them, it earns one over their number."
    )
    use_custom_metric(task, shared_credit, direction, rule)
