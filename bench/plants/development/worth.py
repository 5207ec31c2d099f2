"""Tasks on which a score cannot tell a good contestant from a bad one."""

import numpy as np
from PIL import Image

from ..changes import add_feature, levels, set_numeric_target, standard
from ..forms import Random, form, require
from ..media import image_bytes, read_image, replace
from ..task import ANSWERS, Task
from ..traits import (
    has_few_classes,
    has_images,
    is_binary,
    is_classification,
    is_large,
    is_regression,
    is_shuffled,
    is_simple,
    is_tabular,
    measurements,
    text_columns,
)
from .materials import edit_column, has_measurements


@form("no-signal", ["everywhere", "in-training"])
def labels_joined_by_position(task: Task, where: str, random: Random) -> None:
    labels = task.labels
    for rows in [task.train_rows] if where == "in-training" else [np.arange(task.size)]:
        labels[rows] = random.permutation(labels[rows])
    task.put(task.target, labels)


@form("no-signal", ["shuffled", "bookkeeping"], is_shuffled, lambda task: not task.media)
def anonymised_away(task: Task, how: str, random: Random) -> None:
    if how == "shuffled":
        for name in task.features:
            task.put(name, random.permutation(task.cells(name)))
    else:
        task.rows = task.rows.drop(columns=task.features)
        for cells in (
            random.integers(1, 30, task.size),
            random.random(task.size),
            random.choice(list("ABC"), task.size),
        ):
            add_feature(task, cells, random)


@form("no-signal", ["normal", "skewed"], is_regression)
def simulated_target(task: Task, shape: str, random: Random) -> None:
    set_numeric_target(task, random.normal(size=task.size) if shape == "normal" else random.gamma(1.5, 1, task.size))


@form("too-easy", [0.0, 0.01], is_regression, has_measurements)
def target_is_a_formula(task: Task, noise: float, random: Random) -> None:
    total = np.sum([random.uniform(0.5, 2) * standard(task.numbers(name)) for name in measurements(task)], axis=0)
    set_numeric_target(task, standard(total) + random.normal(0, noise, task.size))


@form("too-easy", [1, 2], is_binary, has_measurements)
def target_is_a_rule(task: Task, conditions: int, random: Random) -> None:
    columns = [task.numbers(name) for name in random.choice(measurements(task), conditions, replace=False)]
    met = np.any([column > np.quantile(column, 0.7) for column in columns], axis=0)
    require(0.1 < met.mean() < 0.9)
    task.put(task.target, np.unique(task.labels)[met.astype(int)])


@form("too-easy", [3, 8], has_few_classes, is_tabular)
def classes_far_apart(task: Task, count: int, random: Random) -> None:
    bands = levels(task)
    for _ in range(count):
        centres = random.permutation(bands.max() + 1) * 20 / count
        add_feature(task, np.round(centres[bands] + random.normal(size=task.size), 3), random)


@form("too-easy", ["templates"], is_classification, text_columns)
def texts_from_templates(task: Task, _: str, random: Random) -> None:
    name = text_columns(task)[0]
    first = task.rows.groupby(task.target)[name].transform("first")
    task.put(name, [f"{text} (order {random.integers(10**5, 10**6)})" for text in first])


@form("too-easy", ["shade"], has_images, has_few_classes)
def one_shade_for_each_class(task: Task, _: str, random: Random) -> None:
    for row, level in enumerate(levels(task)):
        image = read_image(task, row)
        pixels = np.clip(random.normal(20 + 19 * level, 6, np.asarray(image).shape), 0, 255).astype(np.uint8)
        replace(task, row, image_bytes(Image.fromarray(pixels), image.format), random.bytes(10).hex())


@form("small-test", [3, 8, 15])
def test_size_given_as_a_count(task: Task, count: int, random: Random) -> None:
    task.keep(np.r_[task.train_rows, np.sort(random.choice(task.test_rows, count, replace=False))])


@form("small-test", [1, 2, 3], is_binary, lambda task: task.spec["metric"] in ("roc_auc", "f1", "average_precision"))
def hardly_any_positives(task: Task, count: int, random: Random) -> None:
    positive = task.labels[task.test_rows] == task.scoring["positiveClass"]
    task.keep(np.sort(np.r_[task.train_rows, task.test_rows[~positive][:150], task.test_rows[positive][:count]]))


@form("small-test", [10, 20], is_shuffled, is_simple)
def nearly_all_rows_train(task: Task, count: int, random: Random) -> None:
    task.in_test[random.permutation(task.test_rows)[count:]] = False


@form("wrong-answers", ["sorted", "reversed", "off-by-one", "second-half"], is_large, is_shuffled)
def answers_misaligned(task: Task, how: str, random: Random) -> None:
    places = np.arange(len(task.test_rows))
    half = len(places) // 2
    orders = {
        "sorted": np.argsort(task.labels[task.in_test]),
        "reversed": places[::-1],
        "off-by-one": np.roll(places, 1),
        "second-half": np.r_[places[:half], np.roll(places[half:], -1)],
    }
    edit_column(task, ANSWERS, task.target, lambda cells: cells[orders[how]])


@form("wrong-answers", ["logged", "standardised", "thousands"], is_regression)
def answers_on_another_scale(task: Task, scale: str, random: Random) -> None:
    values = task.values[task.in_test]
    scales = {"logged": np.log1p(np.abs(values)), "standardised": standard(values), "thousands": values * 1000}
    edit_column(task, ANSWERS, task.target, lambda _: scales[scale].round(5))


@form("wrong-answers", ["rotated", "placeholder"], is_classification, is_large)
def answers_with_wrong_classes(task: Task, how: str, random: Random) -> None:
    names = np.unique(task.labels)
    rotated = np.roll(names, max(1, len(names) // 2))[levels(task)[task.in_test]]
    edit_column(task, ANSWERS, task.target, lambda _: rotated if how == "rotated" else task.rows[task.target].mode()[0])
