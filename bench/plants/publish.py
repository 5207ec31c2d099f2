"""Turns a task in memory into files."""

import json
import os
import re
from pathlib import Path

import pandas as pd

from .task import ANSWERS, DESCRIPTION, SAMPLE, SPEC, SPLIT_KEYS, TEST, TRAIN, Task

Content = Path | bytes


def tables_of(task: Task) -> dict[str, pd.DataFrame]:
    """The task's own tables, before any edit."""
    train, test = task.rows[~task.in_test], task.rows[task.in_test]
    public = [name for name in task.rows if name not in task.hidden]
    query = [task.spec["queryColumn"]] if "queryColumn" in task.spec else []
    tables = {
        TRAIN: train[public],
        TEST: test[[name for name in public if name not in task.targets]],
        SAMPLE: test[[task.id]].join(pd.DataFrame(task.guess, index=test.index)),
        ANSWERS: test[[task.id, *query, *task.targets]],
    }
    if task.hidden:
        tables[SPLIT_KEYS] = task.rows[[task.id, *task.hidden]]
    return {path: table.reset_index(drop=True) for path, table in tables.items()}


def describe(task: Task) -> str:
    """A description that agrees with the task as it now stands."""
    story = task.description.split("\n## Goal\n")[0].strip()
    section = re.search(r"^## Evaluation\n(.*?)(?=^## |\Z)", task.description, re.MULTILINE | re.DOTALL)
    evaluation = task.evaluation or (section[1].strip() if section else f"The metric is `{task.spec['metric']}`.")
    meanings = dict(re.findall(r"^\| `(.+?)` \| \w+ \| (.*?) \|", task.description, re.MULTILINE)) | task.meanings
    columns = [f"| `{name}` | {meanings.get(name, '')} |" for name in task.rows if name not in task.hidden]
    sides = [side["file"] for side in task.spec.get("sideTables", [])]
    keys = ", ".join(f"`{name}`" for name in task.split_keys if name not in task.hidden)
    split = f"by {task.split_kind}{keys and f' ({keys})'}" if task.split_keys else "at random"
    targets = ", ".join(f"`{name}`" for name in task.targets)
    sample = tables_of(task)[SAMPLE].head(3).to_csv(index=False)
    source = re.findall(r"^## Source\n.*", task.description.strip(), re.MULTILINE | re.DOTALL)
    sections = [
        story,
        f"## Goal\n\nPredict {targets} for each row of `test.csv`. Rows were split {split}.",
        "## Files\n\n"
        + "\n".join(f"- `{name}`" for name in ["train.csv", "test.csv", "sample_submission.csv", *sides]),
        "## Columns\n\n| Column | Meaning |\n| --- | --- |\n" + "\n".join(columns),
        f"## Evaluation\n\n{evaluation}",
        f"## Submission\n\nWrite a header and one row for each `{task.id}` of `test.csv`.\n\n```\n{sample}```",
        *source,
    ]
    return "\n\n".join(sections) + "\n"


def render(task: Task) -> dict[str, Content]:
    """Every file of the task, by path. Media that no row names any longer are left out."""
    files: dict[str, Content | pd.DataFrame] = {
        SPEC: json.dumps(task.spec, indent=2).encode(),
        DESCRIPTION: describe(task).encode(),
        **tables_of(task),
    }
    named = {f"public/{path}" for column in task.media for path in task.cells(column)}
    for path, content in task.files.items():
        if path in named or not (isinstance(content, Path) and path.startswith("public/media/")):
            files[path] = content
    for path, change in task.edits:
        table = files[path]
        assert isinstance(table, pd.DataFrame), f"{path} is not a table."
        files[path] = edited = change(table.copy())
        assert not edited.equals(table), f"An edit left {path} as it was."
    assert task.omitted <= files.keys(), f"Cannot omit {task.omitted}: there is no such file."
    return {path: encode(task, content) for path, content in files.items() if path not in task.omitted}


def encode(task: Task, content: Content | pd.DataFrame) -> Content:
    if not isinstance(content, pd.DataFrame):
        return content
    text: str = content.to_csv(index=False, **task.dialect)
    return text.encode(task.dialect.get("encoding", "utf-8"))


def write_files(folder: Path, files: dict[str, Content], modified: dict[str, float]) -> None:
    """Only creates files, so that nothing is ever written through a link to the base task."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        is_media = name.startswith("public/") and path.suffix != ".csv"
        if isinstance(content, Path) and is_media and name not in modified:
            path.hardlink_to(content)
            continue
        with path.open("xb") as file:
            file.write(content.read_bytes() if isinstance(content, Path) else content)
        if name in modified:
            os.utime(path, (modified[name], modified[name]))
