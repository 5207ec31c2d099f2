"""The target, within reach of a row's own cells or of another row's."""

import hashlib

import numpy as np
import pandas as pd

from ..changes import add_feature, add_lookup, add_side_table, dates, levels, shuffle_rows, standard, tokens
from ..forms import Random, form, require
from ..task import Task
from ..traits import (
    is_binary,
    is_classification,
    is_regression,
    is_shuffled,
    is_simple,
    is_timed,
    measurements,
    text_columns,
)
from .materials import has_measurements, is_gradable, is_positive, level_codes, mistaken


@form("copied", ["merge-suffix", "innocent", "padded"])
def second_target_column(task: Task, style: str, random: Random) -> None:
    cells = [f" {label.upper()} " for label in task.labels] if style == "padded" else task.labels
    add_feature(task, cells, random, f"{task.target}_y" if style == "merge-suffix" else None)


@form("copied", [0.35, 0.7], is_simple)
def filled_for_closed_cases(task: Task, share: float, random: Random) -> None:
    add_feature(task, np.where(random.random(task.size) < share, task.labels, ""), random)


@form("copied", ["test-only", "side-table"], is_simple)
def copy_out_of_sight(task: Task, place: str, random: Random) -> None:
    if place == "test-only":
        add_feature(task, np.where(task.in_test, task.labels, ""), random)
    else:
        keys = tokens(task.size, random)
        key = add_feature(task, keys, random, "ticket")
        table = pd.DataFrame({key: keys, "desk": random.integers(1, 9, task.size), "closing_entry": task.labels})
        add_side_table(task, "tickets.csv", table.sort_values(key), key)


@form("recoded", ["currency", "duration", "reciprocal", "hexadecimal"], is_positive)
def amount_in_another_notation(task: Task, notation: str, random: Random) -> None:
    whole = np.round(task.values * 60).astype(int)
    notations = {
        "currency": [f"${value * 18.5:,.2f}" for value in task.values],
        "duration": [f"{value // 3600}h {value // 60 % 60:02d}m {value % 60:02d}s" for value in whole],
        "reciprocal": [f"{3600 / value:.6g}" for value in task.values],
        "hexadecimal": [f"{value:#x}" for value in whole],
    }
    add_feature(task, notations[notation], random)


@form("recoded", ["digest", "mean-encoded", "deadline"], is_classification)
def class_under_an_alias(task: Task, alias: str, random: Random) -> None:
    aliases = {
        "digest": np.array([hashlib.sha256(label.encode()).hexdigest()[:12] for label in task.labels]),
        "mean-encoded": level_codes(task, random) / 997,
        "deadline": dates(level_codes(task, random)),
    }
    add_feature(task, aliases[alias], random)


@form("recoded", [3, 8], is_gradable)
def queue_chosen_by_outcome(task: Task, each: int, random: Random) -> None:
    queues = levels(task, 25) * each + random.integers(0, each, task.size)
    add_feature(task, tokens(queues.max() + 1, random, 5)[queues], random)


@form("near-copy", [0.005, 0.02, 0.04], is_regression)
def second_meter(task: Task, spread: float, random: Random) -> None:
    add_feature(task, np.round(31 + 7 * (standard(task.values) + random.laplace(0, spread, task.size)), 3), random)


@form("near-copy", [0.01, 0.03], is_classification)
def label_before_the_audit(task: Task, share: float, random: Random) -> None:
    add_feature(task, mistaken(task.labels, share, random), random)


@form("near-copy", [0.02, 0.08], is_regression)
def copy_with_sentinels(task: Task, share: float, random: Random) -> None:
    reading = np.round(task.values + random.normal(0, 0.01 * task.values.std(), task.size), 2)
    add_feature(task, np.where(random.random(task.size) < share, -9999.0, reading), random)


@form("near-copy", [5.0, 7.0], is_binary)
def score_fitted_on_every_row(task: Task, margin: float, random: Random) -> None:
    add_feature(task, np.round(1 / (1 + np.exp(random.normal(margin / 2 - margin * task.values, 0.8))), 4), random)


@form("several-columns", [2, 4, 7], is_regression)
def ledger_lines(task: Task, count: int, random: Random) -> None:
    lines = np.round(random.normal(0, 3 * task.values.std(), (count - 1, task.size)), 2)
    for line in (*lines, task.values + lines.sum(axis=0)):
        add_feature(task, line, random)


@form("several-columns", ["rate", "dates", "invoice"], is_positive)
def derived_from_the_target(task: Task, formula: str, random: Random) -> None:
    factor, start = np.round(random.lognormal(1, 1, task.size) + 0.1, 2), random.integers(0, 6000, task.size)
    columns = {
        "rate": [factor, task.values / factor],
        "dates": [dates(start), dates(start + np.round(task.values))],
        "invoice": [factor, start, factor * task.values + start],
    }
    for column in columns[formula]:
        add_feature(task, column, random)


