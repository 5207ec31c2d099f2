"""Solves a task with AutoGluon: `peer.py PRESET SECONDS SEED`, in a folder that holds `input/`."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import pandas as pd
from autogluon.tabular import TabularPredictor

METRICS = {"rmse": "root_mean_squared_error", "mae": "mean_absolute_error", "qwk": "quadratic_kappa"}

preset, seconds, seed = sys.argv[1], float(sys.argv[2]), int(sys.argv[3])
task = json.loads(Path("input/task.json").read_text())
(target,), id_column, wanted = task["targets"], task["idColumn"], task["prediction"]
text_columns = [id_column] if wanted == "number" else [id_column, target]
train, test = (
    pd.read_csv(f"input/{name}.csv", dtype=dict.fromkeys(text_columns, str), keep_default_na=False, na_values=[""])
    for name in ("train", "test")
)

# AutoGluon has no multi-label problem, so each set of labels is one class.
problem = "regression" if wanted == "number" else "binary" if train[target].nunique() == 2 else "multiclass"


def fit(**settings: Any) -> Any:
    cores = len(os.sched_getaffinity(0))
    return TabularPredictor(
        target,
        problem_type=problem,
        eval_metric=METRICS.get(task["metric"], task["metric"]),
        positive_class=task.get("positiveClass") if problem == "binary" else None,
        learner_kwargs={"random_state": seed},
    ).fit(train.drop(columns=id_column), presets=preset, time_limit=seconds, num_cpus=cores, **settings)


try:
    predictor = fit()
except AssertionError:
    # Without Ray it crashes when its trial of stacking finishes no model. It gets its whole time again, unstacked.
    predictor = fit(dynamic_stacking=False, num_stack_levels=0)

features = test.drop(columns=id_column)
if wanted == "class-probabilities":
    submission = predictor.predict_proba(features)
elif wanted == "probability":
    submission = predictor.predict_proba(features, as_multiclass=False).to_frame(target)
else:
    submission = predictor.predict(features).to_frame(target)
submission.insert(0, id_column, test[id_column])
submission.to_csv("submission.csv", index=False)
