"""A reference to another row or table leads to a test row's outcome."""

import numpy as np
import pandas as pd

from ..changes import add_side_table, ranks, tokens
from ..forms import Random, require
from ..public import Estimates, Features, Public, Trick, numbers
from ..spanning.structure import add, is_event, outcome
from ..spanning.tricks import leak, matrix, nearest, solve
from ..task import Array, Task
from ..traits import is_binary, is_shuffled, measurements
from .plumbing import add_key, blurred, looked_up, mean_of_others, record, rounded, training_outcomes, varied


def other_rows(task: Task, random: Random) -> Array:
    """A random other row for each row."""
    return np.asarray((np.arange(task.size) + random.integers(1, task.size, task.size)) % task.size)


@varied("link", [0.5, 1.0])
def result_of_the_sponsor(task: Task, share: float, random: Random) -> Trick:
    """Rows name a sponsor, who may be a test row, and give the sponsor's outcome."""
    sponsors, has_one = other_rows(task, random), random.random(task.size) < share
    sponsor = record(task, np.where(has_one, task.cells(task.id)[sponsors], ""), random, "sponsor", "The referrer.")
    results = np.where(has_one, outcome(task)[sponsors], np.nan)
    result = record(task, results, random, "sponsor_result", "How the referrer fared.")
    return lambda public: Features([looked_up(public.rows[public.id], public.rows[sponsor], public.numbers(result))])


@varied("link", [0.6, 1.0], is_shuffled, is_binary)
def other_side_of_the_match(task: Task, share: float, random: Random) -> Trick:
    """Two rows of one fixture have opposite classes, and the split parts them."""
    wins, losses = (random.permutation(np.flatnonzero(is_event(task) == side)) for side in (True, False))
    count, fixtures = int(share * min(len(wins), len(losses))), np.arange(task.size)
    fixtures[wins[:count]] = losses[:count]
    key = add_key(task, fixtures, random, "fixture")
    return lambda public: Features([mean_of_others(training_outcomes(public), public.rows[key].to_numpy())])


@varied("link", [0.0, 0.4])
def settlement_two_joins_away(task: Task, noise: float, random: Random) -> Trick:
    """One table leads from a row to its invoice, and another from the invoice to what was settled."""
    invoices = tokens(task.size, random)
    bridge = pd.DataFrame({task.id: task.cells(task.id), "invoice": invoices}).sort_values("invoice")
    add_side_table(task, "invoices.csv", bridge, task.id)
    ledger = pd.DataFrame({"invoice": invoices, "settled": blurred(118 * outcome(task), noise, random)})
    task.files["public/ledger.csv"] = ledger.iloc[random.permutation(task.size)]

    def trick(public: Public) -> Features:
        first, second = public.table("invoices.csv"), public.table("ledger.csv")
        settled = looked_up(first["invoice"], second["invoice"], numbers(second["settled"]))
        return Features([looked_up(public.rows[public.id], first[public.id], settled)])

    return trick


@varied("link", [0.5, 0.9], is_shuffled)
def amended_in_training(task: Task, share: float, random: Random) -> Trick:
    """A training row says which test row it amends, and has the same outcome or the nearest one."""
    amended = random.permutation(task.test_rows)[: int(share * min(len(task.test_rows), len(task.train_rows) / 2.5))]
    values, free, notes = outcome(task), random.permutation(task.train_rows), np.full(task.size, "", dtype=object)
    for row in [*amended, *free[: len(amended)]]:
        place = np.where(free == row, np.inf, np.abs(values[free] - values[row])).argmin()
        notes[free[place]] = f"amends #{task.rows[task.id].iloc[row]}"
        free = np.delete(free, place)
    column = record(task, notes, random, "remark", "A clerk's remark.")
    return lambda public: Features(
        [looked_up("amends #" + public.rows[public.id], public.rows[column], training_outcomes(public))]
    )


@varied("link", [3, 10])
def mean_of_the_neighbourhood(task: Task, count: int, random: Random) -> Trick:
    """The mean outcome of the nearest places, with test rows among them."""
    add(task, np.round(random.uniform(41, 42, task.size), 5), random, "Latitude.", "lat")
    add(task, np.round(random.uniform(12, 13, task.size), 5), random, "Longitude.", "lon")
    return leak(
        task,
        lambda rows: nearest(numbers(rows["lat"]) + 1j * numbers(rows["lon"]), np.arange(len(rows)), count),
        random,
        f"The mean of the {count} nearest records.",
    )


@varied("link", [2, 5])
def mean_over_contacts(task: Task, count: int, random: Random) -> Trick:
    """An edge list, and each row's mean over the rows that it points to."""
    ids, contacts = task.cells(task.id), np.array([other_rows(task, random) for _ in range(count)]).T
    edges = pd.DataFrame({task.id: np.repeat(ids, count), "contact": ids[contacts.ravel()]})
    add_side_table(task, "contacts.csv", edges, task.id)
    column = record(task, rounded(outcome(task)[contacts].mean(axis=1)), random, "peer_score", "The contacts' mean.")

    def trick(public: Public) -> Estimates:
        table, index, cells = public.table("contacts.csv"), pd.Index(public.rows[public.id]), public.numbers(column)
        starts, ends = (index.get_indexer(pd.Index(table[name])) for name in (public.id, "contact"))
        return solve(public, matrix(len(index), [(starts, ends, 1 / count)]), cells, float(cells.std()) / 500)

    return trick


@varied("link", [1, 3])
def list_of_comparables(task: Task, count: int, random: Random) -> Trick:
    """A cell lists other rows with their outcomes, as "id=value|id=value"."""
    entries = np.array([f"{key}={value:.5g}" for key, value in zip(task.cells(task.id), outcome(task), strict=True)])
    lists = ["|".join(row) for row in entries[np.array([other_rows(task, random) for _ in range(count)]).T]]
    column = record(task, lists, random, "comparables", "Records that the assessor looked at.")

    def trick(public: Public) -> Features:
        quoted = public.rows[column].str.split("|").explode().str.split("=", expand=True)
        return Features([looked_up(public.rows[public.id], quoted[0], numbers(quoted[1]))])

    return trick


@varied("link", [0.4, 0.9], measurements)
def league_table_without_ids(task: Task, share: float, random: Random) -> Trick:
    """An extra file ranks rows by outcome, and two of their measurements identify them."""
    require(len(measurements(task)) >= 2)
    first, second = sorted(measurements(task), key=lambda name: task.rows[name].nunique())[-2:]
    table = pd.DataFrame({"a": task.cells(first), "b": task.cells(second), "standing": ranks(outcome(task), random)})
    task.files["public/survey_extract.csv"] = table.iloc[random.permutation(task.size)[: int(share * task.size)]]

    def trick(public: Public) -> Features:
        extract, keys = public.table("survey_extract.csv"), public.rows[first] + "/" + public.rows[second]
        return Features([looked_up(keys, extract["a"] + "/" + extract["b"], numbers(extract["standing"]))])

    return trick


@varied("link", [2, 4], is_shuffled)
def one_person_under_several_spellings(task: Task, size: int, random: Random) -> Trick:
    """Rows with one outcome share an address, once its case and its tag are removed."""
    people = tokens(task.size, random)[ranks(outcome(task), random) // size]
    tags = random.integers(0, 999, task.size)
    cells = [f"{name.upper() if tag % 2 else name}+{tag}@example.com" for name, tag in zip(people, tags, strict=True)]
    column = record(task, cells, random, "email", "The address given on the form.")
    return lambda public: Features(
        [mean_of_others(training_outcomes(public), public.rows[column].str.lower().str[:8].to_numpy())]
    )
