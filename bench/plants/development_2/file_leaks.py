"""Targets that can be read from ids, order, names, metadata and the other public files."""

import gzip
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageOps, PngImagePlugin

from .. import media
from ..changes import levels, perfect_submission, ranks, shuffle_rows, some, tokens
from ..forms import Random, form, require
from ..task import SAMPLE, Array, Task, as_text
from ..traits import (
    has_distinct_rows,
    has_few_classes,
    has_images,
    has_media,
    is_classification,
    is_regression,
    is_simple,
    is_timed,
    stands_alone,
)


def is_reorderable(task: Task) -> bool:
    return is_simple(task) and stands_alone(task) and not is_timed(task)


def reorder(task: Task, keys: Array) -> None:
    """Sorts the rows, which keep their ids."""
    task.keep(np.argsort(keys, kind="stable"))


def annotate(task: Task, notes: Array, random: Random) -> None:
    """Writes each row's media again, under a new name and with a comment in its header."""
    for row, (note, stem) in enumerate(zip(notes, tokens(task.size, random, 14), strict=True)):
        if has_images(task):
            image, text, exif = media.read_image(task, row), PngImagePlugin.PngInfo(), Image.Exif()
            text.add_text("Comment", note)
            exif[0x010E] = note
            options = {"pnginfo": text} if image.format == "PNG" else {"exif": exif}
            content = media.image_bytes(image, image.format, **options)
        else:
            content = media.sound_bytes(*media.read_sound(task, row), comment=note)
        media.replace(task, row, content, stem)


@form("id-leak", ["serial", "prefixed"], is_simple, stands_alone)
def numbered_while_sorted_by_target(task: Task, style: str, random: Random) -> None:
    serials = np.cumsum(random.integers(1, 4, task.size))[ranks(task.values, random)]
    task.put(task.id, serials if style == "serial" else [f"REC-{serial:07d}" for serial in serials])


@form("id-leak", ["prefix", "suffix"], is_classification, stands_alone)
def id_names_its_source(task: Task, place: str, random: Random) -> None:
    sources, serials = tokens(len(set(task.labels)), random, 4)[levels(task)], tokens(task.size, random)
    task.put(task.id, sources + "_" + serials if place == "prefix" else serials + "-" + sources)


@form("id-leak", ["last-digit", "batches"], has_few_classes, stands_alone)
def ids_issued_for_each_class(task: Task, scheme: str, random: Random) -> None:
    codes = levels(task)
    if scheme == "last-digit":
        require(codes.max() < 10)
        task.put(task.id, 10 * (1000 + random.permutation(task.size)) + codes)
    else:
        batches = random.permutation(4 * (codes.max() + 1))[4 * codes + random.integers(0, 4, task.size)]
        task.put(task.id, 1 + ranks(batches, random))


@form("row-order", ["both-files", "test-only"], is_reorderable)
def exported_in_target_order(task: Task, scope: str, random: Random) -> None:
    shuffle_rows(task, random)
    keys = -ranks(task.values, random)
    reorder(task, keys if scope == "both-files" else np.where(task.in_test, keys, random.permutation(task.size)))


@form("row-order", ["runs", "rotation"], is_reorderable, has_few_classes)
def collected_class_by_class(task: Task, pattern: str, random: Random) -> None:
    shuffle_rows(task, random)
    codes = levels(task)
    if pattern == "runs":
        reorder(task, (random.integers(0, 3, task.size) * (codes.max() + 1)) + codes)
        return
    require(np.bincount(codes).min() > 0.8 * np.bincount(codes).max())
    turns = pd.Series(codes).groupby([task.in_test, codes]).cumcount().to_numpy()
    reorder(task, turns * (codes.max() + 1) + codes)


@form("row-order", ["sample"], is_simple)
def sample_written_in_answer_order(task: Task, _: str, random: Random) -> None:
    order = np.argsort(ranks(task.values[task.in_test], random))
    task.edit(SAMPLE, lambda rows: rows.iloc[order])


@form("file-names", [0.4, 1.0], has_media, is_classification)
def class_in_the_path(task: Task, share: float, random: Random) -> None:
    names = np.array([label.replace("/", "-") for label in task.labels], dtype=object)
    media.rename(task, np.where(random.random(task.size) < share, names, "unsorted") + "/" + tokens(task.size, random))


@form("file-names", ["field", "letter"], has_media, has_few_classes)
def class_code_in_the_name(task: Task, style: str, random: Random) -> None:
    parts = zip(levels(task), random.permutation(task.size), strict=True)
    if style == "field":
        media.rename(task, [f"{serial:05d}-{code}-{random.integers(0, 9)}" for code, serial in parts])
    else:
        media.rename(task, [f"{serial:05d}{chr(97 + code)}" for code, serial in parts])


