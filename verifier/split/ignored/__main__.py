"""Reads training rows in a random order from `rows/rows.csv`. It measures; the caller judges."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from .entities import Table, measure_entities
from .honest import target_matrix
from .times import measure_time


def main() -> None:
    plan = json.loads(Path("plan.json").read_text(encoding="utf-8"))
    types: dict[str, Any] = {name: float if numeric else "Int64" for name, numeric in plan["numeric"].items()}
    rows = pd.read_csv("rows/rows.csv", dtype=types)
    y, features = target_matrix(rows["target"]), rows[plan["features"]]
    known = rows[plan["features"] + plan["joined"]]
    times = [measure_time(known, y, rows[time["name"]], time["dated"]) for time in plan["times"]]
    classes = 0 if plan["numeric"]["target"] else rows["target"].nunique()
    table = Table(features, y, classes, pd.factorize(rows["unit"])[0])
    entities = measure_entities(table, known, plan["entities"], plan["occasions"])
    Path("measured.json").write_text(json.dumps({"times": times, "entities": entities}), encoding="utf-8")


if __name__ == "__main__":
    main()
