"""Orders that do not depend on the outcome."""

import numpy as np
import pandas as pd

from .scene import Scene, declare


@declare("harmless-order")
def by_feature(s: Scene) -> None:
    """Sorted by a feature."""
    s.arrange(s.x)


@declare("harmless-order")
def by_batch(s: Scene) -> None:
    """Listed batch by batch."""
    s.arrange(pd.factorize(s.groups("batch", 10, True))[0])


@declare("harmless-order")
def chronological(s: Scene) -> None:
    """Listed by time."""
    s.panel().arrange(s.period)


@declare("harmless-order")
def site_by_site(s: Scene) -> None:
    """Listed by site, then time."""
    s.panel().arrange(s.site * s.size + s.period)


@declare("harmless-order")
def gappy_ids(s: Scene) -> None:
    """Ids with random gaps."""
    s.arrange(s.noise())
    s.task.put(s.task.id, np.cumsum(1 + s.random.poisson(3, s.size))[s.random.permutation(s.size)])


@declare("harmless-order")
def seeded_heats(s: Scene) -> None:
    """Each heat is listed in order of a feature."""
    s.arrange(pd.factorize(s.groups("heat", 6, True))[0] * 2 + s.x.rank(pct=True))


@declare("harmless-order")
def archive_offsets(s: Scene) -> None:
    """Offsets of records with random lengths."""
    s.add(
        "offset",
        s.random.permutation(np.cumsum(s.random.integers(200, 300, s.size))),
        "Where the record begins in the archive.",
    )
