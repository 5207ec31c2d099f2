#!/bin/sh
# Writes the submission's reward. Outside Harbor: test.sh SUBMISSION LOG_FOLDER
set -eu
submission=${1:-/app/submission.csv}
logs=${2:-/logs/verifier}
case $submission in /*) ;; *) submission=$PWD/$submission ;; esac

# A reward that the agent left behind must not count. If the grader fails there is none, which Harbor reports as an error.
mkdir -p "$logs"
rm -rf "$logs/reward.txt" "$logs/reward.json"
reward=$(cd "$(dirname "$0")" && python3 -B -E -s -X utf8 -m heldout_grader.reward "$submission")
echo "$reward" >"$logs/reward.txt"
