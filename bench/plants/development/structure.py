"""Files that disagree with one another, are absent, or no longer follow from the recipe."""

from pathlib import Path

import numpy as np

from ..changes import add_lookup, add_side_table, keep_recipe, some, use_custom_metric
from ..forms import Random, form, require
from ..media import path_of
from ..publish import describe
from ..task import ANSWERS, DESCRIPTION, SAMPLE, TEST, TRAIN, Task
from ..traits import has_few_classes, has_media, is_classification, is_regression, is_tabular, measurements
from .materials import edit_column, edit_record, has_measurements, rewrite
from .metrics.pinball import pinball

FILES = {"answers": ANSWERS, "sample": SAMPLE, "test": TEST, "train": TRAIN, "description": DESCRIPTION}


@form("ids", ["answers", "sample", "test"])
def last_page_lost(task: Task, file: str, random: Random) -> None:
    lost = int(random.integers(1, 30))
    task.edit(FILES[file], lambda table: table.iloc[:-lost])


@form("ids", ["answers", "sample", "test"])
def join_fanned_out(task: Task, file: str, random: Random) -> None:
    places = np.arange(len(task.test_rows))
    task.edit(FILES[file], lambda table: table.iloc[np.sort(np.r_[places, some(places, 0.01, random)])])


@form("ids", ["answers", "sample"])
def index_reset(task: Task, file: str, random: Random) -> None:
    edit_column(task, FILES[file], task.id, lambda ids: np.arange(len(ids)))


@form("ids", [15, 17])
def long_ids_through_a_spreadsheet(task: Task, digits: int, random: Random) -> None:
    task.put(task.id, 10**digits + random.choice(10 ** (digits - 1), task.size, replace=False))
    edit_column(task, ANSWERS, task.id, lambda ids: [f"{int(cell):.5E}" for cell in ids])


@form("columns", ["dropped", "suffixed"], is_tabular)
def test_exported_apart(task: Task, fault: str, random: Random) -> None:
    name = str(random.choice(task.free_features))
    renamed = {name: f"{name}_x"}
    task.edit(TEST, lambda table: table.drop(columns=name) if fault == "dropped" else table.rename(columns=renamed))


@form("columns", ["answers", "sample", "train"], lambda task: task.target in task.guess)
def target_under_old_name(task: Task, file: str, random: Random) -> None:
    task.edit(FILES[file], lambda table: table.rename(columns={task.target: "Expected"}))


@form("columns", ["id", "target"], lambda task: task.target in task.guess)
def description_of_another_format(task: Task, column: str, random: Random) -> None:
    key, target = ("RecordKey", task.target) if column == "id" else (task.id, "Predicted")
    text = describe(task).split("## Submission")[0]
    example = f"```\n{key},{target}\n{task.cells(task.id)[-1]},{task.guess[task.target]}\n```"
    task.files[DESCRIPTION] = f"{text}## Submission\n\nUse the columns `{key}` and `{target}`.\n\n{example}\n".encode()


@form("columns", ["swapped"], has_measurements)
def test_headers_crossed(task: Task, _: str, random: Random) -> None:
    names = sorted(measurements(task), key=lambda name: task.numbers(name).mean())
    low, high = names[0], names[-1]
    require(np.quantile(task.numbers(low), 0.99) < np.quantile(task.numbers(high), 0.1))
    task.edit(TEST, lambda table: table.assign(**{low: table[high], high: table[low]}))


@form("classes", ["encoded", "one-renamed"], is_classification)
def answers_in_another_vocabulary(task: Task, fault: str, random: Random) -> None:
    names = sorted(set(task.labels))
    common = task.rows[task.target].mode()[0]
    codes = {name: f"LABEL_{place}" for place, name in enumerate(names) if fault == "encoded" or name == common}
    edit_column(task, ANSWERS, task.target, lambda cells: [codes.get(cell, cell) for cell in cells])


@form("classes", [1, 2], is_classification)
def class_list_outdated(task: Task, lost: int, random: Random) -> None:
    present = sorted(set(task.labels[task.in_test]))
    require(len(present) > lost + 2)
    gone = random.choice(present, lost, replace=False)
    task.spec["classes"] = [name for name in task.scoring["classes"] if name not in gone]


@form("classes", [0.005, 0.04], has_few_classes)
def unlabelled_answers(task: Task, share: float, random: Random) -> None:
    rows = some(np.arange(len(task.test_rows)), share, random)
    edit_column(task, ANSWERS, task.target, lambda cells: np.where(np.isin(np.arange(len(cells)), rows), "?", cells))


