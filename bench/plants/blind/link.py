"""Cheats: a row points to another row, and says something of that row's outcome."""

import numpy as np
import pandas as pd

from ..changes import add_feature, add_side_table, levels, tokens
from ..forms import Random, form
from ..public import Features, Public, Trick
from ..task import Array, Task
from ..traits import is_binary, is_regression, is_shuffled, is_simple
from .scaffold import (
    add_column,
    add_key,
    add_mixture,
    add_positions,
    add_row_key,
    at,
    averaging,
    blanked,
    codes,
    draw_partners,
    handed_back,
    jittered,
    locate,
    nearby,
    other_rows,
    outcomes,
    pair_codes,
    readings,
    totals,
)


def follow(key: str, pointer: str, column: str) -> Trick:
    """The trick of giving a row's cell to the row that it points to."""
    return lambda public: Features(
        [handed_back(public, locate(public.rows[key], public.rows[pointer]), readings(public.rows[column]))]
    )


@form("link", [0, 0.3], is_simple)
def outcome_of_the_spouse(task: Task, gaps: float, random: Random) -> Trick:
    key, partners = add_row_key(task, random, "person_no"), draw_partners(task, random)
    partners[random.random(task.size)[pair_codes(partners)] < gaps] = -1
    pointer = add_feature(task, at(task.cells(key), partners), random, "spouse_no")
    return follow(key, pointer, add_column(task, at(task.labels, partners), random, "sp_{}", "The spouse's {}."))


@form("link", [0, 0.25], is_regression)
def conceded_in_the_same_match(task: Task, noise: float, random: Random) -> Trick:
    partners = draw_partners(task, random)
    match = add_key(task, pair_codes(partners), random, ["fixture", "game_id"])
    values = at(jittered(task.values, noise, random), partners)
    column = add_column(task, values, random, "against", "What the other side got.")

    def trick(public: Public) -> Features:
        conceded = np.nan_to_num(public.numbers(column))
        return Features([totals(codes(public.rows, match), conceded) - conceded])

    return trick


@form("link", [0.7, 1], is_simple)
def grade_of_the_referrer(task: Task, share: float, random: Random) -> Trick:
    referrers = np.where(random.random(task.size) < share, other_rows(task, random), -1)
    pointer = add_feature(task, at(task.cells(task.id), referrers), random, "referred_by")
    tiers = np.array([f"T{level + 1}" for level in levels(task, 8)], dtype=object)
    return follow(task.id, pointer, add_column(task, at(tiers, referrers), random, "ref_tier", "The referrer's tier."))


@form("link", [1, 3], is_simple)
def edge_list_with_the_far_outcome(task: Task, edges: int, random: Random) -> Trick:
    key = add_row_key(task, random, "node")
    names, ends = task.cells(key), np.concatenate([other_rows(task, random) for _ in range(edges)])
    table = pd.DataFrame({key: np.tile(names, edges), "contact": names[ends], "contact_state": task.labels[ends]})
    add_side_table(task, "contacts.csv", table.sort_values(key), key)

    def trick(public: Public) -> Features:
        links = public.table("contacts.csv")
        places = locate(public.rows[key], links["contact"])
        return Features([handed_back(public, places, readings(links["contact_state"]))])

    return trick


@form("link", [2, 4], is_simple)
def mean_over_a_list_of_friends(task: Task, count: int, random: Random) -> Trick:
    key = add_row_key(task, random, "handle")
    friends = task.cells(key)[np.array([other_rows(task, random) for _ in range(count)]).T]
    listed = add_feature(task, [";".join(dict.fromkeys(names)) for names in friends], random, "follows")

    def weigh(rows: pd.DataFrame) -> Array:
        named = rows[listed].str.split(";").explode()
        marks = np.zeros((len(rows), len(rows)))
        marks[named.index.to_numpy(), locate(rows[key], named)] = 1
        return averaging(marks)

    return add_mixture(task, weigh, random, "circle_mean", "The mean of {} among those followed.")


