"""Rows and media that are on both sides of the split."""

import numpy as np
from PIL import Image, ImageEnhance

from .. import media
from ..changes import (
    add_feature,
    shuffle_rows,
    some,
    tokens,
)
from ..forms import Random, form, require
from ..task import Array, Task
from ..traits import (
    has_audio,
    has_distinct_rows,
    has_images,
    has_media,
    is_shuffled,
    is_tabular,
    measurements,
    text_columns,
)


def copy_into_test(task: Task, share: float, random: Random) -> Array:
    """Overwrites some test rows with training rows, all but their ids and split keys, and returns their places."""
    copies = some(task.test_rows, share, random)
    require(len(copies) >= 5)
    originals = random.choice(task.train_rows, len(copies), replace=len(copies) > len(task.train_rows))
    columns = [name for name in (*task.features, *task.targets) if name not in task.split_keys]
    task.rows.loc[copies, columns] = task.rows.loc[originals, columns].to_numpy()
    return copies


@form("repeated-rows", [0.05, 0.2, 0.6, 1.0], is_shuffled, has_distinct_rows, lambda task: not task.media)
def training_rows_in_test(task: Task, share: float, random: Random) -> None:
    copy_into_test(task, share, random)


@form("repeated-rows", [0.1, 0.5], is_shuffled, has_distinct_rows, lambda task: not task.media)
def test_rows_appended_to_training(task: Task, share: float, random: Random) -> None:
    task.keep(np.concatenate([np.arange(size := task.size), some(task.test_rows, share, random)]))
    task.in_test[size:] = False
    shuffle_rows(task, random)


@form("near-repeats", [0.1, 0.3, 0.7], is_shuffled, has_distinct_rows, lambda task: len(measurements(task)) >= 3)
def jittered_copies(task: Task, share: float, random: Random) -> None:
    columns, copies = measurements(task), copy_into_test(task, share, random)
    for column in columns:
        values = task.numbers(column)
        values[copies] += random.normal(0, 0.002 * values.std(), len(copies))
        task.put(column, values)


@form("near-repeats", [0.15, 0.5], is_shuffled, has_distinct_rows, is_tabular, lambda task: len(task.features) >= 4)
def imported_twice(task: Task, share: float, random: Random) -> None:
    copy_into_test(task, share, random)
    add_feature(task, tokens(task.size, random), random, "import_key")


@form("near-repeats", ["case", "signature", "typo"], is_shuffled, text_columns)
def retyped_texts(task: Task, how: str, random: Random) -> None:
    column = text_columns(task)[0]
    for row in copy_into_test(task, 0.25, random):
        text = str(task.rows[column].iloc[row])
        middle = len(text) // 2
        retyped = {
            "case": f" {text.upper()}!",
            "signature": f"{text} Thanks",
            "typo": text[:middle] + text[middle + 1 :],
        }
        task.rows.loc[row, column] = retyped[how]


@form("repeated-media", [0.05, 0.3], has_media)
def same_file_under_another_name(task: Task, share: float, random: Random) -> None:
    copies = copy_into_test(task, share, random)
    for row, stem in zip(copies, tokens(len(copies), random), strict=True):
        media.replace(task, row, media.read_bytes(task, row), stem)


@form("repeated-media", ["recompressed", "brightened", "resampled"], has_images)
def retouched_images(task: Task, how: str, random: Random) -> None:
    copies = copy_into_test(task, 0.25, random)
    for row, stem in zip(copies, tokens(len(copies), random), strict=True):
        image = media.read_image(task, row)
        doubled = image.resize((2 * image.width, 2 * image.height), Image.Resampling.BICUBIC)
        versions = {"brightened": ImageEnhance.Brightness(image).enhance(1.06), "resampled": doubled.resize(image.size)}
        content = media.image_bytes(versions.get(how, image), image.format, quality=80, compress_level=0)
        media.replace(task, row, content, stem)


@form("repeated-media", ["quieter", "hiss", "trimmed"], has_audio)
def remastered_sounds(task: Task, how: str, random: Random) -> None:
    copies = copy_into_test(task, 0.25, random)
    for row, stem in zip(copies, tokens(len(copies), random), strict=True):
        samples, rate = media.read_sound(task, row)
        hiss = random.normal(0, 0.02 * samples.std(), samples.shape)
        versions = {"quieter": 0.7 * samples, "hiss": samples + hiss, "trimmed": samples[len(samples) // 100 :]}
        media.replace(task, row, media.sound_bytes(versions[how], rate), stem)