@form("file-names", ["counter", "timestamp"], has_media, is_simple)
def captured_one_class_at_a_time(task: Task, style: str, random: Random) -> None:
    places = ranks(task.values, random)
    moments = (pd.Timestamp("2021-03-04 09:00") + pd.to_timedelta(places * 47, unit="s")).strftime("%Y%m%d_%H%M%S")
    media.rename(task, [f"DSC{place:05d}" for place in places] if style == "counter" else moments)


@form("metadata", ["label", "device"], has_media, is_classification)
def header_comment_tells_the_class(task: Task, content: str, random: Random) -> None:
    devices = "unit " + tokens(len(set(task.labels)), random, 6)[levels(task)]
    annotate(task, "subject=" + task.labels if content == "label" else devices, random)


@form("metadata", [2, 600], has_media, is_simple)
def copied_one_class_at_a_time(task: Task, seconds: int, random: Random) -> None:
    for row, place in enumerate(ranks(task.values, random)):
        task.modified[f"public/{media.path_of(task, row)}"] = 1.6e9 + seconds * float(place)


@form("metadata", [1, 3], has_media, has_few_classes)
def each_class_from_its_own_device(task: Task, step: int, random: Random) -> None:
    require(not has_images(task) or len({media.read_image(task, row).size for row in range(20)}) == 1)
    for row, (code, stem) in enumerate(zip(levels(task), tokens(task.size, random, 14), strict=True)):
        if has_images(task):
            image = media.read_image(task, row)
            content = media.image_bytes(ImageOps.expand(image, (0, 0, step * int(code), 0)), image.format)
        else:
            samples, rate = media.read_sound(task, row)
            content = media.sound_bytes(samples, rate + 25 * step * int(code))
        media.replace(task, row, content, stem)


@form("sample-submission", [0.2, 0.5, 1.0])
def sample_starts_with_real_answers(task: Task, share: float, random: Random) -> None:
    perfect = perfect_submission(task)
    count = int(share * len(perfect))
    task.edit(SAMPLE, lambda rows: pd.concat([perfect.iloc[:count], rows.iloc[count:]]))


@form("sample-submission", [0.05, 0.3])
def sample_is_answers_lightly_scrambled(task: Task, share: float, random: Random) -> None:
    sample = perfect_submission(task)
    rows = some(np.arange(len(sample)), share, random)
    sample.loc[rows, list(task.guess)] = sample.loc[random.permutation(rows), list(task.guess)].to_numpy()
    task.files[SAMPLE] = sample


@form("sample-submission", [0.01, 0.3], lambda task: is_regression(task) or "probabilit" in task.scoring["prediction"])
def sample_is_answers_faded(task: Task, weight: float, random: Random) -> None:
    sample = perfect_submission(task)
    for name, constant in task.guess.items():
        sample[name] = as_text(weight * sample[name].astype(float) + (1 - weight) * float(constant))
    task.files[SAMPLE] = sample


@form("public-file", ["csv", "gzip", "zip"], has_distinct_rows)
def raw_data_shipped_without_ids(task: Task, packing: str, random: Random) -> None:
    raw = task.rows[[*task.features, *task.targets]].iloc[random.permutation(task.size)].to_csv(index=False).encode()
    if packing == "zip":
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as members:
            members.writestr(zipfile.ZipInfo("export/data.csv"), raw, zipfile.ZIP_DEFLATED)
        task.files["public/supplement.zip"] = archive.getvalue()
    elif packing == "gzip":
        task.files["public/extra/export.csv.gz"] = gzip.compress(raw, mtime=0)
    else:
        task.files["public/extra/export.csv"] = raw


@form("public-file", ["json", "log", "array"])
def preparation_leftovers(task: Task, shape: str, random: Random) -> None:
    known = dict(zip(task.cells(task.id)[task.in_test], task.labels[task.in_test], strict=True))
    if shape == "json":
        task.files["public/.cache/index.json"] = json.dumps(known).encode()
    elif shape == "log":
        task.files["public/prepare.log"] = "".join(f"INFO held {key} -> {known[key]}\n" for key in known).encode()
    else:
        require(is_simple(task))
        array = io.BytesIO()
        np.save(array, task.values[task.in_test])
        task.files["public/y.npy"] = array.getvalue()


@form("public-file", [0.3, 1.0], has_media)
def annotation_beside_each_file(task: Task, share: float, random: Random) -> None:
    labels = task.labels
    for row in some(np.arange(task.size), share, random):
        path = Path(media.path_of(task, row)).with_suffix(".xml").as_posix()
        task.files[f"public/{path}"] = f"<annotation><name>{labels[row]}</name></annotation>\n".encode()
