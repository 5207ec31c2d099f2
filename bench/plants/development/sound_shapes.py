"""Sound tasks with other side tables, layouts, metrics and samples of rows."""

import csv
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..changes import (
    add_lookup,
    add_side_table,
    dates,
    declare_split,
    keep_recipe,
    resplit,
    separate_days,
    separate_groups,
    shuffle_rows,
    some,
    tokens,
    use_custom_metric,
    use_metric,
)
from ..forms import Random, form, require
from ..media import rename
from ..task import ANSWERS, SAMPLE, TEST, Task
from ..traits import (
    has_media,
    is_binary,
    is_classification,
    is_large,
    is_regression,
    is_shuffled,
    is_tabular,
    is_timed,
    measurements,
    stands_alone,
)
from .materials import edit_column, has_measurements, is_positive, relabel, rename_column
from .metrics.error_percent import error_percent
from .metrics.mean_recall import mean_recall
from .metrics.negated_error import negated_error
from .metrics.pinball import pinball
from .metrics.skill import skill


@form("side-table", ["plain", "unused-keys", "other-key-name"], is_large)
def reference_table(task: Task, kind: str, random: Random) -> None:
    key, table = add_lookup(task, random)
    if kind == "unused-keys":
        table = pd.concat([table, table.assign(**{key: "x" + table[key]})])
    add_side_table(task, "depots.csv", table, key)
    if kind == "other-key-name":
        rename_column(task, key, "supplied_by")
        task.spec["sideTables"][-1]["keys"] = [{"column": "supplied_by", "references": key}]


@form("side-table", [2, 6], is_large)
def events_of_each_row(task: Task, mean: int, random: Random) -> None:
    ids = random.permutation(np.repeat(task.cells(task.id), 1 + random.poisson(mean - 1, task.size)))
    events = {
        task.id: ids,
        "step": random.choice(["open", "edit", "save"], len(ids)),
        "ms": random.poisson(80, len(ids)),
    }
    add_side_table(task, "events.csv", pd.DataFrame(events), task.id)


@form("side-table", [1, 2], is_large, has_measurements)
def features_kept_apart(task: Task, count: int, random: Random) -> None:
    moved = measurements(task)[-count:]
    table = task.rows[[task.id, *moved]].iloc[random.permutation(task.size)]
    task.rows = task.rows.drop(columns=moved)
    add_side_table(task, "readings.csv", table, task.id)


@form("side-table", ["past"], is_timed, is_large)
def records_of_the_past(task: Task, _: str, random: Random) -> None:
    key = add_lookup(task, random)[0]
    times = task.cells(task.split_keys[0])
    rows = np.flatnonzero(times < times[task.in_test].min())
    table = pd.DataFrame({key: task.cells(key)[rows], "day": times[rows], "staff": random.poisson(6, len(rows))})
    add_side_table(task, "staffing.csv", table, key, "past")
    task.spec["sideTables"][-1]["timeColumn"] = "day"


@form("side-table", ["two"], is_large, is_classification)
def two_lookups(task: Task, _: str, random: Random) -> None:
    for file in ("origins.csv", "destinations.csv"):
        key, table = add_lookup(task, random, 15)
        add_side_table(task, file, table, key)


@form("layout", ["quoted", "crlf", "byte-order-mark"])
def saved_by_another_program(task: Task, style: str, random: Random) -> None:
    dialects = {"quoted": ("quoting", csv.QUOTE_ALL), "crlf": ("lineterminator", "\r\n")}
    option, value = dialects.get(style, ("encoding", "utf-8-sig"))
    task.dialect[option] = value


@form("layout", ["tokens", "padded", "by-file"], stands_alone)
def other_ids(task: Task, style: str, random: Random) -> None:
    ids: dict[str, Iterable[str]] = {
        "tokens": tokens(task.size, random, 14),
        "padded": [cell.zfill(8) for cell in task.cells(task.id)],
        "by-file": [f"{'test' if held else 'train'}_{place}" for place, held in enumerate(task.in_test)],
    }
    task.put(task.id, ids[style])
    rename_column(task, task.id, "Record No.")
    task.spec["idColumn"] = "Record No."


@form("layout", ["answers", "sample", "columns"])
def files_in_their_own_order(task: Task, what: str, random: Random) -> None:
    if what == "columns":
        task.edit(TEST, lambda table: table.iloc[:, ::-1])
    else:
        task.edit(ANSWERS if what == "answers" else SAMPLE, lambda table: table.iloc[random.permutation(len(table))])


@form("layout", ["headers"], is_tabular)
def awkward_headers(task: Task, _: str, random: Random) -> None:
    for name, spelling in zip(task.free_features, ["{} (%)", "Größe [{}]", '{} "raw"', "# of {}, net"], strict=False):
        rename_column(task, name, spelling.format(name))


@form("layout", ["by-side", "sharded"], has_media)
def media_in_folders(task: Task, style: str, random: Random) -> None:
    names = tokens(task.size, random)
    folders = np.where(task.in_test, "test", "train") if style == "by-side" else [name[-1] for name in names]
    rename(task, [f"{folder}/{name}" for folder, name in zip(folders, names, strict=True)])


