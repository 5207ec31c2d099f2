"""Submits the task's sample submission."""

import shutil

shutil.copyfile("input/sample_submission.csv", "submission.csv")
