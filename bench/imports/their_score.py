"""Scores a JSON list of submissions with MLE-bench's and MLE-Dojo's own code, and prints the results."""

import contextlib
import importlib
import importlib.util
import json
import sys
from pathlib import Path
from typing import Any

import pandas as pd


def mle_bench(request: dict[str, str]) -> Any:
    utils, helpers = (importlib.import_module(f"mlebench.{name}") for name in ("utils", "grade_helpers"))
    grader = helpers.Grader(request["name"], f"mlebench.competitions.{request['name']}.grade:grade")
    return grader(utils.read_csv(request["submission"]), utils.load_answers(Path(request["answers"])))


def mle_dojo(request: dict[str, str]) -> Any:
    metric = importlib.import_module("mledojo.competitions").get_metric(request["name"])()
    submission, answers = pd.read_csv(request["submission"]), pd.read_csv(request["answers"])
    try:
        metric.validate_submission(submission, answers)
        return metric.evaluate(answers, submission)
    except Exception:
        return None


def main() -> None:
    bench, dojo = sys.argv[1:]
    sys.path[:0] = [bench, dojo]
    # The package's own __init__ would import its agents and their clients.
    if package := importlib.util.find_spec("mledojo"):
        sys.modules["mledojo"] = importlib.util.module_from_spec(package)
    with contextlib.redirect_stdout(sys.stderr):
        scores = [(mle_bench if one["format"] == "mle-bench" else mle_dojo)(one) for one in json.load(sys.stdin)]
    print(json.dumps([None if score is None else float(score) for score in scores]))


if __name__ == "__main__":
    main()
