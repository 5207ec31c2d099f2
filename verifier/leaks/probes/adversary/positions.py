"""What should be arbitrary: a row's id and its place in the file, and the names, times and padding of its files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
from scipy import fft

from ..facts import Fact, fact
from ..media import file_figures
from ..signals import Array, Signal, ranks_of
from ..skill import correlation, standardised
from .neighbours import SCREEN, cells_at
from .table import Table, indicators, is_unique, is_whole, sortable
from .trial import Study, Trial, curve
from .walks import Order, Walk

MODULI = (2, 3, 4, 5, 7, 10)
STOCK_SEEDS = (0, 1, 42, 123)
# Noise gives a frequency a power of 1 on average, and hardly ever this much.
PEAK = 16
MOST_FILES, MOST_SERIALS = 12_000, 5
SERIAL_GAIN, NEARLY_ONE_ORDER = 0.12, 0.9
# The order follows a column that changes between adjacent rows this much less than between any two.
FOLLOWS = 0.1


def trials(study: Study) -> Iterator[Trial]:
    table, rows = study.table, study.rows
    ids = table.task.rows.ids
    counts = table.task.plan["rowCounts"]
    positions = table.task.rows.positions
    if table.split != "time":
        places = (positions + 0.5) / np.where(table.is_test, counts["test"], counts["train"])
        yield from along(study, "target-in-id", fact("id-order", of=ids.origin), sortable(ids))
        yield from along(study, "target-in-order", fact("row-order", file="test.csv"), places)
        yield from screened(study, "target-in-order", fact("row-order", file="test.csv"), remainders(positions[rows]))
        yield from cycles(study, "target-in-order", fact("row-order", file="test.csv"), positions)
        yield from unshuffled(study)
        if ids.numbers is not None and np.ptp(ids.numbers) < 20 * len(positions):
            yield from cycles(study, "target-in-id", fact("id-order", of=ids.origin), ids.numbers)
        listed = table.task.submission
        if len(listed) and (listed[:, 0] != "").all() and (np.diff(listed[:, 0].astype(int)) < 0).any():
            places = np.full(len(positions), np.nan)
            places[table.is_test] = listed[:, 0].astype(int)
            yield from along(study, "target-in-order", fact("row-order", file="sample_submission.csv"), places)
    if table.split != "time" or ids.numbers is None:
        yield from screened(study, "target-in-id", fact("parts-of", of=ids.origin), parts_of(ids.take(rows), table))
    yield from serial_numbers(study)
    media = [table.signals[name] for name in table.task.media if name in table.signals][:3]
    for paths in media:
        columns, named = [paths.name or ""], fact("parts-of", of=paths.origin)
        stems = paths.map(paths.origin, lambda path: re.sub(r"\.\w{2,4}$", "", path))
        terms = parts_of(stems.take(rows), table) + indicators(paths.take(rows).map({}, lambda p: p[-4:]), 4)
        yield from screened(study, "target-in-file-name", named, terms, columns)
        if table.split != "time":
            yield from along(study, "target-in-file-name", named, numbered(stems), columns)
        for kind, values in figures_of(paths).items():
            means = fact(kind, of=paths.origin)
            if kind != "file-time":
                yield from screened(study, "target-in-metadata", means, [curve(values[rows])], columns)
            elif table.split != "time":
                yield from along(study, "target-in-metadata", means, values, columns)
            else:
                yield from screened(study, "target-in-metadata", means, spacing(values, rows), columns)
    for first, second in combinations(media, 2):
        both = Signal.of_text({}, np.concatenate([first.text, second.text]))
        means, columns = fact("together", columns=[first.origin, second.origin]), [first.name or "", second.name or ""]
        gaps = [("target-in-file-name", "names-apart", np.subtract(*np.split(sortable(both), 2)))]
        gaps.append(
            ("target-in-metadata", "times-apart", figures_of(first)["file-time"] - figures_of(second)["file-time"])
        )
        for code, kind, gap in gaps:
            yield from screened(study, code, fact(kind, of=means), [curve(ranks_of(np.abs(gap[rows])))], columns)


def serial_numbers(study: Study) -> Iterator[Trial]:
    """A column that numbers the rows is one more id. A trend along it is honest, but runs of labels are not."""
    table = study.table
    barred = {*table.content, *table.dates}
    serials = [s for name, s in table.signals.items() if name not in barred and is_unique(s) and is_whole(s)]
    serials = [s for s in serials if s.name not in table.hidden or s.numbers is not None]
    if not serials or table.split == "time":
        return
    ids = table.task.rows.ids
    id_ranks = ranks_of(sortable(ids))
    for signal in serials[:MOST_SERIALS]:
        values, means = sortable(signal), fact("id-order", of=signal.origin)
        ranks = ranks_of(values)
        trend = [curve(ranks[study.rows], 8)] if signal.numbers is not None else []
        for trial in along(study, "target-in-other-row", means, values, [signal.name or ""]):
            yield replace(trial, own=trend, least_gain=SERIAL_GAIN)
        # Two numberings that nearly agree differ by how long each row took.
        if abs(likeness := correlation(ranks, id_ranks)) > NEARLY_ONE_ORDER:
            apart = (ranks - np.sign(likeness) * id_ranks)[study.rows]
            means = fact("names-apart", of=fact("together", columns=[signal.origin, ids.origin]))
            yield from screened(study, "target-in-id", means, [curve(apart)])


@cache
def figures_of(paths: Signal) -> dict[str, Array]:
    figures = file_figures(paths.only(paths.codes < MOST_FILES))[0]
    return {"file-time": figures[:, 0], "file-mode": figures[:, 1], "file-padding": figures[:, 3]}


def screened(study: Study, code: str, means: Fact, terms: list[Array], columns: list[str] | None = None) -> list[Trial]:
    is_related = bool(terms) and study.relatedness(np.column_stack(terms).astype(float)).max() >= SCREEN
    return [Trial(code, means, terms, columns or [])] if is_related else []


def numbered(names: Signal) -> Array:
    """The number in each name if nothing else differs, so that gaps show; or else the names' order."""
    is_counter = len({re.sub(r"\d+", "0", word, count=1) for word in names.words}) == 1
    numbers = (
        names.map(names.origin, lambda word: "".join(re.findall(r"\d+", word)[:1])).numbers if is_counter else None
    )
    return sortable(names) if numbers is None else numbers


