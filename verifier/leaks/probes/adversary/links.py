"""What the rows that a row names, or that name it, say of its target."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy import sparse

from ..facts import fact
from ..signals import Array, joint_codes
from ..skill import standardised
from .neighbours import PAST_AT_MOST, SCREEN, each_unexplained, is_best_in_own_row, is_like_target
from .pointers import Link
from .table import LARGEST_ENTITY, Key
from .trial import SURE, Excuse, Study, Trial, curve, unexplained

MOST_FIELDS, MOST_TRIED, MOST_PAIRED = 60, 3, 12
# The training rows that a link leads to may honestly resemble the row, up to this share of the error.
RELATIVE_AT_MOST = 0.5
# The gain from which an entity on both sides of the split is a leak. Less will do for rivals.
ENTITY_GAIN, RIVAL_GAIN = 0.12, 0.06


def trials(study: Study, links: list[Link]) -> Iterator[Trial]:
    yield from entities(study)
    for link in links:
        yield from linked_rows(study, link)


def entities(study: Study) -> Iterator[Trial]:
    """The labels of a row's twins under a hidden key, or of its rivals. The honest model uses neither."""
    table, found = study.table, []
    singles = [key for key in table.keys if len(key.columns) == 1]
    keys = list(table.keys)
    for hidden, other in product(filter(table.is_hidden, singles), singles[:MOST_PAIRED]):
        if hidden is not other and min(np.median(hidden.sizes), np.median(other.sizes)) > LARGEST_ENTITY:
            origin = fact("together", columns=[hidden.origin, other.origin])
            keys.append(Key(origin, joint_codes([hidden.codes, other.codes]), hidden.columns))
    for key in keys:
        if table.is_entity(key):
            labels = [key.mean_of_others(values, ~table.is_test)[study.rows] for values in (study.truth, study.left)]
            found.append((study.relatedness(np.column_stack(labels)).max(), key, labels))
    errors = study.truth - study.honest.from_cells
    for side in (table.is_test, ~table.is_test):
        errors[side] -= errors[side].mean(axis=0)
    # In a forecast, a model that leans on a lag honestly errs one way after it has erred the other.
    rival_gain = 2 * ENTITY_GAIN if table.split == "time" else RIVAL_GAIN
    for score, key, labels in sorted(found, key=lambda entry: -entry[0])[:MOST_TRIED]:
        # The errors of a group's rows cancel out only if their total is fixed or published.
        agreement = np.nansum(key.mean_of_others(errors) * errors)
        are_rivals = agreement < -SURE * np.sqrt(len(errors)) * errors.var(axis=0).sum()
        is_unfair = len(key.columns) == 1 and (table.is_hidden(key) or table.split != "time")
        if score >= SCREEN and (are_rivals or is_unfair):
            known = key.count_of_others(~table.is_test)[study.rows]
            terms = [*labels, labels[1] * known / (key.sizes[study.rows] - known)]
            means = fact("labels-of", among=fact("other-rows", key=key.origin))
            reached, least = ~np.isnan(labels[0][:, 0]), rival_gain if are_rivals else ENTITY_GAIN
            yield Trial("target-in-other-row", means, terms, key.columns, rows=reached, least_gain=least)


def mean_over(related: sparse.csr_matrix, values: Array) -> Array:
    return np.asarray((related @ np.nan_to_num(values)) / (related @ ~np.isnan(values)))


def linked_rows(study: Study, link: Link) -> Iterator[Trial]:
    table, rows, source = study.table, study.rows, link.source
    ways = [(origin, matrix[rows]) for origin, matrix in link.ways()]
    code = "target-in-other-row"
    count = np.log1p(ways[-1][1].getnnz(axis=1))
    is_counted = link.source is link.target or len(link.target.words) >= 0.9 * len(table.is_test)
    if is_counted and not link.when and study.relatedness(count[:, None])[0] >= SCREEN:
        yield Trial(code, fact("number-of", among=ways[-1][0]), [curve(count)], source.columns, source.file)
    known = np.where(table.is_test[:, None], np.nan, study.truth)
    labels = [mean_over(related, known) for _, related in ways]
    for (origin, _), label in zip(ways, labels, strict=True) if not link.when else ():
        if study.relatedness(label).max() >= SCREEN:
            excuses, reached = [Excuse([label], RELATIVE_AT_MOST)], ~np.isnan(label[:, 0])
            means = fact("labels-of", among=origin)
            yield Trial(code, means, [label], source.columns, source.file, excuses=excuses, rows=reached)
    fields = table.fields[:MOST_FIELDS]
    if not fields:
        return
    matrix = np.column_stack([field.matrix for field in fields])
    owners = np.repeat(np.arange(len(fields)), [field.matrix.shape[1] for field in fields])
    found, mine = [], standardised(matrix[rows])
    for way, (_, related) in enumerate(ways):
        theirs = mean_over(related, matrix)
        readings = [theirs, *news_in(theirs, mine, related.getnnz(axis=1) > 0)]
        scores = np.max([study.relatedness(reading) for reading in readings], axis=0)
        for at in np.unique(owners[scores >= SCREEN]):
            found.append((scores[owners == at].max(), way, fields[at], [part[:, owners == at] for part in readings]))
    for _, way, field, terms in sorted(found, key=lambda entry: -entry[0])[:MOST_TRIED]:
        origin, related = ways[way]
        terms = [*terms, related @ np.nan_to_num(field.matrix)]
        own, reached = field.matrix[rows], np.asarray(~np.isnan(terms[0]).all(axis=1))
        is_like = is_like_target(study, field)
        # A row points to what came before it, such as its parent.
        is_past = way == 0 and not is_like
        excuses = [Excuse(terms, PAST_AT_MOST)] if is_past or is_best_in_own_row(study, own, terms[:1]) else []
        means = fact("cell-of", of=field.origin, row=origin)
        # A mere trait of the linked rows tells the keys apart, and so learns their drifts from the answers.
        honest = labels if is_like or table.split != "time" else [*labels, *study.drifts]
        yield Trial(code, means, terms, field.columns, field.file, [own], honest, excuses, reached)


def news_in(theirs: Array, mine: Array, reached: Array) -> list[Array]:
    """What a row's own cells leave of each cell of the linked rows, and what all the other cells of both leave."""
    if reached.sum() < 4 * theirs.shape[1]:
        return []
    cells, beside_all = np.full((2, *theirs.shape), np.nan)
    cells[reached] = standardised(theirs[reached])
    beside_all[reached] = each_unexplained(np.hstack([cells[reached], mine[reached]]).T).T[:, : theirs.shape[1]]
    return [unexplained(cells, mine), beside_all]
