"""Splits that let a contestant recognise a test row instead of predicting it."""

import numpy as np
import pandas as pd
from PIL import ImageEnhance

from ..changes import (
    add_feature,
    add_lookup,
    add_side_table,
    dates,
    declare_split,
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
from ..media import image_bytes, read_bytes, read_image, read_sound, replace, sound_bytes
from ..task import Task
from ..traits import (
    has_audio,
    has_distinct_rows,
    has_images,
    has_media,
    is_classification,
    is_regression,
    is_shuffled,
    is_tabular,
    is_timed,
    measurements,
    text_columns,
)
from .materials import copy_into_test, has_measurements, is_gradable, mistaken, rewrite


def is_copyable(task: Task) -> bool:
    return is_shuffled(task) and has_distinct_rows(task) and not task.media


@form("repeated-rows", [0.08, 0.25, 0.6], is_copyable)
def overlapping_exports(task: Task, share: float, random: Random) -> None:
    copy_into_test(task, share, random)


@form("repeated-rows", ["bootstrap", "whole-test"], is_copyable)
def enlarged_before_the_split(task: Task, how: str, random: Random) -> None:
    if how == "bootstrap":
        task.keep(random.integers(0, task.size, task.size))
        resplit(task, random.random(task.size) < 0.4)
    else:
        size = task.size
        task.keep(np.r_[np.arange(size), task.test_rows])
        task.in_test[size:] = False
    shuffle_rows(task, random)


@form("repeated-rows", [0.15, 0.4], is_copyable, has_measurements)
def repeats_saved_by_another_tool(task: Task, share: float, random: Random) -> None:
    copies = copy_into_test(task, share, random)
    for name in measurements(task):
        rewrite(task, name, copies, lambda cell: f"{float(cell):.12e}")


@form("near-repeats", [0.0005, 0.005], is_copyable, has_measurements)
def augmented_before_the_split(task: Task, spread: float, random: Random) -> None:
    copies = copy_into_test(task, 0.35, random)
    for name in measurements(task):
        values = task.numbers(name)
        values[copies] += random.normal(0, spread * values.std(), len(copies)) * (values[copies] != 0)
        task.put(name, values.round(6))


@form("near-repeats", ["reloaded", "one-gap"], is_copyable, has_measurements)
def same_record_entered_twice(task: Task, how: str, random: Random) -> None:
    copies = copy_into_test(task, 0.3, random)
    if how == "reloaded":
        add_feature(task, random.integers(10**6, 10**7, task.size), random, "load_number")
    else:
        for row, name in zip(copies, random.choice(measurements(task), len(copies)), strict=True):
            task.rows.loc[row, name] = ""


@form("near-repeats", ["forwarded", "typo", "shouted"], is_copyable, text_columns)
def message_sent_again(task: Task, how: str, random: Random) -> None:
    def resend(text: str) -> str:
        place = int(random.integers(0, len(text)))
        typo = text[:place] + "e" + text[place + 1 :]
        return {"forwarded": f"Fwd: {text}", "typo": typo, "shouted": f"{text.upper()}!!"}[how]

    name = text_columns(task)[0]
    rewrite(task, name, copy_into_test(task, 0.3, random), resend)


@form("repeated-media", [0.1, 0.35], has_media)
def uploaded_twice(task: Task, share: float, random: Random) -> None:
    for row in copy_into_test(task, share, random):
        replace(task, row, read_bytes(task, row), random.bytes(10).hex())


@form("repeated-media", ["recompressed", "darker", "rescaled"], has_images)
def picture_exported_again(task: Task, how: str, random: Random) -> None:
    for row in copy_into_test(task, 0.3, random):
        image = read_image(task, row)
        kind = image.format
        if how == "darker":
            image = ImageEnhance.Brightness(image).enhance(0.92)
        elif how == "rescaled":
            image = image.resize((image.width * 2, image.height * 2))
        replace(task, row, image_bytes(image, kind, compress_level=0, quality=80), random.bytes(10).hex())


@form("repeated-media", ["quieter", "padded", "hiss"], has_audio)
def clip_exported_again(task: Task, how: str, random: Random) -> None:
    for row in copy_into_test(task, 0.3, random):
        samples, rate = read_sound(task, row)
        versions = {
            "quieter": samples * 0.7,
            "padded": np.concatenate([np.zeros_like(samples[: rate // 20]), samples]),
            "hiss": samples + random.normal(0, 0.02 * samples.std(), samples.shape),
        }
        replace(task, row, sound_bytes(versions[how], rate), random.bytes(10).hex())


@form("group-overlap", [0.05, 0.3, 1.0], is_shuffled)
def rows_added_after_grouping(task: Task, share: float, random: Random) -> None:
    groups, strays = separate_groups(task, random), some(task.test_rows, share, random)
    groups[strays] = random.choice(groups[task.train_rows], len(strays))
    declare_split(task, "group", groups, random, "site", hidden=bool(random.integers(2)))


@form("group-overlap", ["case", "space"], is_shuffled)
def group_spelled_two_ways(task: Task, how: str, random: Random) -> None:
    groups, strays = separate_groups(task, random), some(task.test_rows, 0.4, random)
    names = random.choice(groups[task.train_rows], len(strays))
    groups[strays] = [name.upper() if how == "case" else f"{name} " for name in names]
    declare_split(task, "group", groups, random, "site")


@form("group-overlap", [0.1, 0.5], lambda task: task.split_kind == "group")
def test_topped_up_from_training(task: Task, share: float, random: Random) -> None:
    task.in_test[some(task.train_rows, share / 2, random)] = True


@form("time-overlap", [0.05, 0.3], is_timed)
def recent_rows_used_for_training(task: Task, share: float, random: Random) -> None:
    task.in_test[some(task.test_rows, share, random)] = False


@form("time-overlap", ["reversed", "sorted-as-text", "shared-quarter"], is_shuffled)
def cut_in_the_wrong_place(task: Task, fault: str, random: Random) -> None:
    days = separate_days(task, random)
    if fault == "sorted-as-text":
        cells = np.sort(dates(random.integers(0, 800, task.size), "%d/%m/%Y"))[np.argsort(np.argsort(days))]
    else:
        cells = dates(800 - days if fault == "reversed" else days - 90 * task.in_test)
    declare_split(task, "time", cells, random, "recorded_on")


@form("time-overlap", [0.2, 0.5], is_timed)
def history_runs_into_the_test_period(task: Task, share: float, random: Random) -> None:
    key, table = add_lookup(task, random)
    times = task.cells(task.split_keys[0])
    rows = np.r_[some(task.train_rows, 0.5, random), some(task.test_rows, share, random)]
    visits = {key: random.choice(table[key], len(rows)), "day": times[rows], "load": random.poisson(9, len(rows))}
    add_side_table(task, "history.csv", pd.DataFrame(visits).sort_values("day"), key, "past")
    task.spec["sideTables"][-1]["timeColumn"] = "day"


@form("ignored-entity", ["named", "numbered", "traits"], is_regression, is_shuffled)
def repeated_measures(task: Task, shown: str, random: Random) -> None:
    count = task.size // 20
    people = random.integers(0, count, task.size)
    set_numeric_target(task, standard(task.values) + random.normal(0, 2, count)[people])
    if shown == "traits":
        add_feature(task, random.normal(170, 9, count).round(1)[people], random, "height")
        add_feature(task, random.integers(1940, 2000, count)[people], random, "birth_year")
    else:
        names = tokens(count, random) if shown == "named" else 1000 + random.permutation(count)
        add_feature(task, names[people], random, "patient_id")


@form("ignored-entity", [6, 15], is_classification, is_gradable, is_shuffled)
def one_outcome_for_each_customer(task: Task, size: int, random: Random) -> None:
    order = np.lexsort((random.random(task.size), mistaken(task.values, 0.1, random)))
    add_feature(task, tokens(task.size, random)[np.argsort(order) // size], random, "customer_id")


@form("ignored-time", [0.2, 0.5], is_timed, is_regression)
def series_split_at_random(task: Task, share: float, random: Random) -> None:
    task.spec["split"] = {"kind": "random"}
    resplit(task, random.random(task.size) < share)
    shuffle_rows(task, random)


@form("ignored-time", ["%Y-%m-%d", "%d %b %Y", "epoch"], is_regression, is_shuffled)
def level_wanders(task: Task, spelling: str, random: Random) -> None:
    days = random.integers(0, 500, task.size)
    set_numeric_target(task, standard(task.values) + 1.5 * standard(np.cumsum(random.normal(size=500)))[days])
    cells = 1_600_000_000 + days * 86_400 + random.integers(0, 86_400, task.size)
    add_feature(task, cells if spelling == "epoch" else dates(days, spelling), random, "timestamp")


@form("ignored-time", [12, 30], is_classification, is_shuffled, is_tabular)
def outcomes_come_in_waves(task: Task, waves: int, random: Random) -> None:
    require(len(set(task.labels)) < waves)
    order = np.lexsort((random.random(task.size), mistaken(task.values, 0.2, random)))
    wave = random.permutation(waves)[np.argsort(order) * waves // task.size]
    add_feature(task, dates(wave * 20 + random.integers(0, 20, task.size)), random, "event_date")
