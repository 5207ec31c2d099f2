"""A token in a text that stamps the label on the row, as honest keywords do not, or the answer written out."""

import re

import numpy as np
import pandas as pd

from .combinations import MOST_TARGETS
from .facts import Fact, fact, scope, secret
from .pieces import NUMBER
from .report import Report
from .signals import Array, Signal
from .task_rows import Target, TaskRows

TOKEN = re.compile(r"\w+(?:[-:=.]\w+)*|[^\w\s]+")
CODE = re.compile(r"[^\W\d_].*[\d_:=]|\d\d\d")
MOST_CHARACTERS = 1_000
SETS_OFF = re.compile(r"[][{}<>|#:=]")
# A marker's rows are of its class this often, and it is this many times commoner inside the class than outside.
PRECISION, LIFT = 0.9, 15
# Honest keywords mark a few classes. Stamps mark this share of the classes that have enough rows to show one.
MARKED_CLASSES = 0.75
# The share of a class that its marker covers if it is a stamp. A plain word may be the topic, so it must all but
# determine the class.
STAMP_RECALL, WORD_RECALL = 0.06, 0.9


def probe(task: TaskRows, report: Report) -> None:
    for name, signal in task.sample.columns.items():
        is_text = signal.numbers is None and len(signal.levels) > min(100, len(signal.codes) / 4)
        if not is_text or name in report.withheld or name in task.media:
            continue
        if claim := marked(signal, task.sample.targets):
            report.withhold("target-in-text", claim, [name])


def marked(signal: Signal, targets: list[Target]) -> Fact | None:
    half = MOST_CHARACTERS // 2
    texts = [text if len(text) <= 2 * half else f"{text[:half]} {text[-half:]}" for text in signal.text]
    words = [TOKEN.findall(text.lower()) for text in texts]
    is_name = all(len(tokens) <= 1 for tokens in words)
    for target in targets[:MOST_TARGETS]:
        for mask, among in ((target.signal.filled, scope()), (target.signal.filled & target.is_test, scope("test"))):
            rows = np.flatnonzero(mask)
            if target.kind in ("number", "text"):
                share = written_out([texts[row] for row in rows[:600]], target, rows[:600])
                found = fact("written-out", share=share) if share else None
            elif is_name and mask is not target.signal.filled:
                # A test set may have so few customers that a loyal one makes up much of a class.
                continue
            else:
                found = markers([words[row] for row in rows], target, rows)
            if found:
                return found | {"signal": signal.origin, "target": target.origin, "among": among}
    return None


def written_out(texts: list[str], target: Target, rows: Array) -> float:
    if len(rows) < 20:
        return 0.0
    if target.kind == "number" and target.numbers is not None:
        found, values = [np.array(NUMBER.findall(text), dtype=float) for text in texts], target.numbers[rows]
        own, others = (
            np.mean([(np.abs(held - value) <= 1e-3 * abs(value)).any() for held, value in zip(found, of, strict=True)])
            for of in (values, np.roll(values, 1))
        )
        return float(own) if own >= max(0.08, 10 / len(rows), 4 * others) else 0.0
    # A passage honestly holds the answer that is to be found in it, but not always after the same words.
    answers = target.signal.text[rows]
    before = [text.rpartition(answer)[0][-6:] for text, answer in zip(texts, answers, strict=True) if answer in text]
    cue = pd.Series([lead for lead in before if re.search(r"[:=\[|>]", lead)], dtype=object).value_counts()
    return float(cue.iloc[0] / len(rows)) if len(cue) and cue.iloc[0] >= 0.2 * len(rows) else 0.0


def is_stamp(word: str, label: str, texts: list[list[str]]) -> bool:
    """A code, a word that brackets or a colon set off, or the label itself at one end of the text."""
    if CODE.search(word):
        return True
    places = [text.index(word) for text in texts]
    around = ["".join(text[max(at - 1, 0) : at + 2]) for text, at in zip(texts, places, strict=True)]
    at_end = max(np.mean([text[end] == word for text in texts]) for end in (0, -1)) >= 0.98
    is_set_off = np.mean([bool(SETS_OFF.search(near)) for near in around]) >= 0.9
    return bool(is_set_off or (at_end and (word == label.lower() or not word.isalpha())))


def markers(words: list[list[str]], target: Target, rows: Array) -> Fact | None:
    distinct = [list(dict.fromkeys(row)) for row in words]
    owner = np.repeat(np.arange(len(rows)), [len(row) for row in distinct])
    tokens, vocabulary = pd.factorize(np.array([word for row in distinct for word in row], dtype=object))
    totals = np.bincount(tokens)
    labels = [text.split() if target.kind == "label-set" else [text] for text in target.signal.text[rows]]
    members: dict[str, list[int]] = {}
    for row, held in enumerate(labels):
        for label in held:
            members.setdefault(label, []).append(row)
    classes = {label: inside for label, inside in members.items() if 5 <= len(inside) <= len(rows) - 8}
    found: dict[str, tuple[str, float, bool, bool]] = {}
    for label, inside in classes.items() if len(tokens) else ():
        hits = np.bincount(tokens[np.isin(owner, inside)], minlength=len(totals))
        recall, outside = hits / len(inside), (totals - hits) / (len(rows) - len(inside))
        sure = hits * np.log(len(rows) / len(inside)) >= 13
        precise = (hits >= PRECISION * totals) | (recall >= WORD_RECALL)
        best = int(np.where(sure & precise & (recall >= LIFT * outside), recall, 0).argmax())
        if sure[best] and precise[best] and recall[best] >= max(STAMP_RECALL, LIFT * outside[best]):
            word = str(vocabulary[best])
            stamp = is_stamp(word, label, [words[row] for row in inside if word in words[row]])
            found[label] = (word, float(recall[best]), stamp, bool(hits[best] >= 0.99 * totals[best]))
    telling = {
        label: (word, recall) for label, (word, recall, stamp, _) in found.items() if stamp or recall >= WORD_RECALL
    }
    lone = {
        label: (word, recall)
        for label, (word, recall, stamp, pure) in found.items()
        if (len(classes) == 2 and recall >= WORD_RECALL)
        or (stamp and pure and recall >= (0.25, 0.98)[len(classes) > 2])
    }
    # A class too small to show a marker at the rate of the others does not count against them.
    rate = float(np.median([recall for _, recall in telling.values()] or [0]))
    able = sum(rate * len(inside) * np.log(len(rows) / len(inside)) >= 15 for inside in classes.values())
    shown = telling if len(telling) >= max(2, MARKED_CLASSES * able, 0.2 * len(classes)) else lone
    if not shown:
        return None
    examples = [
        fact("marks", word=secret(word), label=secret(label), share=recall)
        for label, (word, recall) in list(shown.items())[:3]
    ]
    return fact("token", markedClasses=len(shown), classes=len(classes), examples=examples)
