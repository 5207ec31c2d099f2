"""Learns whether a column is a sensible target, whether it is the natural one, and whether it would give a target away.

Each is the mean logit of a logistic regression and of boosted trees, over the figures of `pipeline/study/figures.ts`
and the roles that were predicted without the table's package. `pipeline/study/risks.ts` lays out the same inputs.
"""

from collections import Counter, defaultdict
from typing import Any

import lightgbm
import numpy as np
from scipy import special
from sklearn.linear_model import LogisticRegression

from .roles import FOLDS, NATURAL, OUTCOME, ROLES, Array

Example = dict[str, Any]

RISKS = ["sensible", "natural", "leak"]
LEAST_LOGIT = -8
VIEW_WEIGHTS = {"card": 1, "plain": 0.3, "bare": 0.3, "moved": 0.1, "moved bare": 0.1}
USUAL_WIDTH = 10
TREES = 200
BOOSTING = {
    "objective": "binary",
    "learning_rate": 0.05,
    "num_leaves": 14,
    "min_data_in_leaf": 60,
    "feature_fraction": 0.3,
    "lambda_l2": 10,
    "max_bin": 63,
    "use_missing": False,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}


def is_sensible(labels: list[str]) -> bool:
    return "outcome" in labels and "censored" not in labels


def is_natural(labels: list[str]) -> bool:
    return is_sensible(labels) and "natural" in labels


def is_leak(labels: list[str]) -> bool:
    return "lag" not in labels and ("after" in labels or ("outcome" in labels and "known" not in labels))


def tree_of(node: dict[str, Any]) -> Any:
    """A leaf is a number. A branch is its input, its threshold, and the trees for at most that and for more."""
    if "leaf_value" in node:
        return round(node["leaf_value"] / 2, 4)
    branches = [tree_of(node[side]) for side in ("left_child", "right_child")]
    return [node["split_feature"], round(node["threshold"], 4), *branches]


def cross_fit(inputs: Array, truth: Array, weights: Array, folds: Array) -> tuple[list[dict[str, Any]], Array]:
    """A model without each fold and then one with all, and each row's probability from the one that lacks its fold."""
    centre, spread = inputs.mean(axis=0), inputs.std(axis=0) + 0.01
    models, chances = [], np.zeros(len(truth))
    for fold in range(FOLDS + 1):
        rows, held = folds != fold, folds == fold
        linear = LogisticRegression(C=0.03, max_iter=300).fit(
            (inputs[rows] - centre) / spread, truth[rows], weights[rows]
        )
        slopes = linear.coef_[0] / spread / 2
        intercept = linear.intercept_[0] / 2 - slopes @ centre
        trees = lightgbm.train(BOOSTING, lightgbm.Dataset(inputs[rows], truth[rows], weight=weights[rows]), TREES)
        if held.any():
            boosted = np.asarray(trees.predict(inputs[held], raw_score=True)) / 2
            chances[held] = special.expit(inputs[held] @ slopes + intercept + boosted)
        models.append(
            {
                "weights": np.append(slopes, intercept).round(5).tolist(),
                "trees": [tree_of(tree["tree_structure"]) for tree in trees.dump_model()["tree_info"]],
            }
        )
    return models, chances


def standing(own: Array, rivals: Array) -> list[float]:
    """How one of a table's possible targets compares with the others, its own other forms aside."""
    logs = np.vstack([own, rivals])
    naturals, outcomes = logs[:, NATURAL], np.exp(logs[:, OUTCOME])
    lead = naturals[0] - naturals[1:].max(initial=LEAST_LOGIT)
    share = naturals[0] - np.logaddexp.reduce(naturals)
    rank = np.log1p((naturals > naturals[0]).sum())
    return [lead, max(lead, 0), share, rank, outcomes[0], np.log(outcomes.sum()), outcomes.mean()]


def train_risks(examples: list[Example], logits: Array, folds: Array) -> list[dict[str, Any]]:
    logs = logits.copy()
    logs[:, : len(ROLES)] = special.log_softmax(logs[:, : len(ROLES)], axis=1)
    logs = np.maximum(logs, LEAST_LOGIT)
    views: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for row, example in enumerate(examples):
        if "measured" in example:
            views[example["table"], example["kind"]][example["name"]] = row

    def own(row: int) -> list[float]:
        return [*logs[row], *examples[row]["figures"], *examples[row]["measured"]]

    def rivals(row: int, rows: list[int]) -> list[int]:
        return [other for other in rows if other != row and examples[other]["name"] not in examples[row]["forms"]]

    def weight_of(row: int) -> float:
        return VIEW_WEIGHTS[examples[row]["kind"]]

    usable = [[row for row in view.values() if examples[row]["isUsable"]] for view in views.values()]
    targets = [row for rows in usable for row in rows]
    inputs = np.array([own(row) + standing(logs[row], logs[rivals(row, rows)]) for rows in usable for row in rows])
    # A wide table would otherwise count for many.
    weights = np.array([weight_of(row) * min(1.5, (USUAL_WIDTH / len(rows)) ** 0.7) for rows in usable for row in rows])
    (sensible, chances), (natural, _) = (
        cross_fit(inputs, np.array([holds(examples[row]["labels"]) for row in targets]), weights, folds[targets])
        for holds in (is_sensible, is_natural)
    )

    pairs = [
        (row, view[target], figures)
        for view in views.values()
        for row in view.values()
        for target, figures in examples[row]["pairs"].items()
        if "key" not in examples[row]["labels"]
    ]
    counts = Counter(row for row, _, _ in pairs)
    leak, risks = cross_fit(
        np.array(
            [
                [*own(row), *logs[target], *examples[target]["measured"], *(logs[row] - logs[target]), *figures]
                for row, target, figures in pairs
            ]
        ),
        np.array([is_leak(examples[row]["labels"]) for row, _, _ in pairs]),
        np.array([weight_of(row) / counts[row] for row, _, _ in pairs]),
        folds[[row for row, _, _ in pairs]],
    )

    for kind in ("card", "bare"):
        found = [(chance, examples[row]) for chance, row in zip(chances, targets, strict=True)]
        for least in (0.7, 0.8, 0.9):
            taken = [is_sensible(each["labels"]) for chance, each in found if each["kind"] == kind and chance >= least]
            print(
                f"{kind}: of {len(taken)} targets with a chance of {least} or more, {np.mean(taken):.3f} are sensible"
            )
    leaks = np.array([is_leak(examples[row]["labels"]) for row, _, _ in pairs])
    for least in (0.1, 0.5):
        caught, lost = (np.mean(risks[rows] >= least) for rows in (leaks, ~leaks))
        print(f"a risk of {least} or more: {caught:.2f} of the leaks, and {lost:.2f} of the honest inputs")
    return [dict(zip(RISKS, models, strict=True)) for models in zip(sensible, natural, leak, strict=True)]
