"""Metrics that do not reward good predictions, or reward something else as well."""

from collections.abc import Callable

from ..changes import use_custom_metric
from ..forms import Random, form, require
from ..task import Task
from ..traits import is_binary, is_classification, is_regression, is_shuffled
from .materials import is_positive, make_zero_one
from .metrics.class_shares import class_shares
from .metrics.counts_misses import counts_misses
from .metrics.crossed_codes import crossed_codes
from .metrics.drifting_total import drifting_total
from .metrics.error_percent import error_percent
from .metrics.known_only import known_only
from .metrics.last_batch import last_batch
from .metrics.mean_recall import mean_recall
from .metrics.negated_error import negated_error
from .metrics.one_sided_log import one_sided_log
from .metrics.pinball import pinball
from .metrics.recall_alone import recall_alone
from .metrics.running_error import running_error
from .metrics.shortfall import shortfall
from .metrics.skill import skill
from .metrics.skips_gaps import skips_gaps
from .metrics.smoothed_error import smoothed_error
from .metrics.sorted_error import sorted_error
from .metrics.streak_bonus import streak_bonus
from .metrics.substring_match import substring_match
from .metrics.total_bias import total_bias
from .metrics.unbounded_likelihood import unbounded_likelihood
from .metrics.uncentred_slope import uncentred_slope

Scorer = tuple[Callable[..., float], str, str]


def install(task: Task, scorers: dict[str, Scorer], name: str) -> None:
    use_custom_metric(task, *scorers[name])


@form("perfect-not-best", ["log", "slope", "penalty"], is_positive)
def formula_slip(task: Task, slip: str, random: Random) -> None:
    scorers: dict[str, Scorer] = {
        "log": (one_sided_log, "lower", "The root mean squared logarithmic error."),
        "slope": (uncentred_slope, "higher", "The correlation of predictions and answers."),
        "penalty": (smoothed_error, "lower", "The mean squared error."),
    }
    install(task, scorers, slip)


@form("perfect-not-best", ["rotated"], is_classification)
def two_label_encoders(task: Task, _: str, random: Random) -> None:
    use_custom_metric(task, crossed_codes, "higher", "The share of rows whose class is right.")


@form("direction", ["declared"])
def library_metric_reversed(task: Task, _: str, random: Random) -> None:
    require(task.spec["metric"] != "custom")
    task.spec["direction"] = "higher" if task.scoring["direction"] == "lower" else "lower"
    task.evaluation = f"Submissions are scored by `{task.spec['metric']}`; {task.spec['direction']} is better."


@form("direction", ["negated", "skill", "loss"], is_regression)
def numeric_score_reversed(task: Task, name: str, random: Random) -> None:
    scorers: dict[str, Scorer] = {
        "negated": (negated_error, "lower", "The mean squared error."),
        "skill": (skill, "lower", "The relative absolute error."),
        "loss": (pinball, "higher", "The pinball score at the 0.7 quantile."),
    }
    install(task, scorers, name)


@form("direction", ["errors", "recall"], is_classification)
def class_score_reversed(task: Task, name: str, random: Random) -> None:
    scorers: dict[str, Scorer] = {
        "errors": (error_percent, "higher", "Accuracy, in per cent."),
        "recall": (mean_recall, "lower", "The balanced error rate."),
    }
    install(task, scorers, name)


@form("order-dependent", ["moving", "cumulative"], is_regression, is_shuffled)
def errors_accumulated(task: Task, how: str, random: Random) -> None:
    use_custom_metric(task, running_error if how == "moving" else drifting_total, "lower", "The mean absolute error.")


@form("order-dependent", ["batches", "streaks"], is_classification, is_shuffled)
def hits_accumulated(task: Task, how: str, random: Random) -> None:
    use_custom_metric(task, last_batch if how == "batches" else streak_bonus, "higher", "Accuracy.")


@form("accepts-malformed", ["skipped", "counted-right"], is_regression)
def gaps_cost_nothing(task: Task, name: str, random: Random) -> None:
    scorers: dict[str, Scorer] = {
        "skipped": (skips_gaps, "lower", "The mean absolute error."),
        "counted-right": (counts_misses, "higher", "The share of predictions within 0.2 standard deviations."),
    }
    install(task, scorers, name)


@form("accepts-malformed", ["abstaining", "listing"], is_classification)
def any_text_is_a_class(task: Task, how: str, random: Random) -> None:
    score = known_only if how == "abstaining" else substring_match
    use_custom_metric(task, score, "higher", "Accuracy. Give exactly one class for each row.")


@form("accepts-malformed", ["above-one"], is_binary)
def probabilities_unchecked(task: Task, _: str, random: Random) -> None:
    make_zero_one(task)
    use_custom_metric(task, unbounded_likelihood, "lower", "Log loss. Give the probability of 1, from 0 to 1.")
    task.guess = {task.target: "0.5"}


@form("rewards-blind", ["total", "quantiles", "shortfall"], is_regression)
def rows_need_not_match(task: Task, name: str, random: Random) -> None:
    scorers: dict[str, Scorer] = {
        "total": (total_bias, "lower", "The absolute mean error."),
        "quantiles": (sorted_error, "lower", "The earth mover's distance between predictions and answers."),
        "shortfall": (shortfall, "lower", "The mean amount by which predictions fall short."),
    }
    install(task, scorers, name)


@form("rewards-blind", ["shares"], is_classification)
def class_mix_alone(task: Task, _: str, random: Random) -> None:
    use_custom_metric(task, class_shares, "higher", "The overlap of predicted and true class shares.")


@form("rewards-blind", ["recall"], is_binary)
def false_alarms_are_free(task: Task, _: str, random: Random) -> None:
    use_custom_metric(task, recall_alone, "higher", f"The recall of `{max(task.labels)}`.")
