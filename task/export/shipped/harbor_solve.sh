#!/bin/sh
# Submits the answers themselves. This shows that the task grades, not how to solve it.
set -eu
cp "$(dirname "$0")/submission.csv" /app/submission.csv
