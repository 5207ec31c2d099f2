"""Puts exports through another harness's own code. Usage: peers.py FORMAT EXPORTS JOBS.json RESULTS.json

Each job is an export's name and some submission files. Each result is the direction that the harness took, and a figure
for each file: its score, or for Harbor its reward. An invalid submission has no score.
"""

import importlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Result = dict[str, Any]


def member(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)


def mle_bench(exports: Path, name: str, files: list[Path]) -> Result:
    competition = member("mlebench.registry", "Registry")(exports).get_competition(name)
    assert member("mlebench.data", "is_dataset_prepared")(competition)
    assert member("mlebench.data", "is_valid_prepare_fn")(competition.prepare_fn)
    checksums = member("mlebench.utils", "load_yaml")(competition.checksums)
    for side, folder in (("public", competition.public_dir), ("private", competition.private_dir)):
        assert member("mlebench.data", "generate_checksums")(folder) == checksums[side]
    reports = [member("mlebench.grade", "grade_csv")(file, competition) for file in files]
    for file, report in zip(files, reports, strict=True):
        is_valid, message = member("mlebench.grade", "validate_submission")(file, competition)
        assert is_valid == report.valid_submission, message
    direction = "lower" if reports[0].is_lower_better else "higher"
    return {"direction": direction, "figures": [report.score for report in reports]}


def mle_dojo(exports: Path, name: str, files: list[Path]) -> Result:
    metric = member("mledojo.competitions", "get_metric")(name)
    assert member("mledojo.competitions", "get_prepare")(name)
    competition = member("mledojo.gym.competition", "Competition")(name, exports / name / "data", metric_class=metric)
    interface = member("mledojo.gym.interface", "CodeExecutionInterface")()
    results = [interface._process_submission(competition, file, file.parent) for file in files]
    for file, result in zip(files, results, strict=True):
        assert file.stem != "perfect" or result["position_score"]["avg_score"] == 1, result
    direction = "higher" if metric().higher_is_better else "lower"
    return {"direction": direction, "figures": [result.get("raw_score") for result in results]}


def harbor(exports: Path, name: str, files: list[Path]) -> Result:
    task = member("harbor.models.task.task", "Task")(exports / name)
    findings = member("harbor.lint.task", "lint_task")(exports / name)
    # An image's digest can only be had from a registry, which exporting never asks.
    assert all(finding.rule == "unpinned-image" for finding in findings), findings
    verifier = member("harbor.models.task.verifier_mode", "resolve_verifier_environment_definition")
    assert verifier(task.config, task.paths).directory == task.paths.tests_dir
    rewards = []
    for file in files:
        logs = Path(tempfile.mkdtemp())
        subprocess.run([task.paths.test_path, file, logs], check=True, capture_output=True)
        rewards.append(float((logs / "reward.txt").read_text()))
        shutil.rmtree(logs)
    return {"direction": task.config.metadata["direction"], "figures": rewards}


def main(format_name: str, exports: str, jobs: str, results: str) -> None:
    run = {"mle-bench": mle_bench, "mle-dojo": mle_dojo, "harbor": harbor}[format_name]
    found = [run(Path(exports), name, list(map(Path, files))) for name, files in json.loads(Path(jobs).read_text())]
    Path(results).write_text(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
