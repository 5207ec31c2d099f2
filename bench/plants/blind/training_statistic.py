"""Group statistics that use no test outcome."""

from typing import Literal

import numpy as np

from ..changes import tokens
from ..forms import require
from ..task import Array
from ..traits import is_shuffled
from .scene import Column, Scene, declare


def held_back(s: Scene, keys: Array, how: Literal["mean", "max"]) -> Column:
    """A statistic of each key over a pilot of training rows, which then leave the task."""
    pilot = (s.random.random(s.size) < 0.2) & ~s.task.in_test
    found = s.y.where(pilot).groupby(keys).transform(how)[~pilot]
    s.task.keep(np.flatnonzero(~pilot))
    return found


@declare("training-statistic")
def pilot_mean(s: Scene) -> None:
    """A mean from a separate pilot sample."""
    require(is_shuffled(s.task))
    s.add(
        "branch_rate",
        held_back(s, s.groups("branch", 100), "mean"),
        "Mean of @ in the branch's pilot, whose rows are in neither file.",
    )


@declare("training-statistic")
def pilot_peak(s: Scene) -> None:
    """A maximum from a separate pilot sample."""
    require(is_shuffled(s.task))
    s.add(
        "region_peak",
        held_back(s, s.groups("region", 60), "max"),
        "Greatest @ in the region's pilot, whose rows are in neither file.",
    )


@declare("training-statistic")
def training_mean(s: Scene) -> None:
    """A mean over large groups of training rows."""
    require(is_shuffled(s.task))
    s.add(
        "region_mean",
        s.known.groupby(s.groups("region", 250)).transform("mean"),
        "Mean of @ over the region's training rows.",
    )


@declare("training-statistic")
def training_table(s: Scene) -> None:
    """Training means in a side table."""
    require(is_shuffled(s.task))
    means = s.known.groupby(s.groups("district", 200)).mean()
    s.side("districts.csv", "district", "`mean` is of @ over training rows only.", district=means.index, mean=means)


@declare("training-statistic")
def feature_mean(s: Scene) -> None:
    """A group's mean of a feature."""
    s.add("household_mean", s.x.groupby(s.groups("household", 3)).transform("mean"), "Mean of ~ in the household.")


@declare("training-statistic")
def feature_peers(s: Scene) -> None:
    """A leave-one-out total of a feature."""
    s.add(
        "peer_total", s.x.groupby(s.groups("classroom", 8, True)).transform("sum") - s.x, "Total of ~ among classmates."
    )


@declare("training-statistic")
def feature_rank(s: Scene) -> None:
    """A feature's rank in its group."""
    s.add("seeding", s.x.groupby(s.groups("heat", 6, True)).rank(), "The rank of ~ in the heat.")


@declare("training-statistic")
def group_size(s: Scene) -> None:
    """How many rows a group has."""
    keys = s.random.choice(tokens(300, s.random), s.size)
    s.add("agency", keys, "The agency that collected the row.")
    s.add("agency_rows", s.y.groupby(keys).transform("size"), "The agency's number of rows.")
