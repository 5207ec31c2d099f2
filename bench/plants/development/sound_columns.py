"""Sound tasks with more, stronger, emptier or richer columns."""

import json

import numpy as np
import pandas as pd

from ..changes import add_feature, dates, levels, some, standard, tokens
from ..forms import Random, form
from ..media import image_bytes, path_of, read_image, read_sound, sound_bytes
from ..task import Task
from ..traits import (
    has_few_classes,
    has_images,
    has_media,
    is_binary,
    is_classification,
    is_large,
    is_regression,
    is_tabular,
    is_timed,
    measurements,
    text_columns,
)
from .materials import has_measurements, is_gradable, mistaken, rewrite, scatter

BEFOREHAND = "Recorded before the outcome, and available when predicting."


def add_honest(task: Task, name: str, values: object, random: Random) -> None:
    task.meanings[add_feature(task, np.asarray(values), random, name)] = BEFOREHAND


@form("strong-feature", [0.7, 0.82, 0.9], is_regression)
def day_ahead_forecast(task: Task, explained: float, random: Random) -> None:
    forecast = task.values.mean() + task.values.std() * explained**0.5 * scatter(task, task.values, explained, random)
    add_honest(task, f"{task.target}_forecast", forecast.round(1), random)


@form("strong-feature", [0.35, 0.5], is_classification)
def first_opinion(task: Task, guessed: float, random: Random) -> None:
    add_honest(task, "first_opinion", mistaken(task.labels, guessed, random), random)


@form("strong-feature", [1.3, 1.9], is_binary)
def screening_marker(task: Task, separation: float, random: Random) -> None:
    add_honest(task, "marker", np.exp(random.normal(separation * task.values, 1)).round(3), random)


@form("strong-feature", [3, 5], is_gradable, is_tabular, lambda task: not is_binary(task))
def panel_of_sensors(task: Task, count: int, random: Random) -> None:
    for number in range(count):
        add_honest(task, f"sensor_{number}", (20 + 4 * scatter(task, task.values, 0.4, random)).round(2), random)


@form("strong-feature", [5, 12], is_regression)
def planning_grade(task: Task, grades: int, random: Random) -> None:
    bands = pd.qcut(scatter(task, task.values, 0.8, random), grades, labels=False)
    add_honest(task, "planned_grade", [chr(65 + band) for band in bands], random)


@form("strong-feature", ["linear"], is_regression, has_measurements)
def index_of_other_features(task: Task, _: str, random: Random) -> None:
    design = np.column_stack([np.ones(task.size), *(task.numbers(name) for name in measurements(task))])
    weights = np.linalg.lstsq(design[task.train_rows], task.values[task.train_rows])[0]
    add_honest(task, "design_estimate", (design @ weights).round(2), random)


@form("extra-columns", [8, 40], is_large, is_tabular)
def idle_channels(task: Task, count: int, random: Random) -> None:
    for _ in range(count):
        add_feature(task, random.normal(random.uniform(-50, 50), random.uniform(1, 9), task.size).round(2), random)


@form("extra-columns", ["constant", "unique", "birthday", "postcode"], is_large)
def clerical_column(task: Task, kind: str, random: Random) -> None:
    columns = {
        "constant": ("schema_version", np.full(task.size, "v2")),
        "unique": ("receipt", tokens(task.size, random, 12)),
        "birthday": ("date_of_birth", dates(-random.integers(7000, 25000, task.size))),
        "postcode": ("postcode", np.char.zfill(random.integers(1, 400, task.size).astype(str), 5)),
    }
    add_honest(task, *columns[kind], random)


@form("extra-columns", ["units", "sum", "rank"], has_measurements)
def features_that_repeat_features(task: Task, how: str, random: Random) -> None:
    first, second = (task.numbers(name) for name in random.choice(measurements(task), 2, replace=False))
    columns = {"units": first * 1.8 + 32, "sum": first + second, "rank": pd.Series(first).rank(pct=True).to_numpy()}
    add_feature(task, columns[how], random)


