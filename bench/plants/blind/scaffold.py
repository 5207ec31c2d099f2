"""What the forms of this set are built from: keys, clocks, series, links, and sums over other rows.

A function that takes `rows` works on a task's rows and on the public ones alike, so a form and its trick can share it.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..changes import add_feature, declare_split, ranks, standard, tokens
from ..forms import Random, require
from ..public import Estimates, Public, Trick, commonest, numbers
from ..task import Array, Task
from ..traits import is_grouped, is_regression, is_shuffled, is_timed

# A square matrix that says how much each row's cell takes from every row.
Weigh = Callable[[pd.DataFrame], Array]

UNITS = ["store", "account_no", "patient", "meter_id", "branch", "device", "member_ref", "outlet", "sensor", "client"]
BATCHES = ["batch", "lot_no", "ward", "crew", "postcode", "shipment", "class_code", "cluster", "route", "session"]
CATEGORIES = ["territory", "product_line", "supplier", "channel", "office", "sector", "tariff"]
CLOCKS = {
    "daily": ["date", "day", "business_date"],
    "weekly": ["week_start", "week_ending", "report_date"],
    "counted": ["period", "wave", "cycle", "t"],
    "uneven": ["timestamp", "created_at", "logged", "event_time"],
}
SHARE_UNEXPLAINED = 0.35


def pick(options: Sequence[str], random: Random) -> str:
    return options[int(random.integers(len(options)))]


def usual_class(task: Task) -> str:
    return commonest(task.labels[~task.in_test])


def outcomes(task: Task) -> Array:
    """A numeric target, or whether each row is of the commonest class."""
    return task.values if is_regression(task) else np.asarray(task.labels == usual_class(task), dtype=float)


def events(task: Task) -> Array:
    """The smaller side of a class outcome."""
    usual: Array = outcomes(task) == 1
    return usual if usual.mean() < 0.5 else ~usual


def leaning(task: Task, pull: float, random: Random) -> Array:
    """Unit noise, plus `pull` times the standardised outcome."""
    return np.asarray(pull * standard(outcomes(task)) + random.normal(size=task.size))


def jittered(values: Array, noise: float, random: Random) -> Array:
    return np.asarray(values + random.normal(0, noise * np.nanstd(values), len(values)))


def blanked(values: Array, share: float, random: Random) -> Array:
    return np.where(random.random(len(values)) < share, np.nan, values)


def add_column(task: Task, values: Array, random: Random, name: str, meaning: str) -> str:
    """Adds a derived column, which is sometimes left unexplained. `{}` in the name or meaning stands for the target."""
    cells = np.round(values, 4) if values.dtype.kind == "f" else values
    if random.random() < SHARE_UNEXPLAINED:
        return add_feature(task, cells, random)
    column = add_feature(task, cells, random, name.format(task.target))
    subject = f"`{task.target}`" if is_regression(task) else f"`{task.target}` (1 for {usual_class(task)}, else 0)"
    task.meanings[column] = meaning.format(subject if values.dtype.kind == "f" else f"`{task.target}`")
    return column


def key_cells(groups: Array, random: Random) -> Array:
    """Whole numbers from 0 as keys in one of three spellings, none of which keeps their order."""
    count = int(groups.max()) + 1
    serials = 1000 + random.choice(8 * count, count, replace=False)
    prefix = pick(["A", "K-", "NO", "U_"], random)
    spellings = [serials.astype(str), np.array([f"{prefix}{serial}" for serial in serials]), tokens(count, random)]
    return np.asarray(spellings[int(random.integers(3))].astype(object)[groups])


def add_key(task: Task, groups: Array, random: Random, names: Sequence[str]) -> str:
    return add_feature(task, key_cells(groups, random), random, pick(names, random))


def add_row_key(task: Task, random: Random, name: str) -> str:
    return add_key(task, np.arange(task.size), random, [name])


def add_groups(task: Task, size: float, random: Random, names: Sequence[str] = BATCHES) -> str:
    """Groups of varying size that have no bearing on the target."""
    return add_key(task, random.integers(0, round(task.size / size), task.size), random, names)


def add_category(task: Task, count: int, random: Random) -> str:
    """An ordinary feature with a few dozen levels and a mild effect."""
    return add_key(task, ranks(leaning(task, 0.3, random), random) * count // task.size, random, CATEGORIES)


def add_separate_groups(task: Task, size: int, random: Random, names: Sequence[str]) -> str:
    """Groups that each lie on one side of the split. A random split is declared to be by them."""
    require(not is_timed(task))
    groups = np.zeros(task.size, dtype=int)
    groups[task.train_rows] = random.permutation(len(task.train_rows)) // size
    groups[task.test_rows] = groups.max() + 1 + random.permutation(len(task.test_rows)) // size
    if is_grouped(task):
        return add_key(task, groups, random, names)
    return declare_split(task, "group", key_cells(groups, random), random, pick(names, random))


def codes(rows: pd.DataFrame, *keys: str) -> Array:
    """A whole number for each value of the keys. The key "" puts every row together."""
    named = [key for key in keys if key]
    return rows.groupby(named).ngroup().to_numpy() if named else np.zeros(len(rows), dtype=int)


def counts(groups: Array) -> Array:
    """The size of each row's group."""
    return np.asarray(np.bincount(groups)[groups])


