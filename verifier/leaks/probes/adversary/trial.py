"""Measures one way to cheat: how much of the honest model's test error its terms remove.

The terms enter a linear model of the honest errors, since trees learn a difference or a sum badly. It is cross-fitted
twice, with the training rows and without them, so a leak is found though it exists only among the test rows.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..facts import Fact
from ..signals import Array
from ..skill import FEWEST_ROWS, standardised
from ..task_rows import Target
from .honest import fit_honest, responses_of
from .table import FOLDS, Key, Table

# The share of the squared error that a leak removes. Labels are mostly noise, so less of it moves a metric as far.
LEAST_GAIN_NUMBER, LEAST_GAIN_CLASS = 0.1, 0.07
# In standard errors: on the test rows alone, or else on the test rows and on all rows.
SURE, LIKELY, SURE_OVERALL = 3.5, 1.5, 5.0
# Roots of errors also reward a slight shift of every prediction, so they may only this much outdo the squares.
ROOTS_AT_MOST = 2
# Where something honest explains a gain, a leak must go this far beyond it: as a share of the error, and of the gain.
BEYOND_EXCUSE, BEYOND_SHARE = 0.04, 0.2
MODEST = 0.3
# The share of the gain that the training rows must show too, unless the test rows put it beyond these standard errors.
LEARNED_SHARE, BEYOND_DOUBT = 0.3, 10
# A term is taken if it removes this many rows' worth of error, which one of noise seldom does.
WORTH_ROWS, MOST_TERMS = 9, 14
# An honest model that leaves less of the variance than this has left nothing to cheat for.
SOLVED = 0.002
RIDGE = 1e-4
OWN_INPUTS, DRIFTING_KEYS = 8, 4

Terms = Sequence[Array]
"""Vectors or matrices with a row for each scored row. NaN is a blank."""


@dataclass(frozen=True)
class Excuse:
    """An honest reading of the same rows. It holds unless it removes more than `most` of what a leak could."""

    terms: Terms | Callable[[], Terms]
    """A function, if they are costly: few trials gain enough to need them."""
    most: float = 1.0


@dataclass(frozen=True)
class Trial:
    code: str
    means: Fact
    """What the adversary reads."""
    terms: Terms
    columns: list[str] = field(default_factory=list)
    file: str | None = None
    own: Terms = ()
    """Honest terms that both models always have."""
    honest: Terms = ()
    """Honest terms that both models may take."""
    excuses: Sequence[Excuse] = ()
    rows: Array | None = None
    """The scored rows that the terms reach."""
    is_far_fetched: bool = False
    """Whether the trial is one of very many with nothing to commend it, so that the test rows must prove it alone."""
    is_direct: bool = False
    """Whether the terms come from one column alone, so that it cannot owe its gain to another."""
    least_gain: float | None = None
    """The gain that makes it a leak, if not the usual one."""
    must_be_learned: bool = False
    """Whether only the training rows could tell a contestant how to use the terms, so that they must show it too."""
    control: Terms = ()
    """What the answers of other rows say. A modest gain that these explain too is a drift, not the row's own label."""

    @property
    def is_removable(self) -> bool:
        """Whether taking away a column or a side table ends the leak."""
        return bool(self.file or (self.columns and self.code == "target-in-other-row"))


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    gain: float = 0.0
    standard_errors: float = 0.0
    is_leak: bool = False


