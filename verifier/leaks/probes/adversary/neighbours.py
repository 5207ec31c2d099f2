"""What earlier and later rows say of a row's target: lags, windows, running totals, and that they exist at all."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from ..facts import fact
from ..signals import Array
from ..skill import correlation, standardised
from .table import Field, Key, field_of
from .trial import MODEST, Excuse, Study, Terms, Trial, curve, unexplained
from .walks import Walk, numbers_rows, walks_of

# Cells that the screen reads over all walks, and the bounds on their number.
SCREENED_CELLS, FEWEST_WALKS, MOST_WALKS = 7_000_000, 12, 100
LONGEST_STRETCH = 4_000
# Every distance is tried on this many walks, and the nearest on the others.
FAR_WALKS, PAIRED_WALKS = 8, 4
NEAR = (1, 0, -1, 2, -2, 3)
REACH = 8
# In standard errors. The best of thousands of distances is larger by chance, so it is marked down.
SCREEN, FAR_DISCOUNT = 3.3, 1.8
MOST_TRIED, MOST_JOINED, MOST_PARTNERS, MOST_MEASURES = 10, 8, 24, 4
# Chance alone gives leads below this score, so only the first few of those are tried.
PROMISING, MOST_DOUBTFUL = 5, 3
# The past is an honest cause, unless it removes this much of the error: then the column looks ahead.
PAST_AT_MOST = 0.8
# How fast the weights fall off in an average over the rows around.
DECAYS = (0.2, 0.45, 0.65, 0.8, 0.92)


@dataclass(frozen=True, eq=False)
class Lead:
    score: float
    walk: Walk
    field: Field
    shifts: list[int]
    """The distances at which the field is most like the honest errors, best first."""


def leads_of(study: Study) -> tuple[list[Walk], list[Lead]]:
    """The walks, likeliest first, and the fields that resemble the honest errors along them, best first."""
    table = study.table
    fields = table.fields
    matrix = standardised(np.column_stack([np.empty((len(table.is_test), 0)), *(f.matrix for f in fields)]))
    matrix, logs = (np.ascontiguousarray(cells.T, dtype=np.float32) for cells in (matrix, logs_of(fields)))
    cells = min(len(table.is_test), LONGEST_STRETCH) * len(matrix) + 10 * len(table.is_test)
    walks = walks_of(table, int(np.clip(SCREENED_CELLS // cells, FEWEST_WALKS, MOST_WALKS)))
    leads = [
        # Keys that split a series in two or three give nearly its own walk, so the likelier walk gets a start.
        replace(lead, score=lead.score * (1 + 0.3 / (2 + at)))
        for at, walk in enumerate(walks if fields else [])
        for lead in screen(study, walk, matrix, logs, at if len(matrix) <= 300 else MOST_WALKS)
    ]
    return walks, sorted(leads, key=lambda lead: -lead.score)


def logs_of(fields: list[Field]) -> Array:
    """Logarithms turn a product of two cells into a sum. A column that has none stays as it is."""
    matrix = np.column_stack([np.empty((len(fields[0].matrix) if fields else 0, 0)), *(f.matrix for f in fields)])
    is_amount = (np.nanmin(matrix, axis=0, initial=np.inf) >= 0) & ((matrix > 0).mean(axis=0) > 0.5)
    is_amount &= np.nanmax(matrix, axis=0, initial=0) != 1
    return standardised(np.where(is_amount, np.log(np.where(matrix > 0, matrix, np.nan)), matrix))


def trials(study: Study, walks: list[Walk], leads: list[Lead]) -> Iterator[Trial]:
    # These trials find a column's partners themselves.
    leads = [lead for lead in leads if not lead.field.is_undone]
    # A smooth column resembles the errors along many walks, and must leave room for the others.
    tried = [lead for at, lead in enumerate(leads[:200]) if sum(o.field is lead.field for o in leads[:at]) < 3]
    for at, lead in enumerate(tried[:MOST_TRIED]):
        if at < MOST_DOUBTFUL or lead.score >= PROMISING:
            yield from shifted_cells(study, [lead], at < MOST_DOUBTFUL)
    # An order such as the month keeps stretches of the true one, and can crowd it out of a column's places.
    likeliest = [lead for lead in leads if lead.walk is walks[0]]
    for at, lead in enumerate(likeliest):
        is_suspect = any(lead.field is other.field for other in tried[:MOST_TRIED])
        if lead not in tried[:MOST_TRIED] and (is_suspect or (at < MOST_JOINED and lead.score >= PROMISING)):
            yield from shifted_cells(study, [lead], is_suspect)
    for walk in list(dict.fromkeys(lead.walk for lead in leads))[:2]:
        if len(together := [lead for lead in leads if lead.walk is walk][:MOST_JOINED]) > 1:
            yield from shifted_cells(study, together)
    yield from later_rows(study, walks)


def screen(study: Study, walk: Walk, matrix: Array, logs: Array, place: int) -> Iterator[Lead]:
    """Correlates the honest errors with what is new in each field from one row to the next.

    `matrix` has a row for each column of the fields. The likeliest walks, by `place`, also try far distances and pairs
    of fields.
    """
    table = study.table
    tested = np.flatnonzero(table.is_test[walk.line])
    start = int(np.clip(tested[0] - LONGEST_STRETCH // 4, 0, max(0, len(walk.line) - LONGEST_STRETCH)))
    line = walk.line[start : start + LONGEST_STRETCH]
    cells = matrix.take(line, axis=1).T
    follows = ((np.diff(walk.groups[line]) == 0) & (line[1:] >= 0) & (line[:-1] >= 0))[:, None]
    before, after = cells[:-1] * follows, cells[1:] * follows
    carried = np.nan_to_num(np.einsum("ij,ij->j", before, after) / np.einsum("ij,ij->j", before, before))
    news = squashed(after - before * np.where(carried > 0.7, 1, carried))
    sides = [(line[1:] >= 0), (line[1:] >= 0) & table.is_test[line[1:]]]
    errors = study.luck.T.take(line[1:], axis=1)
    left = standardised(np.vstack([np.where(side, errors, np.nan) for side in sides]).T)
    left = (left / np.sqrt(len(left))).astype(np.float32)
    shifts = np.array(NEAR)
    around = np.hstack([left.T[:, -REACH:], left.T, left.T[:, :REACH]])
    moved = np.vstack([around[:, REACH - shift : REACH - shift + len(left)] for shift in NEAR])
    scores = np.abs(moved @ news).reshape(len(NEAR), left.shape[1], -1).max(axis=1)
    # A stock is refilled and a dial wraps round, so only the steps in the usual direction tell the target.
    steps = after - before
    steps = np.maximum(steps * np.sign(np.sign(steps).sum(axis=0)), 0)
    usual = squashed(np.where(steps > 0, steps, steps.sum(axis=0) / np.maximum((steps > 0).sum(axis=0), 1)))
    shifts = np.append(shifts, [1, 0])
    scores = np.vstack([scores, *(np.abs(np.roll(left, by, axis=0).T @ usual).max(axis=0) for by in (1, 0))])
    if place < FAR_WALKS:
        size = fft.next_fast_len(len(news) * 3 // 2, real=True)
        spectrum, far = fft.rfft(news.T, size), np.zeros((news.shape[1], size), dtype=np.float32)
        for response in np.conj(fft.rfft(left.T, size)):
            np.maximum(far, np.abs(fft.irfft(spectrum * response, size)), out=far)
        shifts = np.append(shifts, (np.arange(size) + size // 2) % size - size // 2)
        scores = np.vstack([scores, far.T - FAR_DISCOUNT])
    if place < PAIRED_WALKS:
        # A balance moves by the target and by other columns, which hide it until they are taken out.
        logged = logs.take(line, axis=1)
        for pair in ([before.T, after.T], [logged[:, :-1] * follows.T, logged[:, 1:] * follows.T]):
            first, second = np.split(squashed(each_unexplained(np.vstack(pair)).T), 2, axis=1)
            shifts = np.append(shifts, [1, 0])
            found = (np.roll(left, 1, axis=0).T @ second, left.T @ first)
            scores = np.vstack([scores, *(np.abs(score).max(axis=0) for score in found)])
    is_tied = (np.diff(walk.order.values[line]) == 0).mean() > 0.5
    ends, peaks = np.cumsum([field.matrix.shape[1] for field in table.fields]), scores.max(axis=0)
    for field, end in zip(table.fields, ends, strict=True):
        part = slice(end - field.matrix.shape[1], end)
        # Where rows tie in a column, its steps only mark the ends of the ties.
        if peaks[part].max() >= SCREEN and not (is_tied and field.columns == walk.order.columns != []):
            own = scores[:, part].max(axis=1)
            best = [at for at in np.argsort(-own, kind="stable")[:6] if own[at] >= SCREEN]
            yield Lead(float(own[best[0]]), walk, field, list(dict.fromkeys(shifts[best].tolist()))[:4])


def each_unexplained(matrix: Array) -> Array:
    """What a line on all the other rows leaves of each."""
    matrix = matrix - matrix.mean(axis=1, keepdims=True)
    inverse = np.linalg.inv((matrix @ matrix.T).astype(float) + 1e-3 * matrix.shape[1] * np.eye(len(matrix)))
    return np.asarray((inverse / np.diag(inverse)).T.astype(matrix.dtype) @ matrix)


def squashed(news: Array) -> Array:
    """Standardised, so that the jump where a total starts afresh does not drown its steps."""
    few = np.sort(news[:: 1 + len(news) // 100], axis=0)
    spread = few[len(few) * 9 // 10] - few[len(few) // 10]
    news = news - few[len(few) // 2]
    news /= spread + 0.01 * np.sqrt(np.einsum("ij,ij->j", news, news) / len(news)) + 1e-12
    np.clip(news, -1.2, 1.2, out=news)
    news -= news.mean(axis=0)
    return np.asarray(news / (np.sqrt(np.einsum("ij,ij->j", news, news) / len(news)) + 1e-12))


def cells_at(matrix: Array, rows: Array) -> Array:
    cells = matrix.take(rows, axis=0).astype(float, copy=False)
    cells[rows < 0] = np.nan
    return cells


def shifted_cells(study: Study, leads: list[Lead], is_thorough: bool = True) -> Iterator[Trial]:
    walk, rows, first = leads[0].walk, study.rows, leads[0]
    around = {shift: walk.shifted(rows, shift) for shift in range(-2 * REACH, 2 * REACH + 1)}

    def at(matrix: Array, shift: int) -> Array:
        if shift not in around:
            around[shift] = walk.shifted(rows, shift)
        return cells_at(matrix, around[shift])

    # A column that was frozen at the split has nothing to say among the test rows.
    moves = np.abs(at(first.field.matrix, 1) - first.field.matrix[rows])[study.is_test]
    if not (moves > 0).any() and (moves == 0).mean() > 0.5:
        return
    own, terms, past, filled = [], [], [], []
    for lead in leads:
        matrix = lead.field.matrix
        mine = matrix[rows]
        # A blank cell takes the value of a near one, so that differences from it still mean something.
        for shift in (-1, 1):
            mine = np.where(np.isnan(mine), at(matrix, shift), mine)
        mine = np.where(np.isnan(mine), np.nanmean(matrix, axis=0), mine)
        own.append(matrix[rows])
        reach = REACH if len(leads) == 1 and matrix.shape[1] <= 2 else 1
        for shift in sorted({*range(-reach, reach + 1), *lead.shifts}):
            step = at(matrix, shift) - at(matrix, shift - 1)
            made = [at(matrix, shift) - mine, step]
            if lead.field.is_number and shift in (0, 1, lead.shifts[0]):
                # These undo a mean of all earlier rows, a total that starts afresh, and compound growth.
                step, level = step[:, 0], at(matrix, shift)[:, 0]
                made += [step * (walk.places[rows] + shift), np.maximum(step, 0), np.sign(step), step / level]
                made += [np.where(step < 0, level, step), at(matrix, shift)]
            if lead.field.is_number and abs(shift) == 1:
                made.append(unexplained(at(matrix, shift), np.column_stack([study.honest.inputs[rows], mine])))
            if lead.field.is_number and len(leads) == 1 and shift == (lead.shifts[0] or -1):
                made += bent_and_scaled(study, lead.field, around[shift], mine[:, 0])
            made = [np.where(np.isfinite(term), term, np.nan) for term in made]
            terms += made
            past += made if shift <= 0 else []
        filled.append(mine)

    excuses = []
    shift = first.shifts[0]
    if walk.key is not None and shift > 0 and first.field.is_number:
        terms.append(slope_for_each_key(study, walk.key, own[0], at(first.field.matrix, shift)[:, :1]))
    near = [at(first.field.matrix, s) for s in {1, -1, shift} - {0}]
    if is_best_in_own_row(study, own[0], near):

        def smooth() -> Terms:
            reach = range(-2 * REACH, 2 * REACH + 1)
            pairs = [(lead.field.matrix, mine) for lead, mine in zip(leads, filled, strict=True)]
            pairs += [(matrix, matrix[rows]) for matrix in best_measures(study)]
            return [averages_around(np.array([at(whole, s) - m for s in reach])) for whole, m in pairs]

        excuses.append(Excuse(smooth))
        if is_like_target(study, first.field):
            # A forecast of a spiky series is smoothed a little better by curves than by any average.
            excuses.append(Excuse(terms, MODEST))
    is_like = is_like_target(study, first.field, own[0] - at(first.field.matrix, -1))
    if walk.order.is_time and not is_like:
        excuses.append(Excuse(past, PAST_AT_MOST))
    named = [lead.field for lead in leads if lead.score >= 0.8 * first.score and lead.field.file == first.field.file]
    means = walk.describe("cells-around", columns=[field.origin for field in named])
    reached = np.asarray(~np.isnan(at(first.field.matrix, shift or -1)).all(axis=1))
    history = training_history(study, walk)
    if walk.order.columns and not walk.order.is_time:
        # The steps between sorted values say whether a row's own value lies in a tail, or is a common one.
        trained = Key({}, walk.order.codes, []).count_of_others(~study.table.is_test)
        history += [curve(walk.order.values[rows], 2 * REACH), curve(np.log1p(trained[rows, 0]))]
    # The honest predictions of the rows around take the explicable part out of a window, and leave this row's share.
    predicted = study.honest.from_cells
    distances = {1, -1, 2, -2, -3} | {sign * s + k for s in first.shifts for sign in (1, -1) for k in (0, 1)}
    distances = distances | set(range(-REACH, 0)) if predicted.shape[1] == 1 else {1, -1}
    expected = [at(predicted, s) - predicted[rows] for s in sorted(distances - {0})]
    columns = [name for field in named for name in field.columns]
    trial = Trial("target-in-other-row", means, terms, columns, first.field.file, own, history, excuses, reached)
    is_plain = walk.order.is_time or walk.order.is_counter or (walk.key and numbers_rows(walk.order, walk.key))
    trial = replace(
        trial, is_far_fetched=not is_plain and not any(lead.field.columns == walk.order.columns for lead in leads)
    )
    if not is_like:
        trial = replace(trial, must_be_learned=True, control=[np.nan_to_num(at(study.left, s)) for s in (1, -1)])
    yield replace(trial, is_direct=len(leads) == 1)
    if is_thorough:
        yield replace(trial, honest=[*history, *expected])


def bent_and_scaled(study: Study, field: Field, others: Array, own: Array) -> list[Array]:
    """Curves of the other row's cell and the step to it, and their best ratio, product or sum with other cells."""
    level = cells_at(field.matrix[:, :1], others)[:, 0]
    terms = [curve(level, 4), curve(level - own, 4)]
    plain = [f for f in study.table.fields if f.is_number and f is not field and not f.is_undone]
    partners = [f.matrix[:, 0] for f in plain[:MOST_PARTNERS]]
    if not partners:
        return terms
    both = np.column_stack(partners)
    both = np.hstack([both[study.rows], cells_at(both, others)]).T
    made = np.vstack([way for cells in (level, level - own) for way in (cells / both, cells * both)]).T
    made[~np.isfinite(made)] = np.nan
    # A product mostly repeats the partner, so it is judged by how far it beats its parts.
    scores = study.relatedness(made)
    parts = study.relatedness(np.column_stack([level, level - own])).max()
    if scores.max() > max(parts, SCREEN):
        terms.append(made[:, scores.argmax()])
    alone = unexplained(level[:, None], np.column_stack([both.T, own]))
    return [*terms, alone]


