"""Solves a task with LightGBM's defaults, in a folder that holds `input/`. Texts become TF-IDF columns."""

import json
from pathlib import Path
from typing import Any

import lightgbm
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

task = json.loads(Path("input/task.json").read_text())
(target,), id_column, wanted = task["targets"], task["idColumn"], task["prediction"]
train, test = (
    pd.read_csv(f"input/{name}.csv", dtype={id_column: str, target: str}, keep_default_na=False, na_values=[""])
    for name in ("train", "test")
)
rows = pd.concat([train.drop(columns=target), test], ignore_index=True).drop(columns=id_column)

columns = []
for _, values in rows.items():
    if pd.api.types.is_numeric_dtype(values):
        columns.append(values.to_frame())
    elif values.nunique() > 255 and values.astype(str).str.contains(" ").mean() > 0.5:
        columns.append(pd.DataFrame(TfidfVectorizer(max_features=500).fit_transform(values.fillna("")).toarray()))
    else:
        columns.append(values.astype("category").to_frame())
table = pd.concat(columns, axis=1, ignore_index=True)
seen, unseen = table.iloc[: len(train)], table.iloc[len(train) :]

predictions: Any
if wanted == "number":
    predictions = lightgbm.LGBMRegressor(verbosity=-1).fit(seen, train[target].astype(float)).predict(unseen)
else:
    # Each set of labels is one class, and classes too rare to learn are left out.
    common = train[target].isin(train[target].value_counts().index[:100])
    model = lightgbm.LGBMClassifier(verbosity=-1)
    model.fit(seen[common], train[target][common])
    chances = pd.DataFrame(model.predict_proba(unseen), columns=model.classes_)
    predictions = chances[task["positiveClass"]] if wanted == "probability" else chances.idxmax(axis=1)
pd.DataFrame({id_column: test[id_column], target: predictions}).to_csv("submission.csv", index=False)
