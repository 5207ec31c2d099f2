"""Calls an imported competition's grader on each case in input/cases.json."""

import copy
import json
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from .harnesses import GRADER, HARNESSES, Harness
from .older_libraries import restore_older_behaviour
from .verdicts import NoScoreError, Verdict, crashed, load_or_exit, refused, scored, write_results

INPUT = Path("input")
STAND_INS = Path(__file__).parent / "stand_ins"


def judge(load: Callable[[], Harness], submission: Any, answers: Any, works: Callable[[], bool]) -> Verdict:
    """`works` says whether the grader can score anything: if not, its ValueError or NaN is no submission's doing."""
    try:
        harness = load()
        result = harness.grade(submission.copy(), copy.deepcopy(answers))
        verdict = scored(result)
        return verdict if harness.decimals is None else verdict | {"rounded": float(round(result, harness.decimals))}
    except (Exception, SystemExit) as error:
        deliberate = any(kind.__name__ == "InvalidSubmissionError" for kind in type(error).__mro__)
        if not deliberate and not (isinstance(error, ValueError | NoScoreError) and works()):
            return crashed(error) | {"scoresOthers": works()}
        if isinstance(error, NoScoreError):
            return {"kind": "refused", "complaint": None, "undefined": True}
        return refused(error, lambda: load().grade(submission.copy(), submission.copy()))


def resampled(table: pd.DataFrame, rows: list[int], id_column: str) -> pd.DataFrame:
    """Graders match rows by id, so rows that are drawn twice need ids of their own."""
    drawn = table.iloc[rows].reset_index(drop=True)
    return drawn if len(set(rows)) == len(rows) else drawn.assign(**{id_column: range(len(rows))})


def main() -> None:
    restore_older_behaviour()
    # The real harness may be installed, but its own imports are not wanted. Any other real package is preferred.
    sys.path.insert(0, str(STAND_INS / "harnesses"))
    sys.path += [str(GRADER), str(STAND_INS / "packages")]
    request = json.loads((INPUT / "cases.json").read_text(encoding="utf-8"))

    def load() -> Harness:
        return HARNESSES[request["harness"]](request["entry"])

    harness = load_or_exit(load)
    read = cache(lambda name: harness.read(INPUT / name))

    @cache
    def works() -> bool:
        verdicts = (judge(load, read(name), read(request["answers"]), lambda: False) for name in request["references"])
        return any(verdict["kind"] == "scored" for verdict in verdicts)

    verdicts = []
    for case in request["cases"]:
        submission, answers = read(case["submission"]), read(request["answers"])
        if "rows" in case:
            submission, answers = (resampled(one, case["rows"], submission.columns[0]) for one in (submission, answers))
        verdicts.append(judge(load, submission, answers, works))
    direction = {} if harness.higher_is_better is None else {"higherIsBetter": harness.higher_is_better}
    write_results(verdicts=verdicts, **direction)


if __name__ == "__main__":
    main()
