"""The way in which the rows were gathered makes something recur more often for some outcomes."""

import numpy as np
import pandas as pd

from ..changes import dates, tokens
from ..forms import Random, form
from ..public import Features, Public, Trick
from ..task import Task
from ..traits import is_classification, is_shuffled, measurements
from . import tools as t


def frequency(column: str) -> Trick:
    return lambda public: Features([t.counts(public.rows[column])])


@form("recurrence", [3], is_shuffled, is_classification)
def oversampled_before_split(task: Task, copies: int, random: Random) -> Trick:
    """Events were copied to balance the classes, in the test file too."""
    times = np.where(t.outcome(task) == 1, random.integers(1, copies + 1, task.size), 1)
    t.reorder(task, random.permutation(np.repeat(np.arange(task.size), times)))
    return lambda public: Features([t.counts(public.rows.drop(columns=public.id).agg("|".join, axis=1))])


@form("recurrence", [0.08], is_shuffled, is_classification)
def spell_ends_at_event(task: Task, censored: float, random: Random) -> Trick:
    """Person-period rows stop at the event, so a subject's last row has it."""
    t.reorder(task, random.permutation(task.size))
    ends = (t.outcome(task) == 1) | (random.random(task.size) < censored)
    subject = t.named(np.cumsum(ends) - ends + task.in_test, random)
    t.split_by(task, "group", t.add(task, random, "subject", subject, "The subject."))
    t.add(task, random, "wave", t.places(subject) + 1, "The wave of follow-up.")
    t.reorder(task, random.permutation(task.size))
    return lambda public: Features([t.counts(public.rows["subject"]) - public.numbers("wave")])


@form("recurrence", [0.85], is_shuffled, is_classification)
def winners_advance(task: Task, share: float, random: Random) -> Trick:
    """An entrant who wins turns up again as somebody's opponent."""
    names = tokens(2 * task.size, random)
    entrant, rival = names[: task.size], names[task.size :].copy()
    through = np.flatnonzero((t.outcome(task) == 1) & (random.random(task.size) < share))
    rival[random.choice(task.size, len(through), replace=False)] = entrant[through]
    t.add(task, random, "entrant", entrant, "The entrant in this tie of the cup.")
    t.add(task, random, "drawn_against", rival, "The other side in the tie.")
    return lambda public: Features([public.rows["entrant"].isin(public.rows["drawn_against"]).to_numpy()])


@form("recurrence", [4], t.untimed)
def assay_follow_up(task: Task, most: int, random: Random) -> Trick:
    """Compounds that did well were assayed again, so the count of a compound's rows tells."""
    t.add(task, random, "compound", t.repeated(task, random, 1 + t.bands(task, random, most, 0.5)), "The compound.")
    return frequency("compound")


@form("recurrence", [60], is_shuffled, is_classification)
def negatives_from_a_small_pool(task: Task, pool: int, random: Random) -> Trick:
    """Negative pairs reuse a pool of distractors, in either position."""
    names = tokens(2 * task.size + 2 * pool, random)
    pair = names[: 2 * task.size].reshape(2, -1).copy()
    drawn = names[2 * task.size + pool * task.in_test + random.integers(0, pool, task.size)]
    rows = np.flatnonzero((t.outcome(task) == 0) ^ (random.random(task.size) < 0.08))
    pair[random.integers(0, 2, len(rows)), rows] = drawn[rows]
    for name, keys in zip(("passage_a", "passage_b"), pair, strict=True):
        t.add(task, random, name, keys, "A passage of the pair.")
    return lambda public: Features(
        [t.counts(pd.concat([public.rows["passage_a"], public.rows["passage_b"]])).reshape(2, -1).max(axis=0)]
    )


@form("recurrence", [3], t.untimed)
def value_counts_of_a_float(task: Task, most: int, random: Random) -> Trick:
    """Rows were synthesised by reusing values, less often for high outcomes."""
    codes = pd.factorize(t.repeated(task, random, most - t.bands(task, random, most, 0.4)))[0]
    t.add(task, random, "var_81", random.normal(12, 4, codes.max() + 1).round(5)[codes], "An anonymised measurement.")
    return frequency("var_81")


@form("recurrence", [6], is_shuffled)
def bulk_entry_times(task: Task, burst: int, random: Random) -> Trick:
    """Routine results were keyed in together, and notable ones by themselves."""
    codes = pd.factorize(t.repeated(task, random, np.where(t.bands(task, random, 2, 0.4), 1, burst)))[0]
    t.add(task, random, "keyed_at", t.hours(random.uniform(0, 9000, codes.max() + 1))[codes], "When it was keyed in.")
    return frequency("keyed_at")