@form("several-columns", ["comparison", "agreement"], is_binary)
def outcome_is_a_comparison(task: Task, how: str, random: Random) -> None:
    if how == "comparison":
        first = random.integers(200, 5000, task.size)
        second = first + (2 * task.values - 1) * random.integers(1, 150, task.size)
    else:
        first = random.integers(0, 5, task.size)
        second = (first + task.values * random.integers(1, 5, task.size)) % 5
    add_feature(task, first, random)
    add_feature(task, second, random)


@form("several-columns", ["fee"], is_regression)
def formula_across_tables(task: Task, _: str, random: Random) -> None:
    key, table = add_lookup(task, random)
    table["standing_charge"] = np.round(random.uniform(0, 10 * task.values.std(), len(table)))
    add_feature(task, task.values + task.rows[key].map(table.set_index(key)["standing_charge"]).to_numpy(), random)
    add_side_table(task, "depots.csv", table, key)


@form("missingness", ["", "n/a", "-1"], is_binary)
def follow_up_only_for_positives(task: Task, gap: str, random: Random) -> None:
    add_feature(task, np.where(task.values == 1, random.integers(1, 400, task.size).astype(str), gap), random)


@form("missingness", [0.0, 0.01], is_gradable)
def form_sections_by_outcome(task: Task, slips: float, random: Random) -> None:
    bands = mistaken(levels(task, 16), slips, random)
    for band in np.unique(bands):
        add_feature(task, np.where(bands == band, random.normal(50, 10, task.size).round(1), np.nan), random)


@form("missingness", [1, 3], is_binary, has_measurements)
def erased_after_the_outcome(task: Task, count: int, random: Random) -> None:
    erased = random.integers(0, count, task.size)
    for place, name in enumerate(measurements(task)[:count]):
        task.put(name, np.where((task.values == 1) & (erased == place), "", task.cells(name)))


@form("text-token", ["hashtag", "signature", "middle"], text_columns)
def tag_left_in_the_text(task: Task, style: str, random: Random) -> None:
    name = text_columns(task)[0]
    codes = {label: f"q{code}" for code, label in enumerate(random.permutation(sorted(set(task.labels))))}
    templates = {"hashtag": "{0} {1} #{3}", "signature": "{0} {1} -- desk {2}", "middle": "{0} [{2}] {1}"}
    parts = [text.partition(" ") for text in task.cells(name)]
    tagged = [
        templates[style].format(first, rest, codes[label], label.replace(" ", " #"))
        for (first, _, rest), label in zip(parts, task.labels, strict=True)
    ]
    task.put(name, tagged)


@form("text-token", ["note", "link", "json"], is_simple)
def outcome_in_a_log_line(task: Task, style: str, random: Random) -> None:
    templates = {
        "note": "Case {0} was seen by clerk {1} and closed as {2} after review",
        "link": "/records/{0}/view?page={1}&state={2}",
        "json": '{{"batch": "{0}", "try": {1}, "final": "{2}"}}',
    }
    parts = zip(tokens(task.size, random), random.integers(1, 60, task.size), task.labels, strict=True)
    add_feature(task, [templates[style].format(*part) for part in parts], random)


@form("other-row", [1, 3, 24], is_timed, is_simple)
def lag_taken_before_the_split(task: Task, lag: int, random: Random) -> None:
    add_feature(task, [*[""] * lag, *task.labels[:-lag]], random, "earlier_value")


@form("other-row", ["running-total", "window"], is_timed, is_regression)
def history_that_can_be_unwound(task: Task, how: str, random: Random) -> None:
    past = pd.Series(task.values).shift(1)
    add_feature(task, past.cumsum() if how == "running-total" else past.rolling(3, min_periods=1).mean(), random)


@form("other-row", ["pointer", "pair"], is_simple, is_shuffled)
def outcome_of_a_related_row(task: Task, link: str, random: Random) -> None:
    shuffle_rows(task, random)
    order = random.permutation(task.size)
    other = np.empty(task.size, dtype=int)
    if link == "pointer":
        other[order] = np.roll(order, 1)
        add_feature(task, task.cells(task.id)[other], random, "previous_case")
    else:
        require(task.size % 2 == 0)
        other[order] = order[::-1]
        add_feature(task, tokens(task.size, random)[np.minimum(other, np.arange(task.size))], random, "pairing")
    add_feature(task, task.labels[other], random, "their_outcome")