def slope_for_each_key(study: Study, key: Key, own: Array, cells: Array) -> Array:
    """The cells, weighed by how well they serve the key's other training rows: a leak may be in only some keys."""
    rows = study.rows
    cells = np.nan_to_num(unexplained(cells, np.column_stack([own, study.honest.with_keys[rows]])))
    scored, training = Key(key.origin, key.codes[rows], key.columns), ~study.is_test
    along, spread = (scored.mean_of_others(cells * of, training) for of in (study.left[rows], cells))
    return np.asarray(cells * along / (spread + 0.1 * cells.var()))


def best_measures(study: Study) -> list[Array]:
    """The numbers that follow the target most closely. Where one sensor's neighbours confirm it, so do another's."""
    numbers = [field.matrix[:, :1] for field in study.table.fields if field.is_number and not field.is_undone]
    truth = study.truth[study.rows, 0]
    return sorted(numbers, key=lambda cells: -abs(correlation(cells[study.rows, 0], truth)))[:MOST_MEASURES]


def averages_around(differences: Array) -> Array:
    """Averages over the rows on both sides alike, which can only remove noise from the row's own cell."""
    distance = np.abs(np.arange(len(differences)) - len(differences) // 2)
    weights = np.array(DECAYS)[:, None] ** distance
    averages = np.tensordot(weights, np.nan_to_num(differences), 1) / np.tensordot(weights, ~np.isnan(differences), 1)
    return np.hstack(list(averages))


def is_best_in_own_row(study: Study, own: Array, others: list[Array]) -> bool:
    """An honest measure says most about its own row. Other rows can then only confirm it."""
    truth = study.truth[study.rows]

    def strength(cells: Array, rows: Array) -> float:
        return float(np.abs(standardised(cells[rows]).T @ standardised(truth[rows])).max() / rows.sum())

    for other in others:
        for side in (np.ones_like(study.is_test), study.is_test):
            rows = side & ~np.isnan(other).all(axis=1)
            if rows.any() and strength(other, rows) > strength(own, rows) + 0.02 + 2 / np.sqrt(rows.sum()):
                return False
    return True


def is_like_target(study: Study, field: Field, *steps: Array) -> bool:
    """Whether the field, or its steps, are in the target's own units or classes."""
    if not field.is_number or study.truth.shape[1] > 1:
        return field.matrix.shape[1] - field_of(study.target.signal).matrix.shape[1] in (0, 1)
    truth = study.truth[study.rows, 0]
    # A share may count either of two classes.
    means = [truth.mean(), *([1 - truth.mean()] if len(study.target.signal.levels) == 2 else [])]
    return any(
        min(abs(np.nanmean(cells) - mean) for mean in means) < 0.2 * truth.std()
        and (0.7 if abs(truth.mean()) < 0.5 * truth.std() else 0.2) < np.nanstd(cells) / truth.std() < 1.5
        for cells in (matrix[:, 0] for matrix in (field.matrix[study.rows], *steps))
    )


def training_history(study: Study, walk: Walk) -> list[Array]:
    """What the last training labels before a test row say of it. A lag that reaches only those gives nothing more."""
    rows, line = study.rows, walk.line[walk.line >= 0]
    is_known = ~study.table.is_test[line]
    known, count = line[is_known], np.empty(len(line), dtype=int)
    count[line] = np.cumsum(is_known)
    places = count[rows] - 1 - np.arange(REACH)[:, None]
    last = known[np.maximum(places, 0)]
    found = ((places >= 0) & (walk.groups[last] == walk.groups[rows]))[:, :, None]
    fading = 1 / np.sqrt(np.maximum(walk.slots[rows] - walk.slots[last[0]], 1))[:, None]
    terms = list(study.drifts)
    for values, mine in ((study.truth, study.honest.with_keys[rows]), (study.left, 0)):
        for size in (1, 3, REACH) if study.truth.shape[1] == 1 else (3,):
            mean = (values[last[:size]] * found[:size]).sum(axis=0) / found[:size].sum(axis=0) - mine
            terms += [study.on_test_rows(mean), study.on_test_rows(mean * fading)]
    return terms


def later_rows(study: Study, walks: list[Walk]) -> Iterator[Trial]:
    """Whether a key has more rows and how soon, and where a row was put among them."""
    rows, found = study.rows, []
    for walk in walks:
        order, key = walk.order, walk.key
        if (order.columns and not order.is_time) or (walk.line < 0).any():
            continue
        values, earlier = order.values[:, None], walk.places[rows]
        sizes = np.full(len(rows), len(values)) if key is None else key.sizes[rows, 0]
        gaps = [np.abs(cells_at(values, walk.shifted(rows, s)) - values[rows])[:, 0] for s in (1, -1, -4)]
        after, before, long_before = (np.log1p(gap / (np.nanmean(gap) / 10 or 1)) for gap in gaps)
        later, past = [after], [before, long_before]
        if key is not None:
            later += [np.log(sizes - earlier), np.isnan(after) * 1.0, earlier / np.maximum(sizes - 1, 1)]
            past += [np.log1p(earlier), np.isnan(before) * 1.0]
        # Only time has a past. In a file or among ids, the rows before a row say as little as those after it.
        terms = later if order.is_time else later + past
        found.append((study.relatedness(np.column_stack(terms)).max(), walk, terms, past if order.is_time else []))
    for score, walk, terms, past in sorted(found, key=lambda entry: -entry[0])[:4]:
        if score < SCREEN:
            return
        honest = [curve(term) for term in past] + training_history(study, walk)
        curves = [curve(term) for term in terms]
        if walk.key is not None and not walk.order.is_time:
            # A group's size is another trial's.
            honest.append(curve(np.log(walk.key.sizes[rows, 0])))
        if walk.order.is_time:
            columns = walk.key.columns[:1] if walk.key else walk.order.columns
            code = "target-in-other-row" if columns else "target-in-id"
            yield Trial(code, walk.describe("later-rows"), curves, columns, honest=honest, must_be_learned=True)
        else:
            code = "target-in-order" if walk.order.origin == fact("file-order") else "target-in-id"
            yield Trial(code, walk.describe("place-among"), curves, honest=honest)
