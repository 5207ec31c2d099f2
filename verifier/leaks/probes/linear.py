"""A sum, difference, product or ratio of a few columns that gives a numeric target."""

from dataclasses import dataclass

import numpy as np

from .combinations import MOST_TARGETS, Rule, name_all
from .facts import fact, scope
from .others import OtherColumns
from .report import Report
from .signals import Array
from .skill import FEWEST_ROWS, correlation, number_score, standardised
from .task_rows import Rows, Target, TaskRows

# The R² from which a set of up to this many columns gives the target. An honest model may be good, given many.
DETERMINES = ((4, 0.99), (30, 0.998))
# From this R², a few columns are a leak if they lean on each other and leave this much less than all others do.
SUSPICIOUS_SKILL, JUMP, ENTANGLED = 0.965, 8, 0.3
# A rule that is exact on this share of rows is a leak, whatever the other rows hold.
EXACT_SHARE = 0.3
SEARCH_ROWS = 1_500
MOST_EXACT_COLUMNS = 40


@dataclass(frozen=True)
class Space:
    """Columns and a target, as they are or as logarithms, in which products and ratios are linear."""

    names: list[str]
    matrix: Array
    values: Array
    is_log: bool


def probe(task: TaskRows, report: Report) -> None:
    rows = task.sample
    for target in rows.targets[:MOST_TARGETS]:
        if target.numbers is not None:
            name_all(Search(rows, target, target.numbers).find, report)


class Search:
    def __init__(self, rows: Rows, target: Target, values: Array) -> None:
        self.target, self.others = target, OtherColumns(rows, target)
        numeric = {n: s.numbers for n, s in rows.columns.items() if s.numbers is not None and len(s.levels) > 1}
        self.spaces: list[tuple[Space, str]] = []
        if len(numeric) < 2:
            return
        matrix, known = np.column_stack(list(numeric.values())), ~np.isnan(values)
        for mask, part in ((known, "all"), (known & target.is_test, "test")):
            self.spaces.append((Space(list(numeric), matrix[mask], values[mask], False), part))
            nonzero = mask & (values != 0)
            if len(target.signal.levels) > 2:
                logs = np.log(np.abs(np.where(matrix[nonzero] == 0, np.nan, matrix[nonzero])))
                self.spaces.append((Space(list(numeric), logs, np.log(np.abs(values[nonzero])), True), part))

    def find(self, left_out: set[str]) -> Rule | None:
        for space, part in self.spaces:
            usable = np.flatnonzero([name not in left_out for name in space.names])
            if len(usable) < 2 or len(space.values) < 2 * FEWEST_ROWS:
                continue
            head = slice(0, 2 * SEARCH_ROWS, 2) if len(space.values) > 200 else slice(None)
            for chosen in candidate_sets(space.matrix[head][:, usable], space.values[head]):
                if rule := self.check(space, usable[chosen], part, left_out):
                    return rule
            if rule := self.exact_pair(space, usable[:MOST_EXACT_COLUMNS], part):
                return rule
        return None

    def check(self, space: Space, chosen: Array, part: str, left_out: set[str]) -> Rule | None:
        complete = ~np.isnan(space.matrix[:, chosen]).any(axis=1)
        matrix, values = space.matrix[:, chosen][complete], space.values[complete]
        if len(values) < 2 * FEWEST_ROWS + 4 * len(chosen):
            return None
        predicted = np.empty(len(values))
        for half in (0, 1):
            weights, constant = least_squares(matrix[half::2], values[half::2])
            predicted[1 - half :: 2] = matrix[1 - half :: 2] @ weights + constant
        score, names = number_score(predicted, values), [space.names[at] for at in chosen]
        skill = score.skill if part == "all" else score.sure_skill
        if skill < SUSPICIOUS_SKILL:
            return None
        # A column that is nearly enough alone has been judged alone, and a slight gain does not make a rule.
        alone = max(correlation(column, values) ** 2 for column in matrix.T)
        if 1 - alone < 5 * (1 - skill):
            return None
        if not any(len(chosen) <= most and skill >= needed for most, needed in DETERMINES):
            entangled = np.abs(np.corrcoef(matrix.T) - np.eye(len(chosen))).max() >= ENTANGLED
            jump = 1 - self.others.skill_without({*names, *left_out}) >= JUMP * (1 - skill)
            if len(chosen) > 3 or not entangled or not jump:
                return None
        weights, constant = least_squares(matrix, values)
        rule = formula(names, weights, constant, space.is_log, float(values.std()))
        exact = np.abs(matrix @ weights + constant - values).max() <= 1e-6 * values.std()
        if not exact:
            return Rule(names, fact("formula-gives", formula=rule, target=self.target.origin, r2=score.skill))
        among = scope(part, None if complete.all() else fact("filled"))
        return Rule(names, fact("equals", signal=rule, target=self.target.origin, share=1, among=among))

    def exact_pair(self, space: Space, usable: Array, part: str) -> Rule | None:
        """A plain sum or difference that holds on only some rows, which least squares would miss."""
        if self.target.kind != "number":
            return None
        _, inverse, counts = np.unique(space.values, return_inverse=True, return_counts=True)
        telling = np.flatnonzero(counts[inverse] < 0.1 * len(inverse))[:200]
        if len(telling) < 2 * FEWEST_ROWS:
            return None
        matrix, values = space.matrix[np.ix_(telling, usable)].T, space.values[telling]
        tolerance = 1e-4 * values.std()
        matrix = np.where(np.abs(matrix) > tolerance, matrix, np.nan)
        for sign in (1, -1):
            shares = (np.abs(matrix[:, None] + sign * matrix[None] - values) <= tolerance).mean(axis=2)
            np.fill_diagonal(shares, 0)
            if shares.max() >= EXACT_SHARE:
                names = [space.names[usable[at]] for at in np.unravel_index(shares.argmax(), shares.shape)]
                rule = formula(names, np.array([1, sign]), 0, space.is_log, 1)
                return Rule(
                    names, fact("equals", signal=rule, target=self.target.origin, share=shares.max(), among=scope(part))
                )
        return None


