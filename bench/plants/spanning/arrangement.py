"""The order of rows, the spacing of ids or the dates of files follow the outcomes."""

import numpy as np
import pandas as pd

from ..changes import add_side_table, ranks, tokens
from ..forms import Random, form
from ..public import Estimates, Features, Public, Trick
from ..task import SAMPLE, Array, Task
from ..traits import is_shuffled, is_simple
from .structure import (
    PHOTO,
    UNIT,
    add,
    add_photos,
    add_separate_units,
    leaning,
    renumber,
    sides,
    spread_ids,
    stamp,
)

CORRELATIONS = [0.98, 0.85, 0.7]


def in_batches(lean: Array, size: int, random: Random) -> Array:
    """An order in which runs of rows lean alike, although the runs themselves come at random."""
    batch = ranks(lean, random) // size
    return np.lexsort((random.random(len(lean)), random.permutation(batch.max() + 1)[batch]))


def neighbours_mean(clock: Array, values: Array, reach: int) -> Array:
    """The mean of the known values within `reach` places by the clock, without the row's own."""
    order = np.argsort(clock)
    series = pd.Series(values[order])
    around = pd.concat([series.shift(steps) for steps in range(-reach, reach + 1) if steps], axis=1)
    return np.asarray(around.mean(axis=1).to_numpy()[np.argsort(order)])


def training_outcomes(public: Public) -> Array:
    return np.where(public.in_test, np.nan, public.expected)


def gaps_after(clock: Array) -> Array:
    order = np.argsort(clock)
    return np.diff(clock[order], append=np.nan)[np.argsort(order)]


def modified(public: Public) -> Array:
    return np.array([(public.folder / path).stat().st_mtime for path in public.rows[PHOTO]])


@form("arrangement", CORRELATIONS, is_simple, is_shuffled)
def ids_given_in_batches(task: Task, correlation: float, random: Random) -> Trick:
    renumber(task, in_batches(leaning(task, correlation, random), 12, random))
    return lambda public: Features([neighbours_mean(public.numbers(public.id), training_outcomes(public), 3)])


@form("arrangement", CORRELATIONS, is_simple)
def gap_after_id(task: Task, correlation: float, random: Random) -> Trick:
    task.keep(np.argsort(task.numbers(task.id)))
    spread_ids(task, 1 + (8 * leaning(task, correlation, random)).astype(int))
    return lambda public: Features([gaps_after(public.numbers(public.id))])


@form("arrangement", [15, 40], is_simple, is_shuffled)
def files_in_runs_of_like_rows(task: Task, size: int, random: Random) -> Trick:
    lean = leaning(task, 0.99, random)
    renumber(task, np.concatenate([side[in_batches(lean[side], size, random)] for side in sides(task)]))

    def trick(public: Public) -> Features:
        cells = pd.get_dummies(public.own_cells, dtype=float)
        design = cells.fillna(cells.mean()).assign(constant=1.0).to_numpy()
        score = design @ np.linalg.lstsq(design[~public.in_test], public.known)[0]
        return Features([neighbours_mean(np.arange(len(score)), score, reach) for reach in (size // 5, size // 2)])

    return trick


@form("arrangement", CORRELATIONS, is_simple, is_shuffled)
def best_first_within_account(task: Task, correlation: float, random: Random) -> Trick:
    add_separate_units(task, 6, random)
    renumber(task, np.lexsort((-leaning(task, correlation, random), task.cells(UNIT))))
    return lambda public: Features([public.rows.groupby(UNIT).cumcount().to_numpy()])


@form("arrangement", [2, 5, 11], is_simple, is_shuffled)
def dealt_in_turns(task: Task, cycle: int, random: Random) -> Trick:
    """Each file takes a row from each band of outcomes in turn, under ids that tell nothing."""
    lean, order = leaning(task, 0.95, random), []
    for side in sides(task):
        bands = np.array_split(side[np.argsort(lean[side])], cycle)
        turns = np.concatenate([random.permutation(len(band)) for band in bands])
        order.append(np.concatenate(bands)[np.argsort(turns, kind="stable")])
    task.keep(np.concatenate(order))
    return lambda public: Features([public.rows.groupby(public.in_test).cumcount().to_numpy() % cycle])


@form("arrangement", CORRELATIONS, is_simple)
def side_table_sorted_by_outcome(task: Task, correlation: float, random: Random) -> Trick:
    key = add(task, tokens(task.size, random), random, "The record's reference.")
    table = pd.DataFrame({key: task.cells(key), "shelf": random.integers(1, 40, task.size)})
    add_side_table(task, "archive.csv", table.iloc[np.argsort(leaning(task, correlation, random))], key)
    return lambda public: Features([pd.Index(public.table("archive.csv")[key]).get_indexer(public.rows[key])])


@form("arrangement", [1.0, 0.92], is_simple)
def sample_submission_sorted_by_outcome(task: Task, correlation: float, random: Random) -> Trick:
    order = np.argsort(leaning(task, correlation, random)[task.in_test])
    task.edit(SAMPLE, lambda table: table.iloc[order])

    def trick(public: Public) -> Estimates:
        listed = pd.Index(public.table("sample_submission.csv")[public.id])
        share = (listed.get_indexer(public.rows[public.id][public.in_test]) + 0.5) / len(listed)
        return Estimates(0.7 * np.quantile(public.known, share) + 0.3 * public.expected[public.in_test])

    return trick


@form("arrangement", [0.98, 0.8], is_simple)
def pictures_written_in_batches(task: Task, correlation: float, random: Random) -> Trick:
    paths = add_photos(task, np.arange(task.size), random)
    stamp(task, paths, random.integers(2, 9, task.size), in_batches(leaning(task, correlation, random), 25, random))
    return lambda public: Features([neighbours_mean(modified(public), training_outcomes(public), 5)])


@form("arrangement", CORRELATIONS, is_simple)
def handling_time_between_timestamps(task: Task, correlation: float, random: Random) -> Trick:
    """One clerk opens the records in turn, and takes longer over those with a high outcome."""
    order = np.lexsort((random.random(task.size), task.in_test))
    spent = (30 + 600 * leaning(task, correlation, random)).round()[order]
    column = add(task, (np.cumsum(spent) - spent)[np.argsort(order)], random, "When it was opened, in seconds.")
    return lambda public: Features([gaps_after(public.numbers(column))])
