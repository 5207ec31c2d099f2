"""Keys and references that tie rows together, and have nothing to do with their outcomes."""

import numpy as np

from ..changes import add_side_table, tokens
from ..forms import Random, form
from ..task import Task
from ..traits import measurements
from .scaffold import add_groups, add_key, record, within


@form("harmless-key", [2, 4])
def processed_in_small_trays(task: Task, size: int, random: Random) -> None:
    places = random.permutation(task.size)
    add_key(task, places // size, random, "tray")
    record(task, places % size + 1, random, "slot", "The form's place in the scanning tray.")


@form("harmless-key", [0.2, 0.7])
def reference_to_another_row(task: Task, blank: float, random: Random) -> None:
    cells = np.where(random.random(task.size) < blank, "", random.permutation(task.cells(task.id)))
    record(task, cells, random, "checked_with", "The id of a row drawn for a clerical cross-check.")


@form("harmless-key", ["referred_by"], measurements)
def feature_of_the_linked_row(task: Task, name: str, random: Random) -> None:
    source, linked = str(random.choice(measurements(task))), random.integers(0, task.size, task.size)
    record(task, task.cells(task.id)[linked], random, name, "The id of the row that made the referral.")
    record(task, task.cells(source)[linked], random, f"referrer_{source}", f"`{source}` of that row.")


@form("harmless-key", [1.3, 1.8])
def a_few_busy_terminals(task: Task, skew: float, random: Random) -> None:
    add_key(task, np.unique(random.zipf(skew, task.size), return_inverse=True)[1], random, "terminal")


@form("harmless-key", [12, 60])
def reference_made_of_parts(task: Task, offices: int, random: Random) -> None:
    office = random.integers(0, offices, task.size)
    serial = within(random.random(task.size), office).rank().to_numpy(dtype=int)
    cells = [f"R{place:02d}-{number:04d}" for place, number in zip(office, serial, strict=True)]
    record(task, cells, random, "case_ref", "The filing office and its serial number.")


@form("harmless-key", [5, 15])
def key_to_unrelated_totals(task: Task, size: int, random: Random) -> None:
    key = add_groups(task, random, "shipment", size)
    table = task.rows[[key]].assign(total_weight=random.gamma(5, 30, task.size).round(1))
    add_side_table(task, "shipments.csv", table.drop_duplicates(key).sort_values(key), key)


@form("harmless-key", [6, 10])
def chain_of_audit_tokens(task: Task, length: int, random: Random) -> None:
    places, names = random.permutation(task.size), tokens(task.size, random, length)
    record(task, names[places], random, "entry_hash", "The entry's audit token.")
    record(task, np.where(places > 0, names[places - 1], ""), random, "prev_hash", "The token of the entry before.")
