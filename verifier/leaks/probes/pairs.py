"""A class that two or three columns give together: a lookup, an XOR, or a threshold on a difference or ratio."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from .columns import NEAR_LEAK_SKILL
from .combinations import MOST_TARGETS, Rule, name_all
from .facts import fact
from .judge import DETERMINES_NUMBER, LOOKUP_COVERAGE, judge
from .linear import formula
from .report import Report
from .signals import Array, Signal, joint_codes
from .skill import agreement, class_lookup, class_score, mean_lookup, number_score, standardised
from .task_rows import Rows, Target, TaskRows

# A lookup on a pair is a leak from this skill, if neither member has more than the second figure alone.
LOOKUP_SKILL, MEMBER_SKILL = 0.88, 0.7
# Two or three honest measurements often separate classes well, so a threshold on them must be all but perfect.
BOUNDARY_SKILL = 0.975
MOST_PAIRED = 24
MOST_LEVELS = 100


def probe(task: TaskRows, report: Report) -> None:
    for target, few in list(zip(task.sample.targets, task.small.targets, strict=True))[:MOST_TARGETS]:
        if target.kind != "text" and target.signal.filled.all():
            name_all(Search(task.sample, target, task.small, few, report).find, report)


class Search:
    """Screens on a few rows, once, and confirms on the whole sample."""

    def __init__(self, rows: Rows, target: Target, small: Rows, few: Target, report: Report) -> None:
        self.rows, self.target, self.report = rows, target, report
        self.lookups = screen_lookups(small, few)
        self.arithmetic = screen_arithmetic(small, few) if target.kind != "number" else []

    def find(self, left_out: set[str]) -> Rule | None:
        for check, sets in ((self.lookup, self.lookups), (self.boundary, self.arithmetic)):
            for names in [names for names in sets if not left_out & set(names)][:4]:
                if rule := check(names):
                    return rule
        return None

    def lookup(self, names: list[str]) -> Rule | None:
        signals, target = [self.rows.column(name) for name in names], self.target
        fit, scored = np.flatnonzero(~target.is_test), np.flatnonzero(target.is_test)
        for view in (cells_of, halves_of):
            cells = joint_codes(map(view, signals))
            if target.kind == "number" and target.numbers is not None:
                score = number_score(mean_lookup(cells, target.numbers)(fit, scored), target.numbers[scored])
                leak, figure = score.sure_skill >= DETERMINES_NUMBER, {"r2": score.skill}
            else:
                score = class_score(class_lookup(cells, target.codes)(fit, scored), target.codes[scored])
                leak, figure = score.skill >= LOOKUP_SKILL, {"share": score.accuracy}
            if leak and score.rows >= LOOKUP_COVERAGE * len(scored):
                alone = max(judge(signal, target).skill for signal in signals)
                if alone <= (0.2 if score.skill < 0.97 else MEMBER_SKILL):
                    return Rule(
                        names, fact("lookup", columns=[s.origin for s in signals], target=target.origin, **figure)
                    )
        return None

    def boundary(self, names: list[str]) -> Rule | None:
        matrix = np.column_stack([np.asarray(self.rows.column(name).numbers) for name in names])
        for signal in self.combined(names, matrix):
            verdict = judge(signal, self.target)
            needed = NEAR_LEAK_SKILL if self.report.withheld and len(names) == 2 else BOUNDARY_SKILL
            # A ratio is blank where it divides by 0, and the rows left over may be an easy few.
            if verdict.skill >= needed and signal.filled.mean() >= 0.8 and self.needs_all(names, verdict.skill):
                return Rule(names, verdict.claim)
        return None

    def needs_all(self, names: list[str], skill: float) -> bool:
        return all(1 - judge(self.rows.column(name), self.target).skill >= 4 * (1 - skill) for name in names)

    def combined(self, names: list[str], matrix: Array) -> Iterator[Signal]:
        if len(names) == 2:
            first, second = matrix.T
            results = {"-": first - second, "+": first + second, "*": first * second, "/": first / second}
            for sign, values in results.items():
                yield Signal.of_numbers(fact("formula", text=f"`{names[0]}` {sign} `{names[1]}`"), np.round(values, 9))
        if len(self.target.signal.levels) == 2:
            fit = ~self.target.is_test & ~np.isnan(matrix).any(axis=1)
            if fit.sum() > 40 and (matrix[fit].std(axis=0) > 0).all():
                weights = logistic(standardised(matrix[fit]), self.target.codes[fit]) / matrix[fit].std(axis=0)
                weights /= weights[np.abs(weights).argmax()]
                yield Signal.of_numbers(fact("formula", text=formula(names, weights, 0, False, 1)), matrix @ weights)


def cells_of(signal: Signal) -> Array:
    return signal.codes + 1 if len(signal.levels) <= MOST_LEVELS else halves_of(signal)


def halves_of(signal: Signal) -> Array:
    """A number's sign, or its side of the median."""
    if signal.numbers is None or len(signal.levels) <= 2:
        return signal.codes + 1
    positive = signal.numbers > 0
    return np.asarray(positive if 0.1 < positive.mean() < 0.9 else signal.ranks > 0.5).astype(int)


