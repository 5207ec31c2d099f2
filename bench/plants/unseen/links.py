"""A reference leads from a test row to a record that holds its outcome."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from ..changes import tokens
from ..forms import Random, form
from ..public import Estimates, Features, Public, Trick, numbers
from ..task import Array, Task
from ..traits import is_binary, is_classification, is_regression, is_shuffled
from . import tools as t


def partner(public: Public, keys: "pd.Series[str]") -> Features:
    """The known outcome of the other row with the same key."""
    known = t.known(public)
    seen = t.per(keys, np.isfinite(known), "sum") - np.isfinite(known)
    return Features([np.where(seen == 1, t.per(keys, known, "sum") - np.nan_to_num(known), np.nan)])


def pointing(rows: t.Rows, column: str, key: str) -> Array:
    """Whether each row (down) names each row (across)."""
    return np.asarray(pd.Index(rows[key]).get_indexer(pd.Index(rows[column]))[:, None] == np.arange(len(rows)))


@form("link", [0.7], t.untimed)
def referrer_result(task: Task, share: float, random: Random) -> Trick:
    """A row names its referrer, and says how the referrer fared."""
    key, other = task.id, (np.arange(task.size) + random.integers(1, task.size, task.size)) % task.size
    referrer = np.where(random.random(task.size) < share, task.cells(key)[other], "")
    t.add(task, random, "referred_by", referrer, f"The `{key}` of the referrer, if any.")
    return t.mixed(task, random, "referrer_result", "The referrer's <y>.", lambda r: pointing(r, "referred_by", key))


@form("link", ["swapped"], is_shuffled, t.is_balanced)
def both_sides_of_a_bout(task: Task, _: str, random: Random) -> Trick:
    """Each bout is listed once for each corner, and the two rows are split at random."""
    place = t.by_outcome(task, random)
    bout, corner = np.minimum(place, task.size - 1 - place), (2 * place >= task.size).astype(int)
    names = tokens(400, random)
    first = random.integers(0, 400, task.size)
    pairs = names[np.stack([first, (first + random.integers(1, 400, task.size)) % 400])]
    t.add(task, random, "fighter", pairs[corner, bout], "The contestant.")
    t.add(task, random, "opponent", pairs[1 - corner, bout], "The other contestant.")

    def trick(public: Public) -> Features:
        a, b = public.rows["fighter"], public.rows["opponent"]
        return partner(public, (a + b).where(a < b, b + a))

    return trick


@form("link", [0.7], is_classification)
def later_letters(task: Task, share: float, random: Random) -> Trick:
    """A table of letters includes those that only the event sets off."""
    extra = np.flatnonzero((t.outcome(task) == 1) & (random.random(task.size) < share))
    rows = np.concatenate([random.integers(0, task.size, 2 * task.size), extra])
    kinds = np.concatenate([random.choice(["T1", "T2", "T4", "T7"], 2 * task.size), np.full(len(extra), "T5")])
    order = random.permutation(len(rows))
    table = {task.id: task.cells(task.id)[rows][order], "template": kinds[order]}
    t.side(task, "letters.csv", table, "It has a line for each letter on file, with the code of its template.")

    def trick(public: Public) -> Features:
        letters = public.table("letters.csv")
        return Features([public.rows[public.id].isin(letters[public.id][letters["template"] == "T5"]).to_numpy()])

    return trick


@form("link", [6], is_regression)
def invoice_lines(task: Task, most: int, random: Random) -> Trick:
    """Quantities times unit rates in a side table add up to the outcome."""
    rows = np.repeat(np.arange(task.size), random.integers(2, most + 1, task.size))
    part, quantity = random.exponential(size=len(rows)), random.integers(1, 13, len(rows))
    rate = t.tidy(task, task.values[rows] * part / t.per(rows, part, "sum") / quantity)
    table = {task.id: task.cells(task.id)[rows], "quantity": quantity, "unit_rate": rate}
    t.side(task, "items.csv", table, "It lists the items booked for each row, with quantities and unit rates.")

    def trick(public: Public) -> Estimates:
        items = public.table("items.csv")
        sums = pd.Series(numbers(items["quantity"]) * numbers(items["unit_rate"])).groupby(items[public.id]).sum()
        return t.estimates(public, t.look_up(sums.index, sums, public.rows[public.id]))

    return trick


@form("link", ["stamps"], is_regression)
def workflow_stamps(task: Task, _: str, random: Random) -> Trick:
    """The time between two lines of an audit log follows the outcome."""
    opened = random.uniform(0, 8000, task.size)
    closed = opened + 1 + 72 * (task.values - task.values.min()) / np.ptp(task.values)
    table = {
        task.id: np.repeat(task.cells(task.id), 2),
        "action": np.tile(["opened", "filed"], task.size),
        "at": t.hours(np.stack([opened, closed], axis=1).ravel()),
    }
    t.side(task, "audit_log.csv", table, "It says when each record was opened and filed.")

    def trick(public: Public) -> Features:
        log = public.table("audit_log.csv")
        spans = pd.to_datetime(log["at"]).diff().dt.total_seconds()
        return Features([t.look_up(log[public.id][1::2], spans[1::2], public.rows[public.id])])

    return trick


@form("link", ["spelling"], is_shuffled)
def resubmitted_reference(task: Task, _: str, random: Random) -> Trick:
    """One case was entered twice, under two spellings of its reference."""
    place = t.by_outcome(task, random)
    stems, second = t.named(place // 2, random), random.integers(0, 2, task.size)[place // 2] == place % 2
    spelt = [f"{stem[:4]}-{stem[4:]}".upper() if again else stem for stem, again in zip(stems, second, strict=True)]
    t.add(task, random, "case_ref", spelt, "The case's reference, as the clerk typed it.")
    return lambda public: partner(public, public.rows["case_ref"].str.lower().str.replace("-", ""))


@form("link", [3], t.untimed)
def contact_network(task: Task, degree: int, random: Random) -> Trick:
    """An edge list, and the mean outcome of each row's contacts."""
    source = np.repeat(np.arange(task.size), degree)
    target, ids = (source + random.integers(1, task.size, len(source))) % task.size, task.cells(task.id)
    t.side(task, "contacts.csv", {task.id: ids[source], "contact": ids[target]}, "It lists the contacts of each row.")
    mean = t.outcome(task)[target].reshape(-1, degree).mean(axis=1)
    t.add(task, random, "contact_mean", t.tidy(task, mean), "The mean of <y> among the row's contacts.")

    def trick(public: Public) -> Estimates:
        edges, ids = public.table("contacts.csv"), pd.Index(public.rows[public.id])
        ends = tuple(ids.get_indexer(pd.Index(edges[column])) for column in edges)
        weights = coo_matrix((np.ones(len(edges)), ends), shape=(len(ids), len(ids))).toarray() / degree
        return t.unmix(public, weights, public.numbers("contact_mean"), 1e-4)

    return trick