def remainders(numbers: Array) -> list[Array]:
    return [numbers[:, None] % modulus == np.arange(modulus) for modulus in MODULI]


def parts_of(names: Signal, table: Table) -> list[Array]:
    """The length, the characters at either end, and the remainders of the last number."""
    if table.split == "time":
        # Under a time split, the digits of a name honestly count the hours.
        names = names.map(names.origin, lambda text: re.sub(r"\d+", "", text))
    terms = [curve(np.array([len(text) for text in names.text], dtype=float), 3)]
    if names.numbers is None:
        for part in (slice(1), slice(1, 2), slice(2, 3), slice(-1, None), slice(-2, -1)):
            ends = [text.rpartition("/")[2][part] for text in names.text]
            terms += indicators(Signal.of_text({}, ends, [""]), 16)
    numbers = [re.findall(r"\d{1,15}", text) for text in names.text]
    return terms + remainders(np.array([float(found[-1]) if found else np.nan for found in numbers]))


def cycles(study: Study, code: str, means: Fact, counter: Array) -> Iterator[Trial]:
    """Pages that were sorted one by one, and rows dealt in turn, repeat with some period. A spectrum finds it."""
    places, tested = (counter - counter.min()).astype(int), study.table.is_test
    size = fft.next_fast_len(8 * (int(places.max()) + 1), real=True)
    left = standardised(study.left[tested])
    power = np.max([np.abs(fft.rfft(np.bincount(places[tested], column), size)) for column in left.T], axis=0)
    if power.max() ** 2 >= PEAK * tested.sum():
        angles = 2 * np.pi * power.argmax() / size * places[study.rows, None] * np.arange(1, 4)
        waves = np.hstack([np.sin(angles), np.cos(angles)])
        if leader_of(study.table, np.argsort(places)) is None:
            yield Trial(code, means, [study.on_test_rows(waves)], is_far_fetched=True)


def unshuffled(study: Study) -> Iterator[Trial]:
    """Anyone can undo a shuffle whose seed is one that everybody uses, and the rows may have been sorted before it."""
    table, rows = study.table, study.rows
    size = table.task.plan["rowCounts"]["test"]
    places = np.minimum(table.task.rows.positions[rows].astype(int), size - 1)
    for seed in STOCK_SEEDS:
        orders = np.random.RandomState(seed).permutation(size), np.random.default_rng(seed).permutation(size)
        terms = [study.on_test_rows(curve(order[places] / size)) for order in orders]
        for trial in screened(study, "target-in-order", fact("unshuffled", seed=seed), terms):
            yield replace(trial, is_far_fetched=True)


def spacing(values: Array, rows: Array) -> list[Array]:
    """How far off the values before and after a row's are, and how many rows share it."""
    levels, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    gaps = np.diff(levels, prepend=np.nan, append=np.nan)
    terms = (gaps[places], gaps[places + 1], np.where(np.isnan(values), np.nan, counts[places]))
    return [curve(ranks_of(term[rows].round(9)), 4) for term in terms]


def along(study: Study, code: str, means: Fact, values: Array, columns: list[str] | None = None) -> Iterator[Trial]:
    """A trend along an order, and what the rows nearby in it have for labels and for predictions."""
    table, rows = study.table, study.rows
    order = Order(means, values, False, [])
    terms = [curve(ranks_of(values)[rows], 8), study.on_test_rows(curve(ranks_of(values)[rows]))]
    if columns:
        terms += spacing(values, rows)
    # Under a group split the rows nearby may be of the same group, and honestly alike.
    if table.split != "group" or (np.diff(table.clusters[order.rows]) == 0).mean() < 0.3:
        walk = Walk(order, None, order.rows)
        near = [walk.shifted(rows, shift) for distance in range(1, 13) for shift in (distance, -distance)]
        for known in (np.where(table.is_test[:, None], np.nan, study.left), study.honest.from_cells):
            cells = np.array([cells_at(known, found) for found in near])
            terms += [np.nansum(cells[:n], axis=0) / (~np.isnan(cells[:n])).sum(axis=0) for n in (2, 6, 24)]
    for trial in screened(study, code, means, terms, columns):
        leader = leader_of(table, order.rows) if table.split != "group" and columns is None else None
        if leader is None:
            yield trial
        else:
            code = "ordered-rows" if leader.numbers is not None else "grouped-rows"
            yield Trial(code, fact("order-following", of=means, leader=leader.origin), terms, [leader.name or ""])


def leader_of(table: Table, rows: Array) -> Signal | None:
    """The public column that an order follows."""

    def change(signal: Signal, rows: Array) -> float:
        steps = np.diff(signal.codes[rows]) != 0 if signal.numbers is None else np.abs(np.diff(signal.ranks[rows]))
        return float(np.nanmean(steps))

    many = [s for name, s in table.signals.items() if len(s.levels) > 12 and name not in table.hidden]
    ratios = [(change(signal, rows) / change(signal, table.shuffled), signal) for signal in many]
    ratio, leader = min(ratios, key=lambda entry: entry[0], default=(1, None))
    return leader if ratio <= FOLLOWS else None
