"""Changes that leave a task sound, many of which resemble a defect."""

import csv
import json
from collections.abc import Iterable

import numpy as np
import pandas as pd

from .. import media
from ..changes import (
    add_feature,
    add_lookup,
    add_side_table,
    dates,
    declare_split,
    levels,
    separate_days,
    separate_groups,
    some,
    standard,
    tokens,
    use_metric,
)
from ..forms import Random, form, require
from ..task import ANSWERS, SAMPLE, TRAIN, Array, Task
from ..traits import (
    has_few_classes,
    has_media,
    is_binary,
    is_classification,
    is_large,
    is_regression,
    is_shuffled,
    is_simple,
    is_tabular,
    is_timed,
    measurements,
    stands_alone,
)
from . import scorers
from .column_leaks import remarks
from .file_leaks import annotate
from .metric import adopt


def estimate(task: Task, explained: float, random: Random) -> Array:
    """A standardised reading that explains this share of the target's variance."""
    return np.asarray(explained**0.5 * standard(task.values) + (1 - explained) ** 0.5 * random.normal(size=task.size))


@form("strong-feature", [0.7, 0.8, 0.9], is_regression)
def forecast_in_the_same_units(task: Task, explained: float, random: Random) -> None:
    forecast = task.values.mean() + task.values.std() * explained**0.5 * estimate(task, explained, random)
    add_feature(task, forecast.round(3), random)


@form("strong-feature", [0.7, 0.85], is_regression)
def skewed_driver(task: Task, explained: float, random: Random) -> None:
    add_feature(task, (100 * np.exp(estimate(task, explained, random))).round(1), random)


@form("strong-feature", [3, 6], is_regression)
def several_fair_sensors(task: Task, count: int, random: Random) -> None:
    for _ in range(count):
        add_feature(task, (20 + 4 * estimate(task, 0.55, random)).round(2), random)


@form("strong-feature", [5, 12], is_regression)
def inspectors_grade(task: Task, count: int, random: Random) -> None:
    grades = pd.qcut(estimate(task, 0.85, random), count, labels=False)
    add_feature(task, [chr(65 + int(grade)) for grade in grades], random)


@form("strong-feature", [1.4, 2.0], is_binary)
def screening_score(task: Task, separation: float, random: Random) -> None:
    add_feature(task, np.round(600 + 50 * (separation * task.values + random.normal(size=task.size))), random)


@form("strong-feature", [0.45, 0.65], is_classification)
def first_opinion(task: Task, informed: float, random: Random) -> None:
    guesses = random.permutation(task.labels)
    add_feature(task, np.where(random.random(task.size) < informed, task.labels, guesses), random)


@form("strong-feature", [0.6, 0.75], has_few_classes, lambda task: not is_binary(task))
def measurement_that_orders_the_classes(task: Task, explained: float, random: Random) -> None:
    add_feature(task, estimate(task, explained, random).round(3), random)


@form("strong-feature", [0.6, 0.75], is_binary)
def test_ordered_on_suspicion(task: Task, rate: float, random: Random) -> None:
    ordered = random.random(task.size) < np.where(task.values == 1, rate, 1 - rate)
    add_feature(task, np.where(ordered, (5 + task.values + random.normal(size=task.size)).round(2), np.nan), random)


@form("strong-feature", [0.4, 0.6], has_few_classes)
def symptoms_in_a_note(task: Task, informed: float, random: Random) -> None:
    codes = levels(task)
    hinted = np.where(random.random(task.size) < informed, codes, random.integers(0, codes.max() + 1, task.size))
    add_feature(task, remarks(task.size, random) + " " + tokens(codes.max() + 1, random, 5)[hinted], random)


@form("extra-columns", [5, 40], is_large, is_tabular)
def unrelated_readings(task: Task, count: int, random: Random) -> None:
    for _ in range(count):
        add_feature(task, random.lognormal(2, 1, task.size).round(2), random)


@form("extra-columns", ["total", "units"], lambda task: len(measurements(task)) >= 2)
def features_that_determine_each_other(task: Task, relation: str, random: Random) -> None:
    first, second = (task.numbers(name) for name in random.choice(measurements(task), 2, replace=False))
    add_feature(task, first + second if relation == "total" else 1.8 * first + 32, random)


@form("extra-columns", ["plain", "odd-names"], is_large)
def bookkeeping_columns(task: Task, naming: str, random: Random) -> None:
    names = ["schema", "uid", "target_region"] if naming == "plain" else ['ver. "2"', "Réf #", "label printer [%]"]
    columns: list[Array] = [
        np.full(task.size, "v2"),
        tokens(task.size, random),
        random.choice(["A", "B", "C"], task.size),
    ]
    for name, cells in zip(names, columns, strict=True):
        add_feature(task, cells, random, name)


@form("gaps", ["blank", "NA", "-999"], is_large, measurements)
def readings_lost_at_random(task: Task, spelling: str, random: Random) -> None:
    for name in measurements(task):
        task.rows.loc[random.random(task.size) < 0.08, name] = spelling.replace("blank", "")


@form("gaps", [0.01, 0.3])
def seldom_filled_column(task: Task, share: float, random: Random) -> None:
    add_feature(task, np.where(random.random(task.size) < share, random.integers(1, 90, task.size), np.nan), random)


