"""Fits the models that `SETTINGS` names and writes the submission."""

import json

from .answers import write_submission
from .data import load_data
from .features import build_features
from .models import Learner

SETTINGS = json.loads("{}")

if __name__ == "__main__":
    task_data = load_data()
    task_features = build_features(task_data, SETTINGS["letters"])
    write_submission(task_data, Learner(task_features, task_data.training_rows, SETTINGS))
