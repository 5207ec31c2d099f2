"""One column for each class, such as its votes or its score, of which the largest or smallest names the class."""

import numpy as np

from .combinations import MOST_TARGETS
from .facts import fact, named_column, scope
from .judge import DETERMINES_CLASS
from .report import Report
from .skill import class_score, standardised
from .task_rows import TaskRows

MOST_COLUMNS = 200


def probe(task: TaskRows, report: Report) -> None:
    rows = task.sample
    for target in rows.targets[:MOST_TARGETS]:
        numeric = {n: s.numbers for n, s in rows.columns.items() if s.numbers is not None and n not in report.withheld}
        classes, known = len(target.signal.levels), target.signal.filled
        if not 2 < classes <= len(numeric) <= MOST_COLUMNS:
            continue
        names, matrix, truth = list(numeric), np.column_stack(list(numeric.values()))[known], target.codes[known]
        # A line for each class weighs its own column most, even where all the columns share a large common part.
        weights = np.linalg.lstsq(standardised(matrix), standardised(np.eye(classes)[truth]), rcond=None)[0]
        for sign, which in ((1, "largest"), (-1, "smallest")):
            chosen = (sign * weights).argmax(axis=0)
            score = class_score(np.nan_to_num(sign * matrix[:, chosen], nan=-np.inf).argmax(axis=1), truth)
            if max(score.skill, score.plain_skill) >= DETERMINES_CLASS:
                columns = list(dict.fromkeys(names[at] for at in chosen))
                signal = fact("extreme", which=which, columns=[named_column(name) for name in columns])
                claim = fact("gives", signal=signal, target=target.origin, share=score.accuracy, among=scope())
                report.withhold("target-from-columns", claim, columns)
                break