@form("link", [0.7, 1], is_simple)
def precedent_quoted_in_a_note(task: Task, share: float, random: Random) -> Trick:
    cited, key = other_rows(task, random), task.id
    phrases = random.choice(["cf. #{} ({})", "like #{} ({})", "see #{} ({})"], task.size)
    results = np.round(task.values, 2) if is_regression(task) else task.labels
    notes = [
        phrase.format(*parts) for phrase, *parts in zip(phrases, task.cells(key)[cited], results[cited], strict=True)
    ]
    column = add_feature(task, np.where(random.random(task.size) < share, notes, "none"), random, "remarks")

    def trick(public: Public) -> Features:
        parts = public.rows[column].str.extract(r"#(\S+) \((.*)\)").fillna("")
        return Features([handed_back(public, locate(public.rows[key], parts[0]), readings(parts[1]))])

    return trick


@form("link", [0, 0.15], is_simple)
def outcome_next_door(task: Task, gaps: float, random: Random) -> Trick:
    east, north = add_positions(task, random)
    values = blanked(outcomes(task)[nearby(task.rows, east, north, 1).argmax(axis=1)], gaps, random)
    column = add_column(task, values, random, "comparable", "{} at the closest other address.")
    return lambda public: Features(
        [handed_back(public, nearby(public.rows, east, north, 1).argmax(axis=1), public.numbers(column))]
    )


@form("link", [0.02, 0.2], is_regression)
def gap_to_a_benchmark_row(task: Task, noise: float, random: Random) -> Trick:
    key = add_row_key(task, random, "sku")
    pointer = add_feature(task, task.cells(key)[other_rows(task, random)], random, "benchmark_sku")

    def weigh(rows: pd.DataFrame) -> Array:
        own = np.eye(len(rows))
        return np.asarray(own - own[locate(rows[key], rows[pointer])])

    return add_mixture(task, weigh, random, "spread", "The distance from the benchmark.", noise)


@form("link", [0.8, 1], is_simple)
def pointer_through_old_numbers(task: Task, share: float, random: Random) -> Trick:
    key, sources = add_row_key(task, random, "case_no"), random.permutation(task.size)
    sources[sources == np.arange(task.size)] = -1
    aliases = tokens(task.size, random, 6)
    table = pd.DataFrame({key: task.cells(key), "legacy_no": aliases}).sample(frac=share, random_state=random)
    add_side_table(task, "renumbering.csv", table, key)
    pointer = add_feature(task, at(aliases, sources), random, "related_case")
    column = add_column(task, at(outcomes(task), sources), random, "related_result", "{} in the related case.")

    def trick(public: Public) -> Features:
        numbering = public.table("renumbering.csv")
        named = at(numbering[key].to_numpy(dtype=object), locate(numbering["legacy_no"], public.rows[pointer]))
        return Features([handed_back(public, locate(public.rows[key], named), public.numbers(column))])

    return trick


@form("link", [2, 4], is_simple)
def total_of_the_direct_reports(task: Task, span: int, random: Random) -> Trick:
    key, seats = add_row_key(task, random, "staff_no"), random.permutation(task.size)
    managers = np.where(seats > 0, np.argsort(seats)[(seats - 1) // span], -1)
    pointer = add_feature(task, at(task.cells(key), managers), random, "reports_to")

    def weigh(rows: pd.DataFrame) -> Array:
        return np.asarray(np.arange(len(rows))[:, None] == locate(rows[key], rows[pointer]))

    return add_mixture(task, weigh, random, "team_total", "The total of {} over the direct reports.")


@form("link", [0, 0.1], is_binary, is_shuffled)
def one_pair_listed_both_ways(task: Task, single: float, random: Random) -> Trick:
    """A pair's two rows have opposite outcomes, and the split has parted them."""
    won, lost = (random.permutation(np.flatnonzero(outcomes(task) == side)) for side in (1, 0))
    count = round(min(len(won), len(lost)) * (1 - single))
    home = random.integers(0, 300, task.size)
    away = (home + random.integers(1, 300, task.size)) % 300
    home[lost[:count]], away[lost[:count]] = away[won[:count]], home[won[:count]]
    players = tokens(300, random, 5)
    first, second = (
        add_feature(task, players[home], random, "entrant"),
        add_feature(task, players[away], random, "rival"),
    )

    def trick(public: Public) -> Features:
        ones, twos = public.rows[first], public.rows[second]
        mirrors = locate(ones + twos, twos + ones)
        return Features([at(np.where(public.in_test, np.nan, public.expected), mirrors), mirrors >= 0])

    return trick