def candidate_sets(matrix: Array, values: Array) -> list[Array]:
    """Small sets that fit well, smallest first. Parts that cancel show only together, so pairs come first."""
    data = standardised(np.column_stack([matrix, values]))
    gram = data.T @ data / len(data)
    paired = pair_fits(gram[:-1, :-1], gram[:-1, -1])
    pair = [int(at) for at in np.unravel_index(paired.argmax(), paired.shape)]
    width = len(paired)
    start = list(range(width)) if width <= min(120, len(data) // 4) else grow(gram, pair, min(40, len(data) // 4))
    sets = [pair] if pair[0] != pair[1] else []
    sets += shrink(gram, start)
    if np.isnan(matrix).any():
        sets += complete_pairs(matrix, values)
    return [np.array(sorted(chosen)) for chosen in sorted(sets, key=len)]


def pair_fits(between: Array, toward: Array) -> Array:
    """The R² of every pair of columns, from their correlations with each other and with the target."""
    paired = (toward[:, None] ** 2 + toward**2 - 2 * between * np.outer(toward, toward)) / (1 - between**2)
    paired[np.abs(between) > 1 - 1e-9] = 0
    np.fill_diagonal(paired, 0)
    return np.asarray(np.nan_to_num(paired))


def grow(gram: Array, chosen: list[int], size: int) -> list[int]:
    """Forward selection, by sweeping each chosen column out of the rest."""
    factors, kept = np.zeros((0, len(gram))), []
    for step in range(size):
        left = np.diag(gram) - (factors**2).sum(axis=0)
        toward = gram[-1] - factors[:, -1] @ factors
        gains = np.where(left > 1e-9, toward**2 / left, 0)[:-1]
        best = chosen[step] if step < len(chosen) else int(gains.argmax())
        if left[best] > 1e-9:
            factors = np.vstack([factors, (gram[best] - factors[:, best] @ factors) / np.sqrt(left[best])])
            kept.append(best)
    return kept


def shrink(gram: Array, chosen: list[int]) -> list[list[int]]:
    """Backward elimination. Gives the sets at which dropping one more column would double the error."""
    chosen, found = list(chosen), []
    while len(chosen) >= 2:
        inverse = np.linalg.inv(gram[np.ix_(chosen, chosen)] + 1e-10 * np.eye(len(chosen)))
        weights = inverse @ gram[chosen, -1]
        left, costs = 1 - weights @ gram[chosen, -1], weights**2 / np.diag(inverse)
        if left > 0.2:
            break
        if costs.min() > max(left, 1e-7):
            found.append(list(chosen))
        del chosen[int(costs.argmin())]
    return found[-6:]


def complete_pairs(matrix: Array, values: Array) -> list[list[int]]:
    """Blanks blur a rule, so the search is repeated on the rows where each of the patchiest columns is filled."""
    blank = np.isnan(matrix)
    found = []
    for at in np.argsort(-blank.sum(axis=0), kind="stable")[:4]:
        rows = ~blank[:, at]
        if 2 * FEWEST_ROWS <= rows.sum() < 0.995 * len(rows):
            usable = np.flatnonzero(~blank[rows].any(axis=0))
            if len(usable) >= 2:
                found += [usable[chosen].tolist() for chosen in candidate_sets(matrix[rows][:, usable], values[rows])]
    return found


def least_squares(matrix: Array, values: Array) -> tuple[Array, float]:
    centre, scale = matrix.mean(axis=0), np.where(matrix.std(axis=0) > 0, matrix.std(axis=0), 1)
    weights = np.linalg.lstsq((matrix - centre) / scale, values - values.mean(), rcond=None)[0] / scale
    return weights, float(values.mean() - centre @ weights)


def formula(names: list[str], weights: Array, constant: float, is_log: bool, spread: float) -> str:
    text = ""
    for name, weight in sorted(zip(names, weights, strict=True), key=lambda term: term[1] < 0):
        size = f"{abs(weight):.3g}"
        if is_log:
            text += f" {'/' if weight < 0 else '*'} `{name}`{'' if size == '1' else f'^{size}'}"
        else:
            text += f" {'-' if weight < 0 else '+'} {'' if size == '1' else f'{size} * '}`{name}`"
    if abs(constant) > 0.005 * spread:
        text += f" * {np.exp(constant):.4g}" if is_log else f" {'-' if constant < 0 else '+'} {abs(constant):.4g}"
    return ("1" + text if text.startswith(" /") else text).removeprefix(" + ").removeprefix(" * ").strip()