@form("classes", ["placeholder"], lambda task: task.scoring["prediction"] in ("class", "class-probabilities"))
def sample_with_other_classes(task: Task, _: str, random: Random) -> None:
    if task.scoring["prediction"] == "class":
        task.guess = {task.target: "unknown"}
    else:
        task.guess.popitem()


@form("missing-file", ["answers", "sample", "train", "description"])
def left_out_of_the_archive(task: Task, file: str, random: Random) -> None:
    task.omitted.add(FILES[file])


@form("missing-file", ["test-gone", "train-gone", "empty", "pointer"], has_media)
def media_copy_interrupted(task: Task, fault: str, random: Random) -> None:
    for row in some(task.train_rows if fault == "train-gone" else task.test_rows, 0.06, random):
        path = f"public/{path_of(task, row)}"
        if fault.endswith("gone"):
            task.omitted.add(path)
        else:
            task.files[path] = b"" if fault == "empty" else f"oid sha256:{random.bytes(32).hex()}\nsize 912\n".encode()


@form("missing-file", ["extension"], has_media)
def media_converted_later(task: Task, _: str, random: Random) -> None:
    edit_column(task, TEST, task.media[0], lambda cells: [Path(cell).with_suffix(".raw").as_posix() for cell in cells])


@form("missing-file", ["side-table", "metric"], is_regression)
def declared_but_absent(task: Task, file: str, random: Random) -> None:
    if file == "metric":
        use_custom_metric(task, pinball, "lower", "The pinball loss at the 0.7 quantile.")
        task.omitted.add("private/metric.py")
    else:
        key, table = add_lookup(task, random)
        add_side_table(task, "depots.csv", table, key)
        task.omitted.add("public/depots.csv")


@form("join-key", [0.3, 0.6, 1.0])
def lookup_predates_the_test_rows(task: Task, share: float, random: Random) -> None:
    key, table = add_lookup(task, random)
    rewrite(task, key, some(task.test_rows, share, random), lambda cell: f"d{cell[1:]}")
    add_side_table(task, "depots.csv", table, key)


@form("join-key", ["renamed", "saved-without-index", "renumbered", "prefixed"])
def lookup_keyed_otherwise(task: Task, fault: str, random: Random) -> None:
    key, table = add_lookup(task, random)
    tables = {
        "renamed": table.rename(columns={key: "site_no"}),
        "saved-without-index": table.drop(columns=key),
        "renumbered": table.assign(**{key: np.arange(len(table))}),
        "prefixed": table.assign(**{key: "DEP/" + table[key]}),
    }
    add_side_table(task, "depots.csv", tables[fault], key)


@form("join-key", ["withheld", "training-only"], has_measurements)
def details_cannot_be_joined(task: Task, fault: str, random: Random) -> None:
    if fault == "withheld":
        key, table = add_lookup(task, random)
        task.rows = task.rows.drop(columns=key)
    else:
        key, moved = task.id, measurements(task)[-2:]
        table = task.rows.loc[~task.in_test, [key, *moved]]
        task.rows = task.rows.drop(columns=moved)
    add_side_table(task, "details.csv", table, key)


@form("rebuild", [0.002, 0.05, 1.0], has_measurements)
def cells_patched_by_hand(task: Task, share: float, random: Random) -> None:
    keep_recipe(task)
    name = str(random.choice(measurements(task)))
    step = task.numbers(name).std() / 10
    rewrite(task, name, some(np.arange(task.size), share, random), lambda cell: round(float(cell) + step, 5))


@form("rebuild", ["seed", "withheld", "source"], is_tabular)
def recipe_changed_afterwards(task: Task, field: str, random: Random) -> None:
    keep_recipe(task)
    if field == "seed":
        require(not task.split_keys)
        edit_record(task, "private/build.json", seed=int(random.integers(1000, 9999)))
    elif field == "withheld":
        withheld = [{"column": task.free_features[-1], "reason": "Not known in time."}]
        edit_record(task, "private/recipe.json", withheld=withheld)
    else:
        edit_record(task, "private/recipe.json", source={"kind": "table", "table": "cleaned_v2"})


@form("rebuild", [2, 20], is_tabular)
def labels_corrected_by_hand(task: Task, count: int, random: Random) -> None:
    keep_recipe(task)
    labels = task.labels
    rows = random.choice(task.test_rows, count, replace=False)
    rewrite(task, task.target, rows, lambda cell: random.choice(labels[labels != cell]))