class Study:
    """One target, and the honest model of it that every trial is measured against."""

    def __init__(self, table: Table, target: Target, truth: Array) -> None:
        self.table, self.target, self.truth = table, target, truth
        self.labels = np.asarray(responses_of(target, is_clipped=False))
        self.honest = fit_honest(table, truth)
        self.left = truth - self.honest.with_keys
        self.least_gain = LEAST_GAIN_NUMBER if target.is_ordered else LEAST_GAIN_CLASS
        self.rows = rows = table.scored
        self.is_test, self.clusters = table.is_test[rows], table.clusters[rows]
        self.by_fold = np.lexsort((self.clusters % FOLDS, self.is_test))
        predicted, tested = self.honest.with_keys[rows], self.is_test[:, None]
        self.bounds = truth.min(axis=0) - predicted, truth.max(axis=0) - predicted
        self.fixed = [self.is_test, predicted]
        self.screens = [(side, standardised(self.left[rows][side])) for side in (slice(None), self.is_test)]
        # Where the test rows differ from the training rows, their own cells get the first chance to say so.
        inputs = self.honest.inputs[rows]
        strongest = np.argsort(-self.relatedness(inputs), kind="stable")[:OWN_INPUTS]
        self.offered = [
            inputs[:, strongest],
            self.honest.linear[rows],
            self.honest.from_cells[rows],
            predicted * tested,
        ]
        if table.split == "time":
            self.offered.append(self.on_test_rows(table.time[rows]))
        self.plain = (self.left[rows] ** 2).sum(axis=1)
        self.plain = self.errors([], [], None)
        self.is_solved = self.tested(self.plain) <= SOLVED * truth[rows][self.is_test].var(axis=0).sum()

    @cached_property
    def luck(self) -> Array:
        """The honest errors, less what the test rows' own cells say of them: after a drift, that hides other leads."""
        tested, luck = self.table.is_test, self.left.copy()
        if tested.sum() > 5 * self.honest.inputs.shape[1]:
            luck[tested] = unexplained(luck[tested], self.honest.inputs[tested])
        return luck

    @cached_property
    def drifts(self) -> list[Array]:
        """How far each key's test rows in the other folds lie from the honest model.

        Fitting on the answers learns such a drift through any term that tells the keys apart, so trials whose terms
        do that offer it to the honest model too.
        """
        folds, drifts = self.table.clusters % FOLDS, []
        for key in self.table.keys[:DRIFTING_KEYS] if self.table.split != "group" else ():
            same_fold = Key(key.origin, key.codes * FOLDS + folds, [])
            known = np.column_stack([self.left, np.ones(len(folds))]) * self.table.is_test[:, None]
            sums = (key.total(known) - same_fold.total(known))[self.rows]
            drifts.append(self.on_test_rows(sums[:, :-1] / (sums[:, -1:] + 1)))
        return drifts

    def on_test_rows(self, values: Array) -> Array:
        """A term that means something else on the training rows, and so is fitted on the test rows alone."""
        values = values.reshape(len(values), -1)
        term = np.zeros(values.shape)
        term[self.is_test] = standardised(values[self.is_test])
        return term

    def relatedness(self, matrix: Array) -> Array:
        """A quick screen: each column's correlation with the honest errors, in standard errors."""
        scores = [
            np.abs(left.T @ standardised(matrix[side])).max(axis=0) / len(left) ** 0.5 for side, left in self.screens
        ]
        return np.asarray(np.maximum(*scores))

    def tested(self, errors: Array) -> float:
        return float(errors[self.is_test].mean())

    def measure(self, trial: Trial) -> Outcome:
        reached = self.is_test if trial.rows is None else self.is_test & trial.rows
        if reached.sum() < FEWEST_ROWS // 2:
            return Outcome(trial)
        least_gain = trial.least_gain or self.least_gain
        cheat = self.errors(trial.own, [*trial.honest, *trial.terms], trial.rows, least_gain / 2)
        if self.gain(self.plain, cheat) <= 0:
            return Outcome(trial)
        honest = min(self.errors(trial.own, trial.honest, trial.rows), self.plain, key=self.tested)
        gain, sureness = self.gain(honest, cheat), self.sureness(honest, cheat, self.is_test)
        if gain < least_gain:
            return Outcome(trial, gain, sureness)
        for excuse in trial.excuses:
            terms = excuse.terms() if callable(excuse.terms) else excuse.terms
            excused = self.errors(trial.own, [*trial.honest, *terms], trial.rows)
            beyond = self.gain(excused, cheat)
            stands = beyond >= max(BEYOND_EXCUSE, BEYOND_SHARE * gain) and self.is_sure(excused, cheat, SURE - 1)
            if not stands and (excuse.most == 1 or self.share(honest, excused, reached) <= excuse.most):
                return Outcome(trial, beyond, self.sureness(excused, cheat, self.is_test))
        if trial.control and gain < MODEST:
            offers = (trial.honest, [*trial.honest, *trial.terms])
            before, after = (self.errors([*trial.own, *trial.control], terms, trial.rows) for terms in offers)
            if self.gain(before, after) < BEYOND_EXCUSE or not self.is_sure(before, after, SURE - 1):
                return Outcome(trial, self.gain(before, after), self.sureness(before, after, self.is_test))
        # Few terms have few ways to be lucky.
        needed = SURE - 0.7 if gain >= 2 * self.least_gain and not trial.honest else SURE
        is_sure = sureness >= SURE_OVERALL if trial.is_far_fetched else self.is_sure(honest, cheat, needed)
        if is_sure and trial.must_be_learned and sureness < BEYOND_DOUBT:
            is_sure = self.is_learned(trial, LEARNED_SHARE * gain)
        return Outcome(trial, gain, sureness, is_sure)

    def is_learned(self, trial: Trial, least_gain: float) -> bool:
        """Fitting on the answers also learns how each entity or period drifted, which no contestant could."""
        training = ~self.is_test
        reached = training if trial.rows is None else training & trial.rows
        if reached.sum() < 2 * FEWEST_ROWS:
            return True
        offers = [(trial.honest, reached), ([*trial.honest, *trial.terms], reached)]
        before, after = (self.errors(trial.own, terms, rows) for terms, rows in offers)
        # Terms go blank where a series starts, and those few rows would hide the gain on all the others.
        before, after = (np.minimum(errors, np.quantile(before[training], 0.95)) for errors in (before, after))
        gain = 1 - after[training].sum() / before[training].sum()
        return bool(gain >= least_gain and self.sureness(before, after, training) >= SURE - 1)

    def gain(self, before: Array, after: Array) -> float:
        return 1 - self.tested(after) / self.tested(before) if self.tested(before) > 0 else 0.0

    def share(self, before: Array, after: Array, reached: Array) -> float:
        """The gain on the rows reached, as a share of the `ceiling`."""
        return float(1 - after[reached].sum() / before[reached].sum()) / self.ceiling

    @cached_property
    def ceiling(self) -> float:
        """Among several classes, a leak often tells only whether a row has the commonest, and can gain no more."""
        if self.truth.shape[1] == 1:
            return 1.0
        return max(self.gain(self.plain, self.errors([self.truth[self.rows, 0]], [], None)), 0.4)

    def is_sure(self, before: Array, after: Array, needed: float) -> bool:
        on_test = self.sureness(before, after, self.is_test)
        everywhere = self.sureness(before, after, np.ones_like(self.is_test))
        return on_test >= needed or (on_test >= LIKELY and everywhere >= needed + SURE_OVERALL - SURE)

    def sureness(self, before: Array, after: Array, rows: Array) -> float:
        """The drop in error, in standard errors over clusters. Roots keep a few large errors from hiding it."""
        clusters = np.unique(self.clusters[rows], return_inverse=True)[1]
        # A handful of groups cannot show their own spread.
        clusters = clusters if clusters.max() >= FEWEST_ROWS else np.arange(len(clusters)) // 5
        found = []
        for drop in ((before - after)[rows], (np.sqrt(before) - np.sqrt(after))[rows]):
            spread = np.sqrt((np.bincount(clusters, drop - drop.mean()) ** 2).sum())
            found.append(float(drop.sum() / spread) if spread > 0 else 0.0)
        return min(max(found), ROOTS_AT_MOST * found[0])

    def errors(self, own: Terms, offered: Terms, reached: Array | None, least_gain: float = 0) -> Array:
        """Each row's cross-fitted error. A fit that cannot gain `least_gain` even on its own rows is not made."""
        rows = self.by_fold if reached is None else self.by_fold[reached[self.by_fold]]
        fixed = np.column_stack([*self.fixed, *own])
        stacked = np.vstack([term.T for term in (fixed, *self.offered, *offered)], dtype=float)
        terms = np.clip(standardised(stacked.take(rows, axis=1).T), -8, 8)
        left, is_test = self.left[self.rows[rows]], self.is_test[rows]
        data = np.vstack([np.ones(len(rows)), terms.T, left.T]).T
        forced, width = 1 + fixed.shape[1], 1 + terms.shape[1]
        folds = self.clusters[rows] % FOLDS
        parts = np.split(data, np.searchsorted(is_test * FOLDS + folds, np.arange(1, 2 * FOLDS)))
        grams = np.array([part.T @ part for part in parts]).reshape(2, FOLDS, data.shape[1], -1)
        best = self.plain
        fits = [(grams[1], is_test)] + ([] if is_test.all() else [(grams.sum(axis=0), np.ones_like(is_test))])
        for by_fold, is_fitted in fits:
            whole = by_fold.sum(axis=0)
            if whole[0, 0] < 2 * FEWEST_ROWS:
                continue
            if least_gain:
                missed = (left - data[:, :width] @ select(whole, forced, width))[is_test]
                if self.plain[rows][is_test].sum() - (missed**2).sum() < least_gain * self.plain[self.is_test].sum():
                    continue
            predicted = np.zeros_like(left)
            for fold in np.unique(folds):
                weights = select(whole - by_fold[fold], forced, width)
                used = np.flatnonzero(weights.any(axis=1))
                cells = data[:, used]
                if len(seen := cells[is_fitted & (folds != fold)]):
                    # One fold that lies beyond the others' range would otherwise undo the gain of all the rest.
                    held = np.clip(cells[folds == fold], seen.min(axis=0), seen.max(axis=0))
                    predicted[folds == fold] = held @ weights[used]
            errors = self.plain.copy()
            errors[rows] = ((left - np.clip(predicted, self.bounds[0][rows], self.bounds[1][rows])) ** 2).sum(axis=1)
            best = min(best, errors, key=self.tested) if is_test.any() else errors
        return np.asarray(best)


