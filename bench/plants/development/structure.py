"""Files that disagree with each other, or are not there."""

import numpy as np
import pandas as pd

from ..changes import add_lookup, add_side_table, keep_recipe, some
from ..forms import Random, form, require
from ..media import path_of
from ..publish import describe
from ..task import ANSWERS, DESCRIPTION, SAMPLE, TEST, TRAIN, Array, Task, read_table
from ..traits import has_few_classes, has_media, is_classification, is_regression, measurements

TABLES = {"train": TRAIN, "test": TEST, "sample": SAMPLE, "answers": ANSWERS}


def set_cells(task: Task, path: str, rows: Array, column: str, value: str) -> None:
    task.edit(path, lambda table: table.assign(**{column: table[column].mask(np.isin(table.index, rows), value)}))


@form("ids", ["test", "sample", "answers"])
def last_row_lost(task: Task, table: str, random: Random) -> None:
    task.edit(TABLES[table], lambda rows: rows.iloc[:-1])


@form("ids", [0.001, 0.05])
def ids_repeated(task: Task, share: float, random: Random) -> None:
    ids, rows = task.cells(task.id), some(task.test_rows[1:], share, random)
    ids[rows] = ids[task.test_rows[0]]
    task.put(task.id, ids)


@form("ids", ["sample", "answers"])
def renumbered_from_zero(task: Task, table: str, random: Random) -> None:
    task.edit(TABLES[table], lambda rows: rows.assign(**{task.id: rows.index.astype(str)}))


@form("ids", ["sample", "answers"])
def rows_appended(task: Task, table: str, random: Random) -> None:
    task.edit(TABLES[table], lambda rows: pd.concat([rows, rows.tail(3).assign(**{task.id: ["x1", "x2", "x3"]})]))


@form("ids", [0.001, 0.02])
def ids_blank(task: Task, share: float, random: Random) -> None:
    ids = task.cells(task.id)
    ids[some(task.test_rows, share, random)] = ""
    task.put(task.id, ids)


@form("columns", ["train", "test"], lambda task: len(task.free_features) > 1)
def feature_dropped(task: Task, table: str, random: Random) -> None:
    task.edit(TABLES[table], lambda rows: rows.drop(columns=str(random.choice(task.free_features))))


@form("columns", ["sample", "answers", "train"])
def target_renamed(task: Task, table: str, random: Random) -> None:
    old = next(iter(task.guess)) if table == "sample" else task.target
    task.edit(TABLES[table], lambda rows: rows.rename(columns={old: "Predicted"}))


@form("columns", ["test", "sample"])
def id_renamed(task: Task, table: str, random: Random) -> None:
    task.edit(TABLES[table], lambda rows: rows.rename(columns={task.id: "record_key"}))


@form("columns", ["id", "target"], lambda task: task.target in task.guess)
def description_names_another_column(task: Task, which: str, random: Random) -> None:
    old, new = (task.id, "trip_key") if which == "id" else (task.target, "outcome_value")
    header = [task.id, *task.guess]
    text = describe(task).replace(f"`{old}`", f"`{new}`")
    text = text.replace(",".join(header), ",".join(new if name == old else name for name in header))
    task.files[DESCRIPTION] = text.encode()


@form("columns", ["last"])
def sample_lacks_a_column(task: Task, _: str, random: Random) -> None:
    task.edit(SAMPLE, lambda rows: rows.iloc[:, :-1])


@form("classes", [0.002, 0.1], is_classification)
def unknown_class_in_answers(task: Task, share: float, random: Random) -> None:
    set_cells(task, ANSWERS, some(np.arange(len(task.test_rows)), share, random), task.target, "unlisted")


@form("classes", ["suffixed", "numbered"], is_classification)
def answers_spelled_otherwise(task: Task, how: str, random: Random) -> None:
    labels = [f"{label}_test" for label in task.labels] if how == "suffixed" else [f"k{n:.0f}" for n in task.values]
    task.edit(ANSWERS, lambda rows: rows.assign(**{task.target: np.array(labels)[task.in_test]}))


@form("classes", ["commonest"], is_classification, lambda task: len(set(task.labels)) > 2)
def class_absent_from_training(task: Task, _: str, random: Random) -> None:
    lost = task.rows[task.target][task.in_test].mode()[0]
    task.keep(np.flatnonzero(task.in_test | (task.labels != lost)))
    task.spec.pop("classes", None)


