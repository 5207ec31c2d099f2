import json
from pathlib import Path

import numpy as np

from . import (
    adversary,
    arithmetic,
    columns,
    files,
    groups,
    linear,
    media,
    missingness,
    order,
    pairs,
    pieces,
    sample,
    tokens,
    votes,
)
from .facts import fact
from .report import Report
from .task_rows import MOST_TARGETS, TaskRows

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
    groups,
    order,
    sample,
    files,
    adversary,
]


def main() -> None:
    # Blanks are NaN and constant columns have no spread, so these are expected, and handled where they arise.
    np.seterr(all="ignore")
    task, report = TaskRows(), Report()
    for module in PROBES:
        module.probe(task, report)
    if not task.is_complete:
        report.not_checked.append(fact("some-rows-probed", rows=len(task.rows)))
    if len(task.plan["scoring"]["targets"]) > MOST_TARGETS:
        report.not_checked.append(fact("some-targets-probed", targets=MOST_TARGETS))
    # `default` turns NumPy's scalars into plain numbers.
    text = json.dumps(report.to_json(), default=lambda number: number.item())
    Path("report.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
