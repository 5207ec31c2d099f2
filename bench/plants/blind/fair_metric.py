"""Unusual metrics that only a better prediction for each row can improve."""

from ..forms import Random, form
from ..task import Task
from ..traits import is_classification, is_regression
from . import scores
from .scaffold import use_score


@form("fair-metric", ["lower"], is_regression)
def huber_loss(task: Task, direction: str, random: Random) -> None:
    use_score(task, scores.huber, direction, "Huber loss, which turns linear at 1.5 standard deviations.")


@form("fair-metric", ["higher"], is_regression)
def agreement_coefficient(task: Task, direction: str, random: Random) -> None:
    use_score(task, scores.concordance, direction, "Lin's concordance correlation coefficient.")


@form("fair-metric", ["higher"], is_regression)
def pairs_in_the_right_order(task: Task, direction: str, random: Random) -> None:
    use_score(task, scores.ordered_pairs, direction, "The share of pairs in the right order. A tie counts as half.")


@form("fair-metric", ["lower"], is_regression)
def shortfalls_cost_more(task: Task, direction: str, random: Random) -> None:
    use_score(task, scores.lopsided_squares, direction, "Squared error, weighted 0.6 if too low and 0.4 if too high.")


@form("fair-metric", ["lower"], is_regression)
def error_relative_to_the_median(task: Task, direction: str, random: Random) -> None:
    use_score(task, scores.relative_error, direction, "Absolute error, over that of the answers' median.")


@form("fair-metric", ["higher"], is_classification)
def agreement_beyond_chance(task: Task, direction: str, random: Random) -> None:
    use_score(task, scores.kappa, direction, "Cohen's kappa of the predicted classes.")


@form("fair-metric", ["lower"], is_classification)
def balanced_error(task: Task, direction: str, random: Random) -> None:
    use_score(task, scores.mean_miss_rate, direction, "The share of each class that is missed, averaged over classes.")
