"""Calls a task's own metric.py on each case in input/cases.json, and writes results.json."""

import importlib
import json
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

Score = Callable[[pd.DataFrame, pd.DataFrame], Any]


def load_metric() -> Score:
    sys.modules.pop("metric", None)
    score: Score = importlib.import_module("metric").score
    return score


def complaint_without_answers(submission: pd.DataFrame) -> str | None:
    """What a fresh copy of the metric says when the submission stands in for the answers."""
    try:
        load_metric()(submission.copy(), submission.copy())
    except Exception as error:
        return str(error)
    return None


def judge(score: Score, answers: pd.DataFrame, submission: pd.DataFrame) -> dict[str, Any]:
    try:
        result = score(answers.copy(), submission.copy())
    except ValueError as error:
        complaint = str(error)
    else:
        if not math.isfinite(result):
            sys.exit(f"score() returned {result}")
        return {"kind": "scored", "score": float(result)}

    # If the answers themselves are refused, the fault is the task's, and this raises.
    score(answers.copy(), answers.copy())
    # A complaint could quote an answer. It is passed on only if the metric makes it without seeing any.
    return {"kind": "refused", "complaint": complaint if complaint == complaint_without_answers(submission) else None}


def main() -> None:
    request = json.loads(Path("input/cases.json").read_text(encoding="utf-8"))
    id_column, *targets = request["columns"]

    def frame(cells: list[list[str]]) -> pd.DataFrame:
        table = pd.DataFrame(cells, columns=targets, dtype=str)
        table.insert(0, id_column, request["ids"])
        return table

    score = load_metric()
    answers = frame(request["answers"])
    submissions = [frame(cells) for cells in request["submissions"]]
    results = []
    for case in request["cases"]:
        rows = case.get("rows", slice(None))
        pair = (table.iloc[rows].reset_index(drop=True) for table in (answers, submissions[case["submission"]]))
        results.append(judge(score, *pair))
    Path("results.json").write_text(json.dumps(results), encoding="utf-8")


if __name__ == "__main__":
    main()
