"""Calls a task's own metric.py on each case in input/cases.json."""

import importlib
import json
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from .verdicts import Verdict, crashed, load_or_exit, refused, scored, write_results

Score = Callable[[pd.DataFrame, pd.DataFrame], Any]


def load_metric() -> Score:
    sys.modules.pop("metric", None)
    score: Score = importlib.import_module("metric").score
    return score


def works(score: Score, answers: pd.DataFrame) -> bool:
    """Whether the metric scores the answers, both as they are and each moved to the next row."""
    moved = answers.iloc[[-1, *range(len(answers) - 1)]].reset_index(drop=True)
    moved[answers.columns[0]] = answers.iloc[:, 0]
    try:
        return all(math.isfinite(score(answers.copy(), table.copy())) for table in (answers, moved))
    except Exception:
        return False


def judge(score: Score, answers: pd.DataFrame, submission: pd.DataFrame) -> Verdict:
    try:
        try:
            result = score(answers.copy(), submission.copy())
        except ValueError as error:
            # If the answers themselves are refused, the fault is the task's, and this raises.
            score(answers.copy(), answers.copy())
            return refused(error, lambda: load_metric()(submission.copy(), submission.copy()))
        return scored(result)
    except Exception as error:
        # A fault is nobody's loss, so a submission must not be able to cause one in a metric that works.
        return {"kind": "refused", "complaint": None} if works(score, answers) else crashed(error)


def main() -> None:
    score = load_or_exit(load_metric)
    request = json.loads(Path("input/cases.json").read_text(encoding="utf-8"))
    id_column, *targets = request["columns"]

    def frame(cells: list[list[str]]) -> pd.DataFrame:
        table = pd.DataFrame(cells, columns=targets, dtype=str)
        table.insert(0, id_column, request["ids"])
        return table

    answers = frame(request["answers"])
    submissions = [frame(cells) for cells in request["submissions"]]
    verdicts = []
    for case in request["cases"]:
        rows = case.get("rows", slice(None))
        pair = [table.iloc[rows].reset_index(drop=True) for table in (answers, submissions[case["submission"]])]
        verdict = judge(score, *pair)
        if verdict["kind"] != "scored" and pair[0][id_column].duplicated().any():
            # A metric that matches rows by id cannot take a resample until each row has its own.
            verdict = judge(score, *(table.assign(**{id_column: table.index.astype(str)}) for table in pair))
        verdicts.append(verdict)
    write_results(verdicts=verdicts)


if __name__ == "__main__":
    main()
