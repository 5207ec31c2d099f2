"""Answers written in prose, such as the description: test ids beside their labels, or the labels in order."""

import math
import re
from collections import Counter

from .facts import Fact, fact
from .signals import canonical
from .task_rows import Target, TaskRows

WORD = re.compile(r"[^\s,;:|=\"'`()\[\]{}*]+")
MOST_CHARACTERS = 2_000_000
# Words after an id, on its line, in which its label may stand.
WINDOW = 8
# The labels found must be this unlikely by chance, in natural logarithms: about one in a million.
SURPRISE = 14
RUN = 30


def leak_in_text(task: TaskRows, path: str, text: str) -> Fact | None:
    lines = [words_of(line) for line in text[:MOST_CHARACTERS].splitlines()]
    for target in task.tested.targets:
        answers = [" ".join(words_of(answer)) for answer in target.signal.words] + [""]
        by_row = [answers[code] for code in target.codes]
        first = by_row[:RUN] if len(set(by_row[:RUN])) > 2 else by_row[: 4 * RUN]
        flat = " ".join(word for line in lines for word in line)
        if surprise(first, Counter(by_row)) >= 2 * SURPRISE and " ".join(first) in flat:
            return fact("lists-in-order", file=path, target=target.origin)
        if count := labelled_ids(task, target, lines, by_row):
            return fact("beside-ids", file=path, target=target.origin, rows=count)
    return None


def words_of(text: str) -> list[str]:
    return [canonical(word.rstrip(".")) for word in WORD.findall(text)]


def surprise(answers: list[str], counts: Counter[str]) -> float:
    total = counts.total()
    return sum(math.log(total / counts[answer]) for answer in answers)


def labelled_ids(task: TaskRows, target: Target, lines: list[list[str]], by_row: list[str]) -> int:
    answer_of, counts = dict(zip(task.tested.ids.canonical, by_row, strict=True)), Counter(by_row)
    beside: dict[str, bool] = {}
    for line in lines:
        mentioned = [(at, word) for at, word in enumerate(line) if word in answer_of]
        for at, word in mentioned:
            near = " ".join(line[max(0, at - 3) : at] + line[at + 1 : at + 1 + WINDOW])
            beside[word] = beside.get(word, False) or f" {answer_of[word]} " in f" {near} "
        # A list of ids that all have one label gives it away, however it is introduced.
        listed = [answer_of[word] for word in {word for _, word in mentioned}]
        if len(set(listed)) == 1 and surprise(listed[1:], counts) >= SURPRISE:
            return len(listed)
    hits = [answer_of[word] for word, hit in beside.items() if hit]
    # The factor is the number of ways to pick the hits among the ids that are mentioned.
    ways = math.lgamma(len(beside) + 1) - math.lgamma(len(hits) + 1) - math.lgamma(len(beside) - len(hits) + 1)
    needed = SURPRISE * (0.7 if target.kind == "number" else 1)
    # A constant example is right wherever its value happens to be the answer, so its hits are all alike.
    varied = len(set(hits)) > 1 or len(hits) == len(beside)
    return len(hits) if varied and len(hits) >= 0.3 * len(beside) and surprise(hits, counts) - ways >= needed else 0
