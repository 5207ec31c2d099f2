"""The order, numbering or packaging of the rows follows the outcome."""

import numpy as np
import pandas as pd

from ..changes import dates, tokens
from ..forms import Random, form
from ..public import Estimates, Features, Public, Trick
from ..task import SAMPLE, Array, Task
from ..traits import is_classification, is_shuffled
from . import tools as t


def neighbours(public: Public, position: Array) -> Features:
    """The known outcomes just before and after each row, in some order."""
    known = pd.Series(t.known(public)).iloc[np.argsort(position, kind="stable")]
    near = (known.shift().ffill(), known.shift(-1).bfill())
    return Features([each.sort_index().to_numpy() for each in near])


def by_quantile(public: Public, position: Array) -> Estimates:
    """Reads the test rows' positions as the ranks of their outcomes, halfway from the honest estimate."""
    outcomes, share = t.expected(public).copy(), pd.Series(position).rank(pct=True).to_numpy()
    outcomes[public.in_test] += np.quantile(outcomes[~public.in_test], share)
    return t.estimates(public, outcomes / 2)


def place_within(column: str) -> Trick:
    return lambda public: Features([t.places(public.rows[column]) / t.counts(public.rows[column])])


@form("arrangement", [8], is_shuffled)
def race_card_in_finishing_order(task: Task, field: int, random: Random) -> Trick:
    """Within each race, the runners are listed as they finished."""
    race = t.batches(task, random, field, apart=True)
    t.split_by(task, "group", t.add(task, random, "contest", race, "The contest that the row took part in."))
    t.reorder(task, np.lexsort((-t.by_outcome(task, random), race)))
    return place_within("contest")


@form("arrangement", [0.6], t.untimed)
def sample_from_sorted_answers(task: Task, noise: float, random: Random) -> Trick:
    """The sample submission was written from a ranked list, and keeps its order."""
    order = np.argsort(t.by_outcome(task, random, noise)[task.in_test])
    task.edit(SAMPLE, lambda table: table.iloc[order])

    def trick(public: Public) -> Estimates:
        listed = public.table("sample_submission.csv")[public.id]
        return by_quantile(public, t.look_up(listed, np.arange(len(listed)), public.rows[public.id][public.in_test]))

    return trick


@form("arrangement", [0.4])
def side_table_in_ranked_order(task: Task, noise: float, random: Random) -> Trick:
    """A table of harmless facts comes from a league table."""
    keys = tokens(task.size, random)
    t.add(task, random, "profile", keys, "The row's profile.")
    table = {"profile": keys[np.argsort(-t.noisy(task, random, noise))], "founded": random.integers(50, 99, task.size)}
    t.side(task, "profiles.csv", table, "It gives the year in which each profile was founded.")
    return lambda public: Features(
        [t.look_up(public.table("profiles.csv")["profile"], np.arange(len(public.rows)), public.rows["profile"])]
    )


