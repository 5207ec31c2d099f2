"""Groups and times that the split fails to keep apart, declared or not."""

import numpy as np
import pandas as pd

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
from ..forms import Random, form, require
from ..task import Array, Task
from ..traits import (
    is_grouped,
    is_regression,
    is_shuffled,
    is_simple,
    is_timed,
    stands_alone,
)


def move_to_training(task: Task, share: float, random: Random) -> None:
    in_test = task.in_test.copy()
    in_test[some(task.test_rows, share, random)] = False
    resplit(task, in_test)


@form("group-overlap", [0.02, 0.3], is_grouped, stands_alone)
def rows_leave_their_group(task: Task, share: float, random: Random) -> None:
    move_to_training(task, share, random)
    keys = task.rows[task.split_keys].agg("|".join, axis=1)
    require(keys[task.in_test].isin(keys[~task.in_test]).any())


def share_groups(task: Task, share: float, random: Random) -> tuple[Array, Array]:
    groups, strays = separate_groups(task, random), some(task.test_rows, share, random)
    groups[strays] = random.choice(groups[~task.in_test], len(strays))
    return groups, strays


@form("group-overlap", [0.01, 0.2, 1.0], is_shuffled)
def declared_groups_shared(task: Task, share: float, random: Random) -> None:
    declare_split(task, "group", share_groups(task, share, random)[0], random, "site")


@form("group-overlap", ["hidden", "respelled"], is_shuffled)
def shared_groups_out_of_sight(task: Task, how: str, random: Random) -> None:
    groups, strays = share_groups(task, 0.3, random)
    if how == "respelled":
        groups[strays] = [f"{name.upper()} " for name in groups[strays]]
    declare_split(task, "group", groups, random, "site", hidden=how == "hidden")


@form("time-overlap", [0.02, 0.3], is_timed, stands_alone)
def later_rows_in_training(task: Task, share: float, random: Random) -> None:
    first = task.test_rows[0]
    move_to_training(task, share, random)
    require(
        task.in_test[first]
        and (task.rows.loc[task.train_rows[-1], task.split_keys] != task.rows.loc[first, task.split_keys]).any()
    )


@form("time-overlap", ["reversed", "random"], is_timed, stands_alone)
def not_split_by_time(task: Task, how: str, random: Random) -> None:
    resplit(task, task.in_test[::-1] if how == "reversed" else random.permutation(task.in_test))


@form("time-overlap", [10, 150], is_shuffled)
def periods_overlap(task: Task, days: int, random: Random) -> None:
    day = separate_days(task, random) - days * task.in_test
    require(day[task.in_test].min() < day[~task.in_test].max())
    declare_split(task, "time", dates(day), random, "recorded_on")


@form("time-overlap", ["%d/%m/%Y", "%b %d, %Y"], is_shuffled)
def dates_sorted_as_text(task: Task, spelling: str, random: Random) -> None:
    spelled = np.sort(dates(random.integers(0, 900, task.size), spelling))
    declare_split(task, "time", spelled[ranks(task.in_test, random)], random, "recorded_on")


@form("ignored-entity", [1.0, 2.0], is_shuffled, is_regression)
def subjects_have_their_own_level(task: Task, effect: float, random: Random) -> None:
    count = max(8, task.size // 40)
    subject = random.integers(0, count, task.size)
    set_numeric_target(task, standard(task.values) + effect * random.normal(size=count)[subject])
    add_feature(task, subject + 100, random, "subject")


@form("ignored-entity", [0.75, 0.9], is_shuffled, is_simple)
def patients_return(task: Task, loyalty: float, random: Random) -> None:
    patient = ranks(levels(task), random) // 15
    patient = np.where(random.random(task.size) < loyalty, patient, random.permutation(patient))
    add_feature(task, tokens(patient.max() + 1, random)[patient], random, "patient_id")


@form("ignored-entity", ["random"], is_grouped, stands_alone)
def real_groups_split_at_random(task: Task, kind: str, random: Random) -> None:
    require(task.size >= 5 * len(task.rows.drop_duplicates(task.split_keys)))
    task.spec["split"], task.hidden = {"kind": kind}, []
    resplit(task, random.permutation(task.in_test))
    shuffle_rows(task, random)


@form("ignored-time", ["random", "undeclared"], is_timed, is_regression, stands_alone, lambda task: not task.hidden)
def real_series_split_at_random(task: Task, how: str, random: Random) -> None:
    require(pd.Series(task.values).autocorr() > 0.6)
    del task.spec["split"]
    if how == "random":
        task.spec["split"] = {"kind": how}
    resplit(task, random.permutation(task.in_test))
    shuffle_rows(task, random)


@form("ignored-time", [1.0, 2.5], is_shuffled, is_regression)
def target_drifts(task: Task, effect: float, random: Random) -> None:
    day = random.integers(0, 700, task.size)
    set_numeric_target(task, standard(task.values) + effect * standard(random.normal(size=700).cumsum())[day])
    add_feature(task, dates(day), random, "date")


@form("ignored-time", [0.75, 0.9], is_shuffled, is_simple)
def outcomes_come_in_spells(task: Task, steadiness: float, random: Random) -> None:
    place = ranks(levels(task), random)
    hour = random.permutation(task.size // 30 + 1)[place // 30] * 30 + place % 30
    strays = some(np.arange(task.size), 1 - steadiness, random)
    hour[strays] = random.permutation(hour[strays])
    add_feature(task, dates(hour / 24, "%Y-%m-%d %H:%M"), random, "timestamp")
