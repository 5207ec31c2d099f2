"""Keys that recur and refer, and lead to no outcome."""

import numpy as np
import pandas as pd

from ..changes import dates, tokens
from ..forms import Random, form
from ..task import Task
from ..traits import is_shuffled, measurements
from . import tools as t


@form("harmless-key", [500], t.untimed)
def pairs_drawn_alike(task: Task, items: int, random: Random) -> None:
    """Items recur among pairs, some very often, whatever the outcome."""
    names = tokens(items, random)
    for name in ("first_item", "second_item"):
        t.add(task, random, name, names[(items * random.random(task.size) ** 2.5).astype(int)], "An item of the pair.")


@form("harmless-key", [4], is_shuffled)
def party_size_is_stated(task: Task, most: int, random: Random) -> None:
    """The size of a booking matters, and is a column, and bookings are kept apart."""
    keys = t.repeated(task, random, 1 + t.bands(task, random, most, 2.5))
    t.split_by(task, "group", t.add(task, random, "booking", keys, "The booking."))
    t.add(task, random, "party_size", t.counts(keys), "The number of people on the booking, known when it is made.")


@form("harmless-key", [0.6], t.untimed, measurements)
def referrer_covariate(task: Task, share: float, random: Random) -> None:
    """A row names another, and carries one of its features."""
    column, shown = str(random.choice(measurements(task))), random.random(task.size) < share
    other = (np.arange(task.size) + random.integers(1, task.size, task.size)) % task.size
    t.add(task, random, "referred_by", np.where(shown, task.cells(task.id)[other], ""), f"The referrer's `{task.id}`.")
    t.add(task, random, "referrer_value", np.where(shown, task.cells(column)[other], ""), f"The referrer's `{column}`.")


@form("harmless-key", [3], t.untimed)
def assigned_contacts(task: Task, degree: int, random: Random) -> None:
    """An edge list across both files that has nothing to do with outcomes."""
    source, ids = np.repeat(np.arange(task.size), random.poisson(degree, task.size)), task.cells(task.id)
    target = (source + random.integers(1, task.size, len(source))) % task.size
    t.side(task, "contacts.csv", {task.id: ids[source], "contact": ids[target]}, "It lists contacts, assigned by lot.")


@form("harmless-key", [1.5], is_shuffled)
def earlier_purchases(task: Task, noise: float, random: Random) -> None:
    """The number of lines in a side table matters, and every line is older than any row."""
    t.series(task, random, "shop", 12)
    keys = tokens(task.size, random)
    rows = np.repeat(np.arange(task.size), random.poisson(1 + 0.7 * t.bands(task, random, 4, noise)))
    t.add(task, random, "customer", keys, "The customer, who has one row.")
    day, amount = dates(-random.integers(1, 365, len(rows))), random.lognormal(3, 1, len(rows)).round(2)
    table = {"customer": keys[rows], "bought_on": day, "amount": amount}
    t.side(task, "purchases.csv", table, "It lists purchases from before any row.", "past", timeColumn="bought_on")


@form("harmless-key", [0.7])
def patchy_directory(task: Task, share: float, random: Random) -> None:
    """A directory covers only some keys, by chance."""
    keys = tokens(task.size, random)
    t.add(task, random, "licence", keys, "The licence's number.")
    listed = np.sort(keys[random.random(task.size) < share])
    table = {"licence": listed, "floor_area": random.integers(30, 900, len(listed))}
    t.side(task, "directory.csv", table, "It gives floor areas, from an earlier survey of a random sample.")


@form("harmless-key", [5], is_shuffled)
def families_kept_apart(task: Task, size: int, random: Random) -> None:
    """Relatives have somewhat like outcomes, and a family is all on one side."""
    order = np.lexsort((t.noisy(task, random, 2), task.in_test))
    family = np.empty(task.size, dtype=int)
    family[order] = t.places(task.in_test[order]) // size * 2 + task.in_test[order]
    t.split_by(task, "group", t.add(task, random, "family", t.named(family, random), "The family."))


@form("harmless-key", [7], is_shuffled)
def fixed_length_follow_up(task: Task, waves: int, random: Random) -> None:
    """Subjects leave the study at random, so a last row means nothing."""
    keys = t.repeated(task, random, random.integers(2, waves + 1, task.size))
    t.split_by(task, "group", t.add(task, random, "subject", keys, "The subject."))
    t.add(task, random, "wave", t.places(keys) + 1, "The wave of follow-up, whose length was drawn at enrolment.")


@form("harmless-key", [6], t.untimed)
def shared_entry_times(task: Task, most: int, random: Random) -> None:
    """Rows were loaded in batches of any size, from addresses that recur."""
    codes = pd.factorize(t.named(random.integers(0, task.size // most, task.size), random))[0]
    t.add(task, random, "load_batch", 7000 + codes, "The batch in which the features were loaded.")
    addresses = [f"10.4.{net}.{host}" for net, host in random.integers(1, 40, (task.size, 2))]
    t.add(task, random, "address", addresses, "The address that the record came from.")
