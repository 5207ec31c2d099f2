"""The outcome of one call to a metric, in the shape that metric-job.ts reads."""

import json
import math
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

Verdict = dict[str, Any]
Loaded = TypeVar("Loaded")


class NoScoreError(Exception):
    """The metric returned NaN or an infinity."""


def scored(result: Any) -> Verdict:
    if not math.isfinite(result):
        raise NoScoreError(f"it returned {result}")
    return {"kind": "scored", "score": float(result)}


def place_of(error: BaseException) -> str:
    """The last line of the task's own code on the way to an error."""
    here = Path.cwd().resolve()
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename).resolve()
        if path.is_file() and (path.parent == here or here / "grader" in (path.parent, *path.parents)):
            return f" at {path.name}, line {frame.lineno}: {frame.line}"
    return ""


def crashed(error: BaseException) -> Verdict:
    """An exception's words can quote an answer, so they are kept apart."""
    failure = str(error) if isinstance(error, NoScoreError) else type(error).__name__ + place_of(error)
    return {"kind": "crashed", "failure": failure, "words": str(error)}


def refused(error: BaseException, without_answers: Callable[[], object]) -> Verdict:
    """A complaint is passed on only if the metric makes it without seeing any answer."""
    complaint = None
    try:
        without_answers()
    except Exception as again:
        complaint = str(error) if str(again) == str(error) else None
    return {"kind": "refused", "complaint": complaint}


def write_results(**results: Any) -> None:
    Path("results.json").write_text(json.dumps(results), encoding="utf-8")


def load_or_exit(load: Callable[[], Loaded]) -> Loaded:
    """The code has been given no answers yet, so all that it says can be shown."""
    try:
        return load()
    except (Exception, SystemExit) as error:
        write_results(unloadable=f"{type(error).__name__}: {error}{place_of(error)}")
        sys.exit()
