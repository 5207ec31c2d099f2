"""Sound: keys that recur or point to other rows, and carry no outcome with them."""

import numpy as np
import pandas as pd

from ..changes import add_feature, add_side_table
from ..forms import Random, form
from ..task import Task
from ..traits import is_shuffled, is_simple, measurements
from .scaffold import (
    UNITS,
    add_column,
    add_event_times,
    add_key,
    add_row_key,
    add_separate_groups,
    at,
    codes,
    draw_partners,
    key_cells,
    other_rows,
    pair_codes,
    pick,
    places_within,
    time_order,
)


@form("harmless-key", [0.4, 0.9], is_simple, is_shuffled)
def referrer_and_channel(task: Task, share: float, random: Random) -> None:
    referrers = np.where(random.random(task.size) < share, other_rows(task, random), -1)
    channels = random.choice(np.array(["web", "shop", "phone"], dtype=object), task.size)
    add_feature(task, channels, random, "joined_via")
    add_feature(task, at(task.cells(task.id), referrers), random, "referred_by")
    add_column(task, at(channels, referrers), random, "ref_joined_via", "How the referrer joined.")


@form("harmless-key", ["pointer", "shared"], is_simple, is_shuffled, measurements)
def feature_of_the_partner(task: Task, style: str, random: Random) -> None:
    source, partners = pick(measurements(task), random), draw_partners(task, random)
    if style == "shared":
        add_key(task, pair_codes(partners), random, ["fixture", "game_id"])
    else:
        add_feature(task, at(task.cells(add_row_key(task, random, "person_no")), partners), random, "partner_no")
    add_column(task, at(task.cells(source), partners), random, f"other_{source}", f"The partner's `{source}`.")


@form("harmless-key", [0.2, 0.5], is_simple)
def customers_who_return_by_chance(task: Task, share: float, random: Random) -> None:
    order = time_order(task, "later", random)
    habits = random.lognormal(0, 1, round(share * task.size))
    units = random.choice(len(habits), task.size, p=habits / habits.sum())
    add_key(task, units, random, UNITS)
    add_event_times(task, order, "later", random)
    add_feature(task, places_within(units, order) + 1, random, "order_no")


@form("harmless-key", [1, 3], is_simple, is_shuffled)
def edge_list_of_contacts(task: Task, edges: int, random: Random) -> None:
    key = add_row_key(task, random, "node")
    names, ends = task.cells(key), np.concatenate([other_rows(task, random) for _ in range(edges)])
    table = pd.DataFrame({key: np.tile(names, edges), "contact": names[ends], "calls": random.poisson(3, len(ends))})
    add_side_table(task, "contacts.csv", table.sort_values(key), key)


@form("harmless-key", [2, 5], is_simple)
def log_of_earlier_contacts(task: Task, rate: int, random: Random) -> None:
    key = add_row_key(task, random, "ticket")
    owners = np.repeat(task.cells(key), random.poisson(random.gamma(2, rate / 2, task.size)))
    log = {key: owners, "medium": random.choice(["call", "mail"], len(owners))}
    add_side_table(task, "activity.csv", pd.DataFrame(log).assign(days_before=random.integers(1, 90, len(owners))), key)


@form("harmless-key", [2, 5], is_simple)
def households_kept_together(task: Task, size: int, random: Random) -> None:
    key = add_separate_groups(task, size, random, ["household", "booking"])
    add_feature(task, places_within(codes(task.rows, key), random.random(task.size)) + 1, random, "line_no")


@form("harmless-key", [150, 600], is_simple)
def two_parties_from_one_pool(task: Task, count: int, random: Random) -> None:
    names = key_cells(np.arange(count), random)
    senders = random.integers(0, count, task.size)
    add_feature(task, names[senders], random, "sender")
    add_feature(task, names[(senders + random.integers(1, count, task.size)) % count], random, "recipient")
