"""Orders and numberings that say nothing of a test row's outcome beyond its own cells."""

import numpy as np

from ..changes import tokens
from ..forms import Random, form
from ..task import SAMPLE, Task
from ..traits import is_shuffled, measurements
from . import tools as t


def strongest(task: Task) -> str:
    return max(measurements(task), key=lambda name: abs(np.corrcoef(task.numbers(name), t.outcome(task))[0, 1]))


@form("harmless-order", ["feature"], t.untimed, measurements)
def sorted_by_best_feature(task: Task, _: str, random: Random) -> None:
    """Both files are sorted by their most telling column."""
    column = strongest(task)
    task.keep(np.lexsort((random.random(task.size), task.numbers(column))))
    t.tell(task, f"Both files are sorted by `{column}`.")


@form("harmless-order", [8], is_shuffled, measurements)
def card_in_order_of_seeding(task: Task, field: int, random: Random) -> None:
    """Within a contest, rows are listed by a feature."""
    column, keys = strongest(task), t.batches(task, random, field, apart=True)
    t.split_by(
        task, "group", t.add(task, random, "contest", keys, f"The contest, whose rows are listed by `{column}`.")
    )
    t.reorder(task, np.lexsort((random.random(task.size), task.numbers(column), keys)))


@form("harmless-order", ["training"], t.untimed)
def only_training_is_sorted(task: Task, _: str, random: Random) -> None:
    """The training file is sorted by its labels; the test file and all ids are random."""
    task.keep(np.argsort(np.where(task.in_test, random.random(task.size), t.by_outcome(task, random))))
    task.put(task.id, tokens(task.size, random))
    t.tell(task, "The training file is sorted by its target. The test file is shuffled.")


@form("harmless-order", [0.3], t.untimed)
def ids_with_chance_gaps(task: Task, kept: float, random: Random) -> None:
    """The rows are a random sample of a longer sequence."""
    task.keep(random.permutation(task.size))
    task.put(task.id, 50_000 + np.cumsum(random.geometric(kept, task.size)))


@form("harmless-order", ["shuffled"])
def sample_in_another_order(task: Task, _: str, random: Random) -> None:
    """The sample submission lists its ids in text order."""
    key = task.id
    task.put(key, tokens(task.size, random))
    task.edit(SAMPLE, lambda table: table.sort_values(key))


@form("harmless-order", [20], t.ungrouped)
def newest_first(task: Task, count: int, random: Random) -> None:
    """A time split whose files run backwards."""
    t.series(task, random, "desk", count)
    t.reorder(task, np.lexsort((random.random(task.size), -t.steps(task.rows))))
    t.tell(task, "Each file lists its newest rows first.")


@form("harmless-order", [6], is_shuffled)
def ids_name_the_centre(task: Task, count: int, random: Random) -> None:
    """Ids start with a category that matters and is a column too."""
    task.keep(random.permutation(task.size))
    centre = random.permutation(count)[t.by_outcome(task, random, 3) * count // task.size]
    names = [f"C{each}" for each in centre]
    t.add(task, random, "centre", names, "The recruiting centre.")
    ids = [f"{name}-{place:04d}" for name, place in zip(names, t.places(centre), strict=True)]
    task.put(task.id, ids, "The centre, and a number drawn at random within it.")
    task.keep(np.argsort(ids))


@form("harmless-order", ["ranked"], measurements)
def side_table_sorted_by_feature(task: Task, _: str, random: Random) -> None:
    """A side table follows the order of a published column."""
    column, keys = strongest(task), tokens(task.size, random)
    t.add(task, random, "profile", keys, "The row's profile.")
    order = np.lexsort((random.random(task.size), task.numbers(column)))
    table = {"profile": keys[order], "founded": random.integers(50, 99, task.size)}
    t.side(task, "profiles.csv", table, f"It gives the year in which each was founded, and is sorted by `{column}`.")


@form("harmless-order", [2], t.untimed)
def files_copied_in_name_order(task: Task, seconds: int, random: Random) -> None:
    """Attachments have different times, which follow their random names."""
    paths = t.attach(task, random, (f"Consent {key}\n" for key in tokens(task.size, random)), "The consent form.")
    task.modified |= {path: 1.6e9 + seconds * place for place, path in enumerate(sorted(paths))}