@form("classes", ["commonest"], has_few_classes, lambda task: len(set(task.labels)) > 2)
def class_not_declared(task: Task, _: str, random: Random) -> None:
    task.spec["classes"] = sorted(set(task.labels) - {task.rows[task.target].mode()[0]})


@form("classes", ["unknown"], lambda task: task.scoring["prediction"] == "class")
def sample_uses_no_class(task: Task, word: str, random: Random) -> None:
    require(word not in task.labels)
    task.guess[task.target] = word


@form("classes", ["", "pending"], is_regression)
def answer_is_no_number(task: Task, cell: str, random: Random) -> None:
    set_cells(task, ANSWERS, some(np.arange(len(task.test_rows)), 0.01, random), task.target, cell)


@form("missing-file", [*TABLES, "description"])
def required_file_lost(task: Task, file: str, random: Random) -> None:
    task.omitted.add(TABLES.get(file, DESCRIPTION))


@form("missing-file", [0.001, 0.2], has_media)
def media_lost(task: Task, share: float, random: Random) -> None:
    task.omitted |= {f"public/{path_of(task, row)}" for row in some(task.test_rows, share, random)}


@form("missing-file", ["depots.csv"])
def side_table_lost(task: Task, file: str, random: Random) -> None:
    key, table = add_lookup(task, random)
    add_side_table(task, file, table, key)
    task.omitted.add(f"public/{file}")


@form("missing-file", ["weather_history.csv"])
def described_file_lost(task: Task, file: str, random: Random) -> None:
    text = describe(task).replace("- `test.csv`", f"- `test.csv`\n- `{file}`: more features, joined on `{task.id}`.")
    task.files[DESCRIPTION] = text.encode()


@form("join-key", [0.1, 0.5, 1.0])
def side_table_omits_test_rows(task: Task, share: float, random: Random) -> None:
    table = pd.DataFrame({task.id: task.cells(task.id), "mass": random.gamma(3, 2, task.size).round(2)})
    add_side_table(task, "details.csv", table.drop(index=list(some(task.test_rows, share, random))), task.id)


@form("join-key", ["renamed", "respelled"])
def side_key_changed(task: Task, how: str, random: Random) -> None:
    key, table = add_lookup(task, random)
    table = table.rename(columns={key: "number"}) if how == "renamed" else table.assign(**{key: "D/" + table[key]})
    add_side_table(task, "depots.csv", table, key)


@form("join-key", ["withheld"])
def join_column_withheld(task: Task, _: str, random: Random) -> None:
    key, table = add_lookup(task, random)
    add_side_table(task, "depots.csv", table, key)
    task.rows = task.rows.drop(columns=key)


@form("join-key", ["test"], lambda task: any(side["keys"] for side in task.spec.get("sideTables", [])))
def own_side_table_loses_keys(task: Task, _: str, random: Random) -> None:
    side = next(side for side in task.spec["sideTables"] if side["keys"])
    key, path = side["keys"][0], f"public/{side['file']}"
    table = read_table(task.origin / path)
    wanted = table[key["references"]].isin(task.cells(key["column"])[task.in_test])
    require(side["rows"] == "all" and wanted.any() and not wanted.all())
    task.files[path] = table[~wanted]


@form("rebuild", [0.002, 0.2], measurements)
def cells_edited_by_hand(task: Task, share: float, random: Random) -> None:
    keep_recipe(task)
    column = str(random.choice(measurements(task)))
    edited = some(np.arange(len(task.train_rows)), share, random)
    set_cells(task, TRAIN, edited, column, f"{task.numbers(column).mean():.5f}")


@form("rebuild", [0.002, 0.1])
def training_rows_deleted(task: Task, share: float, random: Random) -> None:
    keep_recipe(task)
    task.edit(TRAIN, lambda rows: rows.drop(index=list(some(rows.index.to_numpy(), share, random))))


@form("rebuild", [2, 20])
def answers_edited_by_hand(task: Task, count: int, random: Random) -> None:
    keep_recipe(task)
    answers = task.labels[task.in_test]
    set_cells(task, ANSWERS, np.flatnonzero(answers != answers[0])[:count], task.target, answers[0])
