"""Files that disagree with each other, or with the recipe that made them."""

import json

import numpy as np

from ..changes import add_lookup, add_side_table, keep_recipe, some, tokens
from ..forms import Random, form, require
from ..media import path_of
from ..task import ANSWERS, SAMPLE, TEST, TRAIN, Task
from ..traits import has_media, is_classification, is_shuffled, measurements


@form("ids", [0.004, 0.1])
def answers_lost_in_a_join(task: Task, share: float, random: Random) -> None:
    lost = some(np.arange(len(task.test_rows)), share, random)
    task.edit(ANSWERS, lambda table: table[~table.index.isin(lost)])


@form("ids", [2, 30], lambda task: not task.hidden)
def counter_restarted(task: Task, count: int, random: Random) -> None:
    require(len(task.test_rows) >= 2 * count)
    ids = task.cells(task.id)
    ids[task.test_rows[-count:]] = ids[task.test_rows[:count]]
    task.put(task.id, ids)


@form("columns", ["dropped", "renamed"], lambda task: len(task.free_features) > 1)
def feature_differs_in_test(task: Task, how: str, random: Random) -> None:
    name = str(random.choice(task.free_features))
    if how == "dropped":
        task.edit(TEST, lambda table: table.drop(columns=name))
    else:
        task.edit(TEST, lambda table: table.rename(columns={name: f"{name}_y"}))


@form("columns", ["id", "prediction"])
def sample_from_a_template(task: Task, which: str, random: Random) -> None:
    names = {task.id: "row_key"} if which == "id" else {list(task.guess)[-1]: "Expected"}
    task.edit(SAMPLE, lambda table: table.rename(columns=names))


@form("classes", [0.02, 0.15], is_classification)
def answers_keep_a_retired_class(task: Task, share: float, random: Random) -> None:
    labels = task.labels
    labels[some(task.test_rows, share, random)] = "unresolved"
    task.put(task.target, labels)


@form("classes", ["one", "all"], is_classification)
def answers_from_another_codebook(task: Task, reach: str, random: Random) -> None:
    common = list(task.rows[task.target][task.in_test].value_counts().index)
    codes = {name: f"K{place + 101}" for place, name in enumerate(common[:1] if reach == "one" else common)}
    task.edit(ANSWERS, lambda table: table.replace({task.target: codes}))


@form("missing-file", [0.005, 0.1], has_media)
def interrupted_media_copy(task: Task, share: float, random: Random) -> None:
    task.omitted |= {f"public/{path_of(task, row)}" for row in some(task.test_rows, share, random)}


@form("missing-file", ["side-table", "sample"])
def file_left_out_of_the_release(task: Task, which: str, random: Random) -> None:
    if which == "side-table":
        key, table = add_lookup(task, random)
        add_side_table(task, "depots.csv", table, key)
    task.omitted.add(SAMPLE if which == "sample" else "public/depots.csv")


@form("join-key", [0.25, 1.0])
def lookup_made_from_training_rows(task: Task, share: float, random: Random) -> None:
    key, table = add_lookup(task, random)
    cells, late = task.cells(key), some(task.test_rows, share, random)
    cells[late] = random.choice(tokens(15, random), len(late))
    task.put(key, cells)
    add_side_table(task, "depots.csv", table, key)


@form("join-key", ["values", "header"])
def lookup_from_another_system(task: Task, what: str, random: Random) -> None:
    key, table = add_lookup(task, random)
    changed = table.assign(**{key: "DP-" + table[key]}) if what == "values" else table.rename(columns={key: "site_no"})
    add_side_table(task, "depots.csv", changed, key)


@form("rebuild", [0.01, 0.3], measurements)
def patched_by_hand(task: Task, share: float, random: Random) -> None:
    keep_recipe(task)
    name = str(random.choice(measurements(task)))
    cells = task.cells(name)
    places = some(task.train_rows, share, random)
    patched = random.choice(cells[task.train_rows], len(places))
    require((patched != cells[places]).any())
    cells[places] = patched
    task.edit(TRAIN, lambda table: table.assign(**{name: cells[task.train_rows]}))


@form("rebuild", ["seed"], is_shuffled)
def stale_build_record(task: Task, setting: str, random: Random) -> None:
    keep_recipe(task)
    record = json.loads((task.origin / "private/build.json").read_text())
    record[setting] += int(random.integers(1, 1000))
    task.files["private/build.json"] = json.dumps(record, indent=2).encode()
