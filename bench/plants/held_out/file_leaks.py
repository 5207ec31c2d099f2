"""Targets that can be read from ids, order, names, metadata or other public files."""

import gzip
import io
import json
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from ..changes import add_feature, add_side_table, levels, perfect_submission, ranks, some, tokens
from ..forms import Random, form
from ..media import image_bytes, path_of, read_image, read_sound, rename, replace, sound_bytes
from ..publish import describe
from ..task import DESCRIPTION, SAMPLE, Task
from ..traits import has_audio, has_few_classes, has_images, has_media, is_regression, is_shuffled, is_simple
from .conditions import predicts_class


@form("id-leak", [1, 7], is_simple, is_shuffled)
def numbered_while_sorted(task: Task, step: int, random: Random) -> None:
    task.put(task.id, 5000 + step * ranks(task.values, random))
    task.keep(random.permutation(task.size))


@form("id-leak", ["prefix", "infix"], has_few_classes)
def id_names_its_source(task: Task, place: str, random: Random) -> None:
    template = "{0}{1}" if place == "prefix" else "R-{1}-{0}-A"
    pairs = zip(levels(task), random.permutation(task.size) + 10000, strict=True)
    task.put(task.id, [template.format(chr(66 + level), serial) for level, serial in pairs])


@form("id-leak", ["tight", "hundreds"], has_few_classes, is_shuffled)
def classes_dealt_in_turn(task: Task, stride: str, random: Random) -> None:
    step = 100 if stride == "hundreds" else len(set(task.labels))
    task.put(task.id, (random.permutation(task.size) + 1) * step + levels(task))


@form("row-order", ["both", "test"], is_simple, is_shuffled)
def saved_in_target_order(task: Task, files: str, random: Random) -> None:
    keys = np.where(task.in_test | (files == "both"), -task.values, 0)
    task.keep(np.argsort(ranks(keys, random)))
    task.put(task.id, tokens(task.size, random))


@form("row-order", [0.1, 0.3], is_regression, is_shuffled)
def nearly_sorted(task: Task, spread: float, random: Random) -> None:
    task.keep(np.argsort(task.values + random.normal(0, spread * task.values.std(), task.size)))


@form("row-order", [25, 1000], has_few_classes, is_shuffled)
def appended_in_batches(task: Task, size: int, random: Random) -> None:
    task.keep(random.permutation(task.size))
    within = task.rows.groupby([task.labels, task.in_test]).cumcount().to_numpy() // size
    batch = np.unique(within * 12 + levels(task), return_inverse=True)[1]
    task.keep(np.argsort(random.permutation(batch.max() + 1)[batch], kind="stable"))


@form("file-names", ["folder", "suffix"], has_media, is_simple)
def original_names_kept(task: Task, place: str, random: Random) -> None:
    template = "{0}/{1}" if place == "folder" else "{1}.{0}.v2"
    rename(task, [template.format(*pair) for pair in zip(task.labels, tokens(task.size, random), strict=True)])


@form("file-names", ["counter"], has_media, is_simple)
def captured_class_by_class(task: Task, _: str, random: Random) -> None:
    rename(task, [f"REC_{place + 311:05d}" for place in ranks(task.values, random)])


@form("file-names", ["device", "width"], has_media, has_few_classes)
def naming_habit_of_each_source(task: Task, habit: str, random: Random) -> None:
    pairs = zip(levels(task), tokens(task.size, random), strict=True)
    rename(task, [f"{name}k{chr(103 + level)}" if habit == "device" else name + "0" * level for level, name in pairs])


@form("metadata", ["text", "exif", "density"], has_images, is_simple)
def image_header(task: Task, field: str, random: Random) -> None:
    for row, (label, level, stem) in enumerate(zip(task.labels, levels(task), tokens(task.size, random), strict=True)):
        image, text, exif = read_image(task, row), PngInfo(), Image.Exif()
        text.add_text("Source", f"catalogue/{label}/{stem}.tif", zip=True)
        exif[270] = label
        options: dict[str, dict[str, object]] = {
            "text": {"pnginfo": text},
            "exif": {"exif": exif},
            "density": {"dpi": (72 + 12 * int(level),) * 2},
        }
        replace(task, row, image_bytes(image, image.format, **options[field]), stem)


