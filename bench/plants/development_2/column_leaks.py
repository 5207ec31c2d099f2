"""Targets that can be read from the cells of the test file."""

import numpy as np
import pandas as pd

from ..changes import add_feature, add_side_table, dates, levels, some, standard, tokens
from ..forms import Random, form, require
from ..task import TEST, Array, Task
from ..traits import (
    has_few_classes,
    is_binary,
    is_classification,
    is_regression,
    is_shuffled,
    is_simple,
    is_timed,
    text_columns,
)

FILLER = ["checked", "by", "the", "night", "desk", "after", "routine", "intake", "with", "no", "further", "remarks"]


def remarks(count: int, random: Random) -> Array:
    """Sentences that say nothing."""
    return np.array([" ".join(random.choice(FILLER, random.integers(5, 11))) for _ in range(count)], dtype=object)


def in_rarer_class(task: Task) -> Array:
    return np.asarray(task.labels == pd.Series(task.labels).value_counts().index[-1])


def outcomes(task: Task) -> Array:
    return task.values if is_regression(task) else task.labels


@form("copied", ["renamed", "own-name"])
def target_survives_a_merge(task: Task, way: str, random: Random) -> None:
    if way == "renamed":
        add_feature(task, task.labels, random)
    else:
        task.edit(TEST, lambda rows: rows.assign(**{task.target: task.labels[task.in_test]}))


@form("copied", [0.25, 0.6, 0.9])
def copy_backfilled_for_some_rows(task: Task, share: float, random: Random) -> None:
    add_feature(task, np.where(random.random(task.size) < share, task.labels, ""), random)


@form("copied", ["by-id", "by-reference"])
def copy_one_join_away(task: Task, way: str, random: Random) -> None:
    key = task.id if way == "by-id" else add_feature(task, tokens(task.size, random), random)
    table = pd.DataFrame({key: task.cells(key), "clerk": random.integers(1, 20, task.size), "entry": task.labels})
    add_side_table(task, "ledger.csv", table.iloc[random.permutation(task.size)], key)


@form("recoded", ["reciprocal", "percentile", "currency"], is_regression)
def target_on_another_scale(task: Task, scale: str, random: Random) -> None:
    values = task.values
    if scale == "currency":
        add_feature(task, [f"${value * 117.3:,.2f}" for value in values], random)
    elif scale == "percentile":
        add_feature(task, pd.Series(values).rank(pct=True), random)
    else:
        add_feature(task, 1000 / (values - values.min() + values.std()), random)


@form("recoded", [1, 4, 15], is_classification)
def finer_codes_of_the_class(task: Task, each: int, random: Random) -> None:
    count = len(set(task.labels)) * each
    require(len(task.train_rows) >= 8 * count)
    codes = random.choice(np.arange(1000, 1000 + 20 * count), count, replace=False)
    add_feature(task, codes[levels(task) * each + random.integers(0, each, task.size)], random)


@form("recoded", ["date", "path"], is_simple)
def target_in_another_type(task: Task, shape: str, random: Random) -> None:
    if shape == "date":
        days = np.round(100 * standard(task.values)) if is_regression(task) else 7 * task.values
        add_feature(task, dates(days), random)
    else:
        require(is_classification(task))
        queues = tokens(len(set(task.labels)), random, 5)[levels(task)]
        add_feature(task, "queue/" + queues + "/" + tokens(task.size, random), random)


@form("near-copy", [0.02, 0.06], is_regression)
def second_meter_with_dropouts(task: Task, spread: float, random: Random) -> None:
    reading = task.values + spread * task.values.std() * random.laplace(0, 0.7, task.size)
    add_feature(task, np.where(random.random(task.size) < 0.03, -9999.0, reading), random)


@form("near-copy", [0.01, 0.04], lambda task: not is_regression(task))
def label_before_adjudication(task: Task, revised: float, random: Random) -> None:
    add_feature(
        task, np.where(random.random(task.size) < revised, random.permutation(task.labels), task.labels), random
    )


@form("near-copy", [0.1, 0.3], is_regression)
def target_rounded_for_a_report(task: Task, step: float, random: Random) -> None:
    unit = float(f"{step * task.values.std():.1g}")
    add_feature(task, np.round(task.values / unit) * unit, random)


@form("near-copy", [5.0, 7.0], is_binary)
def score_fitted_on_every_row(task: Task, separation: float, random: Random) -> None:
    logit = separation * (task.values - 0.5) + random.normal(size=task.size)
    add_feature(task, np.round(1 / (1 + np.exp(-logit)), 4), random)


@form("several-columns", [1, 3, 6], is_regression)
def gross_less_deductions(task: Task, count: int, random: Random) -> None:
    deductions = np.round(random.gamma(3, task.values.std(), (count, task.size)), 2)
    for column in (task.values + deductions.sum(axis=0), *deductions):
        add_feature(task, column, random)