def select(gram: Array, forced: int, width: int) -> Array:
    """Least squares by forward selection, from the products of `width` terms and then the responses."""
    rows = gram[0, 0]
    # Terms that differ on only a few rows would otherwise get huge opposite weights, and fail wildly on others.
    ridge = RIDGE * rows + 1e-9
    factors = np.zeros((forced + MOST_TERMS, len(gram)))
    lower = np.linalg.cholesky(gram[:forced, :forced] + ridge * np.eye(forced))
    factors[:forced] = np.linalg.solve(lower, gram[:forced])
    spread = np.diag(gram) - (factors**2).sum(axis=0)
    toward = gram[:width, width:] - factors[:, :width].T @ factors[:, width:]
    chosen = list(range(forced))
    for step in range(forced, len(factors)):
        gains = np.where(spread[:width] > 20 * ridge, (toward**2).sum(axis=1) / spread[:width], 0)
        best = int(gains.argmax())
        if gains[best] * rows <= WORTH_ROWS * max(spread[width:].sum(), 1e-6 * np.trace(gram[width:, width:])):
            break
        factor = factors[step] = (gram[best] - factors[:, best] @ factors) / np.sqrt(spread[best])
        spread = spread - factor**2
        toward = toward - factor[:width, None] * factor[width:]
        chosen.append(best)
    weights = np.zeros((width, len(gram) - width))
    weights[chosen] = np.linalg.solve(gram[np.ix_(chosen, chosen)] + ridge * np.eye(len(chosen)), gram[chosen, width:])
    return weights


def unexplained(values: Array, basis: Array) -> Array:
    """What a line on the basis leaves of each column of values. A row with a blank value stays blank."""
    rows = np.flatnonzero(~np.isnan(values @ np.ones(values.shape[1], dtype=values.dtype)))
    left = np.full(values.shape[::-1], np.nan)
    if len(rows):
        across, along = (part.T if len(rows) == len(values) else part.T.take(rows, axis=1) for part in (basis, values))
        across, along = standardised(across.T.astype(float)).T, along - along.mean(axis=1, keepdims=True)
        gram = across @ across.T + 1e-9 * len(rows) * np.eye(len(across))
        left[:, rows if len(rows) < len(values) else slice(None)] = (
            along - np.linalg.solve(gram, across @ along.T).T @ across
        )
    return left.T


def curve(values: Array, knots: int = 6) -> Array:
    """Terms that let a linear model follow any smooth function of the values, and their blanks."""
    known = values[~np.isnan(values)]
    cuts = np.unique(np.quantile(known, np.linspace(0, 1, knots + 2)[:-1])) if len(known) else np.zeros(1)
    column = values[:, None]
    return np.column_stack([values, np.isnan(values), column > cuts, np.maximum(column - cuts[1:], 0)])