def screen_lookups(rows: Rows, target: Target) -> list[list[str]]:
    usable = {
        name: signal
        for name, signal in rows.columns.items()
        if len(signal.levels) > 1 and (signal.numbers is not None or len(signal.levels) <= MOST_LEVELS)
    }
    names, classes = list(usable), target.coarse + 1
    cells = {name: cells_of(signal) for name, signal in usable.items()}
    sets: list[tuple[str, ...]] = list(combinations(sorted(names, key=lambda n: cells[n].max())[:MOST_PAIRED], 2))
    if len(names) > MOST_PAIRED:
        # An XOR correlates with the product of its members, which one multiplication finds for every pair.
        halves = standardised(np.column_stack([halves_of(signal) for signal in usable.values()]).astype(float))
        strength = np.abs(np.triu((halves * standardised(classes[:, None] % 2.0)).T @ halves, 1))
        best = np.unravel_index(np.argsort(-strength, axis=None)[:20], strength.shape)
        sets += [(names[a], names[b]) for a, b in zip(*best, strict=True) if a != b]
        sets += list(combinations([name for name in names if len(usable[name].levels) > 2][-12:], 2))
    sets += list(combinations([name for name in names if len(usable[name].levels) == 2][-10:], 3))
    scored = []
    for members in dict.fromkeys(sets):
        joint = sum(cells[name] * (MOST_LEVELS + 2) ** at for at, name in enumerate(members))
        scored.append((agreement(np.asarray(joint), classes) - 0.05 * len(members), list(members)))
    return [members for score, members in sorted(scored, reverse=True) if score > 0.35]


def screen_arithmetic(rows: Rows, target: Target) -> list[list[str]]:
    """The pairs whose difference, sum, product or ratio best separates the classes, then the best triple."""
    numeric = {n: s.numbers for n, s in rows.columns.items() if s.numbers is not None and len(s.levels) > 2}
    if len(numeric) < 2:
        return []
    names, raw = list(numeric), np.column_stack(list(numeric.values()))
    labels = np.argsort(-target.signal.counts, kind="stable")[:80]
    members = (target.codes[:, None] == labels) / np.sqrt(target.signal.counts[labels] * len(rows))
    scored: dict[tuple[int, ...], float] = {}
    for data in (standardised(raw), standardised(np.log(np.abs(np.where(raw == 0, np.nan, raw))))):
        means = members.T @ data
        total, between = data.T @ data / len(data), means.T @ means
        own = np.diag(between)
        separation = np.nan_to_num((own[:, None] + own - 2 * total * between) / (1 - total**2), posinf=0, neginf=0)
        separation = np.triu(np.where(np.abs(total) < 1 - 1e-9, separation, 0), 1)
        for flat in np.argsort(-separation, axis=None)[:12]:
            pair = tuple(map(int, np.unravel_index(flat, separation.shape)))
            if pair[0] < pair[1] and separation[pair] > 0.1:
                scored[pair] = max(scored.get(pair, 0), separation[pair] - 0.5 * own[list(pair)].max())
    sets = [[names[at] for at in pair] for pair in sorted(scored, key=lambda pair: -scored[pair])]
    data = standardised(raw)
    if len(labels) == 2 and 3 <= len(names) <= 60:
        sets.insert(min(3, len(sets)), [names[at] for at in np.argsort(-np.abs(logistic(data, target.codes)))[:3]])
    if len(names) <= 60:
        # A product of signed parts shows neither in the columns nor in their logarithms.
        signs = np.nan_to_num(np.sign(raw))
        strength = np.abs(np.triu((signs * standardised(members[:, :1])).T @ signs, 1)) / len(rows)
        if strength.max() > 0.6:
            sets.insert(0, [names[at] for at in np.unravel_index(strength.argmax(), strength.shape)])
    return sets


def logistic(matrix: Array, classes: Array) -> Array:
    """The weights of a barely regularised logistic regression, by Newton's method."""
    design = np.column_stack([matrix, np.ones(len(matrix))])
    weights, ridge = np.zeros(design.shape[1]), 1e-4
    for _ in range(14):
        chance = 1 / (1 + np.exp(-design @ weights))
        curvature = (design.T * (chance * (1 - chance))) @ design + ridge * np.eye(len(weights))
        weights += np.linalg.solve(curvature, design.T @ (classes - chance) - ridge * weights)
    return weights[:-1]
