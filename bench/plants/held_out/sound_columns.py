"""Sound variants that add to the columns or change their cells."""

import json

import numpy as np

from ..changes import add_feature, dates, levels, set_numeric_target, standard, tokens
from ..forms import Random, form
from ..task import Array, Task
from ..traits import (
    has_few_classes,
    is_binary,
    is_classification,
    is_large,
    is_regression,
    is_shuffled,
    is_simple,
    is_tabular,
    measurements,
    text_columns,
)
from .conditions import is_roomy, predicts_class


def add_known(task: Task, values: Array, random: Random, name: str, meaning: str) -> None:
    task.meanings[add_feature(task, values, random, name)] = f"{meaning} It is known before the outcome."


@form("strong-feature", [0.35, 0.5, 0.7], is_regression)
def day_ahead_forecast(task: Task, spread: float, random: Random) -> None:
    forecast = task.values + random.normal(0, spread * task.values.std(), task.size)
    add_known(task, forecast.round(1), random, f"{task.target}_forecast", "The operator's forecast of the day before.")


@form("strong-feature", [1.0, 1.5], is_binary)
def screening_score(task: Task, gap: float, random: Random) -> None:
    scores = 1 / (1 + np.exp(1 - random.normal(gap * levels(task))))
    add_known(task, scores.round(3), random, "screening_score", "The score of an older system.")


@form("strong-feature", [0.5, 0.7], is_classification)
def first_opinion(task: Task, share: float, random: Random) -> None:
    opinions = np.where(random.random(task.size) < share, task.labels, random.permutation(task.labels))
    add_known(task, opinions, random, "triage_guess", "A clerk's quick first guess.")


@form("strong-feature", [1.5, 2.5], is_regression, is_shuffled)
def dominant_cause(task: Task, weight: float, random: Random) -> None:
    load = random.uniform(0, 1, task.size)
    set_numeric_target(task, standard(task.values) + weight * standard(load**2) + random.normal(0, 0.7, task.size))
    add_known(task, (100 * load).round(1), random, "planned_load", "The load that was scheduled.")


@form("strong-feature", [3, 5], is_simple, is_tabular)
def panel_of_sensors(task: Task, count: int, random: Random) -> None:
    for number in range(count):
        readings = standard(task.values) + random.normal(0, 1.6, task.size)
        add_known(task, readings.round(2), random, f"sensor_{number}", "A rough early reading.")


@form("strong-feature", [4, 6], is_regression)
def expected_band(task: Task, count: int, random: Random) -> None:
    estimate = standard(task.values) + random.normal(0, 0.5, task.size)
    bands = np.digitize(estimate, np.linspace(-1.2, 1.2, count - 1))
    add_known(task, np.array(list("ABCDEF"))[bands], random, "planning_band", "The band that planners expected.")


@form("extra-columns", [3, 25], is_roomy, is_tabular)
def irrelevant_readings(task: Task, count: int, random: Random) -> None:
    for _ in range(count):
        add_feature(task, random.lognormal(0, 1, task.size).round(3), random)


@form("extra-columns", ["token", "number"], is_large)
def unique_reference(task: Task, style: str, random: Random) -> None:
    references = tokens(task.size, random, 12) if style == "token" else 10**7 + random.permutation(task.size)
    add_feature(task, references, random, "receipt")


@form("extra-columns", ["constant"])
def export_stamps(task: Task, _: str, random: Random) -> None:
    add_feature(task, ["v3"] * task.size, random, "schema")
    add_feature(task, ["2021-04-02"] * task.size, random, "exported_on")


@form("extra-columns", ["sum", "unit"], measurements)
def derived_from_features(task: Task, way: str, random: Random) -> None:
    first, last = (task.numbers(measurements(task)[place]) for place in (0, -1))
    add_feature(task, first + last if way == "sum" else first * 1.8 + 32, random)


@form("extra-columns", ["target_market", "label_printer", "answer_channel"], is_large)
def alarming_name(task: Task, name: str, random: Random) -> None:
    add_feature(task, random.choice(["north", "south", "overseas"], task.size), random, name)


