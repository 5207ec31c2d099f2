"""Scores cases.json with the Python twins that exports ship, and writes scores.json: null where a metric has none."""

import importlib
import json
import sys
from pathlib import Path

sys.path.append("shipped")
TWINS = importlib.import_module("heldout_grader.metrics").METRICS
types = importlib.import_module("heldout_grader.scoring")


def score(case):
    scoring = types.Scoring(**{name: value for name, value in case["scoring"].items() if name != "format"})
    if scoring.metric not in TWINS:
        return None
    try:
        return float(TWINS[scoring.metric](types.Comparison(**{**case, "scoring": scoring})))
    except Exception as error:
        return repr(error)


cases = json.loads(Path("cases.json").read_text())
Path("scores.json").write_text(json.dumps([score(case) for case in cases]))
