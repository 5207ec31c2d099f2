"""Finds the files that were cut from one source: windows that overlap, and clips that show one scene.

Reads list/sources.jsonl: one {"kind", "path"} for each file, in the order of the paths. Writes sources.jsonl, which has
each "path" with the number of its "source", or null for a file that must be left out. It never sees a label.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components, shortest_path

Array = NDArray[Any]

# A source with more of the files than this could not be held out whole.
LARGEST_SHARE = 0.2
PIECE_SHARE = 0.05

PATTERN_STEPS = 12
# A pattern that starts more files than this is a common shape, such as a flat line, and tells nothing.
MOST_FILES_PER_PATTERN = 8
MOST_TRIALS_PER_FILE = 64
# Two places, in two spellings, on two channels.
MOST_STARTS_PER_FILE = 8
START = np.dtype([("hash", "u8"), ("file", "i4"), ("at", "i4"), ("direction", "f4", PATTERN_STEPS + 1)])
PATTERN_WEIGHTS = np.random.default_rng(0).integers(1, 2**63, PATTERN_STEPS, np.uint64)
SAME_STEPS_CORRELATION = 0.9999
SAME_START_COSINE = 0.999
LEAST_DISTINCT_STEPS = 6

THUMBNAIL_SIDE = 24
MOST_KEY_FRAMES = 8
# The least likeness that joins two clips. A set that is too large is parted again at the next.
SCENE_LIKENESS = (0.33, 0.45, 0.6, 0.75, 0.9, 0.98)
NEIGHBOURS = 8
PAIRS_AT_ONCE = 1_000_000


def graph_of(pairs: list[tuple[int, int, float]], count: int) -> sparse.csr_array:
    first, second, weights = zip(*pairs, strict=True) if pairs else ((), (), ())
    graph = sparse.csr_array((weights, (first, second)), shape=(count, count), dtype=float)
    return graph.maximum(graph.T)


def oversized(sources: Array) -> Iterator[Array]:
    """The members of each source that is too large."""
    for source in np.flatnonzero(np.bincount(sources) > max(LARGEST_SHARE * len(sources), 2)):
        yield np.flatnonzero(sources == source)


def steps_of(path: str, across: bool) -> Array:
    """By step and channel. `across` takes the last axis for the steps."""
    values = np.load(path, mmap_mode="r")
    values = np.moveaxis(values, -1, 0) if across else values
    return np.asarray(values.reshape(len(values), -1))


def patterns_of(steps: Array) -> list[tuple[Array, Array, Array]]:
    """For every run of steps: a hash, how often it turns, and its changes. The ups and downs outlast rescaling."""
    found = []
    if len(steps) < PATTERN_STEPS + 2:
        return []
    for channel in sorted({0, steps.shape[1] - 1}):
        series = np.nan_to_num(steps[:, channel].astype(np.float64))
        near, far = np.sign(series[1:-1] - series[:-2]), np.sign(series[2:] - series[:-2])
        turns = sliding_window_view(np.diff(near, append=near[-1]) != 0, PATTERN_STEPS).sum(axis=1)
        changes = sliding_window_view(np.diff(series), PATTERN_STEPS + 1)
        bits = series[:-2].view(np.uint64)
        for symbols in ((bits >> np.uint64(29)) ^ bits, (3 * near + far + 5).astype(np.uint64)):
            found.append((sliding_window_view(symbols, PATTERN_STEPS) @ PATTERN_WEIGHTS, turns, changes))
    return found


def direction_of(changes: Array) -> Array:
    return np.asarray(changes / (np.sqrt(changes @ changes) or 1), np.float32)


def run_together(first: Array, second: Array, shift: int) -> bool:
    """Whether `second` starts `shift` steps into `first`, and they then agree up to a scale and an offset."""
    if first.shape[1] != second.shape[1]:
        return False
    length = min(len(first) - shift, len(second))
    a, b = (np.diff(np.nan_to_num(part[:length].astype(np.float64)), axis=0) for part in (first[shift:], second))
    if len(np.unique(a, axis=0)) < LEAST_DISTINCT_STEPS:
        return False
    a, b = a - a.mean(axis=0), b - b.mean(axis=0)
    spread = np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0))
    return bool(spread.any() and ((a * b).sum(axis=0) >= SAME_STEPS_CORRELATION * spread).all())


def starts_of(paths: list[str], across: bool) -> Array:
    """The patterns that start each file, in the order of their hashes, less the common ones."""
    starts, count = np.zeros(MOST_STARTS_PER_FILE * len(paths), START), 0
    for file, path in enumerate(paths):
        for hashes, turns, changes in patterns_of(steps_of(path, across)):
            for at in {0, int(turns[: 1 + len(turns) // 4].argmax())}:
                starts[count] = hashes[at], file, at, direction_of(changes[at])
                count += 1
    order = np.argsort(starts["hash"][:count], kind="stable")
    alike = np.unique(starts["hash"][:count], return_counts=True)[1]
    return starts[order[np.repeat(alike <= MOST_FILES_PER_PATTERN, alike)]]


def overlaps(paths: list[str]) -> list[tuple[int, int, float]]:
    """Where two windows overlap, the start of one lies inside the other. So each start is sought in every file."""
    shapes = np.array([(shape[0], shape[-1]) for path in paths if (shape := np.load(path, mmap_mode="r").shape)])
    across = bool(np.median(shapes[:, 1]) > np.median(shapes[:, 0]) and np.median(shapes[:, 1]) > 2 * PATTERN_STEPS)
    starts = starts_of(paths, across)
    known, firsts, counts = np.unique(starts["hash"], return_index=True, return_counts=True)
    pairs = []
    for file, path in enumerate(paths if len(known) else []):
        steps = steps_of(path, across)
        trials: dict[tuple[int, int], None] = {}
        for hashes, _, changes in patterns_of(steps):
            nearest = np.searchsorted(known, hashes) % len(known)
            for place in np.flatnonzero(known[nearest] == hashes).tolist():
                first, count = firsts[nearest[place]], counts[nearest[place]]
                for _, other, at, start in starts[first : first + count].tolist():
                    # Ups and downs often match by chance, and opening a file costs far more than comparing its start.
                    if other != file and place >= at and start @ direction_of(changes[place]) >= SAME_START_COSINE:
                        trials[other, place - at] = None
        for other, shift in list(trials)[:MOST_TRIALS_PER_FILE]:
            if run_together(steps, steps_of(paths[other], across), shift):
                pairs.append((file, other, 1.0))
    return pairs


def recordings(paths: list[str]) -> Array:
    """A recording too long for one side is cut into stretches, less the windows that lie across a cut."""
    graph = graph_of(overlaps(paths), len(paths)).sign()
    sources = connected_components(graph, directed=False)[1]
    for members in list(oversized(sources)):
        chain = graph[members][:, members]
        end = shortest_path(chain, unweighted=True, indices=0).argmax()
        # A window overlaps only those that are as many hops from the end as it is, or one more or fewer.
        hops = shortest_path(chain, unweighted=True, indices=end).astype(int)
        piece, held, pieces = sources.max() + 1, 0, []
        for count in np.bincount(hops):
            is_cut = held >= max(PIECE_SHARE * len(paths), 3 * count)
            pieces.append(-1 if is_cut else piece)
            piece, held = (piece + 1, 0) if is_cut else (piece, held + count)
        sources[members] = np.array(pieces)[hops]
    return np.asarray(sources)


def scene_print(path: str) -> Array:
    """The edges of what stands still in a clip, at a coarse scale."""
    import av
    from av.video.reformatter import Interpolation

    exactly = Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.BITEXACT
    with av.open(path) as container:
        stream = container.streams.video[0]
        stream.codec_context.skip_frame = "NONKEY"
        small = (
            frame.reformat(THUMBNAIL_SIDE, THUMBNAIL_SIDE, "gray", interpolation=exactly, threads=1).to_ndarray()
            for frame in container.decode(stream)
        )
        frames = list(small)
    still = np.median(frames[:: -(-len(frames) // MOST_KEY_FRAMES)], axis=0)
    edges = np.concatenate([np.diff(still, axis=0).ravel(), np.diff(still, axis=1).ravel()])
    # The root keeps one strong edge, such as that of a black border, from outweighing the rest.
    return np.asarray(np.sign(edges) * np.sqrt(np.abs(edges)), np.float32)


def scenes(paths: list[str]) -> Array:
    prints = np.fromiter(map(scene_print, paths), (np.float32, 2 * THUMBNAIL_SIDE * (THUMBNAIL_SIDE - 1)), len(paths))
    # What all the clips share, such as one studio, tells no source from another.
    for column in prints.T:
        column -= np.median(column)
    for row in prints:
        # Whole numbers multiply exactly, so that every machine finds the same sets.
        row[:] = np.round(row / max(np.sqrt(np.square(row).sum()), 1e-9) * 1024)
    pairs: list[tuple[int, int, float]] = []
    step = max(PAIRS_AT_ONCE // len(paths), 1)
    for start in range(0, len(paths), step):
        for file, likeness in enumerate(prints[start : start + step] @ prints.T / 1024**2, start):
            alike = np.flatnonzero(likeness >= SCENE_LIKENESS[0])
            nearest = alike[np.argsort(-likeness[alike], kind="stable")[: NEIGHBOURS + 1]]
            pairs += [(file, int(other), float(likeness[other])) for other in nearest]
    graph = graph_of(pairs, len(paths))
    sources = np.zeros(len(paths), int)
    for least in (*SCENE_LIKENESS, 2):
        for members in list(oversized(sources)):
            parted = connected_components(graph[members][:, members] >= least, directed=False)[1]
            sources[members] = sources.max() + 1 + parted
    return sources


FINDERS: dict[str, Callable[[list[str]], Array]] = {"array": recordings, "video": scenes}


def main() -> None:
    with open("list/sources.jsonl", encoding="utf-8") as lines:
        entries = [json.loads(line) for line in lines]
    paths = [entry["path"] for entry in entries]
    with open("sources.jsonl", "w", encoding="utf-8") as results:
        for path, source in zip(paths, FINDERS[entries[0]["kind"]](paths), strict=True):
            print(json.dumps({"path": path, "source": int(source) if source >= 0 else None}), file=results)


if __name__ == "__main__":
    main()
