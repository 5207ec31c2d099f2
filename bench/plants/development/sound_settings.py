"""The same sound task, laid out, scored, sampled or spelled another way."""

import csv

import numpy as np

from .. import changes, media, traits
from ..changes import add_feature, levels, some, tokens
from ..forms import Random, form, require
from ..task import ANSWERS, DESCRIPTION, SAMPLE, TEST, Task
from ..traits import is_binary, is_large, is_regression, is_shuffled, measurements, stands_alone
from . import scores


@form("layout", ["plain", "odd"], lambda task: task.free_features)
def columns_renamed(task: Task, how: str, random: Random) -> None:
    patterns = ["x{}"] if how == "plain" else ["größe {} (%)", "a.b[{}]", "no. #{}", "it's {}", "select {}"]
    names = {old: patterns[place % len(patterns)].format(place) for place, old in enumerate(task.free_features)}
    task.rows = task.rows.rename(columns=names)
    task.description = task.description.replace(task.description.split("\n## Goal\n")[0], "# A prediction task\n")


@form("layout", ["columns", "files"])
def reordered(task: Task, what: str, random: Random) -> None:
    if what == "columns":
        task.rows = task.rows[task.rows.columns[::-1]]
        return
    for path in [SAMPLE, ANSWERS] if traits.is_timed(task) else [SAMPLE, ANSWERS, TEST]:
        task.edit(path, lambda table: table.iloc[random.permutation(len(table))])


@form("layout", ["hashes", "padded", "by-side"], stands_alone)
def other_ids(task: Task, style: str, random: Random) -> None:
    styles = {
        "hashes": list(tokens(task.size, random, 14)),
        "padded": [f"{place:08d}" for place in range(task.size)],
        "by-side": [f"{'test' if held else 'train'}_{place}" for place, held in enumerate(task.in_test)],
    }
    task.put(task.id, styles[style])


@form("layout", ["crlf", "bom", "quoted"])
def other_dialect(task: Task, how: str, random: Random) -> None:
    dialects: dict[str, dict[str, object]] = {
        "crlf": {"lineterminator": "\r\n"},
        "bom": {"encoding": "utf-8-sig"},
        "quoted": {"quoting": csv.QUOTE_ALL},
    }
    task.dialect = dialects[how]


@form("layout", ["terse"], stands_alone)
def short_description(task: Task, _: str, random: Random) -> None:
    text = (
        f"# {task.spec['id']}\n\nLearn from train.csv to predict {', '.join(task.targets)} for each row of test.csv. "
        f"The metric is {task.spec['metric']}; {task.scoring['direction']} is better. Submit a CSV file like "
        f"sample_submission.csv, with the columns {', '.join([task.id, *task.guess])}.\n"
    )
    task.files[DESCRIPTION] = text.encode()


@form("layout", ["recipe"])
def can_be_rebuilt(task: Task, _: str, random: Random) -> None:
    changes.keep_recipe(task)


@form("scoring", ["mae", "rmse", "r2", "spearman"], is_regression, is_large)
def other_regression_metric(task: Task, metric: str, random: Random) -> None:
    require(metric != task.scoring["metric"])
    changes.use_metric(task, metric, f"Submissions are scored by `{metric}`.")


@form("scoring", ["f1_macro", "mcc", "balanced_accuracy"], traits.is_classification, is_large)
def other_class_metric(task: Task, metric: str, random: Random) -> None:
    require(metric != task.scoring["metric"] and np.bincount(levels(task)[task.in_test]).min() >= 10)
    changes.use_metric(task, metric, f"Submit a class for each row. Submissions are scored by `{metric}`.")


@form("scoring", ["roc_auc", "log_loss", "average_precision"], is_binary, is_large)
def other_probability_metric(task: Task, metric: str, random: Random) -> None:
    require(metric != task.scoring["metric"])
    evaluation = f"Submit the probability of `{task.scoring['positiveClass']}`. It is scored by `{metric}`."
    changes.use_metric(task, metric, evaluation, "0.5")


@form("scoring", ["mean_loss", "negated_loss", "pinball"], is_regression, is_large)
def custom_regression_metric(task: Task, name: str, random: Random) -> None:
    explanation = {
        "mean_loss": "The score is the mean absolute error.",
        "negated_loss": "The score is the mean absolute error, negated.",
        "pinball": "The score is the pinball loss at the quantile 0.6.",
    }[name]
    changes.use_custom_metric(task, getattr(scores, name), "higher" if name == "negated_loss" else "lower", explanation)


@form("scoring", ["balanced"], traits.has_few_classes, is_large)
def custom_class_metric(task: Task, _: str, random: Random) -> None:
    require(np.bincount(levels(task)[task.in_test]).min() >= 10)
    explanation = "Submit a class for each row. The score is the mean of the classes' error rates."
    changes.use_custom_metric(task, scores.mean_class_loss, "lower", explanation)


@form("resampled", [0.7, 0.9], is_large, stands_alone)
def subsample(task: Task, share: float, random: Random) -> None:
    task.keep(np.sort(some(np.arange(task.size), share, random)))
    require(
        is_regression(task)
        or set(" ".join(task.labels[~task.in_test]).split()) >= set(" ".join(task.scoring.get("classes", [])).split())
    )


@form("resampled", ["visible", "hidden"], is_shuffled, is_large)
def honest_groups(task: Task, how: str, random: Random) -> None:
    changes.declare_split(task, "group", changes.separate_groups(task, random), random, "site", how == "hidden")


@form("resampled", ["%Y-%m-%d", "%d %b %Y"], is_shuffled, is_large)
def honest_times(task: Task, spelling: str, random: Random) -> None:
    days = changes.separate_days(task, random)
    changes.declare_split(task, "time", changes.dates(days, spelling), random, "recorded_on")
    task.keep(np.argsort(days, kind="stable"))


@form("resampled", [0.05], is_shuffled, is_large)
def repeats_within_training(task: Task, share: float, random: Random) -> None:
    task.keep(np.concatenate([np.arange(task.size), some(task.train_rows, share, random)]))
    changes.shuffle_rows(task, random)


@form("rich-cells", ["remarks", "multiline"], is_large)
def irrelevant_text(task: Task, how: str, random: Random) -> None:
    words = np.array(["checked", "entered", "late", "form", "by", "hand", "café", "twice", "the", "desk", '"ok",'])
    separator = "\n" if how == "multiline" else " "
    add_feature(task, [separator.join(random.choice(words, 6)) for _ in range(task.size)], random, "remarks")


@form("rich-cells", ["signature"], traits.text_columns)
def boilerplate(task: Task, _: str, random: Random) -> None:
    column, endings = traits.text_columns(task)[0], ["", " Sent from my phone", " Thank you"]
    task.put(column, [text + random.choice(endings) for text in task.cells(column)])


@form("rich-cells", [0.001, 1000.0], measurements)
def features_in_other_units(task: Task, factor: float, random: Random) -> None:
    for column in measurements(task):
        task.put(column, factor * task.numbers(column))


@form("rich-cells", ["counter", "folders"], traits.has_media)
def media_renamed(task: Task, how: str, random: Random) -> None:
    folders = np.where(task.in_test, "test/", "train/") if how == "folders" else [""] * task.size
    media.rename(
        task, [f"{folder}{place:05d}" for folder, place in zip(folders, random.permutation(task.size), strict=True)]
    )


@form("rich-cells", ["times"], traits.has_media)
def media_saved_at_random(task: Task, _: str, random: Random) -> None:
    task.modified = {f"public/{path}": 1.6e9 + random.uniform(0, 1e6) for path in task.cells(task.media[0])}
