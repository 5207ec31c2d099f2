import re
import unicodedata
from collections import Counter
from collections.abc import Callable

from ..spelling import composed, pieces_of
from .arithmetic import Metric, mean, ratio

Similarity = Callable[[str, str], float]

# Unicode's Han, Hiragana and Katakana scripts, which `re` cannot name.
UNSPACED = re.compile(
    "[\u2e80-\u2fd5\u3005\u3007\u3021-\u3029\u3038-\u303b\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fd-\u30ff"
    "\u31f0-\u31ff\u32d0-\u32fe\u3300-\u3357\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufad9\uff66-\uff6f\uff71-\uff9d"
    "\U00016fe2\U00016fe3\U00016ff0-\U00016ff6\U0001aff0-\U0001b167\U0001f200\U00020000-\U00033479]"
)


def each_text(similarity: Similarity) -> Metric:
    return lambda comparison: mean(
        mean(map(similarity, map(composed, answers), map(composed, predictions)))
        for answers, predictions in comparison.columns()
    )


def words_of(text: str) -> list[str]:
    """Runs of letters or digits. Scripts that are written without spaces count each character as a word."""

    def set_apart(character: str) -> str:
        if UNSPACED.match(character):
            return f" {character} "
        return character if unicodedata.category(character)[0] in "LMN" else " "

    return "".join(map(set_apart, text.lower())).split()


def shared_count(first: list[str], second: list[str]) -> int:
    return (Counter(first) & Counter(second)).total()


def longest_common_subsequence(first: list[str], second: list[str]) -> int:
    lengths = [0] * (len(second) + 1)
    for word in first:
        above, lengths = lengths, [0]
        for end, other in enumerate(second):
            lengths.append(above[end] + 1 if word == other else max(above[end + 1], lengths[end]))
    return lengths[-1]


def word_f1(overlap: Callable[[list[str], list[str]], int]) -> Similarity:
    def similarity(answer: str, prediction: str) -> float:
        actual, predicted = words_of(answer), words_of(prediction)
        return ratio(2 * overlap(actual, predicted), len(actual) + len(predicted), 1)

    return similarity


def jaccard(answer: str, prediction: str) -> float:
    actual, predicted = set(pieces_of(answer.lower())), set(pieces_of(prediction.lower()))
    return ratio(len(actual & predicted), len(actual | predicted), 1)


def chrf(answer: str, prediction: str) -> float:
    actual, predicted = "".join(pieces_of(answer)), "".join(pieces_of(prediction))
    if not actual and not predicted:
        return 1

    def grams(text: str, length: int) -> list[str]:
        return [text[start : start + length] for start in range(len(text) - length + 1)]

    lengths = range(1, min(6, len(actual), len(predicted)) + 1)
    shared = [shared_count(grams(actual, length), grams(predicted, length)) for length in lengths]
    precision, recall = (
        mean(count / (len(text) - index) for index, count in enumerate(shared)) for text in (predicted, actual)
    )
    return ratio(5 * precision * recall, 4 * precision + recall)


METRICS: dict[str, Metric] = {
    "exact_match": each_text(lambda answer, prediction: pieces_of(answer) == pieces_of(prediction)),
    "token_f1": each_text(word_f1(shared_count)),
    "jaccard": each_text(jaccard),
    "chrf": each_text(chrf),
    "rouge_l": each_text(word_f1(longest_common_subsequence)),
}
