"""Runs exported graders on the jobs in input/jobs.json as their harnesses do, and writes results.json."""

import importlib
import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pandas as pd


class InvalidSubmissionError(Exception):
    pass


class CompetitionMetrics:
    def __init__(self, higher_is_better):
        self.higher_is_better = higher_is_better


for name in ("mlebench.grade_helpers", "mledojo.metrics.base"):
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name]).update(InvalidSubmissionError=InvalidSubmissionError, CompetitionMetrics=CompetitionMetrics)


def outcome(grade, refusal):
    try:
        return grade()
    except refusal as error:
        return str(error)


def shared(folder, files):
    """One copy of the exported package serves every metric; only its settings change."""
    shutil.copyfile(folder / "scoring.json", "heldout_grader/scoring.json")
    frames, reward = (importlib.import_module(f"heldout_grader.{name}") for name in ("frames", "reward"))
    answers = pd.read_csv(folder / "for_pandas.csv")
    return [
        {
            "score": outcome(lambda file=file: frames.grade_frames(pd.read_csv(file), answers), frames.RefusalError),
            "reward": reward.reward_for(file, folder),
        }
        for file in files
    ]


def mle_bench(folder, files):
    sys.path.append(str(folder / "mlebench/competitions"))
    grade = importlib.import_module(f"{folder.name}.grade").grade
    answers = pd.read_csv(folder / "prepared/private/answers.csv")
    prepare = importlib.import_module(f"{folder.name}.prepare").prepare
    prepare(raw=folder / "prepared", public=Path(folder.name, "public"), private=Path(folder.name, "private"))
    assert pd.read_csv(Path(folder.name, "private/answers.csv")).equals(answers)
    return [
        {"score": outcome(lambda file=file: grade(pd.read_csv(file), answers), InvalidSubmissionError)}
        for file in files
    ]


def mle_dojo(folder, files):
    spec = importlib.util.spec_from_file_location("no.such.package.metric", folder / "utils/metric.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    metric, answers = module.HeldoutMetrics(), pd.read_csv(folder / "data/private/test_answer.csv")

    def grade(file):
        metric.validate_submission(pd.read_csv(file), answers)
        return metric.evaluate(y_true=answers, y_pred=pd.read_csv(file))

    return [{"score": outcome(lambda file=file: grade(file), InvalidSubmissionError)} for file in files]


def harbor(folder, files):
    """Each run finds both kinds of reward file, as an agent might leave them."""
    results = []
    for file in files:
        logs = Path("logs")
        logs.mkdir(exist_ok=True)
        (logs / "reward.txt").write_text("1")
        (logs / "reward.json").write_text('{"reward": 1}')
        path = f"{Path(sys.executable).parent}{os.pathsep}/usr/bin:/bin"
        run = subprocess.run(["sh", folder / "tests/test.sh", file, logs], env={"PATH": path}, capture_output=True)
        rewards = [float(left.read_text()) for left in logs.iterdir()]
        results.append({"rewards": rewards, "failed": run.returncode != 0})
    return results


def files_only(folder, files):
    shutil.copyfile(folder / "scoring.json", "heldout_grader/scoring.json")
    return [{"reward": importlib.import_module("heldout_grader.reward").reward_for(file, folder)} for file in files]


request = json.loads(Path("input/jobs.json").read_text())
root = Path("input").absolute()
shutil.copytree(root / request["package"], "heldout_grader", copy_function=shutil.copyfile)
runners = {"shared": shared, "files": files_only, "mle-bench": mle_bench, "mle-dojo": mle_dojo, "harbor": harbor}
results = [
    runners[job["kind"]](root / job["folder"], [root / file for file in job["files"]]) for job in request["jobs"]
]
Path("results.json").write_text(json.dumps(results))
