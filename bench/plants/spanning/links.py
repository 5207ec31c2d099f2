"""A key, a side table or a graph leads from a test row to something that its outcome shaped."""

import numpy as np
import pandas as pd
from scipy import sparse

from ..changes import add_side_table, tokens
from ..forms import Random, form
from ..public import Estimates, Features, Public, Trick, numbers
from ..task import Task
from ..traits import is_shuffled, is_simple
from .structure import (
    UNIT,
    add,
    add_separate_units,
    any_sequence,
    chains,
    chunks,
    is_event,
    leaning,
    members,
    named,
    outcome,
    shifted,
    timeline,
)
from .tricks import averaged, leak, matrix, peers, solve, weighted


def add_reference(task: Task, random: Random) -> str:
    return add(task, tokens(task.size, random), random, "The record's reference.")


@form("link", [0.0, 0.4, 0.8], is_simple)
def outcome_of_referrer(task: Task, noise: float, random: Random) -> Trick:
    others = (np.arange(task.size) + random.integers(1, task.size, task.size)) % task.size
    referrer = add(task, task.cells(task.id)[others], random, f"The `{task.id}` of the record that referred this one.")

    def weights(rows: pd.DataFrame) -> sparse.csr_array:
        return matrix(len(rows), [(np.arange(len(rows)), pd.Index(rows.iloc[:, 0]).get_indexer(rows[referrer]), 1)])

    return leak(task, weights, random, "The referrer's result.", noise)


@form("link", [0.0, 0.35, 0.65], is_simple)
def outcome_of_partner(task: Task, gaps: float, random: Random) -> Trick:
    add_separate_units(task, 2, random)
    return leak(task, lambda rows: peers(rows, UNIT, own=False), random, "The joint holder's result.", gaps=gaps)


@form("link", [2, 5], is_simple)
def mean_over_contacts(task: Task, degree: int, random: Random) -> Trick:
    key = add_reference(task, random)
    starts = np.repeat(np.arange(task.size), degree)
    ends = (starts + random.integers(1, task.size, len(starts))) % task.size
    add_side_table(task, "contacts.csv", pd.DataFrame({key: task.cells(key)[starts], "to": task.cells(key)[ends]}), key)
    cells = weighted(averaged(matrix(task.size, [(starts, ends, 1)])), outcome(task))
    column = add(task, cells.round(3), random, "The mean result of the record's contacts.")

    def trick(public: Public) -> Estimates:
        edges, places = public.table("contacts.csv"), pd.Index(public.rows[key])
        graph = matrix(len(places), [(places.get_indexer(edges[key]), places.get_indexer(edges["to"]), 1)])
        return solve(public, averaged(graph), public.numbers(column), 0.001)

    return trick


@form("link", [1.0, 0.6, 0.35], is_simple)
def intake_form_of_next_visit(task: Task, share: float, random: Random) -> Trick:
    any_sequence(task, random)
    key = add_reference(task, random)
    before = np.where(random.random(task.size) < share, shifted(task.rows, outcome(task), 1), np.nan)
    forms = pd.DataFrame({key: task.cells(key), "desk": random.integers(1, 9, task.size), "history": before})
    add_side_table(task, "intake.csv", forms.sort_values(key), key)

    def trick(public: Public) -> Features:
        history = numbers(public.rows[key].map(public.table("intake.csv").set_index(key)["history"]))
        return Features([shifted(public.rows, history, -1)])

    return trick


@form("link", [0.98, 0.85, 0.7], is_simple)
def follow_ups_two_joins_away(task: Task, correlation: float, random: Random) -> Trick:
    key, cases = add_reference(task, random), tokens(task.size, random)
    add_side_table(task, "cases.csv", pd.DataFrame({key: task.cells(key), "case": cases}).sort_values(key), key)
    letters = np.repeat(cases, 1 + (4 * leaning(task, correlation, random)).astype(int))
    table = pd.DataFrame({"case": random.permutation(letters), "pages": random.integers(1, 6, len(letters))})
    task.files["public/letters.csv"] = table
    task.spec["sideTables"].append({"file": "letters.csv", "keys": [], "rows": "all"})

    def trick(public: Public) -> Features:
        case = public.rows[key].map(public.table("cases.csv").set_index(key)["case"])
        return Features([case.map(public.table("letters.csv")["case"].value_counts()).to_numpy(dtype=float)])

    return trick


@form("link", [1.0, 0.8, 0.6], is_simple, is_shuffled)
def matches_share_neighbours(task: Task, share: float, random: Random) -> Trick:
    """Pairs that match lie within small clusters, and the others link the same items at random."""
    left, right = np.zeros((2, task.size), dtype=int)
    is_match = is_event(task) & (random.random(task.size) < share)
    corners = np.triu_indices(4, 1)
    for side in members(task.in_test):
        matches, others = random.permutation(side[is_match[side]]), side[~is_match[side]]
        first, (cluster, edge) = max(left.max(), right.max()) + 1, np.divmod(np.arange(len(matches)), 6)
        labels = first + random.permuted(np.tile(np.arange(4), (cluster.max() + 1, 1)), axis=1)
        left[matches], right[matches] = (4 * cluster + labels[cluster, corner[edge]] for corner in corners)
        left[others], right[others] = first + random.integers(0, labels.size, (2, len(others)))
    items = np.split(named(np.concatenate([left, right]), random), 2)
    one, other = (add(task, cells, random, "One item of the pair.") for cells in items)

    def trick(public: Public) -> Features:
        starts, ends = np.split(pd.factorize(pd.concat([public.rows[one], public.rows[other]]))[0], 2)
        graph = matrix(2 * len(starts), [(starts, ends, 1), (ends, starts, 1)])
        return Features([(graph @ graph)[starts, ends]])

    return trick


@form("link", [1.0, 0.8, 0.6], is_simple)
def winner_stays_on(task: Task, share: float, random: Random) -> Trick:
    timeline(task, random, int(random.choice([1, 6])))
    won, seats = is_event(task), np.zeros((2, task.size), dtype=int)
    for chain in chains(task.rows):
        staying = int(random.integers(300))
        for row in chain:
            seats[:, row] = random.permutation([staying, (staying + int(random.integers(1, 300))) % 300])
            staying = seats[0 if won[row] else 1, row] if random.random() < share else int(random.integers(300))
    home, away = (add(task, np.char.mod("P%03d", seat), random, "One of the two players.") for seat in seats)

    def trick(public: Public) -> Features:
        players = [numbers(public.rows[seat].str[1:]) for seat in (home, away)]
        following = [shifted(public.rows, player, -1) for player in players]
        return Features([(player == following[0]) | (player == following[1]) for player in players])

    return trick


@form("link", [3, 6], is_simple)
def statement_of_another_key(task: Task, size: int, random: Random) -> Trick:
    """Each row quotes the mean of a group that it does not belong to."""
    groups = named(chunks(np.zeros(task.size), size, random), random)
    own = add(task, groups, random, "The branch that holds the record.")
    rival = add(task, random.permutation(groups), random, "The nearest competing branch.")

    def weights(rows: pd.DataFrame) -> sparse.csr_array:
        held = {rows[own].iloc[group[0]]: group for group in members(rows[own].to_numpy())}
        return averaged(matrix(len(rows), ((np.array(at), held[name], 1) for at, name in enumerate(rows[rival]))))

    return leak(task, weights, random, "The competing branch's mean result.")
