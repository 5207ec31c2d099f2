import json
from pathlib import Path

import numpy as np

from . import (
    arithmetic,
    columns,
    files,
    groups,
    linear,
    media,
    missingness,
    neighbours,
    order,
    pairs,
    pieces,
    sample,
    tokens,
    totals,
    votes,
)
from .report import Report
from .study import MOST_TARGETS, Study

# The most specific come first: a column that one probe names is left out of the later ones.
PROBES = [
    media,
    columns,
    missingness,
    tokens,
    pieces,
    linear,
    arithmetic,
    votes,
    pairs,
    neighbours,
    totals,
    groups,
    order,
    sample,
    files,
]


def main() -> None:
    # Blanks are NaN and constant columns have no spread, so these are expected, and handled where they arise.
    np.seterr(all="ignore")
    study, report = Study(), Report()
    for module in PROBES:
        module.probe(study, report)
    if not study.is_complete:
        report.not_checked.append(
            f"Joins, totals and neighbouring rows were probed on {len(study.rows):,} of the rows, not on all."
        )
    if len(study.plan["scoring"]["targets"]) > MOST_TARGETS:
        report.not_checked.append(f"Only the first {MOST_TARGETS} targets were probed for leaks.")
    Path("report.json").write_text(json.dumps(report.to_json()), encoding="utf-8")


if __name__ == "__main__":
    main()
