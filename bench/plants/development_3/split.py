"""Splits that let a contestant look test rows up, or recognise them."""

import numpy as np
import pandas as pd

from .. import media
from ..changes import (
    add_feature,
    dates,
    declare_split,
    ranks,
    resplit,
    separate_days,
    separate_groups,
    set_numeric_target,
    shuffle_rows,
    some,
    standard,
    tokens,
)
from ..forms import Random, form, require
from ..task import Array, Task
from ..traits import (
    has_distinct_rows,
    has_images,
    has_media,
    is_classification,
    is_regression,
    is_shuffled,
    is_simple,
    is_tabular,
    is_timed,
    measurements,
    stands_alone,
    text_columns,
)


def can_repeat(task: Task) -> bool:
    return is_shuffled(task) and has_distinct_rows(task) and not has_media(task)


def copy_into_training(task: Task, share: float, random: Random) -> Array:
    """Appends copies of test rows as training rows, and returns their places."""
    size = task.size
    task.keep(np.concatenate([np.arange(size), some(task.test_rows, share, random)]))
    task.in_test[size:] = False
    return np.arange(size, task.size)


def twins(task: Task, share: float, random: Random) -> list[tuple[int, int, str]]:
    """Test rows, each with a training row of its class and a new file name."""
    labels, rows = task.labels, some(task.test_rows, share, random)
    sources = [task.train_rows[labels[task.train_rows] == labels[row]] for row in rows]
    require(all(len(source) for source in sources))
    stems = [random.bytes(10).hex() for _ in rows]
    return [(row, random.choice(source), stem) for row, source, stem in zip(rows, sources, stems, strict=True)]


@form("repeated-rows", [0.1, 0.4], can_repeat)
def overlapping_exports(task: Task, share: float, random: Random) -> None:
    copy_into_training(task, share, random)
    shuffle_rows(task, random)


@form("repeated-rows", [0.3, 1.0], can_repeat)
def oversampled_before_the_split(task: Task, extra: float, random: Random) -> None:
    share = task.in_test.mean()
    task.keep(np.concatenate([np.arange(task.size), random.choice(task.size, round(extra * task.size))]))
    resplit(task, random.random(task.size) < share)
    shuffle_rows(task, random)


@form("near-repeats", [0.002, 0.01], can_repeat, is_tabular, lambda task: len(measurements(task)) >= 3)
def jittered_before_the_split(task: Task, spread: float, random: Random) -> None:
    copies = copy_into_training(task, 0.35, random)
    for name in measurements(task):
        values = task.numbers(name)
        values[copies] += random.normal(0, spread * values.std(), len(copies))
        task.put(name, np.round(values, 8))
    shuffle_rows(task, random)


@form("near-repeats", ["restyled", "forwarded"], can_repeat, text_columns)
def messages_posted_twice(task: Task, how: str, random: Random) -> None:
    copies = copy_into_training(task, 0.3, random)
    for name in text_columns(task):
        cells = task.cells(name)
        cells[copies] = [f"{text.title()} !" if how == "restyled" else f"Fwd: {text}" for text in cells[copies]]
        task.put(name, cells)
    shuffle_rows(task, random)


@form("repeated-media", [0.1, 0.4], has_media, is_classification)
def uploaded_twice(task: Task, share: float, random: Random) -> None:
    for row, source, stem in twins(task, share, random):
        media.replace(task, row, media.read_bytes(task, source), stem)


@form("repeated-media", [0.98, 0.85], has_media, is_classification)
def saved_again_at_another_level(task: Task, gain: float, random: Random) -> None:
    for row, source, stem in twins(task, 0.3, random):
        if has_images(task):
            image = media.read_image(task, source)
            require(image.mode in ("L", "RGB"))
            content = media.image_bytes(
                image.point([round(gain * x) for x in range(256)] * len(image.mode)), image.format
            )
        else:
            require(media.path_of(task, row).endswith(".wav"))
            samples, rate = media.read_sound(task, source)
            content = media.sound_bytes(gain * samples, rate)
        media.replace(task, row, content, stem)


@form("group-overlap", [0.04, 0.3], is_shuffled)
def late_rows_of_training_groups(task: Task, share: float, random: Random) -> None:
    groups, late = separate_groups(task, random), some(task.test_rows, share, random)
    groups[late] = random.choice(groups[task.train_rows], len(late))
    declare_split(task, "group", groups, random, "clinic")


@form("group-overlap", ["hidden", "visible"], is_shuffled)
def split_by_visit_not_by_person(task: Task, key: str, random: Random) -> None:
    people = random.choice(tokens(task.size // 3, random), task.size)
    declare_split(task, "group", people, random, "person", hidden=key == "hidden")


@form("time-overlap", [0.03, 0.25], is_shuffled)
def backfilled_training_rows(task: Task, share: float, random: Random) -> None:
    days, late = separate_days(task, random), some(task.train_rows, share, random)
    days[late] = random.choice(days[task.test_rows], len(late))
    declare_split(task, "time", dates(days), random, "logged_on")


@form("time-overlap", ["month-first", "day-first"], is_shuffled)
def dates_sorted_as_text(task: Task, order: str, random: Random) -> None:
    spelling = "%m/%d/%Y" if order == "month-first" else "%d %b %Y"
    ordered, cells = np.sort(dates(random.integers(0, 1400, task.size), spelling)), np.empty(task.size, dtype=object)
    cells[np.concatenate([random.permutation(task.train_rows), random.permutation(task.test_rows)])] = ordered
    declare_split(task, "time", cells, random, "logged_on")


@form("ignored-entity", [6, 25], is_simple, is_shuffled)
def repeat_customers(task: Task, rows_each: int, random: Random) -> None:
    if is_regression(task):
        people = random.integers(0, task.size // rows_each, task.size)
        set_numeric_target(task, standard(task.values) + random.normal(0, 1.5, task.size)[people])
    else:
        people = ranks(task.values, random) // rows_each
        strays = some(np.arange(task.size), 0.15, random)
        people[strays] = random.permutation(people[strays])
    add_feature(task, tokens(task.size, random)[people], random, "customer_id")


@form("ignored-entity", [15, 50], is_regression, is_shuffled)
def subjects_known_by_their_traits(task: Task, rows_each: int, random: Random) -> None:
    count = task.size // rows_each
    require(count >= 20)
    people = random.integers(0, count, task.size)
    for name, mean in (("height", 170), ("weight", 75), ("age", 55)):
        add_feature(task, np.round(random.normal(mean, 9, count), 1)[people], random, name)
    set_numeric_target(task, standard(task.values) + random.normal(0, 2, count)[people])


@form("ignored-time", ["dates", "epoch"], is_regression, is_shuffled)
def drifting_process(task: Task, spelling: str, random: Random) -> None:
    days = random.integers(0, 700, task.size)
    set_numeric_target(task, standard(task.values) + 1.5 * standard(np.cumsum(random.normal(size=700)))[days])
    seconds = 1_500_000_000 + 86_400 * days + random.integers(0, 86_400, task.size)
    add_feature(task, dates(days) if spelling == "dates" else seconds, random, "timestamp")


@form("ignored-time", [0.2, 0.5], is_regression, is_timed, stands_alone, lambda task: not task.hidden)
def series_split_at_random(task: Task, test_share: float, random: Random) -> None:
    require(pd.Series(task.values).autocorr() > 0.5)
    task.spec["split"] = {"kind": "random"}
    resplit(task, random.random(task.size) < test_share)
    shuffle_rows(task, random)
