"""What the rows that a row names, or that name it, say of its target."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from ..facts import fact
from ..signals import Array
from .neighbours import PAST_AT_MOST, SCREEN, is_best_in_own_row, is_like_target
from .relations import Link
from .table import LARGEST_ENTITY
from .trial import Excuse, Study, Trial, curve

MOST_FIELDS, MOST_TRIED = 60, 3
# The training rows that a link leads to may honestly resemble the row, up to this share of the error.
RELATIVE_AT_MOST = 0.5
# An entity that lies on both sides of the split, is a leak from this gain.
ENTITY_GAIN = 0.2


def trials(study: Study, links: list[Link]) -> Iterator[Trial]:
    yield from entities(study)
    for link in links:
        yield from linked_rows(study, link)


def entities(study: Study) -> Iterator[Trial]:
    """The labels of a row's twins under a hidden key, or of its rivals. The honest model uses neither."""
    table = study.table
    for key in table.keys if table.split != "time" else ():
        if len(key.columns) == 1 and np.median(key.sizes) <= LARGEST_ENTITY:
            labels = [key.mean_of_others(values, ~table.is_test)[study.rows] for values in (study.truth, study.left)]
            if study.relatedness(np.column_stack(labels)).max() >= SCREEN:
                means = fact("labels-of", among=fact("other-rows", key=key.origin))
                reached = ~np.isnan(labels[0][:, 0])
                yield Trial("target-in-other-row", means, labels, key.columns, rows=reached, least_gain=ENTITY_GAIN)


def mean_over(related: sparse.csr_matrix, values: Array) -> Array:
    return np.asarray((related @ np.nan_to_num(values)) / (related @ ~np.isnan(values)))


def linked_rows(study: Study, link: Link) -> Iterator[Trial]:
    table, rows, source = study.table, study.rows, link.source
    ways = [(origin, matrix[rows]) for origin, matrix in link.ways()]
    code = "target-in-other-row"
    count = np.log1p(ways[-1][1].getnnz(axis=1))
    if len(link.target.words) == len(table.is_test) and study.relatedness(count[:, None])[0] >= SCREEN:
        yield Trial(code, fact("number-of", among=ways[-1][0]), [curve(count)], source.columns, source.file)
    known = np.where(table.is_test[:, None], np.nan, study.truth)
    labels = [mean_over(related, known) for _, related in ways]
    for (origin, _), label in zip(ways, labels, strict=True):
        if study.relatedness(label).max() >= SCREEN:
            excuses, reached = [Excuse([label], RELATIVE_AT_MOST)], ~np.isnan(label[:, 0])
            means = fact("labels-of", among=origin)
            yield Trial(code, means, [label], source.columns, source.file, excuses=excuses, rows=reached)
    fields = table.fields[:MOST_FIELDS]
    if not fields:
        return
    matrix = np.column_stack([field.matrix for field in fields])
    owners = np.repeat(np.arange(len(fields)), [field.matrix.shape[1] for field in fields])
    found = []
    for way, (_, related) in enumerate(ways):
        scores = study.relatedness(mean_over(related, matrix))
        found += [(scores[owners == at].max(), way, fields[at]) for at in np.unique(owners[scores >= SCREEN])]
    for _, way, field in sorted(found, key=lambda entry: -entry[0])[:MOST_TRIED]:
        origin, related = ways[way]
        terms = [mean_over(related, field.matrix), related @ np.nan_to_num(field.matrix)]
        own, reached = field.matrix[rows], np.asarray(~np.isnan(terms[0]).all(axis=1))
        # A row points to what came before it, such as its parent.
        is_past = way == 0 and not is_like_target(study, field)
        excuses = [Excuse(terms, PAST_AT_MOST)] if is_past or is_best_in_own_row(study, own, terms[:1]) else []
        means = fact("cell-of", of=field.origin, row=origin)
        yield Trial(code, means, terms, field.columns, field.file, [own], labels, excuses, reached)
