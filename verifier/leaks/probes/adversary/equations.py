"""A column that is a statistic of related rows' labels is a system of equations in the test labels. This solves it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from ..facts import Fact, fact
from ..signals import Array
from ..skill import FEWEST_ROWS, correlation, standardised
from .neighbours import Lead
from .relations import Relation
from .table import MOST_RELATED, Field
from .trial import Study, Trial, curve, unexplained
from .walks import Walk

SCREENED_AT_ONCE = 128
SCREENED_ROWS, MOST_FIELDS, MOST_TRIED, MOST_STEPS = 400, 100, 4, 150
# The share of a column's variance that a mean or sum of labels must explain, at the screen and with the best statistic.
PROMISING, FITS, CONTRAST_FITS = 0.2, 0.5, 0.7
# A filter reaches this many rows back, and keeps the weights that are so many standard errors from 0.
LONGEST_FILTER, CLEAR_WEIGHT, FILTERED_WALKS = 32, 3, 3
# An honest column follows the predictions as well as the labels. Labels may leave this share of what they do.
LEFT_AT_SCREEN, LEFT = 0.95, 0.7
# A column that leaves so little was plainly made from the test labels, and then a small gain is enough.
PROVEN, PROVEN_GAIN = 0.1, 0.03
FOLLOWS_LUCK = 0.35
# How many rows' worth of the overall mean a smoothed mean may hold.
PRIORS = (0, 3, 10)


@dataclass(frozen=True)
class Match:
    score: float
    relation: Relation
    field: Field
    response: int
    is_contrast: bool
    """Whether the column is the row's own label less the mean of the others."""
    is_of_others: bool
    """Whether it counts the rows that are not of the class."""


@dataclass(frozen=True)
class System:
    """The claim that a field was made from one response of related rows."""

    field: Field
    response: int
    among: Fact
    related: sparse.csr_matrix
    is_weighted: bool
    """Whether `related` holds the weights of a sum. If not, the statistic is yet to be found."""
    is_later: bool
    is_centred: bool = True
    """Whether the weights are of the labels' distances from their mean."""
    is_of_others: bool = False


def trials(study: Study, relations: Iterable[Relation], walks: list[Walk], leads: list[Lead]) -> Iterator[Trial]:
    table, size = study.table, len(study.truth)
    clocks = {*table.dates, *table.task.plan["keys"]}
    fields = [field for field in table.fields if field.is_number and clocks.isdisjoint(field.columns)][:MOST_FIELDS]
    matches = sorted(screen(study, fields, iter(relations)), key=lambda match: -match.score)
    tried = [m for at, m in enumerate(matches[:300]) if sum(other.field is m.field for other in matches[:at]) < 2]
    for match in tried[:MOST_TRIED]:
        relation = match.relation
        others = relation.of(np.arange(size))
        related = others.matrix(others.is_telling(table.is_test))
        if match.is_contrast:
            counts = related.getnnz(axis=1)
            related = (sparse.diags((counts > 0) * 1.0) - sparse.diags(1 / np.maximum(counts, 1)) @ related).tocsr()
        system = System(match.field, match.response, relation.origin, related, match.is_contrast, relation.is_later)
        system = replace(system, is_of_others=match.is_of_others)
        yield from solved(study, system)
        if not match.is_contrast and not match.is_of_others:
            for weighed in weighed_by(study, system, fields):
                yield from solved(study, weighed)
    leads = [lead for lead in leads if lead.field in fields][:MOST_TRIED]
    for lead in [*leads, *(lead for walk in walks[:FILTERED_WALKS] for lead in filtered(study, walk, fields))]:
        for system in filter_of(study, lead):
            yield from solved(study, system)


