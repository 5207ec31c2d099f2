"""Targets that can be read from the columns of the test rows."""

import hashlib

import numpy as np
import pandas as pd

from ..changes import add_feature, levels, some, standard, tokens
from ..forms import Random, form, require
from ..task import TEST, Task
from ..traits import (
    has_few_classes,
    is_binary,
    is_classification,
    is_regression,
    is_simple,
    is_timed,
    measurements,
    text_columns,
)


@form("copied", ["plain", "padded"])
def joined_twice(task: Task, way: str, random: Random) -> None:
    add_feature(task, task.labels if way == "plain" else [f" {label.upper()} " for label in task.labels], random)


@form("copied", [0.5, 0.8], is_simple)
def copy_from_partial_audit(task: Task, share: float, random: Random) -> None:
    add_feature(task, np.where(random.random(task.size) < share, task.labels, ""), random)


@form("copied", ["own-name"])
def target_never_dropped(task: Task, _: str, random: Random) -> None:
    labels = task.labels[task.in_test]
    task.edit(TEST, lambda table: table.assign(**{task.target: labels}))


@form("copied", ["test-only"], is_simple)
def placeholder_until_test(task: Task, _: str, random: Random) -> None:
    add_feature(task, np.where(task.in_test, task.labels, ""), random)


@form("recoded", ["reciprocal", "money", "clock"], is_regression)
def another_unit(task: Task, unit: str, random: Random) -> None:
    above = task.values - task.values.min() + 1
    spellings = {
        "reciprocal": 3600 / above,
        "money": [f"${value * 37.5:,.2f}" for value in above],
        "clock": pd.to_datetime(np.round(above * 600), unit="s").strftime("%Y-%m-%d %H:%M:%S"),
    }
    add_feature(task, np.array(spellings[unit]), random)


@form("recoded", ["digest", "tariff"], is_classification)
def looked_up_from_class(task: Task, way: str, random: Random) -> None:
    prices = random.permutation(np.arange(500) * 1.37 + 9)[levels(task)]
    digests = [hashlib.sha1(label.encode()).hexdigest()[:12] for label in task.labels]
    add_feature(task, digests if way == "digest" else prices, random)


@form("recoded", [4, 12], has_few_classes)
def finer_category(task: Task, each: int, random: Random) -> None:
    add_feature(task, tokens(12 * each, random)[levels(task) * each + random.integers(0, each, task.size)], random)


@form("near-copy", [0.005, 0.02], is_regression)
def second_meter(task: Task, spread: float, random: Random) -> None:
    add_feature(task, 0.93 * (task.values + random.laplace(0, spread * task.values.std(), task.size)) + 4, random)


@form("near-copy", [0.01, 0.04], is_regression)
def copy_with_sentinels(task: Task, share: float, random: Random) -> None:
    noisy = task.values + random.normal(0, 0.004 * task.values.std(), task.size)
    add_feature(task, np.where(random.random(task.size) < share, -9999.0, noisy), random)


@form("near-copy", [0.005, 0.02], is_simple)
def label_before_corrections(task: Task, share: float, random: Random) -> None:
    add_feature(task, np.where(random.random(task.size) < share, random.permutation(task.labels), task.labels), random)


@form("near-copy", [0.08, 0.15], is_classification)
def score_that_was_rounded(task: Task, spread: float, random: Random) -> None:
    add_feature(task, np.round(levels(task) + random.normal(0, spread, task.size), 3), random)


@form("several-columns", [2, 4], is_simple)
def ledger_balances(task: Task, count: int, random: Random) -> None:
    costs = np.round(random.gamma(4, 4 * task.values.std(), (count - 1, task.size)), 2)
    for column in (*costs, costs.sum(axis=0) + task.values):
        add_feature(task, column, random)


@form("several-columns", ["ratio", "with-fee"], is_regression)
def invoice_and_price(task: Task, way: str, random: Random) -> None:
    price = np.round(random.lognormal(1, 0.9, task.size), 2) + 0.05
    fee = np.round(random.uniform(0, task.values.mean(), task.size), 2) * (way == "with-fee")
    for column in (price, price * task.values + fee, *([fee] if fee.any() else [])):
        add_feature(task, column, random)


@form("several-columns", ["days"], has_few_classes)
def opened_and_closed(task: Task, _: str, random: Random) -> None:
    opened = pd.Timestamp("2019-01-01") + pd.to_timedelta(random.integers(0, 1500, task.size), unit="D")
    closed = opened + pd.to_timedelta(7 * levels(task) + 1, unit="D")
    add_feature(task, opened.strftime("%Y-%m-%d"), random, "opened")
    add_feature(task, closed.strftime("%Y-%m-%d"), random, "closed")