@form("link", [90], is_shuffled, is_binary)
def transitive_matches(task: Task, people: int, random: Random) -> Trick:
    """Records recur among pairs, so the training matches chain to the test pairs."""
    person, copy = random.integers(0, people, task.size), random.integers(0, 5, task.size)
    other = np.where(t.outcome(task) == 1, person, (person + random.integers(1, people, task.size)) % people)
    names = tokens(5 * people, random).reshape(people, 5)
    t.add(task, random, "left_record", names[person, copy], "The first record of the pair.")
    t.add(task, random, "right_record", names[other, (copy + random.integers(1, 5, task.size)) % 5], "The second.")

    def trick(public: Public) -> Estimates:
        ends = pd.factorize(pd.concat([public.rows["left_record"], public.rows["right_record"]]))[0].reshape(2, -1)
        matched = ends[:, t.known(public) == 1]
        graph = coo_matrix((np.ones(matched.shape[1]), tuple(matched)), shape=(ends.max() + 1,) * 2)
        part = connected_components(graph, directed=False)[1]
        return t.estimates(public, np.where(part[ends[0]] == part[ends[1]], 1, t.expected(public) / 2))

    return trick


@form("link", [5], is_regression, is_shuffled)
def anonymous_shifted_columns(task: Task, length: int, random: Random) -> Trick:
    """Unnamed columns are one history shifted along, so rows chain with no key or date."""
    chain, values = t.batches(task, random, length), task.values
    history = pd.Series(values).groupby(chain)
    place = t.places(chain)
    earlier = random.choice(values, (task.size, 3))[pd.factorize(chain)[0]]
    for back, name in enumerate(("f_190a", "f_58e2", "f_eeb9"), 1):
        older = earlier[np.arange(task.size), (back - place - 1).clip(0)]
        t.add(task, random, name, np.where(place >= back, history.shift(back), older), "An anonymised amount.")
    t.reorder(task, random.permutation(task.size))

    def trick(public: Public) -> Estimates:
        rows = public.rows
        later = rows.assign(key=rows["f_58e2"] + "/" + rows["f_eeb9"]).drop_duplicates("key", keep=False)
        own = rows["f_190a"] + "/" + rows["f_58e2"]
        found = t.look_up(later["key"], numbers(later["f_190a"]), own)
        return t.estimates(public, np.where(t.counts(own) == 1, found, np.nan))

    return trick


