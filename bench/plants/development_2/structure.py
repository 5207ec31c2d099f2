"""Files that disagree with each other, are absent, or are not what the recipe makes."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..changes import add_lookup, add_side_table, keep_recipe, some
from ..forms import Random, form, require
from ..media import path_of
from ..publish import describe
from ..task import ANSWERS, DESCRIPTION, SAMPLE, TEST, TRAIN, Array, Task, as_text
from ..traits import has_media, is_classification, is_simple, measurements

TABLES = {"train": TRAIN, "test": TEST, "sample": SAMPLE, "answers": ANSWERS}


def overwrite(task: Task, path: str, column: str, places: Array, cells: Any) -> None:
    """Changes cells of one file only. Places count that file's rows."""

    def change(table: pd.DataFrame) -> pd.DataFrame:
        table.loc[places, column] = cells
        return table

    task.edit(path, change)


@form("ids", ["answers", "sample", "test"])
def last_rows_cut_off(task: Task, table: str, random: Random) -> None:
    lost = int(random.integers(1, 4))
    task.edit(TABLES[table], lambda rows: rows.iloc[:-lost])


@form("ids", [1, 12])
def two_rows_one_id(task: Task, pairs: int, random: Random) -> None:
    first, second = random.choice(task.test_rows, (2, pairs), replace=False)
    task.rows.loc[first, task.id] = task.cells(task.id)[second]


@form("ids", [0.02, 0.8])
def sample_of_an_earlier_split(task: Task, share: float, random: Random) -> None:
    places = some(np.arange(len(task.test_rows)), share, random)[: len(task.train_rows)]
    stale = random.choice(task.cells(task.id)[task.train_rows], len(places), replace=False)
    overwrite(task, SAMPLE, task.id, places, stale)


@form("columns", ["dropped", "renamed"], lambda task: len(task.free_features) > 1)
def test_feature_differs(task: Task, way: str, random: Random) -> None:
    name = str(random.choice(task.free_features))
    task.edit(TEST, lambda rows: rows.drop(columns=name) if way == "dropped" else rows.rename(columns={name: "x1"}))


@form("columns", ["sample", "answers", "train"])
def prediction_column_renamed(task: Task, table: str, random: Random) -> None:
    name = list(task.guess)[-1] if table == "sample" else task.target
    task.edit(TABLES[table], lambda rows: rows.rename(columns={name: "Expected"}))


@form("columns", ["id", "target"], lambda task: task.target in task.guess)
def description_uses_old_name(task: Task, role: str, random: Random) -> None:
    name, old = (task.id, "record_key") if role == "id" else (task.target, "outcome_value")
    header = [task.id, *task.guess]
    stale = ",".join(old if column == name else column for column in header)
    text = describe(task).replace(f"`{name}`", f"`{old}`").replace(f"```\n{','.join(header)}", f"```\n{stale}")
    task.files[DESCRIPTION] = text.encode()


@form("classes", [0.005, 0.1], is_classification)
def answers_keep_unmapped_class(task: Task, share: float, random: Random) -> None:
    overwrite(task, ANSWERS, task.target, some(np.arange(len(task.test_rows)), share, random), "_unmapped_")


@form("classes", ["answers", "train"], is_classification)
def one_file_holds_class_codes(task: Task, table: str, random: Random) -> None:
    codes = {name: str(101 + place) for place, name in enumerate(sorted(set(task.labels)))}
    task.edit(TABLES[table], lambda rows: rows.assign(**{task.target: rows[task.target].map(codes)}))


@form("classes", ["declared", "training"], is_classification, lambda task: len(task.spec.get("classes", [])) > 2)
def common_class_left_out(task: Task, where: str, random: Random) -> None:
    shares = pd.Series(task.labels[task.in_test]).value_counts(normalize=True)
    name = shares.index[1]
    require(shares.iloc[1] >= 0.05 and name not in task.guess.values())
    if where == "declared":
        task.spec["classes"] = [other for other in task.spec["classes"] if other != name]
    else:
        task.keep(np.flatnonzero(task.in_test | (task.labels != name)))


@form("missing-file", ["absent-test", "absent-train", "wrong-extension"], has_media)
def media_not_delivered(task: Task, way: str, random: Random) -> None:
    for row in some(task.train_rows if way == "absent-train" else task.test_rows, 0.02, random):
        path = f"public/{path_of(task, row)}"
        task.omitted.add(path)
        if way == "wrong-extension":
            task.files[f"{path}.part"] = task.files[path]


@form("missing-file", ["absent", "misplaced"])
def side_table_not_delivered(task: Task, way: str, random: Random) -> None:
    key, table = add_lookup(task, random)
    add_side_table(task, "depots.csv", table, key)
    task.omitted.add("public/depots.csv")
    if way == "misplaced":
        task.files["private/depots.csv"] = table


@form("missing-file", ["description", "sample", "answers"])
def own_file_not_delivered(task: Task, part: str, random: Random) -> None:
    task.omitted.add(TABLES.get(part, DESCRIPTION))


@form("join-key", [0.3, 1.0])
def details_omit_test_rows(task: Task, share: float, random: Random) -> None:
    details = pd.DataFrame({task.id: task.cells(task.id), "weight": random.gamma(4, 3, task.size).round(2)})
    add_side_table(task, "details.csv", details.drop(some(task.test_rows, share, random)), task.id)


@form("join-key", ["prefixed", "truncated"])
def keys_from_another_system(task: Task, way: str, random: Random) -> None:
    key, table = add_lookup(task, random)
    table[key] = "DP-" + table[key] if way == "prefixed" else table[key].str[:-2]
    add_side_table(task, "depots.csv", table, key)


@form("join-key", ["side", "main"])
def key_column_lost(task: Task, where: str, random: Random) -> None:
    key, table = add_lookup(task, random)
    add_side_table(task, "depots.csv", table.drop(columns=key) if where == "side" else table, key)
    if where == "main":
        task.rows = task.rows.drop(columns=key)


def restore_record(task: Task, path: str) -> Any:
    """Makes the task rebuildable, and reads one of the records of its making."""
    keep_recipe(task)
    require(Path(json.loads((task.origin / "private/build.json").read_text())["dataset"]).exists())
    return json.loads((task.origin / path).read_text())


@form("rebuild", [0.002, 0.05], measurements)
def outliers_capped_by_hand(task: Task, share: float, random: Random) -> None:
    restore_record(task, "private/build.json")
    name = str(random.choice(measurements(task)))
    values = task.numbers(name)
    cap = np.quantile(values, 1 - share, method="lower")
    require((values > cap).any())
    task.rows.loc[values > cap, name] = as_text([cap])[0]


@form("rebuild", [0.003, 0.02], is_simple)
def labels_corrected_by_hand(task: Task, share: float, random: Random) -> None:
    restore_record(task, "private/build.json")
    rows = some(task.train_rows, share, random)
    corrected = random.choice(task.labels[task.train_rows], len(rows))
    require((corrected != task.labels[rows]).any())
    task.rows.loc[rows, task.target] = corrected


@form("rebuild", ["seed", "withheld"])
def records_edited_after_building(task: Task, field: str, random: Random) -> None:
    path = "private/build.json" if field == "seed" else "private/recipe.json"
    record = restore_record(task, path)
    if field == "seed":
        require(task.split_kind != "time")
        record["seed"] += 1
    else:
        require(len(task.free_features) > 1)
        record["withheld"] = [*record.get("withheld", []), {"column": task.free_features[-1], "reason": "Unreliable."}]
    task.files[path] = json.dumps(record, indent=2).encode()
