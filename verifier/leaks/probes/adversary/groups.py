"""What the rows that share a key say of a row's target."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..facts import fact
from ..signals import Array
from ..skill import correlation, standardised
from .neighbours import SCREEN, is_best_in_own_row
from .table import Field, Key
from .trial import Excuse, Study, Trial, curve

MOST_TRIED, MOST_FIELDS = 6, 60
# A cell that is set against its rivals' is a fair feature, unless it all but settles the contest.
RIVALS_AT_MOST = 0.6


def known_of(study: Study, key: Key, field: Field) -> list[Array]:
    """What the training rows say of the key."""
    training = ~study.table.is_test
    means = [key.mean_of_others(values, training)[study.rows] for values in (study.truth, study.left, field.matrix)]
    return [*means, study.on_test_rows(np.column_stack(means))]


def trials(study: Study) -> Iterator[Trial]:
    """A column of the group's other rows, or one that holds the mean of their targets."""
    table, rows, found = study.table, study.rows, []
    fields = table.fields[:MOST_FIELDS]
    if not fields:
        return
    matrix = standardised(np.column_stack([field.matrix for field in fields]))
    owners = np.repeat(np.arange(len(fields)), [field.matrix.shape[1] for field in fields])
    for key in table.keys:
        sizes, own = key.sizes[rows], matrix[rows]
        others = np.where(sizes > 1, (key.total(matrix)[rows] - own) / (sizes - 1), np.nan)
        scores = np.maximum(study.relatedness(others), study.relatedness((own - others) * (sizes - 1)))
        scores[np.nanmax(np.abs(own - others), axis=0) < 1e-9] = 0
        found += [(scores[owners == at].max(), key, fields[at]) for at in np.unique(owners[scores >= SCREEN])]
    for _, key, field in sorted(found, key=lambda entry: -entry[0])[:MOST_TRIED]:
        sizes, own, others = key.sizes[rows], field.matrix[rows], key.mean_of_others(field.matrix)[rows]
        trained = key.mean_of_others(field.matrix, ~table.is_test)[rows]
        terms = [others, others * (sizes - 1), (own - others) * (sizes - 1), (own - trained) * (sizes - 1)]
        honest = [*known_of(study, key, field), curve(np.log(sizes[:, 0]))]
        excuses = []
        if is_mean_of_others(study, key, field):
            honest = [key.mean_of_others(study.truth, ~table.is_test)[rows], honest[-1]]
        elif is_best_in_own_row(study, own, [field.matrix[key.mates[rows]]]):
            # The others then confirm the row's own cell, or are its rivals.
            excuses.append(Excuse(terms, RIVALS_AT_MOST))
        else:
            excuses.append(Excuse([(own - trained) * (sizes - 1)]))
        means = fact("group-mates", of=field.origin, key=key.origin)
        reached = sizes[:, 0] > 1
        trial = Trial("target-in-other-row", means, terms, field.columns, field.file, [own], honest, excuses, reached)
        yield replace(trial, must_be_learned=True)


def is_mean_of_others(study: Study, key: Key, field: Field) -> bool:
    """Such a column follows the other rows' targets, and within a group falls as the row's own target rises."""
    values, truth = field.matrix[:, :1], study.truth[:, :1]
    others = key.mean_of_others(truth)
    follows = max(correlation(values[:, 0], of[:, 0]) for of in (others, others * (key.sizes - 1)))
    within = correlation((values - key.mean_of_others(values))[:, 0], (truth - others)[:, 0])
    return follows > 0.5 and within < -0.2
