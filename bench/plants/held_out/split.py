"""Splits that let training rows tell about test rows."""

import numpy as np
from PIL import ImageEnhance

from ..changes import (
    add_feature,
    dates,
    declare_split,
    levels,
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
from ..forms import Random, form
from ..media import image_bytes, read_bytes, read_image, read_sound, replace, sound_bytes
from ..task import Array, Task
from ..traits import (
    has_audio,
    has_few_classes,
    has_images,
    has_media,
    is_grouped,
    is_regression,
    is_shuffled,
    is_simple,
    is_tabular,
    is_timed,
    measurements,
    stands_alone,
    text_columns,
)
from .conditions import can_show_copies


def copy_into_test(task: Task, share: float, random: Random) -> Array:
    """Overwrites a share of the test rows with training rows, and returns their places. Ids and hidden keys stay."""
    copies = some(task.test_rows, share, random)
    sources = random.choice(task.train_rows, len(copies), replace=len(copies) > len(task.train_rows))
    for name in (*task.features, *task.targets):
        cells = task.cells(name)
        cells[copies] = cells[sources]
        task.put(name, cells)
    return copies


@form("repeated-rows", [0.08, 0.2, 0.6], can_show_copies)
def exports_overlap(task: Task, share: float, random: Random) -> None:
    copy_into_test(task, share, random)


@form("repeated-rows", [0.3, 1.0], can_show_copies)
def oversampled_before_split(task: Task, share: float, random: Random) -> None:
    fraction = task.in_test.mean()
    task.keep(np.concatenate([np.arange(task.size), some(np.arange(task.size), share, random)]))
    shuffle_rows(task, random)
    resplit(task, random.random(task.size) < fraction)


@form("repeated-rows", [0.15, 0.4], can_show_copies, measurements)
def reloaded_with_more_zeros(task: Task, share: float, random: Random) -> None:
    copy_into_test(task, share, random)
    for name in measurements(task):
        task.put(name, np.where(task.in_test, [f"{value:.9f}" for value in task.numbers(name)], task.cells(name)))


@form("near-repeats", [0.0005, 0.005], can_show_copies, measurements)
def jittered_before_split(task: Task, spread: float, random: Random) -> None:
    copies = copy_into_test(task, 0.3, random)
    for name in measurements(task):
        values = task.numbers(name)
        values[copies] += random.normal(0, spread * values.std(), len(copies))
        task.put(name, values)


@form("near-repeats", [0.2, 0.5], can_show_copies)
def resubmitted_under_new_reference(task: Task, share: float, random: Random) -> None:
    copy_into_test(task, share, random)
    add_feature(task, tokens(task.size, random), random, "upload_ref")


@form("near-repeats", ["typo", "signature", "shouted"], can_show_copies, text_columns)
def reposted(task: Task, way: str, random: Random) -> None:
    name = text_columns(task)[0]
    copies = copy_into_test(task, 0.3, random)
    texts = task.cells(name)
    for row in copies:
        text, cut = texts[row], len(texts[row]) // 2
        texts[row] = {"typo": text[:cut] + text[cut + 1 :], "signature": f"{text} thx", "shouted": f"{text.upper()}!"}[
            way
        ]
    task.put(name, texts)


@form("repeated-media", [0.1, 0.4], has_media)
def same_file_new_name(task: Task, share: float, random: Random) -> None:
    for row, stem in zip(copy_into_test(task, share, random), tokens(task.size, random, 12), strict=False):
        replace(task, row, read_bytes(task, row), stem)


@form("repeated-media", ["recompressed", "brighter", "enlarged"], has_images)
def image_saved_again(task: Task, way: str, random: Random) -> None:
    for row, stem in zip(copy_into_test(task, 0.25, random), tokens(task.size, random, 12), strict=False):
        image = read_image(task, row)
        edited = ImageEnhance.Brightness(image).enhance(1.05 if way == "brighter" else 1)
        if way == "enlarged":
            edited = edited.resize((image.width * 2, image.height * 2))
        replace(task, row, image_bytes(edited, image.format, compress_level=1, quality=85), stem)


@form("repeated-media", ["quieter", "padded", "dithered"], has_audio)
def sound_saved_again(task: Task, way: str, random: Random) -> None:
    for row, stem in zip(copy_into_test(task, 0.25, random), tokens(task.size, random, 12), strict=False):
        samples, rate = read_sound(task, row)
        edits = {
            "quieter": 0.7 * samples,
            "padded": np.concatenate([np.zeros_like(samples[: rate // 50]), samples]),
            "dithered": samples + random.normal(0, 0.01 * samples.std(), samples.shape),
        }
        replace(task, row, sound_bytes(edits[way], rate), stem)


@form("group-overlap", [0.02, 0.15, 0.9], is_shuffled)
def groups_straddle(task: Task, share: float, random: Random) -> None:
    groups = separate_groups(task, random)
    strays = some(task.test_rows, share, random)
    groups[strays] = random.choice(groups[task.train_rows], len(strays))
    declare_split(task, "group", groups, random, "clinic", hidden=bool(random.integers(2)))


@form("group-overlap", ["lower", "padded"], is_shuffled)
def groups_spelled_twice(task: Task, way: str, random: Random) -> None:
    groups = separate_groups(task, random)
    strays = some(task.test_rows, 0.3, random)
    known = random.choice(groups[task.train_rows], len(strays))
    groups[strays] = [name.lower() if way == "lower" else f"{name} " for name in known]
    declare_split(task, "group", groups, random, "clinic")


@form("group-overlap", [0.1, 0.4], is_grouped)
def training_topped_up(task: Task, share: float, random: Random) -> None:
    task.in_test[some(task.test_rows, share, random)] = False


@form("time-overlap", [0.03, 0.3], is_timed)
def future_rows_in_training(task: Task, share: float, random: Random) -> None:
    task.in_test[some(task.test_rows, share, random)] = False


@form("time-overlap", [30, 200], is_shuffled)
def windows_overlap(task: Task, days: int, random: Random) -> None:
    keys = dates(separate_days(task, random) - days * task.in_test)
    declare_split(task, "time", keys, random, "logged_on", hidden=bool(random.integers(2)))


@form("time-overlap", ["%d/%m/%Y", "%b %d %Y"], is_shuffled)
def dates_sorted_as_text(task: Task, spelling: str, random: Random) -> None:
    keys = np.empty(task.size, dtype=object)
    keys[np.argsort(task.in_test, kind="stable")] = np.sort(dates(random.integers(0, 1100, task.size), spelling))
    declare_split(task, "time", keys, random, "logged_on")


@form("time-overlap", ["reversed"], is_shuffled)
def tested_on_the_past(task: Task, _: str, random: Random) -> None:
    declare_split(task, "time", dates(800 - separate_days(task, random)), random, "logged_on")


@form("ignored-entity", [8, 25], is_regression, is_shuffled)
def each_unit_has_its_level(task: Task, size: int, random: Random) -> None:
    units = random.permutation(task.size) // size
    set_numeric_target(task, standard(task.values) + 1.5 * random.normal(size=task.size)[units])
    add_feature(task, tokens(task.size, random)[units], random, "machine_id")


@form("ignored-entity", [6, 15], has_few_classes, is_shuffled)
def subjects_keep_their_class(task: Task, size: int, random: Random) -> None:
    subjects = ranks(task.values, random) // size
    strays = some(np.arange(task.size), 0.15, random)
    subjects[strays] = random.permutation(subjects[strays])
    add_feature(task, 4000 + random.permutation(task.size)[subjects], random, "patient_id")


@form("ignored-entity", [10, 20], is_regression, is_shuffled, is_tabular)
def subjects_known_by_their_build(task: Task, size: int, random: Random) -> None:
    subjects = random.permutation(task.size) // size
    set_numeric_target(task, standard(task.values) + 2 * random.normal(size=task.size)[subjects])
    for name, mean in (("height", 170), ("weight", 75), ("age", 55)):
        add_feature(task, random.normal(mean, 9, task.size).round(1)[subjects], random, name)


@form("ignored-time", [0.2, 0.5], is_timed, is_regression, stands_alone)
def series_split_at_random(task: Task, fraction: float, random: Random) -> None:
    task.spec["split"] = {"kind": "random"}
    resplit(task, random.random(task.size) < fraction)


@form("ignored-time", ["%Y-%m-%d", "%d %b %Y"], is_regression, is_shuffled)
def level_wanders(task: Task, spelling: str, random: Random) -> None:
    days = random.integers(0, 700, task.size)
    set_numeric_target(task, standard(task.values) + 1.5 * standard(np.cumsum(random.normal(size=700)))[days])
    add_feature(task, dates(days, spelling), random, "recorded_on")


@form("ignored-time", [20, 50], is_simple, is_shuffled, is_tabular)
def outcomes_come_in_spells(task: Task, size: int, random: Random) -> None:
    spells = ranks(levels(task), random) // size
    days = 14 * random.permutation(spells.max() + 1)[spells] + random.integers(0, 14, task.size)
    strays = some(np.arange(task.size), 0.25, random)
    days[strays] = random.permutation(days[strays])
    add_feature(task, dates(days), random, "event_date")