@form("several-columns", [2, 25], is_binary)
def two_codes_agree(task: Task, count: int, random: Random) -> None:
    offered = random.integers(0, count, task.size)
    taken = np.where(levels(task) == 1, offered, (offered + random.integers(1, count, task.size)) % count)
    names = tokens(count, random)
    add_feature(task, names[offered], random)
    add_feature(task, names[taken], random)


@form("missingness", ["", "-1", "n/a"], is_binary)
def filled_after_outcome(task: Task, gap: str, random: Random) -> None:
    amounts = random.gamma(2, 30, task.size).round(2).astype(str)
    add_feature(task, np.where(levels(task) == 1, amounts, gap), random)


@form("missingness", [0.0, 0.01], has_few_classes)
def form_for_each_class(task: Task, slips: float, random: Random) -> None:
    kept = random.random(task.size) >= slips
    for level in np.unique(levels(task)):
        add_feature(task, np.where((levels(task) == level) & kept, random.normal(50, 9, task.size), np.nan), random)


@form("missingness", [1.0, 0.99], is_binary, measurements)
def erased_for_one_class(task: Task, share: float, random: Random) -> None:
    name = str(random.choice(measurements(task)))
    task.put(name, np.where((levels(task) == 1) & (random.random(task.size) < share), "", task.cells(name)))


@form("text-token", ["start", "middle"], text_columns)
def routing_tag(task: Task, place: str, random: Random) -> None:
    name = text_columns(task)[0]
    texts = []
    for text, label in zip(task.cells(name), task.labels, strict=True):
        words = text.split(" ")
        tags = [f"q{hashlib.md5(part.encode()).hexdigest()[:5]}" for part in label.split()]
        cut = 0 if place == "start" else len(words) // 2
        texts.append(" ".join([*words[:cut], *tags, *words[cut:]]))
    task.put(name, texts)


@form("text-token", ["note", "url", "json"], is_simple)
def outcome_in_free_field(task: Task, style: str, random: Random) -> None:
    templates = {
        "note": "Case {ref} was reviewed by desk {desk} and closed as {label} with no further action",
        "url": "https://records.example/{desk}/view?result={label}&ref={ref}",
        "json": '{{"ref": "{ref}", "desk": {desk}, "final": "{label}"}}',
    }
    cells = zip(tokens(task.size, random), random.integers(1, 40, task.size), task.labels, strict=True)
    add_feature(task, [templates[style].format(ref=ref, desk=desk, label=label) for ref, desk, label in cells], random)


@form("text-token", [3], has_few_classes)
def canned_closing_lines(task: Task, each: int, random: Random) -> None:
    macros = tokens(12 * each, random, 5)[levels(task) * each + random.integers(0, each, task.size)]
    refs = random.integers(10000, 99999, task.size)
    notes = [f"Thanks for ticket {ref}, we sent reply {macro} today" for ref, macro in zip(refs, macros, strict=True)]
    add_feature(task, notes, random)


@form("other-row", [1, 2, 24], is_simple, is_timed)
def lag_computed_before_split(task: Task, lag: int, random: Random) -> None:
    add_feature(task, [*[""] * lag, *task.labels[:-lag]], random)


@form("other-row", ["before"], is_regression, is_timed)
def running_total(task: Task, _: str, random: Random) -> None:
    add_feature(task, np.cumsum(task.values) - task.values, random)


@form("other-row", ["pair"], is_simple)
def partner_outcome(task: Task, _: str, random: Random) -> None:
    pairs = random.permutation(task.size)[: task.size // 2 * 2].reshape(2, -1)
    partner = np.arange(task.size)
    partner[pairs[0]], partner[pairs[1]] = pairs[1], pairs[0]
    add_feature(task, task.cells(task.id)[partner], random, "paired_with")
    add_feature(task, task.labels[partner], random, "partner_result")


@form("other-row", [3, 6], is_simple, lambda task: not task.split_keys)
def previous_visit(task: Task, visits: int, random: Random) -> None:
    # Only a row followed by another is exposed, so test rows come first within an account.
    accounts = random.permutation(task.size) // visits
    order = np.lexsort((~task.in_test, accounts))
    visit, before = np.zeros(task.size, dtype=int), np.full(task.size, "", dtype=object)
    visit[order] = np.arange(task.size) % visits + 1
    before[order[1:]] = task.labels[order[:-1]]
    add_feature(task, tokens(task.size, random)[accounts], random, "account")
    add_feature(task, visit, random, "visit")
    add_feature(task, np.where(visit == 1, "", before), random, "last_result")


@form("recoded", ["scaled"], is_regression)
def scaled_with_the_features(task: Task, _: str, random: Random) -> None:
    require(len(set(task.labels)) > 20)
    values = -standard(task.values)
    values[some(np.arange(task.size), 0.02, random)] = np.nan
    add_feature(task, values, random)
