"""The order, numbering or timing of rows and files follows their outcomes."""

import numpy as np
import pandas as pd

from ..changes import add_side_table, dates, ranks, shuffle_rows, tokens
from ..forms import Random
from ..public import Estimates, Features, Public, Trick
from ..spanning.structure import (
    PHOTO,
    UNIT,
    add_photos,
    add_separate_units,
    is_event,
    leaning,
    outcome,
    renumber,
    spread_ids,
    stamp,
)
from ..task import SAMPLE, Array, Task
from ..traits import is_classification, is_regression, is_shuffled
from .plumbing import codes, looked_up, per_group, record, training_outcomes, varied


def in_runs(task: Task, length: int, random: Random) -> Array:
    """An order in which short runs of like outcomes follow each other at random."""
    runs = ranks(outcome(task), random) // length
    return np.lexsort((random.random(task.size), random.permutation(runs.max() + 1)[runs]))


def labels_on_either_side(public: Public, positions: Array) -> Features:
    labels = pd.Series(training_outcomes(public)).iloc[np.argsort(positions)]
    nearest = (labels.shift().ffill(), labels.shift(-1).bfill())
    return Features([side.sort_index().to_numpy() for side in nearest])


def gap_to_next(positions: Array) -> Features:
    return Features([-pd.Series(positions).sort_values().diff(-1).sort_index().to_numpy()])


def by_place(public: Public, places: Array) -> Estimates:
    """Takes test rows to be in rising order of outcome, and meets the honest model halfway."""
    return Estimates((np.quantile(public.known, places / places.max()) + public.expected[public.in_test]) / 2)


@varied("arrangement", [0.9, 0.99])
def only_the_test_file_is_sorted(task: Task, correlation: float, random: Random) -> Trick:
    """Training rows are shuffled, so that nothing in them shows what the test file's order means."""
    task.keep(np.argsort(np.where(task.in_test, leaning(task, correlation, random), random.random(task.size))))
    return lambda public: by_place(public, np.arange(public.in_test.sum()))


@varied("arrangement", [4, 10])
def best_first_within_each_unit(task: Task, size: int, random: Random) -> Trick:
    """Each unit's rows are listed from the highest outcome down."""
    add_separate_units(task, size, random)
    task.keep(np.lexsort((-ranks(outcome(task), random), codes(task.rows[UNIT]))))
    return lambda public: Features([per_group(np.arange(len(public.rows)), public.rows[UNIT].to_numpy(), "rank")])


@varied("arrangement", [4, 15], is_shuffled)
def numbered_in_lots(task: Task, length: int, random: Random) -> Trick:
    """Ids were issued to lots of like outcomes before the files were shuffled."""
    renumber(task, in_runs(task, length, random))
    task.keep(random.permutation(task.size))
    return lambda public: labels_on_either_side(public, public.numbers(public.id))


@varied("arrangement", [3, 12])
def ids_used_up_by_follow_ups(task: Task, most: int, random: Random) -> Trick:
    """High outcomes opened further records, since removed, which leave gaps in the ids."""
    shuffle_rows(task, random)
    spread_ids(task, 1 + random.binomial(most, leaning(task, 0.97, random)))
    return lambda public: gap_to_next(public.numbers(public.id))


@varied("arrangement", [0.05, 0.5], is_regression, is_shuffled)
def next_job_starts_when_this_ends(task: Task, idle: float, random: Random) -> Trick:
    """The outcome is how long a job held the queue, and start times are published."""
    task.keep(np.lexsort((random.random(task.size), task.in_test)))
    minutes = 5 + 20 * ((task.values - task.values.min()) / task.values.std() + random.exponential(idle, task.size))
    starts = dates((np.cumsum(minutes) - minutes) / 1440, "%Y-%m-%d %H:%M:%S")
    column = record(task, starts, random, "started_at", "When work on the record began.")
    task.spec["split"] = {"kind": "time", "column": column}
    shuffle_rows(task, random)
    return lambda public: gap_to_next(
        (pd.to_datetime(public.rows[column]) - pd.Timestamp(0)).dt.total_seconds().to_numpy()
    )


@varied("arrangement", [10, 80], is_shuffled)
def files_copied_folder_by_folder(task: Task, length: int, random: Random) -> Trick:
    """Files were written in batches of like outcomes, and keep their times."""
    paths = add_photos(task, np.arange(task.size), random)
    stamp(task, paths, random.uniform(2, 9, task.size), in_runs(task, length, random))
    return lambda public: labels_on_either_side(
        public, np.array([(public.folder / path).stat().st_mtime for path in public.rows[PHOTO]])
    )


@varied("arrangement", [0.75, 0.95])
def side_table_in_order_of_merit(task: Task, correlation: float, random: Random) -> Trick:
    """A side table holds nothing of use, but was exported in order of outcome."""
    table = pd.DataFrame({task.id: task.cells(task.id), "channel": random.choice(["web", "post", "shop"], task.size)})
    add_side_table(task, "channels.csv", table.iloc[np.argsort(leaning(task, correlation, random))], task.id)
    return lambda public: Features(
        [looked_up(public.rows[public.id], public.table("channels.csv")[public.id], np.arange(len(public.rows)))]
    )


@varied("arrangement", [0.92, 1.0])
def sample_made_from_sorted_answers(task: Task, correlation: float, random: Random) -> Trick:
    """The sample submission holds a constant, but lists the ids in order of outcome."""
    order = np.argsort(leaning(task, correlation, random)[task.in_test])
    task.edit(SAMPLE, lambda table: table.iloc[order])

    def trick(public: Public) -> Estimates:
        listed = public.table("sample_submission.csv")[public.id]
        return by_place(public, looked_up(public.rows[public.id][public.in_test], listed, np.arange(len(listed))))

    return trick


@varied("arrangement", [3, 5], is_classification)
def one_case_then_its_controls(task: Task, period: int, random: Random) -> Trick:
    """While they last, a row of a rarer class opens every block of a fixed length."""
    task.keep(random.permutation(task.size))
    is_usual = is_event(task)
    turns = per_group(np.arange(task.size), 2 * task.in_test + is_usual, "rank") - 1
    task.keep(np.lexsort((is_usual, np.where(is_usual, turns // (period - 1), turns))))

    def trick(public: Public) -> Features:
        places = per_group(np.arange(len(public.rows)), public.in_test, "rank")
        return Features([places % period, places / per_group(places, public.in_test, "max")])

    return trick


@varied("arrangement", [5, 20], is_shuffled)
def barcodes_from_one_roll(task: Task, length: int, random: Random) -> Trick:
    """Opaque codes, once sorted as text, fall into runs of like outcomes."""
    barcodes = np.sort(tokens(task.size, random))[np.argsort(in_runs(task, length, random))]
    column = record(task, barcodes, random, "barcode", "The label stuck on the file.")
    return lambda public: labels_on_either_side(public, codes(public.rows[column]))