@form("extra-columns", ["birth"], is_large)
def unrelated_date(task: Task, _: str, random: Random) -> None:
    add_feature(task, dates(-random.integers(7000, 25000, task.size)), random, "operator_born")


@form("gaps", [0.03, 0.12], is_roomy, is_tabular)
def cells_lost_at_random(task: Task, share: float, random: Random) -> None:
    for name in task.free_features:
        task.put(name, np.where(random.random(task.size) < share, "", task.cells(name)))


@form("gaps", [0.6, 0.97], is_large)
def optional_field(task: Task, share: float, random: Random) -> None:
    add_feature(task, np.where(random.random(task.size) < share, np.nan, random.normal(20, 4, task.size)), random)


@form("gaps", [0.1, 0.2], is_simple, is_large)
def mildly_informative_gap(task: Task, tilt: float, random: Random) -> None:
    skipped = random.random(task.size) < 0.2 + tilt * (task.values > task.values.mean())
    add_known(task, np.where(skipped, np.nan, random.normal(size=task.size)), random, "survey", "An optional answer.")


@form("gaps", ["NA", "-999", "?"], is_roomy, measurements)
def spelled_gaps(task: Task, spelling: str, random: Random) -> None:
    name = measurements(task)[-1]
    task.put(name, np.where(random.random(task.size) < 0.06, spelling, task.cells(name)), f"`{spelling}` is missing.")


@form("gaps", [0.15], is_roomy, lambda task: len(measurements(task)) > 2)
def instrument_offline(task: Task, share: float, random: Random) -> None:
    offline = random.random(task.size) < share
    for name in measurements(task)[-2:]:
        task.put(name, np.where(offline, "", task.cells(name)))


@form("rich-cells", ["lines", "scripts"], is_large)
def awkward_remarks(task: Task, style: str, random: Random) -> None:
    words = {
        "lines": ['said "later"', "one,\ntwo", "a;b", "tab\there", "50%"],
        "scripts": ["東京", "naïve", "Δt", "مرحبا", "🙂"],
    }
    add_feature(task, [" ".join(row) for row in random.choice(words[style], (task.size, 3))], random, "remark")


@form("rich-cells", ["json", "list"], is_large)
def structured_cells(task: Task, style: str, random: Random) -> None:
    drawn = random.integers(0, 9, (task.size, 2)).tolist()
    cells = [json.dumps({"lane": a, "tags": [b]}) if style == "json" else f"tag{a}; tag{b}" for a, b in drawn]
    add_feature(task, cells, random, "attributes")


@form("rich-cells", ["footer", "markup"], text_columns)
def shared_boilerplate(task: Task, style: str, random: Random) -> None:
    template = "{}\n\nSent from the mobile app. Please do not reply." if style == "footer" else '<p class="body">{}</p>'
    name = text_columns(task)[0]
    task.put(name, [template.format(text) for text in task.cells(name)])


@form("rich-cells", ["menu"], has_few_classes, is_large)
def every_class_is_mentioned(task: Task, _: str, random: Random) -> None:
    classes = np.unique(task.labels)
    menus = [f"The form offered these choices: {', '.join(random.permutation(classes))}" for _ in range(4)]
    add_feature(task, random.choice(menus, task.size), random, "form_text")


@form("rich-cells", ["punctuated"], predicts_class, lambda task: "positiveClass" not in task.spec)
def wordy_class_names(task: Task, _: str, random: Random) -> None:
    template = 'Catégorie "{}", révisée'
    task.put(task.target, [template.format(label) for label in task.labels])
    task.spec["classes"] = sorted(set(task.labels))
    task.guess = {task.target: template.format(task.guess[task.target])}


@form("rich-cells", ["exponent"], measurements)
def scientific_notation(task: Task, _: str, random: Random) -> None:
    for name in measurements(task):
        task.put(name, [f"{value:.8E}" for value in task.numbers(name)])
