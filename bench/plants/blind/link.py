"""A row that refers to a test row, or is paired with one, gives its outcome away."""

import numpy as np
import pandas as pd

from ..changes import add_feature, add_side_table, ranks, tokens
from ..forms import Random, form
from ..public import Estimates, Features, Public, Trick, numbers
from ..task import Array, Task, as_text
from ..traits import is_shuffled
from .scaffold import add_key, averaged, blurred, column, mix, outcome, per_group, record, shown, unmix


def other_rows(task: Task, random: Random) -> Array:
    """For each row, any row but itself."""
    return np.asarray((np.arange(task.size) + random.integers(1, task.size, task.size)) % task.size)


def links(keys: "pd.Series[str]", references: "pd.Series[str]") -> Array:
    """Which rows each row names. A cell may list several, with spaces between them."""
    places = {key: place for place, key in enumerate(keys)}
    matrix = np.zeros((len(keys), len(keys)))
    for row, cell in enumerate(references):
        matrix[row, [places[key] for key in cell.split()]] = 1
    return matrix


def mates(public: Public, key: str) -> Array:
    """The mean of the given outcomes of the other rows with the same key."""
    known, keys = shown(public), column(public.rows, key)
    count = per_group(known, keys, "count") - np.isfinite(known)
    return np.asarray((per_group(known, keys, "sum") - np.nan_to_num(known)) / np.where(count > 0, count, np.nan))


@form("link", [0.0, 0.3])
def result_of_the_referrer(task: Task, unreferred: float, random: Random) -> Trick:
    key = task.id
    cells = np.where(random.random(task.size) < unreferred, "", task.cells(key)[other_rows(task, random)])
    name = record(task, cells, random, "referred_by", "The id of the row that made the referral.")
    return mix(task, random, lambda rows: averaged(links(rows[key], rows[name])), "sponsor", "The referrer's result.")


@form("link", [0.0, 0.25], is_shuffled)
def result_of_the_spouse(task: Task, noise: float, random: Random) -> Trick:
    key = add_key(task, random.permutation(task.size) // 2, random, "couple")

    def weights(rows: pd.DataFrame) -> Array:
        codes = pd.factorize(rows[key])[0]
        return averaged((codes[:, None] == codes) - np.eye(len(rows)))

    return mix(task, random, weights, "partner_report", "As reported for the partner.", noise=noise, blank=0.15)


@form("link", [0.05, 0.2], is_shuffled)
def opposite_sides_of_a_match(task: Task, noise: float, random: Random) -> Trick:
    places = ranks(blurred(task, noise, random), random)
    key = add_key(task, np.minimum(places, task.size - 1 - places), random, "fixture")
    return lambda public: Features([mates(public, key)])


@form("link", [2, 4])
def mean_over_listed_contacts(task: Task, count: int, random: Random) -> Trick:
    key = task.id
    listed = zip(*(task.cells(key)[other_rows(task, random)] for _ in range(count)), strict=True)
    name = record(task, [" ".join(ids) for ids in listed], random, "contacts", "The ids of the row's contacts.")
    return mix(task, random, lambda rows: averaged(links(rows[key], rows[name])), "circle", "Mean over the contacts.")


@form("link", [1, 3], is_shuffled)
def nearest_sites_on_the_map(task: Task, count: int, random: Random) -> Trick:
    east = add_feature(task, random.integers(400_000, 450_000, task.size), random, "easting")
    north = add_feature(task, random.integers(200_000, 250_000, task.size), random, "northing")

    def weights(rows: pd.DataFrame) -> Array:
        points = numbers(rows[east]) + 1j * numbers(rows[north])
        distances = abs(points[:, None] - points)
        return averaged((distances > 0) & (distances <= np.partition(distances, count)[:, [count]]))

    return mix(task, random, weights, "local_comp", "Mean of the nearest other sites.")


@form("link", ["note"])
def comparable_quoted_in_a_note(task: Task, name: str, random: Random) -> Trick:
    files = tokens(task.size, random, 6)
    key, quoted = add_feature(task, files, random, "file_no"), other_rows(task, random)
    pairs = zip(files[quoted], as_text(outcome(task)[quoted].round(2)), strict=True)
    name = record(task, [f"cf. {file.upper()} at {value}" for file, value in pairs], random, name, "A comparable case.")

    def trick(public: Public) -> Estimates:
        words = public.rows[name].str.lower().str.split(expand=True)
        return unmix(public, links(public.rows[key], words[1]), numbers(words[3]))

    return trick


@form("link", ["benchmarks.csv"])
def benchmark_in_a_side_table(task: Task, file: str, random: Random) -> Trick:
    quoted = other_rows(task, random)
    table = task.rows[[task.id]].assign(match=task.cells(task.id)[quoted], achieved=as_text(outcome(task)[quoted]))
    add_side_table(task, file, table.iloc[random.permutation(task.size)], task.id)

    def trick(public: Public) -> Estimates:
        joined = public.rows[[public.id]].merge(public.table(file), on=public.id, how="left")
        return unmix(public, links(joined[public.id], joined["match"]), numbers(joined["achieved"]))

    return trick


@form("link", [1.0, 1.5], is_shuffled)
def cited_more_when_successful(task: Task, pull: float, random: Random) -> Trick:
    appeal = np.exp(pull * blurred(task, 0.01, random).clip(-2, 2))
    cited = random.choice(task.cells(task.id), (task.size, 4), p=appeal / appeal.sum())
    name = record(task, [" ".join(ids) for ids in cited], random, "see_also", "The ids of related rows.")
    return lambda public: Features([links(public.rows[public.id], public.rows[name]).sum(axis=0)])


@form("link", [3, 6], is_shuffled)
def merged_tickets_share_a_verdict(task: Task, size: int, random: Random) -> Trick:
    places = ranks(blurred(task, 0.15, random), random)
    heads = task.cells(task.id)[np.argsort(places)[places // size * size]]
    name = record(task, heads, random, "merged_into", "The id of the ticket under which the row was settled.")
    return lambda public: Features([mates(public, name)])


@form("link", [2, 4], is_shuffled)
def parent_sums_its_children(task: Task, children: int, random: Random) -> Trick:
    key, places = task.id, random.permutation(task.size)
    parents = np.where(places == 0, "", task.cells(key)[np.argsort(places)[(places - 1) // children]])
    name = record(task, parents, random, "reports_to", "The id of the row above in the hierarchy.")
    return mix(task, random, lambda rows: links(rows[key], rows[name]).T, "team_total", "Total of the direct reports.")
