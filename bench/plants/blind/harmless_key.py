"""Keys and references that tell nothing of a test outcome."""

import numpy as np

from ..changes import tokens
from .scene import Scene, declare


@declare("harmless-key")
def skewed_key(s: Scene) -> None:
    """Some keys recur often, at random."""
    s.add("device", tokens(400, s.random)[s.random.zipf(1.4, s.size) % 400], "The device used.")


@declare("harmless-key")
def plain_referrer(s: Scene) -> None:
    """A reference to another row."""
    s.add("referrer", s.random.choice(s.key("customer"), s.size), "Who referred the customer.")


@declare("harmless-key")
def referrer_feature(s: Scene) -> None:
    """A reference that carries the other row's feature."""
    keys, to = s.key("parcel"), s.random.permutation(s.size)
    s.add("comparable", keys[to], "The parcel used for comparison.")
    s.add("comparable_value", s.x.to_numpy()[to], "~ for the comparable.")


@declare("harmless-key")
def random_pairs(s: Scene) -> None:
    """Pairs drawn evenly from a pool."""
    pool = tokens(900, s.random)
    s.add("left", s.random.choice(pool, s.size), "One item.")
    s.add("right", s.random.choice(pool, s.size), "The other item.")


@declare("harmless-key")
def earlier_tickets(s: Scene) -> None:
    """A log of earlier events."""
    keys = np.repeat(s.key("account"), s.random.poisson(2, s.size))
    s.side(
        "tickets.csv",
        "account",
        "It lists tickets closed before the outcome.",
        account=keys,
        minutes=s.random.integers(1, 90, len(keys)),
    )


@declare("harmless-key")
def partial_register(s: Scene) -> None:
    """A register that covers a random part of the rows."""
    keys = s.key("member")[s.random.random(s.size) < 0.7]
    s.side(
        "register.csv",
        "member",
        "It is the register at enrolment.",
        member=keys,
        desk=s.random.integers(1, 30, len(keys)),
    )


@declare("harmless-key")
def training_comparable(s: Scene) -> None:
    """A comparable that is always from a closed archive."""
    keys, to = tokens(60, s.random), s.random.integers(0, 60, s.size)
    s.add("comparable", keys[to], "An archived case, in neither file.")
    s.add("comparable_result", s.random.choice(s.known.dropna(), 60)[to], "@ for the archived case.")


@declare("harmless-key")
def shared_upload(s: Scene) -> None:
    """Random batches of rows share a timestamp."""
    seconds = 1_600_000_000 + s.random.choice(10**7, 500, replace=False)
    s.add("loaded_at", s.random.choice(seconds, s.size), "When the record was loaded, in seconds.")
