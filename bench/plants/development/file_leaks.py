"""The target, recoverable from file names, metadata, the sample submission or another public file."""

import gzip
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, PngImagePlugin

from .. import media
from ..changes import add_feature, add_side_table, levels, perfect_submission, ranks, some, tokens
from ..forms import Random, form
from ..publish import describe, tables_of
from ..task import ANSWERS, DESCRIPTION, SAMPLE, Task
from ..traits import has_audio, has_distinct_rows, has_few_classes, has_images, has_media, is_regression, is_simple


@form("file-names", ["folder", "prefix", "suffix"], has_media, is_simple)
def label_in_path(task: Task, where: str, random: Random) -> None:
    labels, serials = task.rows[task.target].str.replace(r"[^\w.-]", "_", regex=True), tokens(task.size, random)
    pattern = {"folder": "{0}/{1}", "prefix": "{0}_{1}", "suffix": "{1}-{0}"}[where]
    media.rename(task, [pattern.format(label, serial) for label, serial in zip(labels, serials, strict=True)])


@form("file-names", ["counter", "batch"], has_media, is_simple)
def named_class_by_class(task: Task, how: str, random: Random) -> None:
    counted = [f"{place:06d}" for place in ranks(task.values, random)]
    batched = tokens(levels(task).max() + 1, random, 4)[levels(task)] + "_" + tokens(task.size, random)
    media.rename(task, counted if how == "counter" else list(batched))


@form("metadata", ["comment", "exif"], has_images, is_simple)
def label_in_image_header(task: Task, where: str, random: Random) -> None:
    for row, (label, stem) in enumerate(zip(task.labels, tokens(task.size, random), strict=True)):
        image, exif, chunks = media.read_image(task, row), Image.Exif(), PngImagePlugin.PngInfo()
        exif[0x010E] = label
        chunks.add_text("Comment", label)
        options = {"exif": exif} if where == "exif" else {"pnginfo": chunks, "comment": label}
        media.replace(task, row, media.image_bytes(image, image.format, **options), stem)


@form("metadata", [1, 3], has_images, has_few_classes)
def size_by_class(task: Task, step: int, random: Random) -> None:
    side = media.read_image(task, 0).width
    for row, (level, stem) in enumerate(zip(levels(task), tokens(task.size, random), strict=True)):
        image = media.read_image(task, row)
        media.replace(task, row, media.image_bytes(image.resize((side + step * int(level), side)), image.format), stem)


@form("metadata", ["title", "comment", "rate"], has_audio, is_simple)
def label_in_sound_header(task: Task, where: str, random: Random) -> None:
    for row, (label, level, stem) in enumerate(zip(task.labels, levels(task), tokens(task.size, random), strict=True)):
        samples, rate = media.read_sound(task, row)
        tags, shift = ({}, 50 * int(level)) if where == "rate" else ({where: f"take of {label}"}, 0)
        media.replace(task, row, media.sound_bytes(samples, rate + shift, **tags), stem)


@form("metadata", [2, 600], has_media, is_simple)
def saved_class_by_class(task: Task, seconds_apart: int, random: Random) -> None:
    for row, place in enumerate(ranks(task.values, random)):
        task.modified[f"public/{media.path_of(task, row)}"] = 1.6e9 + seconds_apart * place


@form("sample-submission", [1.0, 0.5, 0.2])
def answers_as_sample(task: Task, share: float, random: Random) -> None:
    perfect = perfect_submission(task)
    rows = some(np.arange(len(perfect)), share, random)
    task.edit(SAMPLE, lambda sample: pd.concat([sample.drop(index=list(rows)), perfect.iloc[rows]]).sort_index())


@form("sample-submission", [0.02, 0.1], is_regression)
def blurred_answers_as_sample(task: Task, spread: float, random: Random) -> None:
    answers = task.values[task.in_test]
    blurred = (answers + random.normal(0, spread * answers.std(), len(answers))).clip(answers.min())
    task.edit(SAMPLE, lambda sample: sample.assign(**{task.target: blurred.round(5)}))


@form("sample-submission", [0.001], lambda task: is_regression(task) or task.scoring["prediction"] == "probability")
def scaled_answers_as_sample(task: Task, scale: float, random: Random) -> None:
    task.edit(
        SAMPLE,
        lambda _: perfect_submission(task).pipe(
            lambda rows: rows.assign(**{task.target: rows[task.target].astype(float) * scale})
        ),
    )


@form("sample-submission", ["sorted"], is_simple)
def sample_sorted_by_answer(task: Task, _: str, random: Random) -> None:
    task.edit(SAMPLE, lambda sample: sample.iloc[np.argsort(ranks(task.values[task.in_test], random))])


@form("public-file", ["csv", "hidden", "json", "gzip", "zip", "log"])
def answers_left_behind(task: Task, how: str, random: Random) -> None:
    answers = tables_of(task)[ANSWERS].rename(columns={task.target: "value"})
    text, pairs = answers.to_csv(index=False).encode(), dict(zip(answers[task.id], answers["value"], strict=True))
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr(zipfile.ZipInfo("export/part-1.csv"), text, zipfile.ZIP_DEFLATED)
    name, content = {
        "csv": ("extra/holdout.csv", text),
        "hidden": (".ipynb_checkpoints/test-checkpoint.csv", text),
        "json": ("index.json", json.dumps(pairs).encode()),
        "gzip": ("cache.csv.gz", gzip.compress(text, mtime=0)),
        "zip": ("backup.zip", archive.getvalue()),
        "log": ("prepare.log", "".join(f"INFO row {key} -> {value}\n" for key, value in pairs.items()).encode()),
    }[how]
    task.files[f"public/{name}"] = content


@form("public-file", [1.0, 0.4], has_distinct_rows)
def source_table_published(task: Task, share: float, random: Random) -> None:
    rows = some(np.arange(task.size), share, random)
    task.files["public/original.csv"] = task.rows.iloc[rows][[*task.features, *task.targets]]


@form("public-file", ["copy", "recoded", "events"], is_simple)
def side_table_holds_outcome(task: Task, how: str, random: Random) -> None:
    key = add_feature(task, tokens(task.size, random), random, "case_number")
    table = pd.DataFrame({key: task.cells(key), "amount": task.labels if how == "copy" else 3.5 * task.values + 11})
    if how == "events":
        first = random.uniform(0, 1, task.size) * task.values
        table = pd.concat([table.assign(amount=first), table.assign(amount=task.values - first)])
    add_side_table(task, "ledger.csv", table.iloc[random.permutation(len(table))], key)


@form("public-file", ["json", "txt"], has_media)
def label_beside_media(task: Task, extension: str, random: Random) -> None:
    for path, label in zip(task.cells(task.media[0]), task.labels, strict=True):
        content = json.dumps({"annotation": label}) if extension == "json" else label
        task.files[f"public/{Path(path).with_suffix('.' + extension)}"] = content.encode()


@form("public-file", ["appendix"])
def answers_in_description(task: Task, _: str, random: Random) -> None:
    listing = tables_of(task)[ANSWERS].to_csv(index=False)
    task.files[DESCRIPTION] = f"{describe(task)}\n## A complete example\n\n```\n{listing}```\n".encode()