def totals(groups: Array, values: Array) -> Array:
    """The sum over each row's group."""
    return np.asarray(np.bincount(groups, values)[groups])


def places_within(groups: Array, order: Array) -> Array:
    """Each row's place in its group, from 0."""
    sequence = np.lexsort((order, groups))
    places = np.empty(len(groups), dtype=int)
    places[sequence] = np.arange(len(groups)) - np.searchsorted(groups[sequence], groups[sequence])
    return places


def moments(rows: pd.DataFrame, clock: str) -> Array:
    """A clock as numbers, which are days if it holds dates."""
    values = numbers(rows[clock])
    if np.isfinite(values).all():
        return values
    return np.asarray((pd.to_datetime(rows[clock]) - pd.Timestamp(0)).dt.total_seconds() / 86400, dtype=float)


def stamps(days: Array, spelling: str = "%Y-%m-%d %H:%M:%S") -> Array:
    return np.asarray((pd.Timestamp("2016-03-07") + pd.to_timedelta(days, unit="D")).strftime(spelling), dtype=object)


def arrange(task: Task, *keys: Array) -> None:
    """Sorts the rows by the keys, first key first, and numbers them afresh."""
    task.keep(np.lexsort(keys[::-1]))
    task.put(task.id, range(1, task.size + 1))


def time_order(task: Task, layout: str, random: Random) -> Array:
    """Each row's place in time. The layout "later" puts the test rows last, and the others mix them in."""
    if layout != "later":
        require(is_shuffled(task) or layout == "apart")
        return random.permutation(task.size)
    require(not is_grouped(task))
    return ranks(moments(task.rows, task.split_keys[0]) if is_timed(task) else task.in_test, random)


def add_clock(task: Task, cells: Iterable[Any], layout: str, random: Random, name: str) -> str:
    if layout == "later" and not is_timed(task):
        return declare_split(task, "time", np.array(list(cells), dtype=object), random, name)
    return add_feature(task, cells, random, name)


def add_event_times(task: Task, order: Array, layout: str, random: Random, span: float = 500) -> str:
    """Distinct, uneven times over `span` days. A task that has a calendar already gets a serial number."""
    ticks = np.cumsum(random.integers(1, 20, task.size))[order]
    if is_timed(task):
        return add_feature(task, ticks, random, "entry_no")
    return add_clock(task, stamps(ticks * span / ticks.max()), layout, random, pick(CLOCKS["uneven"], random))


