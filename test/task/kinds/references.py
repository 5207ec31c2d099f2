"""Scores the cases on standard input with the library that the argument names, and prints the scores."""

import contextlib
import importlib
import io
import json
import sys


def coco_scores(case):
    """Each side has a list of [class, confidence, left, top, right, bottom] for each image."""
    coco, cocoeval = (importlib.import_module(f"pycocotools.{name}") for name in ("coco", "cocoeval"))

    def objects(images):
        return [
            {"image_id": image + 1, "category_id": label, "score": score, "bbox": [x, y, right - x, bottom - y]}
            for image, boxes in enumerate(images)
            for label, score, x, y, right, bottom in boxes
        ]

    truth = coco.COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": image + 1} for image in range(len(case["answers"]))],
        "categories": [{"id": label} for label in range(5)],
        "annotations": [
            {**each, "id": at + 1, "iscrowd": int(each["score"] == 0), "area": each["bbox"][2] * each["bbox"][3]}
            for at, each in enumerate(objects(case["answers"]))
        ],
    }
    truth.createIndex()
    evaluation = cocoeval.COCOeval(truth, truth.loadRes(objects(case["predictions"])), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return list(evaluation.stats[:2])


def seqeval_scores(case):
    return [importlib.import_module("seqeval.metrics").f1_score(case["answers"], case["predictions"])]


def jaccard_scores(case):
    """Of the words of a prediction, against those of each accepted answer. It is the best of these."""
    text, metrics = (importlib.import_module(f"sklearn.{name}") for name in ("feature_extraction.text", "metrics"))
    counter = text.CountVectorizer(binary=True, tokenizer=str.split, token_pattern=None)
    # The last text keeps the vocabulary from being empty.
    predicted, *accepted, _ = counter.fit_transform([case["prediction"], *case["answers"], "unused"]).toarray()
    return [max(metrics.jaccard_score(each, predicted, zero_division=1) for each in accepted)]


SCORERS = {"coco": coco_scores, "seqeval": seqeval_scores, "sklearn": jaccard_scores}

with contextlib.redirect_stdout(io.StringIO()):
    scores = list(map(SCORERS[sys.argv[1]], json.load(sys.stdin)))
print(json.dumps(scores))
