"""Two steps of arithmetic that give a numeric target, such as (total - fee) / price or price * count + fee."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .combinations import MOST_TARGETS, Rule, name_all
from .facts import fact
from .linear import formula, least_squares, pair_fits
from .report import Report
from .signals import Array
from .skill import FEWEST_ROWS, correlation, number_score, standardised
from .task_rows import Rows, Target, TaskRows

# Above the threshold for a plain sum, since far more rules are tried.
DETERMINES = 0.995
# Blanks blur the search, so a pair that fits this well is tried on its filled rows.
PROMISING = 0.7
SEARCH_ROWS, MOST_COLUMNS = 500, 64


@dataclass(frozen=True)
class LastStep:
    """How the target comes from one column and an inner term, which is a sum or a product of two more."""

    spelling: str
    inner_is_product: bool
    inner: Callable[[Array, Array], Array]
    """From the target and the column."""
    target: Callable[[Array, Array], Array]
    """From the inner term and the column."""


LAST_STEPS = [
    LastStep("({inner}) / `{column}`", False, np.multiply, np.divide),
    LastStep("({inner}) * `{column}`", False, np.divide, np.multiply),
    LastStep("`{column}` / ({inner})", False, lambda y, column: column / y, lambda inner, column: column / inner),
    LastStep("{inner} + `{column}`", True, np.subtract, np.add),
    LastStep("{inner} - `{column}`", True, np.add, np.subtract),
]


def probe(task: TaskRows, report: Report) -> None:
    rows = task.small
    for target in rows.targets[:MOST_TARGETS]:
        if target.is_ordered and target.numbers is not None:
            name_all(Search(rows, target, target.numbers).find, report)


class Search:
    def __init__(self, rows: Rows, target: Target, values: Array) -> None:
        self.target, self.values = target, values
        numeric = [(n, s) for n, s in rows.columns.items() if len(s.levels) > 2]
        numeric.sort(key=lambda entry: -len(entry[1].levels))
        self.columns = {name: signal.numbers for name, signal in numeric if signal.numbers is not None}

    def find(self, left_out: set[str]) -> Rule | None:
        names = [name for name in self.columns if name not in left_out][:MOST_COLUMNS]
        if len(names) < 3:
            return None
        matrix = np.column_stack([self.columns[name][:SEARCH_ROWS] for name in names])
        for step in LAST_STEPS:
            terms = standardised(linearised(matrix, step))
            inners = standardised(linearised(step.inner(self.values[:SEARCH_ROWS, None], matrix), step))
            between = terms.T @ terms / len(terms)
            for at, toward in enumerate(inners.T @ terms / len(terms)):
                fits = pair_fits(between, toward)
                # Two terms that are the column itself would fit whatever the target is.
                fits[at], fits[:, at] = 0, 0
                pair = [names[place] for place in np.unravel_index(fits.argmax(), fits.shape)]
                if fits.max() >= PROMISING and (rule := self.check(step, names[at], pair)):
                    fewer = (self.check(step, names[at], [name]) for name in pair)
                    return next(filter(None, fewer), rule)
        return None

    def check(self, step: LastStep, outer: str, names: list[str]) -> Rule | None:
        column, parts = self.columns[outer], np.column_stack([self.columns[name] for name in names])
        inner = step.inner(self.values, column)
        terms, wanted = linearised(parts, step), linearised(inner, step)
        rows = np.flatnonzero(~np.isnan(terms.sum(axis=1) + wanted))
        if len(rows) < 4 * FEWEST_ROWS:
            return None
        fit, scored = rows[::2], rows[1::2]
        weights, constant = least_squares(terms[fit], wanted[fit])
        predicted, sign = terms[scored] @ weights + constant, 1.0
        if step.inner_is_product:
            signs = np.sign(parts).prod(axis=1)
            sign = float(np.sign((signs * np.sign(inner))[fit].sum()))
            predicted = sign * signs[scored] * np.exp(predicted)
        predicted, values = step.target(predicted, column[scored]), self.values[scored]
        score = number_score(predicted, values)
        if not np.isfinite(predicted).all() or score.rows < len(scored) or not score.skill >= DETERMINES:
            return None
        # A column that is nearly enough alone has been judged alone.
        if any(1 - correlation(own[scored], values) ** 2 < 5 * (1 - score.skill) for own in (column, *parts.T)):
            return None
        text = formula(names, weights, constant, step.inner_is_product, float(wanted[fit].std()))
        rule = step.spelling.format(inner=f"-{text}" if sign < 0 else text, column=outer)
        return Rule([*names, outer], fact("formula-gives", formula=rule, target=self.target.origin, r2=score.skill))


def linearised(values: Array, step: LastStep) -> Array:
    """Products are sums of logarithms. What has no finite value becomes a blank."""
    values = np.log(np.abs(values)) if step.inner_is_product else values
    return np.where(np.isfinite(values), values, np.nan)
