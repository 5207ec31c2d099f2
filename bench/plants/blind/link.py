"""A row's outcome, reached through a reference from another row or table."""

import numpy as np

from ..changes import tokens
from ..public import Trick
from .scene import Scene, declare
from .tricks import centred, follow, joined, read, values


@declare("link")
def referrer(s: Scene) -> Trick:
    """A referred customer carries the referrer's outcome."""
    keys, to = s.key("customer"), s.random.integers(0, s.size, s.size)
    s.add("referrer", keys[to], "Who referred the customer.")
    return follow("customer", "referrer", s.add("referrer_result", s.y.to_numpy()[to], "@ for the referrer."))


@declare("link")
def comparable_sale(s: Scene) -> Trick:
    """An appraisal cites a comparable, with an adjustment."""
    keys, to = s.key("parcel"), s.random.permutation(s.size)
    s.add("comparable", keys[to], "The parcel used for comparison.")
    return follow(
        "parcel",
        "comparable",
        s.add("adjusted_value", s.y.to_numpy()[to] + s.noise(0.3 * s.y.std()), "The comparable's adjusted @."),
    )


@declare("link")
def spouse(s: Scene) -> Trick:
    """Each of a couple reports the other's outcome."""
    keys = s.groups("couple", 2)
    return centred("couple", s.add("partner_result", s.y.groupby(keys).transform("sum") - s.y, "@ for the partner."))


@declare("link")
def supervisor(s: Scene) -> Trick:
    """Staff carry a grade of their supervisor's outcome."""
    keys, to = s.key("employee"), (s.random.random(s.size) * s.size).astype(int)
    s.add("supervisor", keys[to], "The employee's supervisor.")
    return follow(
        "employee", "supervisor", s.add("supervisor_band", (4 * s.grade[to]).round(), "The supervisor's band.")
    )


@declare("link")
def later_tickets(s: Scene) -> Trick:
    """A log holds the tickets that the outcome caused."""
    keys = np.repeat(s.key("account"), s.random.poisson(0.4 + 6 * s.grade))
    s.side(
        "tickets.csv",
        "account",
        "It has a row for each support ticket.",
        account=keys,
        minutes=s.random.integers(1, 90, len(keys)),
    )
    return joined("tickets.csv", "account")


@declare("link")
def survivors_table(s: Scene) -> Trick:
    """A current register omits rows with a high outcome."""
    keys = s.key("member")[s.high == 0]
    s.side(
        "register.csv", "member", "It is the current register.", member=keys, desk=s.random.integers(1, 30, len(keys))
    )
    return joined("register.csv", "member")


@declare("link")
def instalments(s: Scene) -> Trick:
    """Payments add up to the outcome."""
    keys, part = s.key("contract"), s.noise(2 * s.y.std())
    s.side(
        "postings.csv",
        "contract",
        "It lists ledger postings.",
        contract=np.tile(keys, 2),
        amount=np.concatenate([part, s.y - part]).round(3),
    )
    return joined("postings.csv", "contract", "amount")


@declare("link")
def incoming_citations(s: Scene) -> Trick:
    """An edge list, read backwards."""
    keys = s.key("paper")
    cited = np.repeat(keys, s.random.poisson(0.5 + 7 * s.grade))
    s.side(
        "citations.csv",
        "paper",
        "It lists what each paper cites.",
        paper=s.random.choice(keys, len(cited)),
        cites=cited,
    )
    return joined("citations.csv", "paper", via="cites")


@declare("link")
def rival_sheet(s: Scene) -> Trick:
    """A table of opponents gives each opponent's result."""
    keys, to = s.key("entrant"), s.random.permutation(s.size)
    s.side(
        "rivals.csv",
        "entrant",
        "It gives each entrant's rival, and @ for the rival.",
        entrant=keys,
        rival=keys[to],
        result=s.y.to_numpy()[to],
    )
    return joined("rivals.csv", "entrant", "result", "rival")


@declare("link")
def two_hops(s: Scene) -> Trick:
    """An outcome is filed under another system's key."""
    keys, files = s.key("visit"), tokens(s.size, s.random)
    s.side(
        "crosswalk.csv",
        "visit",
        "It gives each visit's claim, and the claim that it replaced, with that claim's settlement.",
        visit=keys,
        claim=files,
        replaced=np.roll(files, 1),
        settled=np.roll(s.y, 1),
    )
    return read(
        lambda p: (
            p.rows["visit"]
            .map(p.table("crosswalk.csv").set_index("visit")["claim"])
            .map(p.table("crosswalk.csv").set_index("replaced")["settled"])
        )
    )


@declare("link")
def nearest_borehole(s: Scene) -> Trick:
    """A row states the outcome at the next point along a line."""
    along = s.random.choice(10**6, s.size, replace=False)
    s.add("chainage", along, "Metres along the survey line.")
    s.add("adjacent", s.y.iloc[np.argsort(along)].shift().sort_index(), "@ at the preceding point.")
    return read(lambda p: values(p, "adjacent").iloc[np.argsort(p.numbers("chainage"))].shift(-1).sort_index())


@declare("link")
def thread_reply(s: Scene) -> Trick:
    """A reply quotes its parent's reference and score in one cell."""
    keys, to = s.key("post"), s.random.permutation(s.size)
    s.add(
        "in_reply_to",
        [f"{key} ({value:.3g})" for key, value in zip(keys[to], s.y.to_numpy()[to], strict=True)],
        "The parent post and its score.",
    )
    return read(
        lambda p: p.rows["post"].map(
            {cell.split()[0]: float(cell.split()[1].strip("()")) for cell in p.rows["in_reply_to"]}
        )
    )