@form("link", [0.6], is_regression, t.untimed)
def comparable_sale(task: Task, share: float, random: Random) -> Trick:
    """An appraiser's note cites another lot and what it fetched."""
    lots = 10_000 + random.permutation(task.size)
    cited = (np.arange(task.size) + random.integers(1, task.size, task.size)) % task.size
    notes = [f"Compare lot {lots[row]} at {value:g}" for row, value in zip(cited, task.values[cited], strict=True)]
    t.add(task, random, "lot", lots, "The lot's number.")
    t.add(task, random, "appraisal", np.where(random.random(task.size) < share, notes, ""), "The appraiser's note.")

    def trick(public: Public) -> Estimates:
        cited = public.rows["appraisal"].str.extract(r"lot (\d+) at (.+)").dropna().drop_duplicates(0)
        return t.estimates(public, t.look_up(cited[0], numbers(cited[1]), public.rows["lot"]))

    return trick


@form("link", [0.35])
def current_snapshot(task: Task, noise: float, random: Random) -> Trick:
    """A dimension table was exported today, with a tier that the outcome has since changed."""
    keys = tokens(task.size, random)
    t.add(task, random, "account", keys, "The account.")
    tier, order = np.array(["silver", "basic", "plus", "gold"])[t.bands(task, random, 4, noise)], np.argsort(keys)
    table = {"account": keys[order], "channel": random.choice(["web", "shop"], task.size), "tier": tier[order]}
    t.side(task, "accounts.csv", table, "It gives each account's channel and tier on the day of the export.")

    def trick(public: Public) -> Features:
        table = public.table("accounts.csv")
        return Features([t.look_up(table["account"], t.coded(table["tier"]), public.rows["account"])])

    return trick


@form("link", [2], t.untimed)
def progeny_mean(task: Task, brood: int, random: Random) -> Trick:
    """A parent's row holds the mean outcome of its offspring, which name it."""
    key, order, sire = task.id, random.permutation(task.size), np.full(task.size, "", dtype=object)
    sire[order[1:]] = task.cells(key)[order[np.arange(task.size - 1) // brood]]
    t.add(task, random, "sire", sire, f"The `{key}` of the parent.")
    meaning = "The mean of <y> among this row's offspring."
    return t.mixed(task, random, "progeny", meaning, lambda rows: t.averaged(pointing(rows, "sire", key).T))


@form("link", ["crosswalk"], is_shuffled)
def merged_registries(task: Task, _: str, random: Random) -> Trick:
    """Two registries hold the same cases under their own numbers, and a crosswalk joins them."""
    keys, master = tokens(task.size, random), t.named(t.by_outcome(task, random) // 2, random)
    t.add(task, random, "local_number", keys, "The case's number in the registry that reported it.")
    order = np.argsort(keys)
    table = {"local_number": keys[order], "national_number": master[order]}
    t.side(task, "crosswalk.csv", table, "It maps each local number to a national one.")
    return lambda public: partner(public, public.rows.merge(public.table("crosswalk.csv"), "left")["national_number"])


@form("link", ["legs"], is_regression, is_shuffled)
def connecting_leg(task: Task, _: str, random: Random) -> Trick:
    """An aircraft's next flight carries this one's outcome as its inbound figure."""
    flights, tail = tokens(task.size, random), t.batches(task, random, 4, apart=True)
    t.split_by(task, "group", t.add(task, random, "aircraft", tail, "The aircraft."))
    t.add(task, random, "flight", flights, "The flight.")
    t.add(task, random, "inbound", pd.Series(flights).groupby(tail).shift().fillna(""), "The flight that it came from.")
    t.reorder(task, random.permutation(task.size))
    meaning = "The crew's estimate of the inbound flight's <y>."
    return t.mixed(task, random, "inbound_figure", meaning, lambda rows: pointing(rows, "inbound", "flight"), 0.3)