@form("recurrence", [2.5])
def lifetime_log_lines(task: Task, rate: float, random: Random) -> Trick:
    """A log runs on after the outcome, so its length tells though its content does not."""
    rows = np.repeat(np.arange(task.size), 1 + random.poisson(rate * t.bands(task, random, 4)))
    table = {task.id: task.cells(task.id)[rows], "clerk": random.choice(tokens(12, random), len(rows))}
    t.side(task, "access_log.csv", table, "It has a line for every time a clerk opened the record, up to the export.")

    def trick(public: Public) -> Features:
        lines = public.table("access_log.csv")[public.id].value_counts()
        return Features([t.look_up(lines.index, lines, public.rows[public.id])])

    return trick


@form("recurrence", [4], t.untimed)
def repeated_attempts(task: Task, most: int, random: Random) -> Trick:
    """Neither the card nor the shop recurs tellingly, but the two together do."""
    codes = pd.factorize(t.repeated(task, random, 1 + t.bands(task, random, most)))[0]
    cell = random.choice(150 * 150, codes.max() + 1, replace=False)[codes]
    t.add(task, random, "card_bin", tokens(150, random)[cell // 150], "The card's issuing range.")
    t.add(task, random, "terminal", tokens(150, random)[cell % 150], "The terminal.")
    return lambda public: Features([t.counts(public.rows["card_bin"] + public.rows["terminal"])])


@form("recurrence", [0.85])
def survivors_in_the_directory(task: Task, share: float, random: Random) -> Trick:
    """A directory taken afterwards lacks most of those with a high outcome."""
    keys = tokens(task.size, random)
    t.add(task, random, "licence", keys, "The licence's number.")
    listed = np.sort(keys[random.random(task.size) < np.where(t.bands(task, random, 2, 0.2), 1 - share, 0.95)])
    table = {"licence": listed, "floor_area": random.integers(30, 900, len(listed))}
    t.side(task, "directory.csv", table, "It is the latest edition of the trade directory, and gives floor areas.")
    return lambda public: Features([public.rows["licence"].isin(public.table("directory.csv")["licence"]).to_numpy()])


@form("recurrence", [5], t.untimed)
def common_subnet(task: Task, most: int, random: Random) -> Trick:
    """Every address is different, but rows of one kind were harvested a subnet at a time."""
    codes = pd.factorize(t.repeated(task, random, 1 + 2 * t.bands(task, random, most, 0.4)))[0]
    nets, hosts = random.choice(65_536, codes.max() + 1, replace=False)[codes], t.places(codes) * 20
    hosts = hosts + random.integers(1, 20, task.size)
    addresses = [f"10.{net // 256}.{net % 256}.{host}" for net, host in zip(nets, hosts, strict=True)]
    t.add(task, random, "address", addresses, "The address that the record came from.")
    return lambda public: Features([t.counts(public.rows["address"].str.rsplit(".", n=1).str[0])])


@form("recurrence", [0.15], is_shuffled, is_classification)
def applicant_returns(task: Task, others: float, random: Random) -> Trick:
    """Those who were refused apply again, and the later application is among the rows."""
    t.reorder(task, random.permutation(task.size))
    again = (t.outcome(task) == 1) ^ (random.random(task.size) < others)
    applicant = t.named(np.cumsum(~again) - ~again + task.in_test, random)
    day = t.per(applicant, random.integers(0, 900, task.size), "first") + 17 * t.places(applicant)
    t.split_by(task, "group", t.add(task, random, "applicant", applicant, "The applicant."))
    t.add(task, random, "applied_on", dates(day + random.integers(0, 15, task.size)), "The day of the application.")
    t.reorder(task, random.permutation(task.size))

    def trick(public: Public) -> Features:
        day = t.coded(public.rows["applied_on"])
        return Features([t.per(public.rows["applicant"], day, "max") > day])

    return trick


@form("recurrence", [4], t.untimed)
def reused_paperwork(task: Task, most: int, random: Random) -> Trick:
    """Files with different names have the same bytes more often for some outcomes."""
    keys = t.repeated(task, random, 1 + t.bands(task, random, most))
    t.attach(task, random, (f"Intake form\nStamp {key}\n" for key in keys), "The path of the intake form.")
    return lambda public: Features([t.counts([(public.folder / path).read_text() for path in public.rows["document"]])])


@form("recurrence", [0.01], is_shuffled, measurements)
def jittered_augmentation(task: Task, jitter: float, random: Random) -> Trick:
    """Rows with high outcomes were augmented with jittered copies, which keep their source's tag."""
    t.add(task, random, "specimen", tokens(task.size, random), "The specimen.")
    task.keep(np.flatnonzero(random.random(task.size) < 0.7))
    t.reorder(task, random.permutation(np.repeat(np.arange(task.size), 1 + t.bands(task, random, 3))))
    for column in measurements(task):
        values = task.numbers(column)
        task.put(column, np.round(values * random.normal(1, jitter, task.size), 3))
    t.split_by(task, "group", "specimen")
    return frequency("specimen")
