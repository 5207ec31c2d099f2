"""The scripted model's solution. It needs no library, so that a node costs milliseconds."""

import csv
from pathlib import Path

FEATURE = "x1"
SHRINK = 1.0

train, test = (list(csv.DictReader(Path(f"input/{name}.csv").read_text().splitlines())) for name in ("train", "test"))
mean = sum(float(row["y"]) for row in train) / len(train)
slope = sum(float(row[FEATURE]) * (float(row["y"]) - mean) for row in train) / len(train)
rows = [f"{row['id']},{mean + SHRINK * slope * float(row[FEATURE])}\n" for row in test]
Path("submission.csv").write_text("".join(["id,y\n", *rows]))
