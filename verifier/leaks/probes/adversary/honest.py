"""The honest model: a row's own cells, and what the training rows say of its keys."""

from __future__ import annotations

from dataclasses import dataclass

import lightgbm
import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import Ridge

from ..signals import Array
from ..skill import standardised
from ..task_rows import Target
from .table import FOLDS, LARGEST_ENTITY, MOST_LEVELS, Table, is_worded, key_of

MOST_FITTED_ROWS, MOST_INPUTS, MOST_TEXTS, MOST_CHARACTERS = 4_000, 60, 10, 400
TREES = 40
BOOSTING = {
    "learning_rate": 0.2,
    "num_leaves": 12,
    "max_bin": 63,
    "min_data_in_leaf": 15,
    "lambda_l2": 5,
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "verbosity": -1,
}
# Seasons that a counter of days, months or hours may hold without a column that says so.
PERIODS = (7, 12, 24)
# How many rows' worth of doubt a key's mean is given. The training rows choose among these.
PRIORS = (0.3, 2, 10)


@dataclass(frozen=True)
class Honest:
    """Predictions for every row, none of them made with that row's label or with any test label."""

    linear: Array
    from_cells: Array
    with_keys: Array
    inputs: Array


def responses_of(target: Target, is_clipped: bool = True) -> Array | None:
    """The target as columns of numbers, whose squared errors add up to one error: for classes, the Brier score."""
    signal = target.signal
    if target.kind == "text":
        return None
    if target.numbers is not None and (target.is_ordered or len(signal.levels) == 2):
        # A few wild values would otherwise hold most of the error.
        is_clipped = is_clipped and target.kind == "number"
        low, high = np.nanquantile(target.numbers, [0.003, 0.997]) if is_clipped else (-np.inf, np.inf)
        values = np.clip(target.numbers, low, high)
        return np.where(np.isnan(values), np.nanmean(values), values)[:, None]
    held = [set(word.split()) if target.kind == "label-set" else {word} for word in signal.words]
    counts: dict[str, int] = {}
    for labels, count in zip(held, signal.counts, strict=True):
        for label in sorted(labels):
            counts[label] = counts.get(label, 0) + count
    commonest = sorted(counts, key=lambda label: -counts[label])[:MOST_LEVELS]
    marks = np.array([[label in labels for label in commonest] for labels in [*held, set()]], dtype=float)
    return np.asarray(marks[signal.codes])


def fit_honest(table: Table, truth: Array) -> Honest:
    fitted = table.shuffled[~table.is_test[table.shuffled]][:MOST_FITTED_ROWS]
    inputs = inputs_of(table, truth, fitted)
    # Beyond the training rows' range a line is a guess.
    scaled = np.clip(standardised(np.clip(inputs, np.nanmin(inputs[fitted], 0), np.nanmax(inputs[fitted], 0))), -5, 5)
    words = words_of(table)
    linear, boosted = np.zeros_like(truth), np.zeros_like(truth)
    fold = np.where(table.is_test, -1, table.clusters % FOLDS % 3)
    for held in np.unique(fold):
        fit, rows = fitted[fold[fitted] != held], np.flatnonzero(fold == held)
        fit = fit if len(fit) >= 10 else fitted
        centre, mean = scaled[fit].mean(axis=0), truth[fit].mean(axis=0)
        centred = scaled[fit] - centre
        weights = np.linalg.solve(centred.T @ centred + 5 * np.eye(len(centre)), centred.T @ (truth[fit] - mean))
        line = (scaled - centre) @ weights + mean
        linear[rows] = line[rows]
        left = truth[fit] - line[fit] / 2
        # The trees start from half of the line: they need not learn a slope in steps, and can still overrule it.
        data = lightgbm.Dataset(inputs[fit], left[:, 0], params=BOOSTING).construct()
        for at in range(truth.shape[1]):
            trees = TREES if truth.shape[1] <= 3 else TREES // 2
            model = lightgbm.train(BOOSTING, data.set_label(left[:, at]), trees, keep_training_booster=True)
            boosted[rows, at] = line[rows, at] / 2 + model.predict(inputs[rows], num_threads=1)
        if words is not None:
            read = Ridge(alpha=1, solver="sparse_cg", tol=1e-2).fit(words[fit], truth[fit] - line[fit])
            linear[rows] += read.predict(words[rows]).reshape(len(rows), -1)
    apart, left = (boosted - linear)[fitted], (truth - linear)[fitted]
    from_cells = linear + np.clip((apart * left).sum() / ((apart**2).sum() or 1), 0, 1) * (boosted - linear)
    return Honest(linear, from_cells, with_keys(table, truth, from_cells), scaled)


def inputs_of(table: Table, truth: Array, fitted: Array) -> Array:
    parts = [field.matrix for field in table.fields if field.is_honest]
    for days in list(table.dates.values())[:2]:
        parts.append(np.column_stack([days % 1, np.floor(days) % 7, days % 365.25]))
    for name in table.task.plan["keys"] if table.split == "time" else ():
        if name in table.signals and name not in table.dates and (steps := table.signals[name].numbers) is not None:
            parts.append(steps[:, None] % np.array(PERIODS))
    if (query := table.task.plan["scoring"].get("queryColumn")) in table.signals:
        # A ranking is made for a whole list at once, so the list's length is given.
        parts.append(1 / key_of(table.signals[query]).sizes)
    inputs = np.column_stack([np.zeros(len(truth)), *parts])
    if inputs.shape[1] > MOST_INPUTS:
        related = np.abs(standardised(inputs[fitted]).T @ standardised(truth[fitted])).max(axis=1)
        inputs = inputs[:, np.argsort(-related, kind="stable")[:MOST_INPUTS]]
    return inputs


def words_of(table: Table) -> sparse.csr_matrix | None:
    hasher = HashingVectorizer(n_features=2**14, alternate_sign=False, norm=None, binary=True)
    parts = []
    names = [n for n, s in table.signals.items() if n not in table.content and n not in table.hidden and is_worded(s)]
    for name in [*table.prose, *names][:MOST_TEXTS]:
        signal = table.signals[name]
        counts = hasher.transform([*(text[:MOST_CHARACTERS] for text in signal.words), ""])
        if name in names:
            # The common words of a short name, such as "Pale Ale", are fair. A rare one may be a family's surname.
            counts = counts.multiply(counts[signal.codes].getnnz(axis=0) > LARGEST_ENTITY).tocsr()
        parts.append(TfidfTransformer().fit_transform(counts)[signal.codes])
    if len(table.prose) >= 2:
        # What two texts share is the honest clue in a task on pairs.
        parts.append(sparse.csr_matrix(3 * parts[0].multiply(parts[1]).sum(axis=1)))
    return sparse.hstack(parts, format="csr") if parts else None


def with_keys(table: Table, truth: Array, predicted: Array) -> Array:
    """Adds, key by key, the mean error of the key's other training rows, where that helps."""
    training = ~table.is_test
    for key in table.keys:
        if table.is_hidden(key) and table.is_entity(key):
            continue
        if not key.total(training[:, None])[table.is_test].any():
            continue
        left = truth - predicted
        known = np.where(training[:, None], left, 0)
        sums, counts = key.total(known) - known, key.count_of_others(training)
        shifts = [sums / (counts + prior) for prior in PRIORS]
        errors = [((left - shift)[training] ** 2).sum() for shift in shifts]
        if min(errors) < 0.995 * (known**2).sum():
            predicted = predicted + shifts[int(np.argmin(errors))]
    return predicted