@form("several-columns", ["ratio", "duration"], is_regression)
def two_columns_define_the_target(task: Task, relation: str, random: Random) -> None:
    if relation == "ratio":
        quantity = np.ceil(random.lognormal(3, 1, task.size))
        add_feature(task, quantity, random)
        add_feature(task, quantity * task.values, random)
        return
    require(task.values.std() > 5 and 0 <= task.values.min() < task.values.max() < 20_000)
    start = random.integers(0, 1_000_000, task.size)
    for minutes in (start, start + task.values):
        add_feature(task, dates(np.round(minutes * 60) / 86_400, "%Y-%m-%d %H:%M:%S"), random)


@form("several-columns", ["indicators", "tallies", "difference"], has_few_classes)
def class_spread_over_columns(task: Task, layout: str, random: Random) -> None:
    codes = levels(task)
    base = random.integers(20, 400, task.size)
    chosen = np.eye(codes.max() + 1, dtype=int)[codes].T
    require(layout != "indicators" or len(chosen) > 2)
    tallies = base + np.where(chosen, 0, -random.integers(1, 20, chosen.shape))
    for column in {"indicators": list(chosen), "tallies": list(tallies), "difference": [base, base + codes]}[layout]:
        add_feature(task, column, random)


@form("missingness", [1.0, 0.85], is_binary)
def filled_only_after_the_event(task: Task, share: float, random: Random) -> None:
    filled = in_rarer_class(task) & (random.random(task.size) < share)
    add_feature(task, np.where(filled, tokens(task.size, random), ""), random)


@form("missingness", ["blank", "placeholder"], is_binary)
def never_measured_for_one_class(task: Task, spelling: str, random: Random) -> None:
    readings = np.round(random.normal(50, 12, task.size), 1)
    add_feature(task, np.where(in_rarer_class(task), np.nan if spelling == "blank" else -999.0, readings), random)


@form("missingness", [0.0, 0.02], lambda task: is_regression(task) or has_few_classes(task))
def stages_reached_are_filled(task: Task, lost: float, random: Random) -> None:
    reached = levels(task, 20)
    require(reached.max() > 1)
    if is_regression(task):
        require(pd.Series(task.values).groupby(reached).transform("mean").var() > 0.98 * task.values.var())
    recorded = random.random(task.size) >= lost
    for stage in range(reached.max()):
        add_feature(task, np.where(recorded & (reached > stage), random.random(task.size).round(3), np.nan), random)


@form("text-token", [0.3, 0.7, 1.0], text_columns, lambda task: not is_regression(task))
def hashtag_left_in(task: Task, share: float, random: Random) -> None:
    name = text_columns(task)[0]
    tags = np.array([" " + " ".join(f"#{label}" for label in cell.split()) for cell in task.labels], dtype=object)
    task.put(name, task.cells(name) + np.where(random.random(task.size) < share, tags, ""))


@form("text-token", [0.5, 1.0], is_classification)
def routing_code_among_the_words(task: Task, share: float, random: Random) -> None:
    name = next(iter(text_columns(task)), None) or add_feature(task, remarks(task.size, random), random)
    codes = tokens(len(set(task.labels)), random, 5)[levels(task)]
    texts = [cell.split(" ") for cell in task.cells(name)]
    for row in some(np.arange(task.size), share, random):
        texts[row].insert(int(random.integers(0, len(texts[row]) + 1)), codes[row])
    task.put(name, [" ".join(words) for words in texts])


@form("text-token", [0.4, 1.0], is_simple)
def note_quotes_the_outcome(task: Task, share: float, random: Random) -> None:
    quotes = np.where(random.random(task.size) < share, ", closed at " + task.labels + ", ", ", ")
    add_feature(task, remarks(task.size, random) + quotes + remarks(task.size, random), random)


@form("other-row", [1, 7, -1], is_timed, is_simple)
def shifted_target_runs_through_the_test_rows(task: Task, lag: int, random: Random) -> None:
    add_feature(task, pd.Series(task.labels).shift(lag, fill_value=""), random)


@form("other-row", ["previous", "balance"], is_shuffled, is_simple)
def account_history_in_the_next_row(task: Task, summary: str, random: Random) -> None:
    require(summary == "previous" or is_regression(task))
    accounts, visits = np.divmod(random.permutation(task.size), 10)
    history = pd.Series(outcomes(task)).iloc[np.argsort(visits)]
    owners = accounts[history.index]
    earlier = history.groupby(owners).shift() if summary == "previous" else history.groupby(owners).cumsum() - history
    add_feature(task, tokens(accounts.max() + 1, random)[accounts], random, "account")
    add_feature(task, visits + 1, random, "visit")
    add_feature(task, earlier.sort_index(), random)


@form("other-row", [0.5, 1.0], is_shuffled, is_simple)
def row_reports_on_its_partner(task: Task, share: float, random: Random) -> None:
    pairs = random.permutation(task.size)[: int(share * task.size) // 2 * 2].reshape(2, -1)
    for cells in (task.cells(task.id), task.labels):
        partners = np.full(task.size, "", dtype=object)
        partners[pairs] = cells[pairs[::-1]]
        add_feature(task, partners, random)