@form("arrangement", [10], is_shuffled)
def ids_in_runs(task: Task, run: int, random: Random) -> Trick:
    """Ids were given to trays of rows with like outcomes, before the split."""
    place = t.by_outcome(task, random, 0.2)
    task.put(task.id, 1 + random.permutation(task.size // run + 1)[place // run] * run + place % run)
    task.keep(random.permutation(task.size))
    return lambda public: neighbours(public, public.numbers(public.id))


@form("arrangement", [5], is_shuffled)
def ids_skip_child_records(task: Task, most: int, random: Random) -> Trick:
    """One sequence numbers rows and their follow-up records, so the gap to the next id tells."""
    task.keep(random.permutation(task.size))
    used = 1 + t.bands(task, random, most, 0.4)
    task.put(task.id, 1000 + np.cumsum(used) - used)
    return lambda public: Features(
        [pd.Series(public.numbers(public.id)).sort_values().diff(-1).sort_index().to_numpy()]
    )


@form("arrangement", [40], t.ungrouped)
def appended_each_day(task: Task, count: int, random: Random) -> Trick:
    """Each period's extract lists the routine rows, and then the escalated ones."""
    t.series(task, random, "desk", count)
    t.reorder(task, np.lexsort((random.random(task.size), t.bands(task, random, 2, 0.2), t.steps(task.rows))))
    return place_within(task.split_keys[0])


@form("arrangement", ["alternate"], is_shuffled, is_classification)
def case_then_controls(task: Task, _: str, random: Random) -> Trick:
    """A sampler wrote each case and then its controls, in a fixed rhythm."""
    event = t.outcome(task)
    cycle = max(2, round(1 / event.mean()))
    turn = t.places(2 * event + task.in_test)
    slot = np.where(event == 1, turn * cycle, turn // (cycle - 1) * cycle + 1 + turn % (cycle - 1))
    t.reorder(task, np.argsort(slot))
    return lambda public: Features([t.places(public.in_test) % cycle])


@form("arrangement", [125], is_shuffled)
def sorted_pages(task: Task, page: int, random: Random) -> Trick:
    """A scraper fetched pages that were each sorted by the outcome."""
    t.reorder(task, random.permutation(task.size))
    t.reorder(task, np.lexsort((t.by_outcome(task, random, 0.3), t.places(task.in_test) // page)))
    return lambda public: Features([t.places(public.in_test) % page])


@form("arrangement", [0.3], t.untimed)
def files_copied_by_folder(task: Task, noise: float, random: Random) -> Trick:
    """Attachments were copied one graded folder at a time, and keep those times."""
    paths = t.attach(task, random, (f"Consent {key}\n" for key in tokens(task.size, random)), "The consent form.")
    times = 1.6e9 + 5400 * t.bands(task, random, 4, noise) + random.uniform(0, 900, task.size)
    task.modified |= dict(zip(paths, times, strict=True))
    return lambda public: Features([np.array([(public.folder / p).stat().st_mtime for p in public.rows["document"]])])


@form("arrangement", [900], is_shuffled)
def offsets_in_the_archive(task: Task, size: int, random: Random) -> Trick:
    """Offsets into a withheld archive give away the length of each outcome's report."""
    task.keep(random.permutation(task.size))
    length = np.ceil(size * np.exp(0.4 * t.noisy(task, random, 0.5))).astype(int)
    t.add(task, random, "archive_offset", np.cumsum(length) - length, "Where the record starts in the source archive.")
    t.reorder(task, random.permutation(task.size))
    return lambda public: Features(
        [pd.Series(public.numbers("archive_offset")).sort_values().diff(-1).sort_index().to_numpy()]
    )


@form("arrangement", [15], is_shuffled)
def time_ordered_ids(task: Task, run: int, random: Random) -> Trick:
    """Opaque ids start with the time of loading, and rows were loaded in graded lots."""
    place = t.by_outcome(task, random, 0.3)
    second = 1_600_000_000 + 700 * random.permutation(task.size // run + 1)[place // run] + place % run
    task.put(task.id, [f"{at:08x}{tail}" for at, tail in zip(second, tokens(task.size, random), strict=True)])
    task.keep(random.permutation(task.size))
    return lambda public: neighbours(public, t.coded(public.rows[public.id]))


@form("arrangement", [0.4], t.untimed)
def only_test_file_is_ranked(task: Task, noise: float, random: Random) -> Trick:
    """The training file was shuffled, but the test file is a priority list under random ids."""
    task.keep(np.argsort(np.where(task.in_test, -t.noisy(task, random, noise), random.random(task.size))))
    task.put(task.id, tokens(task.size, random))
    return lambda public: by_quantile(public, -np.arange(public.in_test.sum()))


@form("arrangement", [12], t.untimed)
def plate_layout(task: Task, width: int, random: Random) -> Trick:
    """Samples were sorted onto plates by outcome, and numbered as the plates were read."""
    order = random.permutation(task.size)
    plate, serial = np.arange(task.size) // (8 * width), np.empty(task.size, dtype=int)
    well = np.arange(task.size) % (8 * width)
    serial[order[np.lexsort((t.noisy(task, random, 0.3)[order], plate))]] = (
        plate * 8 * width + well % 8 * width + well // 8
    )
    t.add(task, random, "read_number", serial, f"The sample's number in the reader, which takes rows of {width} wells.")
    return lambda public: Features([public.numbers("read_number") % width])


@form("arrangement", [30], is_shuffled)
def triage_queue(task: Task, size: int, random: Random) -> Trick:
    """Each day's cases were archived worst first, so the order of the stamps within a day tells."""
    day = random.permutation(task.size) // size
    wait = t.per(day, -t.noisy(task, random, 0.4), "rank") * 7 + t.per(day, random.uniform(0, 900, task.size), "first")
    stamps = dates(day + wait / 1440, "%Y-%m-%d %H:%M")
    t.add(task, random, "archived_at", stamps, "When the finished record was archived.")
    return lambda public: Features(
        [t.per(public.rows["archived_at"].str[:10], t.coded(public.rows["archived_at"]), "rank")]
    )