def weighed_by(study: Study, system: System, fields: list[Field]) -> Iterator[System]:
    """The same rows, weighed by the column that fits best, such as an exposure or a volume."""
    weights = [field.matrix[:, 0] for field in fields if field is not system.field and (field.matrix[:, 0] > 0).all()]
    if not weights:
        return
    related, labels = system.related[study.rows], study.labels[:, [system.response]]
    matrix, cells = np.column_stack([np.ones(len(labels)), *weights]), system.field.matrix[study.rows, 0]
    sums = related @ (matrix * labels)
    fits = np.abs([[correlation(cells, made) for made in way.T] for way in (sums, sums / (related @ matrix))]) ** 2
    is_mean, best = np.unravel_index(fits.argmax(), fits.shape)
    if 1 - fits.max() < LEFT * (1 - fits[:, 0].max()):
        weighed = system.related @ sparse.diags(matrix[:, best])
        weighed = sparse.diags(1 / np.maximum(weighed @ matrix[:, 0], 1e-12)) @ weighed if is_mean else weighed
        yield replace(system, related=weighed.tocsr(), is_weighted=True, is_centred=False)


def shifts_along(walk: Walk) -> range:
    reach = min(LONGEST_FILTER, int(np.quantile(walk.places, 0.9)))
    return range(-reach, min(reach, LONGEST_FILTER // 4) + 1)


def filtered(study: Study, walk: Walk, fields: list[Field]) -> Iterator[Lead]:
    """The field that the labels along a walk explain best, beyond their predictions.

    Where the honest model is good, its errors are too small a part of such a field to give a lead.
    """
    rows, shifts = study.rows[::4], [shift for shift in shifts_along(walk) if shift]
    if not fields or not shifts or len(rows) < 5 * len(shifts):
        return
    around = np.column_stack([walk.shifted(rows, shift) for shift in shifts])
    cells = standardised(np.column_stack([field.matrix[rows, 0] for field in fields]))
    by_labels, by_predictions = (
        unexplained(cells, np.where(around >= 0, values[around, 0], np.nan)).var(axis=0)
        for values in (study.labels, study.honest.with_keys)
    )
    ratios = np.where(by_labels < 1 - FITS, by_labels / (by_predictions + 1e-9), 1)
    if ratios.min() < LEFT:
        yield Lead(0, walk, fields[int(ratios.argmin())], [])


def filter_of(study: Study, lead: Lead) -> Iterator[System]:
    """Learns a column's weight for each distance along a walk: a change, a slope, a smoothed level or a mix of lags."""
    walk, cells, size = lead.walk, lead.field.matrix[:, 0], len(study.truth)
    rows = study.rows[~np.isnan(cells[study.rows])][::2]
    shifts = sorted({*shifts_along(walk), *(-shift for shift in lead.shifts)})
    if len(rows) < 5 * len(shifts):
        return
    around = np.array([walk.shifted(rows, shift) for shift in shifts])
    values, fits = cells[rows] - cells[rows].mean(), []
    for labels in study.labels.T:
        lagged = np.where(around >= 0, labels[around] - labels.mean(), 0)
        inverse = np.linalg.inv(lagged @ lagged.T + (1e-6 * len(rows) * labels.var() + 1e-12) * np.eye(len(shifts)))
        weights = inverse @ (lagged @ values)
        left = ((values - weights @ lagged) ** 2).mean()
        fits.append((left, np.where(weights**2 > CLEAR_WEIGHT**2 * left * np.diag(inverse), weights, 0)))
    response = int(np.argmin([left for left, _ in fits]))
    left, weights = fits[response]
    kept = {shift: weight for shift, weight in zip(shifts, weights, strict=True) if weight}
    if left > (1 - FITS) * values.var() or not kept.keys() - {0}:
        return
    found = np.concatenate([walk.shifted(np.arange(size), shift) for shift in kept])
    places = np.tile(np.arange(size), len(kept))[found >= 0], found[found >= 0]
    related = sparse.csr_matrix((np.repeat(list(kept.values()), size)[found >= 0], places), (size, size))
    is_later = walk.order.is_time and max(kept, key=lambda shift: abs(kept[shift])) >= 0
    yield System(lead.field, response, walk.describe("window"), related, True, is_later)


def screen(study: Study, fields: list[Field], relations: Iterator[Relation]) -> Iterator[Match]:
    table, width = study.table, study.truth.shape[1]
    if not fields:
        return
    tested = table.is_test[table.shuffled]
    rows = np.concatenate([table.shuffled[side][: SCREENED_ROWS // 2] for side in (tested, ~tested)])
    cells = np.column_stack([field.matrix[rows, 0] for field in fields])
    filled, cells = ~np.isnan(cells), np.clip(standardised(cells), -4, 4)
    centre = study.truth.mean(axis=0)
    values = np.column_stack([study.truth - centre, study.honest.with_keys - centre, np.ones(len(study.truth))])
    while kept := list(islice(relations, SCREENED_AT_ONCE)):
        running: dict[int, tuple[Array, Array]] = {}
        sums = np.stack([relation.of(rows).total(values, running) for relation in kept], axis=1, dtype=np.float32)
        counts = sums[:, :, -1:]
        means = sums[:, :, :-1] / np.maximum(counts, 1)
        totals = sums[:, :, :-1] + counts * np.tile(centre, 2).astype(np.float32)
        contrasts = (values[rows, None, :-1].astype(np.float32) - means) * (counts > 0)
        statistics = standardised(np.stack([totals, means, contrasts, counts - totals], 2).reshape(len(rows), -1))
        # Each column is judged on its filled rows.
        shares = (statistics.T @ cells) ** 2 / ((statistics**2).T @ filled * (cells**2).sum(axis=0) + 1e-9)
        shares = shares.reshape(len(kept), 4, 2, width, -1)
        by_labels, by_predictions = shares[:, :, 0], shares[:, :, 1]
        is_ahead = 1 - by_labels < LEFT_AT_SCREEN * (1 - by_predictions)
        # The predictions follow a statistic of the row's own group closely, since they were made from it.
        is_group = np.array([relation.origin["kind"] == "same-key" for relation in kept])[:, None, None, None]
        is_made = (by_labels >= PROMISING) & (is_ahead | is_group)
        is_made &= is_group | (counts.mean(axis=0) <= MOST_RELATED)[:, :, None, None]
        is_made &= filled.sum(axis=0) >= FEWEST_ROWS
        # Any good measure of a row's own label resembles a contrast, so that must fit well.
        is_made[:, 2] &= by_labels[:, 2] >= CONTRAST_FITS
        is_made[:, 3] &= study.target.kind == "class"
        scores = (by_labels * is_made * np.where(is_ahead, 1, 0.5)).reshape(len(kept), 4 * width, -1)
        for at, column in zip(*np.nonzero(scores.max(axis=1)), strict=True):
            statistic, response = divmod(int(scores[at, :, column].argmax()), width)
            yield Match(scores[at, :, column].max(), kept[at], fields[column], response, statistic == 2, statistic == 3)


def statistics_of(related: sparse.csr_matrix, values: Array) -> Array:
    """The sum, the extremes, the median and then the means, smoothed and plain, of each row's related values."""
    counts, starts = np.diff(related.indptr), related.indptr[:-1]
    found, sums = values[related.indices], related @ values
    rising = found[
        np.argsort(np.repeat(np.arange(len(counts)), counts) + (found - found.min()) / (2 * np.ptp(found) + 1))
    ]
    least, low, high, most = (
        rising[np.clip(starts + at, 0, len(rising) - 1)] for at in (0, (counts - 1) // 2, counts // 2, counts - 1)
    )
    means = [(sums + prior * values.mean()) / (counts + prior) for prior in PRIORS[::-1]]
    return np.where(counts[:, None] > 0, np.column_stack([sums, least, most, (low + high) / 2, *means]), np.nan)


def reading(cells: Array, statistic: Array) -> tuple[Array, float]:
    """The cells, which may be a log or a rank, in the statistic's units; and the share of its variance left."""
    best, least = cells, 1.0
    for basis, charge in ((cells[:, None], 1), (curve(cells), 1.5)):
        basis = standardised(basis.astype(float))
        gram = basis.T @ basis + 1e-9 * len(basis) * np.eye(basis.shape[1])
        fitted = basis @ np.linalg.solve(gram, basis.T @ statistic)
        # The few test labels of a large group are a tiny part of its statistic, so the floor is very low.
        left = max(float((statistic - fitted).var() / statistic.var()), 1e-12) if statistic.var() > 0 else 1.0
        if left * charge < least:
            best, least = statistic.mean() + fitted / (1 - left), left
    return best, least


def holds(whole: object, part: Fact) -> bool:
    inside = whole.values() if isinstance(whole, dict) else whole if isinstance(whole, list) else ()
    return whole == part or any(holds(item, part) for item in inside)


def solved(study: Study, system: System) -> Iterator[Trial]:
    field, is_test = system.field, study.table.is_test
    rows = np.flatnonzero(~np.isnan(field.matrix[:, 0]) & (abs(system.related) @ is_test > 0))
    if len(rows) < FEWEST_ROWS:
        return
    related, cells = system.related[rows], field.matrix[rows, 0]
    truth, predicted = study.labels[:, system.response], study.honest.with_keys[:, system.response]
    if system.is_of_others:
        truth, predicted = 1 - truth, 1 - predicted
    if system.is_weighted and system.is_centred:
        # A lag that a series is too short for then counts as an ordinary label.
        truth, predicted = truth - truth.mean(), predicted - truth.mean()

    def statistics(matrix: sparse.csr_matrix, values: Array) -> Array:
        return np.asarray(matrix @ values)[:, None] if system.is_weighted else statistics_of(matrix, values)

    actual = statistics(related, truth)
    best = int(np.argmax([abs(correlation(cells, statistic)) + 1e-9 * at for at, statistic in enumerate(actual.T)]))
    read, left = reading(cells, actual[:, best])
    expected = statistics(related, np.where(is_test, predicted, truth))[:, best]
    # What the column would leave if it had been made from predictions, or from the training rows alone.
    innocent = reading(cells, expected)[1]
    trained = related.multiply(~is_test).tocsr()
    trained.eliminate_zeros()
    if (has_training := trained.getnnz(axis=1) > 0).mean() > 0.5:
        innocent = min(innocent, reading(cells[has_training], statistics(trained, truth)[has_training, best])[1])
    is_proven = left < PROVEN * innocent
    # Any strong column resembles the labels of the rows that are near in that same column.
    is_doubtful = system.is_later or holds(system.among, field.origin)
    if left > min(1 - FITS, LEFT * innocent) or (is_doubtful and not is_proven):
        return
    errors = np.where(is_test, 0, truth - predicted)
    # A column that drifts as the labels do fits them too, but not the luck in the training labels.
    if not is_proven and has_training.sum() > 2 * FEWEST_ROWS:
        foreseen = statistics(related, np.where(is_test, truth, predicted))[has_training, best]
        both = np.column_stack([related @ errors, read])[has_training]
        if correlation(*unexplained(both, foreseen[:, None]).T) < FOLLOWS_LUCK:
            return

    counts = related.getnnz(axis=1)
    weights = related if best == 0 else sparse.diags(1 / (counts + (0, 0, 0, 0, *PRIORS[::-1])[best])) @ related
    unknown = weights.tocsc()[:, is_test]
    noise = np.sqrt(actual[:, best].var() * left / (1 - left) / (truth - predicted)[is_test].var())
    moves = np.zeros((len(is_test), 2))
    for at, damp in enumerate((noise, noise + 0.3 * np.abs(unknown.data).mean())):
        moves[is_test, at] = lsqr(unknown, read - expected, damp=damp, iter_lim=MOST_STEPS)[0]

    def received(values: Array) -> Array:
        return np.asarray(((related.T @ values) / (abs(related).T @ np.ones(len(rows))))[study.rows])

    moves = moves[study.rows]
    terms = [moves, moves[:, :1] * study.honest.with_keys[study.rows], curve(received(read) - predicted[study.rows], 3)]
    means, own = fact("solved", of=field.origin, among=system.among), [field.matrix[study.rows]]
    trial = Trial(
        "target-in-other-row", means, terms, field.columns, field.file, own, rows=study.is_test, is_direct=True
    )
    if is_proven:
        yield replace(trial, least_gain=PROVEN_GAIN)
    else:
        yield replace(trial, honest=[received(related @ errors / counts)])