def add_series(
    task: Task, layout: str, length: int, spacing: str, random: Random, pull: float = 0.4
) -> tuple[str, str]:
    """Deals the rows out as the records of units, and returns the names of the unit and the clock.

    "later": every unit ends in at most `length` test rows, and units differ in level by `pull`.
    "apart": a unit's `length` rows are on one side. "mixed": about `length` rows fall on either side.
    """
    order = time_order(task, layout, random)
    if layout == "later":
        count, level = -(-len(task.test_rows) // length), leaning(task, pull, random)
        groups = np.zeros(task.size, dtype=int)
        for side in (task.train_rows, task.test_rows):
            groups[side] = ranks(level[side], random) * count // len(side)
        unit = add_key(task, groups, random, UNITS)
    else:
        unit = (add_separate_groups if layout == "apart" else add_groups)(task, length, random, UNITS)
    groups = codes(task.rows, unit)
    if spacing == "uneven" or is_timed(task):
        clock = add_event_times(task, order, layout, random, 5 * float(counts(groups).mean()))
    else:
        start = -totals(groups, ~task.in_test) if layout == "later" else random.integers(0, 40, task.size)[groups]
        steps = (places_within(groups, order) + start - start.min()).astype(int)
        cells = steps + 1 if spacing == "counted" else stamps(steps * (7 if spacing == "weekly" else 1), "%Y-%m-%d")
        clock = add_clock(task, cells, layout, random, pick(CLOCKS[spacing], random))
    times = moments(task.rows, clock)
    file_orders = [(times, groups), (groups, times), (random.random(task.size),)]
    arrange(task, *file_orders[int(random.integers(3))])
    return unit, clock


def add_single_series(task: Task, layout: str, random: Random) -> str:
    return add_event_times(task, time_order(task, layout, random), layout, random)


def earlier(rows: pd.DataFrame, unit: str, clock: str, steps: int = 1) -> Array:
    """The row of the same unit that came so many records before, or -1. Negative steps look ahead."""
    groups = codes(rows, unit)
    sequence = np.lexsort((moments(rows, clock), groups))
    wanted = np.argsort(sequence) - steps
    found = sequence[wanted.clip(0, len(rows) - 1)]
    return np.where((wanted >= 0) & (wanted < len(rows)) & (groups[found] == groups), found, -1)


def at(values: Array, places: Array) -> Array:
    """The values at these places, and a missing one at -1."""
    return np.where(places >= 0, values[places], "" if values.dtype == object else np.nan)


def recent(rows: pd.DataFrame, unit: str, clock: str, values: Array, steps: Iterable[int]) -> Array:
    """The values so many records back, with a line for each of the steps."""
    return np.array([at(values, earlier(rows, unit, clock, step)) for step in steps])


def together(rows: pd.DataFrame, *keys: str) -> Array:
    groups = codes(rows, *keys)
    return np.asarray(groups[:, None] == groups)


def others(rows: pd.DataFrame, *keys: str) -> Array:
    return np.asarray(together(rows, *keys) & ~np.eye(len(rows), dtype=bool))


def ages(rows: pd.DataFrame, unit: str, clock: str) -> Array:
    """For each pair of rows, how many records the second lies before the first. NaN between units."""
    places = places_within(codes(rows, unit), moments(rows, clock)).astype(np.float32)
    return np.where(together(rows, unit), places[:, None] - places, np.float32("nan"))


def window(rows: pd.DataFrame, unit: str, clock: str, nearest: int, farthest: float = np.inf) -> Array:
    age = ages(rows, unit, clock)
    return np.asarray((age >= nearest) & (age <= farthest))


def fading(rows: pd.DataFrame, unit: str, clock: str, rate: float, nearest: int = 1) -> Array:
    """Weights that shrink by `rate` with each record back."""
    age = ages(rows, unit, clock)
    weights = np.zeros(age.shape)
    weights[age >= nearest] = (1 - rate) ** age[age >= nearest].astype(float)
    return weights


def nearby(rows: pd.DataFrame, east: str, north: str, count: int, allowed: Array | None = None) -> Array:
    """Marks the closest other rows to each row, among those allowed."""
    x, y = numbers(rows[east]), numbers(rows[north])
    distances = (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2
    np.fill_diagonal(distances, np.inf)
    if allowed is not None:
        distances[:, ~allowed] = np.inf
    return np.asarray(distances <= np.partition(distances, count - 1, axis=1)[:, [count - 1]])


def add_positions(task: Task, random: Random) -> tuple[str, str]:
    east = add_feature(task, np.round(random.normal(-3.2, 0.3, task.size), 6), random, "lon")
    return east, add_feature(task, np.round(random.normal(53.4, 0.3, task.size), 6), random, "lat")


def averaging(weights: Array) -> Array:
    sums = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / np.where(sums == 0, 1, sums))


def weighted(weights: Array, values: Array, empty: float = np.nan) -> Array:
    return np.where(weights.any(axis=1), weights @ values, empty)


def draw_partners(task: Task, random: Random) -> Array:
    """Each row's partner, or -1 for one left over."""
    couples = random.permutation(task.size)[: task.size // 2 * 2].reshape(-1, 2)
    partners = np.full(task.size, -1)
    partners[couples] = couples[:, ::-1]
    return partners


def pair_codes(partners: Array) -> Array:
    own = np.arange(len(partners))
    return np.where(partners < 0, own, np.minimum(own, partners))


def other_rows(task: Task, random: Random) -> Array:
    """For each row, another one at random."""
    return np.asarray((np.arange(task.size) + random.integers(1, task.size, task.size)) % task.size)


def locate(keys: Iterable[Any], wanted: Iterable[Any]) -> Array:
    """Where each wanted key is, or -1."""
    places = {key: place for place, key in enumerate(keys)}
    return np.array([places.get(key, -1) for key in wanted])


def handed_back(public: Public, places: Array, values: Array) -> Array:
    """Gives each value to the row at its place."""
    clue = np.full(len(public.rows), np.nan)
    usable = (places >= 0) & np.isfinite(values)
    clue[places[usable]] = values[usable]
    return clue


def readings(cells: "pd.Series[str]") -> Array:
    """Numbers as they are, and words by their place in the alphabet."""
    values = numbers(cells)
    if np.isfinite(values[cells != ""]).all():
        return values
    return np.where(cells == "", np.nan, pd.factorize(cells, sort=True)[0])


def where_known(public: Public, clue: Array) -> Estimates:
    """A model that is given the clue, for the test rows that have one, and the honest model for the rest."""
    helped = public.predict([clue])
    if not public.is_numeric:
        helped = helped[:, public.classes.index(commonest(public.labels))]
    return Estimates(np.where(np.isnan(clue[public.in_test]), public.expected[public.in_test], helped))


def read_ahead(unit: str, clock: str, column: str, steps: int = 1) -> Trick:
    """The trick of reading a column so many records on."""
    return lambda public: where_known(
        public, at(readings(public.rows[column]), earlier(public.rows, unit, clock, -steps))
    )


def unmix(public: Public, weights: Array, sums: Array, slack: float = 1e-5) -> Estimates:
    """Moves the honest estimates as little as it takes for the weighted outcomes to give the sums."""
    useful = np.isfinite(sums) & weights[:, public.in_test].any(axis=1)
    known = weights[useful].astype(float)
    unknown = known[:, public.in_test]
    misses = sums[useful] - known @ public.expected
    moves = np.linalg.solve(unknown.T @ unknown + slack * np.eye(unknown.shape[1]), unknown.T @ misses)
    return Estimates(public.expected[public.in_test] + moves)


def add_mixture(
    task: Task, weigh: Weigh, random: Random, name: str, meaning: str, noise: float = 0, gaps: float = 0
) -> Trick:
    """Adds a weighted sum of outcomes, test rows included, and returns the trick of solving for them."""
    values = outcomes(task)
    sums = weighted(weigh(task.rows), values) + random.normal(0, noise * values.std(), task.size)
    column = add_column(task, blanked(sums, gaps, random), random, name, meaning)
    return lambda public: unmix(public, weigh(public.rows), public.numbers(column), 1e-5 + 2 * noise**2)


def add_known_mixture(task: Task, weights: Array, random: Random, name: str, meaning: str) -> None:
    """Adds a weighted sum of outcomes, in which no test row may have a part."""
    assert not weights[:, task.in_test].any(), "A test row's outcome would be published."
    add_column(task, weighted(weights, outcomes(task)), random, name, meaning)
