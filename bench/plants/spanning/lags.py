"""A row describes the outcome of another row of its unit."""

import numpy as np
from scipy import sparse

from ..changes import dates, levels, ranks, standard
from ..forms import Random, form
from ..public import Features, Public, Trick, day_numbers
from ..task import Task
from ..traits import has_few_classes, is_regression, is_shuffled, is_simple
from .structure import DATE, add, along, any_sequence, is_event, leaning, outcome, sessions, shifted
from .tricks import lagged, leak, next_cell

GRADES = np.array(
    ["amber", "slate", "coral", "olive", "ivory", "plum", "teal", "rust", "navy", "mint", "jade", "ruby"], dtype=object
)


def has_grades(task: Task) -> bool:
    return is_regression(task) or has_few_classes(task)


@form("lag", [0.0, 0.5, 1.0], is_simple)
def previous_outcome(task: Task, noise: float, random: Random) -> Trick:
    any_sequence(task, random)
    return leak(task, lambda rows: lagged(rows, {1: 1}), random, "The previous result, as reported.", noise)


@form("lag", [2, 7, 13], is_simple)
def lag_within_horizon(task: Task, steps: int, random: Random) -> Trick:
    any_sequence(task, random, 30)
    return leak(task, lambda rows: lagged(rows, {steps: 1}), random, f"The result {steps} records earlier.")


@form("lag", [0.0, 0.4, 0.7], is_simple)
def next_outcome(task: Task, gaps: float, random: Random) -> Trick:
    any_sequence(task, random)
    return leak(task, lambda rows: lagged(rows, {-1: 1}), random, "The follow-up result, if any.", gaps=gaps)


@form("lag", [0.0, 0.3], is_simple)
def last_change(task: Task, noise: float, random: Random) -> Trick:
    any_sequence(task, random)
    return leak(task, lambda rows: lagged(rows, {1: 1, 2: -1}), random, "The latest change in the result.", noise)


@form("lag", [0.5, 1.2], is_simple)
def previous_outcome_times_volume(task: Task, spread: float, random: Random) -> Trick:
    any_sequence(task, random)
    volume = add(task, np.ceil(random.lognormal(3, spread, task.size)), random, "The volume ordered.")
    return leak(
        task,
        lambda rows: lagged(rows, {1: 1}) @ sparse.diags_array(rows[volume].to_numpy(dtype=float)),
        random,
        "The value of the previous order.",
    )


@form("lag", [1.0, 0.7, 0.4], has_grades)
def note_on_last_visit(task: Task, share: float, random: Random) -> Trick:
    any_sequence(task, random)
    before = shifted(task.rows, levels(task, 4), 1)
    openings = ["Seen at the desk", "Phoned in the morning", "Form sent by post", "Came with a colleague"]
    notes = [
        f"{random.choice(openings)}, ticket {random.integers(100, 999)}."
        + (f" Last time was graded {GRADES[int(level)]}." if level >= 0 and random.random() < share else "")
        for level in before
    ]
    column = add(task, np.array(notes, dtype=object), random, "The clerk's note.")

    def trick(public: Public) -> Features:
        grade = sum(public.rows[column].str.contains(word).to_numpy() * (1 + at) for at, word in enumerate(GRADES))
        return Features([shifted(public.rows, np.asarray(grade), -1)])

    return trick


@form("lag", [3, 6], is_simple)
def recent_form_in_letters(task: Task, length: int, random: Random) -> Trick:
    any_sequence(task, random)
    earlier = np.column_stack([shifted(task.rows, is_event(task), lag) for lag in range(length, 0, -1)])
    letters = ["".join("-" if np.isnan(won) else "LW"[int(won)] for won in row) for row in earlier]
    column = add(task, np.array(letters, dtype=object), random, "Recent results, the latest last.")
    return lambda public: Features([shifted(public.rows, public.rows[column].str.endswith("W").to_numpy(), -1)])


@form("lag", [5, 100], is_simple)
def previous_place_in_table(task: Task, places: int, random: Random) -> Trick:
    any_sequence(task, random)
    place = places - ranks(outcome(task), random) * places // task.size
    return next_cell(add(task, shifted(task.rows, place, 1), random, "The previous record's place among all."))


@form("lag", [0.3, 0.7, 1.1], is_simple)
def price_reacts_to_outcome(task: Task, noise: float, random: Random) -> Trick:
    any_sequence(task, random)
    moves = standard(outcome(task)) + random.normal(0, noise, task.size)
    price = 100 + 20 * along(task.rows, moves, lambda series: series.shift(fill_value=0).ewm(alpha=0.05).mean())
    return next_cell(add(task, price.round(2), random, "The list price, which is reviewed after each record."))


@form("lag", [0.98, 0.85, 0.7], is_simple, is_shuffled)
def wait_until_next_visit(task: Task, correlation: float, random: Random) -> Trick:
    sessions(task, random, 10)
    waits = np.ceil(60 * leaning(task, correlation, random)) + 1
    days = along(task.rows, waits, lambda series: series.shift(fill_value=int(random.integers(900))).cumsum())
    add(task, dates(days), random, "The day of the visit.", DATE)

    def trick(public: Public) -> Features:
        today = day_numbers(public.rows[DATE])
        return Features([shifted(public.rows, today, -1) - today])

    return trick