@form("side-table", [8, 25])
def lookup_with_unused_entries(task: Task, count: int, random: Random) -> None:
    key, table = add_lookup(task, random, count)
    add_side_table(task, "depots.csv", pd.concat([table, table.assign(**{key: table[key] + "x"})]), key)


@form("side-table", [2, 5], is_large)
def events_for_every_row(task: Task, most: int, random: Random) -> None:
    owners = random.permutation(np.repeat(task.cells(task.id), random.integers(1, most + 1, task.size)))
    events = pd.DataFrame({task.id: owners, "amount": random.gamma(2, 30, len(owners)).round(2)})
    add_side_table(task, "events.csv", events, task.id)


@form("side-table", ["training"], is_simple)
def outcomes_of_training_rows_only(task: Task, rows: str, random: Random) -> None:
    known = random.permutation(task.train_rows)
    reviews = {task.id: task.cells(task.id)[known], "reviewer": random.integers(1, 9, len(known))}
    add_side_table(task, "reviews.csv", pd.DataFrame(reviews | {"verdict": task.labels[known]}), task.id, rows)


@form("layout", ["crlf", "quoted", "bom"])
def saved_by_another_program(task: Task, style: str, random: Random) -> None:
    dialects = {
        "crlf": ("lineterminator", "\r\n"),
        "quoted": ("quoting", csv.QUOTE_ALL),
        "bom": ("encoding", "utf-8-sig"),
    }
    task.dialect = dict([dialects[style]])


@form("layout", ["tokens", "test-after-train"], stands_alone)
def other_ids(task: Task, style: str, random: Random) -> None:
    task.put(
        task.id, tokens(task.size, random, 12) if style == "tokens" else [f"{row:06d}" for row in range(task.size)]
    )


@form("layout", ["answers", "sample", "train"], lambda task: not is_timed(task))
def one_file_in_its_own_order(task: Task, table: str, random: Random) -> None:
    if table == "sample":
        order = random.permutation(len(task.test_rows))
        task.edit(SAMPLE, lambda rows: rows.iloc[order])
    else:
        task.edit(ANSWERS if table == "answers" else TRAIN, lambda rows: rows.sort_values(task.target, kind="stable"))


@form("layout", ["sharded", "by-side"], has_media)
def media_in_folders(task: Task, scheme: str, random: Random) -> None:
    stems = tokens(task.size, random)
    folders = [stem[-1] for stem in stems] if scheme == "sharded" else np.where(task.in_test, "test", "train")
    media.rename(task, [f"{folder}/{stem}" for folder, stem in zip(folders, stems, strict=True)])


@form("scoring", ["mae", "r2", "spearman", "mcc", "cohen_kappa"], is_simple, is_large)
def another_library_metric(task: Task, metric: str, random: Random) -> None:
    require(is_regression(task) == (metric in ("mae", "r2", "spearman")))
    use_metric(task, metric, f"The score is `{metric}`; {'lower' if metric == 'mae' else 'higher'} is better.")
    task.spec.pop("positiveClass", None)


@form("scoring", [0.35, 0.5, 0.7], is_regression)
def pinball_loss(task: Task, quantile: float, random: Random) -> None:
    adopt(task, scorers.pinball, "lower", f"The score is the pinball loss at the {quantile} quantile.", quantile)


@form("scoring", ["minimised"], is_classification, is_large, lambda task: task.scoring["metric"] == "accuracy")
def error_rate_as_the_score(task: Task, _: str, random: Random) -> None:
    adopt(task, scorers.error_rate, "lower", "The score is the share of rows whose class is wrong.")


@form("resampled", [0.6, 0.85], is_large, stands_alone, lambda task: len(task.test_rows) >= 1000)
def smaller_test_set(task: Task, share: float, random: Random) -> None:
    task.keep(np.sort(np.concatenate([task.train_rows, some(task.test_rows, share, random)])))


@form("resampled", ["group", "hidden-group", "time"], is_shuffled, is_large)
def split_declared_and_kept(task: Task, kind: str, random: Random) -> None:
    if kind == "time":
        days = separate_days(task, random)
        declare_split(task, "time", dates(days), random, "recorded_on")
        task.keep(np.argsort(days, kind="stable"))
    else:
        declare_split(task, "group", separate_groups(task, random), random, "site", hidden=kind != "group")


@form("rich-cells", ["notes", "json", "url"], is_large, is_tabular)
def wordy_but_empty_column(task: Task, shape: str, random: Random) -> None:
    keys = tokens(task.size, random)
    columns: dict[str, Iterable[str]] = {
        "notes": remarks(task.size, random) + ', "as usual";\nsigned Zoë',
        "json": [json.dumps({"batch": key[-1], "retries": int(random.integers(4))}) for key in keys],
        "url": "https://example.org/records/" + keys + "?view=full",
    }
    add_feature(task, columns[shape], random)


@form("rich-cells", [1, 4], has_media)
def harmless_header_comments(task: Task, count: int, random: Random) -> None:
    annotate(task, "encoder " + random.choice(tokens(count, random, 5), task.size), random)