@form("metadata", ["title", "rate"], has_audio, is_simple)
def sound_header(task: Task, field: str, random: Random) -> None:
    for row, (label, level, stem) in enumerate(zip(task.labels, levels(task), tokens(task.size, random), strict=True)):
        samples, rate = read_sound(task, row)
        tags = {"title": f"prompt {label}"} if field == "title" else {}
        replace(task, row, sound_bytes(samples, rate + (0 if tags else 10 * int(level)), **tags), stem)


@form("metadata", [3600, 86400], has_media, is_simple)
def copied_class_by_class(task: Task, gap: int, random: Random) -> None:
    for row, level in enumerate(levels(task)):
        task.modified[f"public/{path_of(task, row)}"] = 1.7e9 + gap * float(level + random.uniform(0, 0.3))


@form("sample-submission", [1.0, 0.6, 0.3])
def answers_partly_overwritten(task: Task, share: float, random: Random) -> None:
    perfect = perfect_submission(task)
    shown = np.isin(np.arange(len(perfect)), some(np.arange(len(perfect)), share, random))
    task.edit(SAMPLE, lambda table: perfect.where(np.repeat(shown[:, None], perfect.shape[1], axis=1), table))


@form("sample-submission", [0.001, -1.0], is_regression)
def answers_rescaled(task: Task, factor: float, random: Random) -> None:
    values = task.values[task.in_test]
    cells = values.mean() + factor * (values - values.mean())
    task.edit(SAMPLE, lambda table: table.assign(**{task.target: cells}))


@form("sample-submission", ["rotated"], predicts_class)
def answers_under_other_names(task: Task, _: str, random: Random) -> None:
    cells = np.roll(np.unique(task.labels), 1)[levels(task)[task.in_test]]
    task.edit(SAMPLE, lambda table: table.assign(**{task.target: cells}))


@form("public-file", ["zip", "gzip", "hidden"])
def backup_left_behind(task: Task, way: str, random: Random) -> None:
    content = task.rows[[task.id, *task.targets]][task.in_test].to_csv(index=False).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("old/part2.csv"), content, zipfile.ZIP_DEFLATED)
    path, packed = {
        "zip": ("extras.zip", buffer.getvalue()),
        "gzip": ("cache.gz", gzip.compress(content, mtime=0)),
        "hidden": (".ipynb_checkpoints/part-checkpoint.csv", content),
    }[way]
    task.files[f"public/{path}"] = packed


@form("public-file", ["value", "events"], is_simple)
def declared_table_holds_outcome(task: Task, way: str, random: Random) -> None:
    key = add_feature(task, tokens(task.size, random), random, "case_ref")
    table = task.rows[[key]].assign(clerk=random.integers(1, 9, task.size), closing=task.labels)
    copies = np.repeat(np.arange(task.size), 1 if way == "value" else random.integers(1, 4, task.size))
    add_side_table(task, "cases.csv", table.iloc[random.permutation(copies)], key)


@form("public-file", ["log", "description"])
def answers_printed(task: Task, where: str, random: Random) -> None:
    pairs = zip(task.cells(task.id)[task.in_test], task.labels[task.in_test], strict=True)
    lines = "".join(f"- held out {key}: {label}\n" for key, label in pairs)
    if where == "log":
        task.files["public/prepare.log"] = lines.encode()
    else:
        task.files[DESCRIPTION] = f"{describe(task)}\n## Preparation\n\n{lines}".encode()


@form("public-file", ["json"], has_media)
def annotation_beside_media(task: Task, _: str, random: Random) -> None:
    labels = task.labels
    for row in task.test_rows:
        path = Path(path_of(task, row)).with_suffix(".json").as_posix()
        task.files[f"public/{path}"] = json.dumps({"checked": True, "tag": labels[row]}).encode()
