"""Prints the reward for a submission file. Usage: python -m heldout_grader.reward SUBMISSION

It runs in the folder that holds answers.csv, anchors.json and any metric.py.
"""

import json
import sys
from contextlib import redirect_stdout
from itertools import pairwise
from pathlib import Path
from typing import Any

from .files import open_submission, parse
from .grading import score_submission
from .scoring import RefusalError, Scoring, load_scoring


def reward_of(score: float, anchors: dict[str, Any], scoring: Scoring) -> float:
    """Piecewise linear from 0 at `blind` to 1 at `perfect`: through `points`, or else through 0.5 at `baseline`."""
    sign = 1 if scoring.higher_is_better else -1
    blind, baseline, perfect = (sign * float(anchors[name]) for name in ("blind", "baseline", "perfect"))
    merit = sign * score
    if merit <= blind:
        return 0.0
    if merit >= perfect:
        return 1.0
    points = [(sign * float(point["score"]), float(point["reward"])) for point in anchors.get("points", [])]
    for (start, low), (end, high) in pairwise(points):
        if start < merit <= end:
            return low + (high - low) * (merit - start) / (end - start)
    if not blind < baseline < perfect:
        return (merit - blind) / (perfect - blind)
    if merit > baseline:
        return 0.5 + (merit - baseline) / (perfect - baseline) / 2
    return (merit - blind) / (baseline - blind) / 2


def reward_for(submission: Path, folder: Path) -> float:
    """An invalid submission earns 0. A broken task raises, so that it is not mistaken for a poor answer."""
    scoring = load_scoring()
    _, *key = parse((folder / "answers.csv").read_bytes().decode())
    source = (folder / "metric.py").read_text(encoding="utf-8-sig") if scoring.prediction == "custom" else ""
    anchors = json.loads((folder / "anchors.json").read_text(encoding="utf-8"))
    try:
        score = score_submission(open_submission(submission, scoring, len(key)), scoring, key, source)
    except RefusalError as refusal:
        print(f"Invalid submission: {refusal}")
        return 0.0
    print(f"{scoring.metric}: {score!r}")
    return reward_of(score, anchors, scoring)


if __name__ == "__main__":
    # Only the reward goes to standard output, whatever a custom metric prints.
    with redirect_stdout(sys.stderr):
        reward = reward_for(Path(sys.argv[1]), Path.cwd())
    print(repr(reward))
