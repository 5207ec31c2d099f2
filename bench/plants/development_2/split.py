"""Splits that let the training rows answer for the test rows."""

import numpy as np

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
from ..task import Array, Task, as_text
from ..traits import (
    has_distinct_rows,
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


def is_copyable(task: Task) -> bool:
    return is_shuffled(task) and has_distinct_rows(task) and not has_media(task)


def repeat(task: Task, share: float, random: Random, columns: list[str] | None = None) -> Array:
    """Overwrites a share of the test rows with training rows, under their own ids. Returns the copies' places."""
    copies = some(task.test_rows, share, random)
    require(len(copies) <= len(task.train_rows))
    names = [*(columns or task.features), *task.targets]
    originals = random.choice(task.train_rows, len(copies), replace=False)
    task.rows.loc[copies, names] = task.rows.loc[originals, names].to_numpy()
    return copies


def split_at_random(task: Task, random: Random) -> None:
    resplit(task, random.permutation(task.in_test))
    task.spec["split"], task.hidden = {"kind": "random"}, []


@form("repeated-rows", [0.08, 0.2, 0.6], is_copyable)
def overlapping_exports(task: Task, share: float, random: Random) -> None:
    repeat(task, share, random)


@form("repeated-rows", [0.3, 1.0], is_copyable)
def oversampled_before_splitting(task: Task, extra: float, random: Random) -> None:
    task.keep(np.concatenate([np.arange(task.size), some(np.arange(task.size), extra, random)]))
    resplit(task, random.permutation(task.in_test))
    shuffle_rows(task, random)


@form("repeated-rows", [0.15, 0.4], is_copyable, measurements)
def repeats_with_numbers_respelled(task: Task, share: float, random: Random) -> None:
    repeat(task, share, random)
    for name in measurements(task):
        task.rows.loc[task.in_test, name] = [f"{value:.10f}" for value in task.numbers(name)[task.in_test]]


@form("near-repeats", [0.15, 0.5], is_copyable, is_tabular, lambda task: len(measurements(task)) >= 3)
def measured_twice(task: Task, share: float, random: Random) -> None:
    copies = repeat(task, share, random)
    for name in measurements(task):
        values = task.numbers(name)
        decimals = int(task.rows[name].str.partition(".")[2].str.rstrip("0").str.len().quantile(0.9))
        drift = random.normal(0, 0.004 * values.std(), len(copies)) * (values[copies] != 0)
        again = np.round(np.clip(values[copies] + drift, values.min(), values.max()), decimals)
        moved = again != values[copies]
        task.rows.loc[copies[moved], name] = as_text(again[moved])


@form("near-repeats", ["shouted", "typo", "forwarded"], is_copyable, text_columns)
def reposted_text(task: Task, way: str, random: Random) -> None:
    name = text_columns(task)[0]
    copies = repeat(task, 0.25, random)
    edited = []
    for text in task.cells(name)[copies]:
        place = int(random.integers(len(text)))
        versions = {"shouted": f"{text.upper()}!", "typo": text[:place] + text[place + 1 :], "forwarded": f"RT {text}"}
        edited.append(versions[way])
    task.rows.loc[copies, name] = edited


@form("near-repeats", [0.15, 0.4], is_copyable)
def ingested_twice(task: Task, share: float, random: Random) -> None:
    repeat(task, share, random)
    add_feature(task, tokens(task.size, random), random)
    add_feature(task, dates(30 * random.random(task.size), "%Y-%m-%d %H:%M:%S"), random, "loaded_at")


@form("repeated-media", [0.08, 0.3], has_media, lambda task: not is_timed(task))
def same_file_under_two_names(task: Task, share: float, random: Random) -> None:
    copies = repeat(task, share, random, task.media)
    for row in copies:
        media.replace(task, row, media.read_bytes(task, row), random.bytes(10).hex())


@form("repeated-media", [0.1, 0.3], has_media, lambda task: not is_timed(task))
def same_file_named_on_both_sides(task: Task, share: float, random: Random) -> None:
    repeat(task, share, random, task.media)


@form("repeated-media", ["quieter", "lossy", "trimmed"], has_media, lambda task: not is_timed(task))
def augmented_before_splitting(task: Task, way: str, random: Random) -> None:
    copies = repeat(task, 0.25, random, task.media)
    for row in copies:
        if has_images(task):
            image = media.read_image(task, row)
            width, height = image.size
            versions = {
                "quieter": image.point(lambda level: int(0.9 * level)),
                "lossy": image.resize((width * 3 // 4, height * 3 // 4)).resize(image.size),
                "trimmed": image.crop((width // 50 + 1, 0, width, height)).resize(image.size),
            }
            content = media.image_bytes(versions[way], image.format)
        else:
            samples, rate = media.read_sound(task, row)
            peak = np.abs(samples).max() or 1
            takes = {
                "quieter": 0.7 * samples,
                "lossy": np.round(samples / peak * 127) * peak / 127,
                "trimmed": samples[rate // 100 :],
            }
            content = media.sound_bytes(takes[way], rate)
        media.replace(task, row, content, random.bytes(10).hex())


@form("group-overlap", [0.02, 0.15, 1.0], is_shuffled)
def late_rows_join_training_groups(task: Task, share: float, random: Random) -> None:
    groups = separate_groups(task, random)
    late = some(task.test_rows, share, random)
    groups[late] = random.choice(groups[task.train_rows], len(late))
    declare_split(task, "group", groups, random, "site", hidden=bool(random.integers(2)))


@form("group-overlap", ["case", "padding"], is_shuffled)
def one_group_spelled_two_ways(task: Task, way: str, random: Random) -> None:
    groups = separate_groups(task, random)
    names = np.unique(groups[task.test_rows])
    twins = some(np.unique(groups[task.train_rows]), 0.3, random)
    for name, twin in zip(random.permutation(names), twins, strict=False):
        groups[groups == name] = twin.upper() if way == "case" else f"{twin} "
    declare_split(task, "group", groups, random, "site")


@form("group-overlap", [0.03, 0.3], is_grouped, stands_alone)
def training_topped_up_from_test_groups(task: Task, share: float, random: Random) -> None:
    task.in_test[some(task.test_rows, share, random)] = False
    keys = task.rows[task.split_keys].agg("|".join, axis=1)
    require(keys[task.in_test].isin(keys[~task.in_test]).any())


@form("time-overlap", [0.02, 0.25], is_timed)
def future_rows_in_training(task: Task, share: float, random: Random) -> None:
    task.in_test[some(task.test_rows[len(task.test_rows) // 4 :], share, random)] = False


@form("time-overlap", ["%d/%m/%Y", "%b %d, %Y"], is_shuffled)
def dates_cut_in_text_order(task: Task, spelling: str, random: Random) -> None:
    written = np.sort(dates(random.integers(0, 900, task.size), spelling))
    declare_split(task, "time", written[ranks(task.in_test, random)], random, "recorded_on")


@form("time-overlap", [20, 150, 800], is_shuffled)
def test_period_starts_early(task: Task, days: int, random: Random) -> None:
    moments = dates(separate_days(task, random) - days * task.in_test)
    declare_split(task, "time", moments, random, "recorded_on", hidden=bool(random.integers(2)))


def similar_rows(task: Task, size: int, random: Random) -> Array:
    """Numbers groups of `size` rows whose targets are alike. A numeric target gains an effect for each group."""
    if not is_regression(task):
        loose = np.where(random.random(task.size) < 0.25, random.permutation(task.values), task.values)
        return np.asarray(random.permutation(task.size // size + 1)[ranks(loose, random) // size])
    groups = random.permutation(task.size) // size
    set_numeric_target(task, standard(task.values) + random.normal(0, 1.2, groups.max() + 1)[groups])
    return groups


@form("ignored-entity", [6, 30], is_shuffled, is_simple)
def subjects_on_both_sides(task: Task, size: int, random: Random) -> None:
    add_feature(task, [f"P{group:04d}" for group in similar_rows(task, size, random)], random, "subject_id")


@form("ignored-entity", [12, 40], is_shuffled, is_simple, is_tabular)
def subjects_known_by_their_traits(task: Task, size: int, random: Random) -> None:
    groups = similar_rows(task, size, random)
    for mean, spread in ((170, 9), (75, 14), (50, 15)):
        add_feature(task, random.normal(mean, spread, groups.max() + 1).round(1)[groups], random)


@form("ignored-entity", ["published"], is_grouped, stands_alone, has_media)
def recorded_subjects_dealt_at_random(task: Task, _: str, random: Random) -> None:
    split_at_random(task, random)
    shuffle_rows(task, random)


@form("ignored-time", ["in-order", "shuffled"], is_timed, stands_alone)
def series_dealt_at_random(task: Task, order: str, random: Random) -> None:
    split_at_random(task, random)
    if order == "shuffled":
        shuffle_rows(task, random)


@form("ignored-time", ["date", "epoch", "parts"], is_shuffled, is_regression)
def target_drifts_over_time(task: Task, spelling: str, random: Random) -> None:
    days = random.integers(0, 700, task.size)
    set_numeric_target(task, standard(task.values) + 1.2 * standard(random.normal(size=700).cumsum())[days])
    if spelling == "parts":
        for name, part in (("year", "%Y"), ("month", "%m"), ("day", "%d")):
            add_feature(task, dates(days, part).astype(int), random, name)
    else:
        seconds = 1_420_070_400 + days * 86_400 + random.integers(0, 86_400, task.size)
        add_feature(task, dates(days) if spelling == "date" else seconds, random, "timestamp")


@form("ignored-time", [25, 80], is_shuffled, is_simple, lambda task: not is_regression(task))
def classes_come_in_waves(task: Task, size: int, random: Random) -> None:
    weeks = similar_rows(task, size, random)
    add_feature(task, dates(7 * (weeks + random.random(task.size)), "%Y-%m-%d %H:%M"), random, "created_at")
