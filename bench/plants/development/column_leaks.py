"""The target, recoverable from the cells of its own row."""

import numpy as np

from ..changes import add_feature, levels, some, standard, tokens
from ..forms import Random, form, require
from ..task import TEST, Task
from ..traits import (
    has_few_classes,
    is_binary,
    is_classification,
    is_label_set,
    is_regression,
    is_simple,
    measurements,
    text_columns,
)

OPENINGS = ["Checked by the day shift", "Entered from the paper form", "No remarks", "Reviewed twice", "Sent by mail"]


@form("copied", [1.0, 0.6, 0.3])
def under_another_name(task: Task, filled: float, random: Random) -> None:
    add_feature(task, np.where(random.random(task.size) < filled, task.labels, ""), random)


@form("copied", ["whole"])
def left_in_test(task: Task, _: str, random: Random) -> None:
    task.edit(TEST, lambda rows: rows.assign(**{name: task.cells(name)[task.in_test] for name in task.targets}))


@form("copied", ["test"], is_simple)
def copied_on_one_side(task: Task, _: str, random: Random) -> None:
    add_feature(task, np.where(task.in_test, task.labels, random.permutation(task.labels)), random)


@form("recoded", ["units", "logarithm", "rank", "currency"], is_regression)
def transformed(task: Task, how: str, random: Random) -> None:
    values = task.values
    recodings = {
        "units": 32 - 1.8 * values,
        "logarithm": np.log1p(values - values.min()),
        "rank": np.unique(values, return_inverse=True)[1],
        "currency": np.array([f"${100 * value:,.2f}" for value in values]),
    }
    add_feature(task, recodings[how], random)


@form("recoded", ["words", "numbers", "many-to-one"], is_classification)
def class_codes(task: Task, how: str, random: Random) -> None:
    codes = 4 * levels(task) + (random.integers(0, 4, task.size) if how == "many-to-one" else 0)
    names = random.permutation(codes.max() + 1) if how == "numbers" else tokens(codes.max() + 1, random)
    add_feature(task, names[codes], random)


@form("recoded", ["mean"], is_classification)
def class_statistic(task: Task, _: str, random: Random) -> None:
    add_feature(task, random.normal(50, 10, levels(task).max() + 1)[levels(task)], random)


@form("recoded", ["tags"], is_label_set)
def labels_as_tags(task: Task, _: str, random: Random) -> None:
    add_feature(task, ["|".join(f"T{label}" for label in cell.split()) for cell in task.labels], random)


@form("near-copy", [0.005, 0.02, 0.05], is_regression)
def noisy_copy(task: Task, spread: float, random: Random) -> None:
    add_feature(task, task.values + random.normal(0, spread * task.values.std(), task.size), random)


@form("near-copy", [0.003, 0.01, 0.02], lambda task: is_simple(task) or is_label_set(task))
def earlier_version(task: Task, revised: float, random: Random) -> None:
    labels, rows = task.labels, some(np.arange(task.size), revised, random)
    labels[rows] = random.choice(labels, len(rows))
    add_feature(task, labels, random)


@form("near-copy", [0.05, 0.15], is_regression)
def rounded_copy(task: Task, step: float, random: Random) -> None:
    width = step * task.values.std()
    add_feature(task, np.round(task.values / width) * width, random)


@form("near-copy", [5.0, 8.0], is_binary)
def later_score(task: Task, separation: float, random: Random) -> None:
    add_feature(task, 1 / (1 + np.exp(-random.normal(separation * (task.values - 0.5)))), random)


@form("several-columns", [2, 3, 5], is_regression)
def parts_of_a_total(task: Task, count: int, random: Random) -> None:
    for shares in random.dirichlet(np.ones(count), task.size).T:
        add_feature(task, shares * task.values, random)


@form("several-columns", ["difference", "ratio", "product"], is_simple)
def two_terms(task: Task, how: str, random: Random) -> None:
    values = task.values + (0 if is_regression(task) else 1)
    other = np.round(random.lognormal(0, 1, task.size) + 0.1, 3)
    other = other * 10 * values.std() if how == "difference" else other
    add_feature(task, other, random)
    add_feature(task, {"difference": other + values, "ratio": other * values, "product": values / other}[how], random)


@form("several-columns", ["existing"], is_regression, measurements)
def residual_of_a_feature(task: Task, _: str, random: Random) -> None:
    column = standard(task.numbers(str(random.choice(measurements(task)))))
    add_feature(task, task.values - 3 * task.values.std() * column, random)


@form("several-columns", ["one-hot", "offset"], has_few_classes)
def class_over_columns(task: Task, how: str, random: Random) -> None:
    codes, count = levels(task), len(set(task.labels))
    offset = random.integers(0, count, task.size)
    columns = np.eye(count, dtype=int)[codes].T if how == "one-hot" else [offset, (codes + offset) % count]
    for column in columns:
        add_feature(task, column, random)


@form("missingness", [1.0, 0.7, 0.4], is_binary)
def filled_only_for_one_outcome(task: Task, share: float, random: Random) -> None:
    filled = (levels(task) == np.bincount(levels(task)).argmin()) & (random.random(task.size) < share)
    require(filled[task.in_test].sum() >= 20)
    add_feature(task, np.where(filled, tokens(task.size, random), ""), random)


@form("missingness", ["blank", "sentinel"], is_binary, measurements)
def erased_for_one_outcome(task: Task, how: str, random: Random) -> None:
    column = str(random.choice(measurements(task)))
    task.put(column, np.where(levels(task) == 1, "" if how == "blank" else "-999", task.cells(column)))


@form("missingness", [0.0, 0.003], is_simple)
def pattern_of_gaps(task: Task, slips: float, random: Random) -> None:
    codes = levels(task, 32)
    for bit in range(int(codes.max()).bit_length()):
        missing = (codes >> bit & 1).astype(bool) ^ (random.random(task.size) < slips)
        add_feature(task, np.where(missing, np.nan, random.normal(20, 4, task.size).round(2)), random)


def write_into_text(task: Task, phrases: list[str], share: float, random: Random) -> None:
    """Puts each row's phrase somewhere in the task's own text, or in a new column of remarks."""
    remarks = [f"{random.choice(OPENINGS)} in batch {number}" for number in random.integers(1, 9999, task.size)]
    column = next(iter(text_columns(task)), None) or add_feature(task, remarks, random, "remarks")
    texts = [text.split(" ") for text in task.cells(column)]
    for words, phrase in zip(texts, phrases, strict=True):
        if random.random() < share:
            words.insert(int(random.integers(0, len(words) + 1)), phrase)
    task.put(column, [" ".join(words) for words in texts])


@form("text-token", [1.0, 0.9, 0.5], is_simple)
def target_quoted(task: Task, share: float, random: Random) -> None:
    write_into_text(task, [f"(final: {label})" for label in task.labels], share, random)


@form("text-token", [1.0, 0.95], is_classification)
def routing_code(task: Task, share: float, random: Random) -> None:
    write_into_text(task, list(tokens(levels(task).max() + 1, random, 5)[levels(task)]), share, random)


@form("text-token", [1.0, 0.8], text_columns, lambda task: is_classification(task) or is_label_set(task))
def hashtags(task: Task, share: float, random: Random) -> None:
    write_into_text(task, [" ".join(f"#{word}" for word in cell.split()) for cell in task.labels], share, random)
