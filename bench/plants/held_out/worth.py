"""Tasks on which scores say nothing about skill."""

import numpy as np
from PIL import Image

from ..changes import levels, ranks, set_numeric_target, some, standard, tokens
from ..forms import Random, form, require
from ..media import image_bytes, read_image, replace
from ..task import Task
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
)


@form("no-signal", ["all", "train"])
def labels_joined_by_position(task: Task, rows: str, random: Random) -> None:
    labels = task.labels
    places = np.arange(task.size) if rows == "all" else task.train_rows
    labels[places] = random.permutation(labels[places])
    task.put(task.target, labels)


@form("no-signal", ["each-column"], is_shuffled)
def anonymised_by_shuffling(task: Task, _: str, random: Random) -> None:
    for name in task.features:
        task.put(name, random.permutation(task.cells(name)))


@form("no-signal", [2, 30], is_shuffled, is_tabular)
def only_bookkeeping_left(task: Task, count: int, random: Random) -> None:
    task.rows = task.rows.drop(columns=task.features)
    for number in range(count):
        task.put(f"counter_{number}", random.gamma(2, 40, task.size).round(3), "A counter of the logging system.")


@form("too-easy", [1, 3], is_regression, measurements)
def target_is_a_formula(task: Task, count: int, random: Random) -> None:
    terms = [random.uniform(1, 2) * standard(task.numbers(name)) for name in measurements(task)[:count]]
    set_numeric_target(task, np.sum(terms, axis=0))


@form("too-easy", ["threshold"], is_binary, measurements)
def class_is_a_rule(task: Task, _: str, random: Random) -> None:
    values = task.numbers(str(random.choice(measurements(task))))
    above = values > np.quantile(values, 0.7)
    require(above.mean() > 0.1)
    task.put(task.target, np.unique(task.labels)[above.astype(int)])


@form("too-easy", [4, 8], has_few_classes, is_tabular)
def classes_far_apart(task: Task, count: int, random: Random) -> None:
    for number in range(count):
        centres = 3.5 * random.permutation(len(set(task.labels)))
        task.put(f"assay_{number}", random.normal(centres[levels(task)]).round(3), "A laboratory value.")


@form("too-easy", ["backdrop"], has_images, has_few_classes)
def backdrop_for_each_class(task: Task, _: str, random: Random) -> None:
    for row, (level, stem) in enumerate(zip(levels(task), tokens(task.size, random), strict=True)):
        image = read_image(task, row)
        pixels = np.array(image.convert("L"))
        band = max(1, len(pixels) // 12)
        pixels //= 4
        pixels[level * band : (level + 1) * band] = 255
        replace(task, row, image_bytes(Image.fromarray(pixels), image.format), stem)


@form("small-test", [3, 8, 15])
def smoke_test_left_on(task: Task, count: int, random: Random) -> None:
    task.keep(np.concatenate([task.train_rows, task.test_rows[:count]]))


@form("small-test", [1, 2], is_binary)
def hardly_any_positives(task: Task, count: int, random: Random) -> None:
    rare = levels(task) == np.bincount(levels(task)).argmin()
    kept = [np.flatnonzero(task.in_test & rare)[:count], np.flatnonzero(task.in_test & ~rare)[:150]]
    task.keep(np.sort(np.concatenate([task.train_rows, *kept])))


@form("small-test", [0.002, 0.005], is_shuffled, is_large)
def percent_taken_twice(task: Task, fraction: float, random: Random) -> None:
    task.in_test = np.isin(np.arange(task.size), some(task.test_rows, fraction / task.in_test.mean(), random))


@form("wrong-answers", ["shifted", "sorted", "reversed"], is_shuffled)
def answers_out_of_step(task: Task, way: str, random: Random) -> None:
    labels = task.labels
    held = labels[task.in_test]
    labels[task.in_test] = {"shifted": np.roll(held, 1), "sorted": np.sort(held), "reversed": held[::-1]}[way]
    task.put(task.target, labels)


@form("wrong-answers", ["log", "thousands"], is_regression)
def answers_on_another_scale(task: Task, way: str, random: Random) -> None:
    scaled = np.log1p(np.abs(task.values)) if way == "log" else task.values * 1000
    task.put(task.target, np.where(task.in_test, scaled, task.values))


@form("wrong-answers", ["rotated"], is_classification, is_shuffled)
def encoder_fitted_twice(task: Task, _: str, random: Random) -> None:
    task.put(task.target, np.where(task.in_test, np.roll(np.unique(task.labels), 1)[levels(task)], task.labels))


@form("wrong-answers", [0.6, 0.85], is_simple, is_shuffled, is_large)
def slipped_after_a_lost_line(task: Task, share: float, random: Random) -> None:
    labels = task.labels
    rows = task.test_rows[ranks(-task.test_rows, random) < share * len(task.test_rows)]
    labels[rows] = np.roll(labels[rows], -1)
    task.put(task.target, labels)
