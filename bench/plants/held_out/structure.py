"""Files that disagree, are absent, or are not what the recipe makes."""

import json

import numpy as np

from ..changes import add_lookup, add_side_table, keep_recipe, some, use_custom_metric
from ..forms import Random, form, require
from ..media import path_of
from ..task import ANSWERS, DESCRIPTION, SAMPLE, TEST, TRAIN, Task
from ..traits import has_few_classes, has_media, is_classification, is_regression, is_shuffled, is_tabular, measurements
from .conditions import predicts_class
from .fair_scores import pinball

FILES = {"answers": ANSWERS, "sample": SAMPLE, "test": TEST, "train": TRAIN, "description": DESCRIPTION}


@form("ids", ["answers", "sample", "test"])
def export_cut_short(task: Task, file: str, random: Random) -> None:
    lost = int(random.choice([1, 7, 40]))
    task.edit(FILES[file], lambda table: table.iloc[:-lost])


@form("ids", [2, 60])
def batches_share_ids(task: Task, count: int, random: Random) -> None:
    ids = task.cells(task.id)
    ids[task.test_rows[-count:]] = ids[task.test_rows[:count]]
    task.put(task.id, ids)


@form("ids", ["answers", "sample"])
def frame_index_for_id(task: Task, file: str, random: Random) -> None:
    task.edit(FILES[file], lambda table: table.assign(**{task.id: [str(row) for row in range(len(table))]}))


@form("ids", [1, 12])
def blank_test_ids(task: Task, count: int, random: Random) -> None:
    lost = random.choice(task.cells(task.id)[task.in_test], count, replace=False)
    task.edit(TEST, lambda table: table.assign(**{task.id: table[task.id].mask(table[task.id].isin(lost), "")}))


@form("columns", ["train", "answers", "sample"])
def target_keeps_working_name(task: Task, file: str, random: Random) -> None:
    name = list(task.guess)[-1] if file == "sample" else task.target
    task.edit(FILES[file], lambda table: table.rename(columns={name: "y_out"}))


@form("columns", ["test", "train"], lambda task: task.free_features)
def merge_suffix_on_one_side(task: Task, file: str, random: Random) -> None:
    names = {name: f"{name}_x" for name in task.free_features[:2]}
    task.edit(FILES[file], lambda table: table.rename(columns=names))


@form("columns", ["dropped", "emptied"], measurements)
def measurements_absent_from_test(task: Task, way: str, random: Random) -> None:
    names = measurements(task)
    task.edit(
        TEST, lambda table: table.drop(columns=names) if way == "dropped" else table.assign(**dict.fromkeys(names, ""))
    )


@form("columns", ["index"])
def sample_saved_with_index(task: Task, _: str, random: Random) -> None:
    task.edit(SAMPLE, lambda table: table.reset_index().rename(columns={"index": "Unnamed: 0"}))


@form("classes", ["answers", "train"], is_classification, lambda task: "classes" in task.spec)
def one_file_label_encoded(task: Task, file: str, random: Random) -> None:
    codes = {name: str(100 + place) for place, name in enumerate(sorted(set(task.labels)))}
    task.edit(FILES[file], lambda table: table.assign(**{task.target: table[task.target].map(codes)}))


@form("classes", [0.01, 0.08], is_classification)
def undeclared_catch_all(task: Task, share: float, random: Random) -> None:
    labels = task.labels
    labels[some(task.test_rows, share, random)] = "unsure"
    task.put(task.target, labels)


@form("classes", ["commonest"], has_few_classes, lambda task: len(task.spec.get("classes", [])) > 2)
def class_list_out_of_date(task: Task, _: str, random: Random) -> None:
    commonest = task.rows[task.target].mode()[0]
    task.spec["classes"] = [name for name in task.spec["classes"] if name != commonest]


@form("classes", ["placeholder"], predicts_class)
def sample_predicts_no_class(task: Task, _: str, random: Random) -> None:
    task.guess = {task.target: "your_label"}


@form("missing-file", list(FILES))
def left_out_of_archive(task: Task, file: str, random: Random) -> None:
    task.omitted.add(FILES[file])


@form("missing-file", [0.005, 0.1], has_media)
def download_interrupted(task: Task, share: float, random: Random) -> None:
    task.omitted |= {f"public/{path_of(task, row)}" for row in some(task.test_rows, share, random)}


@form("missing-file", ["absent", "moved"])
def side_table_not_where_declared(task: Task, way: str, random: Random) -> None:
    key, table = add_lookup(task, random)
    add_side_table(task, "depots.csv", table, key)
    task.omitted.add("public/depots.csv")
    if way == "moved":
        task.files["private/depots.csv"] = table


@form("missing-file", ["metric"], is_regression)
def grader_not_shipped(task: Task, _: str, random: Random) -> None:
    use_custom_metric(task, pinball, "lower", "The score is the pinball loss at 0.7.")
    task.omitted.add("private/metric.py")


@form("join-key", ["side", "main"])
def key_column_named_otherwise(task: Task, where: str, random: Random) -> None:
    key, table = add_lookup(task, random)
    add_side_table(task, "depots.csv", table.rename(columns={key: "name"}) if where == "side" else table, key)
    if where == "main":
        task.rows = task.rows.rename(columns={key: "served_from"})


@form("join-key", ["renumbered", "prefixed"])
def keys_from_another_system(task: Task, way: str, random: Random) -> None:
    key, table = add_lookup(task, random)
    table[key] = [str(row) if way == "renumbered" else f"DP/{name[:5]}" for row, name in enumerate(table[key])]
    add_side_table(task, "depots.csv", table, key)


@form("join-key", [1.0, 0.6])
def details_stop_before_test(task: Task, share: float, random: Random) -> None:
    table = task.rows[[task.id]].assign(weight=random.gamma(3, 2, task.size).round(2))
    add_side_table(task, "details.csv", table.drop(index=some(task.test_rows, share, random).tolist()), task.id)


@form("rebuild", [1, 30], is_tabular, measurements)
def cells_corrected_by_hand(task: Task, count: int, random: Random) -> None:
    keep_recipe(task)
    name = measurements(task)[0]
    cells = task.cells(name)
    rows = random.choice(np.flatnonzero(~task.in_test & (cells != cells[0])), count, replace=False)
    cells[rows] = cells[0]
    task.put(name, cells)


@form("rebuild", [1, 99], is_tabular, is_shuffled)
def wrong_seed_on_record(task: Task, step: int, random: Random) -> None:
    keep_recipe(task)
    build = json.loads((task.origin / "private/build.json").read_text())
    task.files["private/build.json"] = json.dumps(build | {"seed": build["seed"] + step}).encode()


@form("rebuild", ["withheld"], is_tabular, measurements)
def recipe_edited_after_build(task: Task, _: str, random: Random) -> None:
    keep_recipe(task)
    recipe = json.loads((task.origin / "private/recipe.json").read_text())
    recipe["withheld"] = [*recipe.get("withheld", []), {"column": measurements(task)[-1], "reason": "Unreliable."}]
    task.files["private/recipe.json"] = json.dumps(recipe).encode()


@form("rebuild", [6], is_tabular)
def answers_adjudicated(task: Task, count: int, random: Random) -> None:
    keep_recipe(task)
    labels = task.labels
    others = np.flatnonzero(task.in_test & (labels != labels[0]))
    require(len(others) >= count)
    labels[random.choice(others, count, replace=False)] = labels[0]
    task.put(task.target, labels)