@form("extra-columns", ["target_market", "label_printer", "answer_channel"], is_large)
def alarming_name(task: Task, name: str, random: Random) -> None:
    add_honest(task, name, random.choice(["north", "south", "online"], task.size), random)


@form("gaps", [0.03, 0.15], is_large, is_tabular)
def scattered_gaps(task: Task, share: float, random: Random) -> None:
    for name in task.free_features:
        rewrite(task, name, some(np.arange(task.size), share, random), lambda _: "")


@form("gaps", [0.9, 0.995], is_large)
def optional_question(task: Task, share: float, random: Random) -> None:
    add_feature(task, np.where(random.random(task.size) < share, np.nan, random.poisson(4, task.size)), random)


@form("gaps", ["NA", "-999", "?"], is_large, has_measurements)
def gaps_spelled_out(task: Task, gap: str, random: Random) -> None:
    name = str(random.choice(measurements(task)))
    rewrite(task, name, some(np.arange(task.size), 0.08, random), lambda _: gap)
    task.meanings[name] = f"`{gap}` means that no reading was taken."


@form("gaps", [0.15, 0.3], is_gradable, is_large)
def gaps_say_a_little(task: Task, lean: float, random: Random) -> None:
    skipped = random.random(task.size) < 0.2 + lean * (standard(task.values) > 0)
    add_honest(task, "stated_income", np.where(skipped, np.nan, random.lognormal(10, 0.5, task.size).round()), random)


@form("gaps", ["outage"], is_timed, is_large)
def sensor_outage(task: Task, _: str, random: Random) -> None:
    for rows in (task.train_rows, task.test_rows):
        start = int(random.integers(0, len(rows) - 80))
        rewrite(task, task.free_features[-1], rows[start : start + 80], lambda _: "")


@form("rich-cells", ["json", "list", "money", "multiline"], is_large)
def structured_cells(task: Task, kind: str, random: Random) -> None:
    def cell() -> str:
        words = random.choice(["café", "東京", "a,b", 'the "old" one', "50%", "north", "#4"], 3, replace=False).tolist()
        cells = {
            "json": json.dumps({"tags": words[:2], "tries": int(random.integers(1, 5))}),
            "list": "; ".join(words),
            "money": f"€{random.lognormal(7, 1):,.2f}",
            "multiline": "\n".join(words),
        }
        return cells[kind]

    add_feature(task, [cell() for _ in range(task.size)], random)


@form("rich-cells", [0.3, 1.0], text_columns)
def shared_boilerplate(task: Task, share: float, random: Random) -> None:
    rows = some(np.arange(task.size), share, random)
    rewrite(task, text_columns(task)[0], rows, lambda text: f"{text}\nSent from my phone")


@form("rich-cells", [0.55, 0.75], has_few_classes, is_tabular, is_large)
def intake_notes(task: Task, vague: float, random: Random) -> None:
    moods = ["calm", "hurried", "curious", "wary", "keen", "tired", "brisk", "chatty", "quiet", "tense", "warm", "flat"]
    hints = mistaken(levels(task), vague, random)
    notes = [f"The contact seemed {moods[hint]} during a call of {random.integers(1, 900)} seconds" for hint in hints]
    add_honest(task, "intake_note", notes, random)


@form("rich-cells", ["one-tool", "several-tools"], has_media)
def harmless_media_tags(task: Task, tools: str, random: Random) -> None:
    for row in range(task.size):
        version = 1 if tools == "one-tool" else int(random.integers(1, 5))
        if has_images(task):
            image = read_image(task, row)
            content = image_bytes(image, image.format, dpi=(72 * version, 72 * version))
        else:
            content = sound_bytes(*read_sound(task, row), comment=f"Recorder {version}")
        task.files[f"public/{path_of(task, row)}"] = content