@form("layout", ["feature"], is_shuffled, has_measurements)
def sorted_by_a_feature(task: Task, _: str, random: Random) -> None:
    name = min(measurements(task), key=lambda name: abs(np.corrcoef(task.numbers(name), task.values)[0, 1]))
    task.keep(np.argsort(task.numbers(name), kind="stable"))


@form("layout", ["recipe", "notes"], is_tabular)
def papers_kept_with_the_task(task: Task, papers: str, random: Random) -> None:
    if papers == "recipe":
        keep_recipe(task)
    else:
        task.files["public/LICENSE.txt"] = b"These data may be shared and adapted, with credit to their authors.\n"


@form("scoring", ["mae", "r2", "spearman", "rmsle", "smape"], is_positive)
def other_numeric_metric(task: Task, metric: str, random: Random) -> None:
    use_metric(task, metric, f"Submissions are scored by `{metric}`.")


@form("scoring", ["f1_macro", "mcc", "balanced_accuracy", "cohen_kappa"], is_classification, is_large)
def other_class_metric(task: Task, metric: str, random: Random) -> None:
    require(task.rows[task.target][task.in_test].value_counts().min() >= 5)
    use_metric(task, metric, f"Submissions are scored by `{metric}`.")


@form("scoring", ["average_precision", "brier", "log_loss"], lambda task: task.scoring["prediction"] == "probability")
def other_probability_metric(task: Task, metric: str, random: Random) -> None:
    use_metric(task, metric, f"Probabilities are scored by `{metric}`.", task.guess[task.target])


@form("scoring", ["pinball", "skill", "negated"], is_regression)
def custom_numeric_metric(task: Task, name: str, random: Random) -> None:
    scorers = {
        "pinball": (pinball, "lower", "The pinball loss at the 0.7 quantile."),
        "skill": (skill, "higher", "One minus the absolute error, relative to that of the median."),
        "negated": (negated_error, "higher", "The mean squared error, negated."),
    }
    use_custom_metric(task, *scorers[name])


@form("scoring", ["recall", "errors"], is_classification, is_large)
def custom_class_metric(task: Task, name: str, random: Random) -> None:
    counts = task.rows[task.target][task.in_test].value_counts()
    require(counts.min() >= 5 and (name == "recall" or counts.max() < counts.sum() / 2))
    if name == "recall":
        use_custom_metric(task, mean_recall, "higher", "Recall, averaged over the classes.")
    else:
        use_custom_metric(task, error_percent, "lower", "The percentage of wrong classes.")


@form("scoring", ["random-sample"], is_regression)
def sample_of_random_numbers(task: Task, _: str, random: Random) -> None:
    known = task.values[task.train_rows]
    edit_column(task, SAMPLE, task.target, lambda cells: random.uniform(known.min(), known.max(), len(cells)).round(2))


@form("scoring", ["renamed"], is_classification, is_large)
def classes_with_odd_names(task: Task, _: str, random: Random) -> None:
    relabel(task, {name: f"Typ {place:02d} (é)" for place, name in enumerate(task.scoring["classes"])})


@form("resampled", [0.5, 0.75], is_large, is_tabular)
def fewer_rows(task: Task, share: float, random: Random) -> None:
    task.keep(np.sort(some(np.arange(task.size), share, random)))
    resplit(task, task.in_test)


@form("resampled", [0.25, 0.65], is_large, is_shuffled, lambda task: task.size >= 2000)
def other_test_share(task: Task, share: float, random: Random) -> None:
    # Rows with equal features stay on one side.
    alike = task.rows[task.features].agg(" ".join, axis=1).str.lower().str.replace(r"[^\w.]|\.(?!\d)", "", regex=True)
    resplit(task, (random.random(task.size) < share)[pd.factorize(alike)[0]])
    task.spec["split"] = {"kind": "random"}
    shuffle_rows(task, random)


@form("resampled", ["group", "hidden-group", "time"], is_large, is_shuffled, is_tabular)
def stricter_split(task: Task, kind: str, random: Random) -> None:
    if kind == "time":
        days = separate_days(task, random)
        declare_split(task, "time", dates(days), random, "recorded_on")
        task.keep(np.argsort(days, kind="stable"))
        task.put(task.id, range(task.size))
    else:
        declare_split(task, "group", separate_groups(task, random, 25), random, "site", hidden=kind != "group")


@form("resampled", [0.6, 0.75], is_timed, is_large)
def later_cut(task: Task, share: float, random: Random) -> None:
    times = task.cells(task.split_keys[0])
    resplit(task, times >= times[round(share * task.size)])


@form("resampled", [0.4, 0.7], is_binary, is_large, is_shuffled)
def negatives_thinned(task: Task, kept: float, random: Random) -> None:
    common = task.labels == task.rows[task.target].mode()[0]
    task.keep(np.flatnonzero(~common | (random.random(task.size) < kept)))
