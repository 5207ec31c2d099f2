"""Custom metrics that only skill can raise."""

from ..forms import Random, form
from ..task import Task
from ..traits import is_classification, is_regression
from . import scores
from .tools import scored_by


@form("fair-metric", ["huber"], is_regression)
def huber_loss(task: Task, _: str, random: Random) -> None:
    """Large errors are damped, and still cost more."""
    scored_by(task, scores.huber, "lower", "The mean Huber loss, in standard deviations of the answers.")


@form("fair-metric", ["peirce"], is_classification)
def skill_over_chance(task: Task, _: str, random: Random) -> None:
    """A forecaster's skill score, which is zero for any blind mix."""
    scored_by(task, scores.peirce_skill, "higher", "The Peirce skill score of the predicted classes.")


@form("fair-metric", ["scenarios"], is_regression)
def every_scenario_counts(task: Task, _: str, random: Random) -> None:
    """Several scenarios are allowed, and each is charged for."""
    scored_by(
        task, scores.mean_scenario, "lower", "Give 1 to 50 spaced numbers. A row costs their mean absolute error."
    )


@form("fair-metric", ["sets"], is_classification)
def sets_share_the_credit(task: Task, _: str, random: Random) -> None:
    """Naming more classes divides the credit."""
    scored_by(task, scores.discounted_sets, "higher", "Name k classes with spaces between them. A hit earns 1/k.")


@form("fair-metric", ["winkler"], is_regression)
def intervals_pay_for_width(task: Task, _: str, random: Random) -> None:
    """An interval score that charges for width and for misses."""
    scored_by(task, scores.winkler, "lower", "Give a number, or `low high`. A row costs its width plus 2.5 x its miss.")


@form("fair-metric", ["refer"], is_classification)
def referrals_cost_something(task: Task, _: str, random: Random) -> None:
    """Abstaining is allowed, and dearer than a guess."""
    scored_by(task, scores.priced_referrals, "lower", "The mean cost: 1 for a wrong class, and 0.7 for `refer`.")


@form("fair-metric", ["c-index"], is_regression)
def ties_count_half(task: Task, _: str, random: Random) -> None:
    """A concordance index with the usual rule for ties."""
    scored_by(task, scores.concordance, "higher", "The concordance index, in which tied predictions count half.")


@form("fair-metric", ["cost"], is_regression)
def shortage_costs_more(task: Task, _: str, random: Random) -> None:
    """An asymmetric cost."""
    scored_by(task, scores.newsvendor, "lower", "The mean cost: 3 for each unit too low, and 2 for each too high.")


@form("fair-metric", ["bias"], is_regression)
def error_with_bias_term(task: Task, _: str, random: Random) -> None:
    """A planner's score, with a term for the total beside the error of each row."""
    scored_by(task, scores.error_plus_bias, "lower", "Mean absolute error plus absolute bias, over the mean answer.")


@form("fair-metric", ["cap"], is_regression)
def errors_are_capped(task: Task, _: str, random: Random) -> None:
    """A wild miss costs the cap, and is not forgiven."""
    scored_by(task, scores.capped_error, "lower", "The mean absolute error in standard deviations, capped at 3 a row.")
