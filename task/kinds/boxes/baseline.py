"""Finds objects: each cell of a grid says, from the colours and edges around it, which box it lies in, if any."""

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from scipy.ndimage import uniform_filter

Array = np.ndarray[Any, Any]

SETTINGS = json.loads("{}")
INPUT = Path("input")
CELL_PIXELS = 4
# The grid is as fine as it takes for a usual box to be this many cells wide.
CELLS_PER_BOX = 5
GRID_RANGE = (14, 44)
# Each view of a cell's surroundings is a square of averages: how many cells each covers, and how many to each side.
VIEWS = ((1, 2), (3, 2), (7, 1))
MARGIN = max(size * reach for size, reach in VIEWS)
BATCH = 256
MOST_BOXES = 100
LEAST_CONFIDENCE = 1e-3
# A model would learn fewer images than this by heart, so it gets about so many altered copies of them in all.
FEW_IMAGES, ALTERED_COPIES = 200, 1000
# How far a copy may differ from its image, in size and in brightness.
MOST_ZOOM, MOST_LIGHTING = 0.25, 0.15
THRESHOLDS = np.linspace(0.5, 0.95, 10)


def size_of(path: str) -> Array:
    """Width and height twice, to scale a box with."""
    with Image.open(INPUT / path) as image:
        return np.tile(image.size, 2)


def objects_in(cell: str, path: str, classes: list[str]) -> Array:
    """A row for each object: its corners as fractions of the image, and the number of its class."""
    records = np.array(cell.split()).reshape(-1, 6)
    records = records[(records[:, 1].astype(float) > 0) & np.isin(records[:, 0], classes)]
    numbers = [classes.index(name) for name in records[:, 0]]
    return np.column_stack([records[:, 2:].astype(float) / size_of(path), numbers])


def overlaps(first: Array, second: Array) -> Array:
    """Intersection over union of every box in `first` with every box in `second`."""
    sides = np.minimum(first[:, None, 2:4], second[:, 2:4]) - np.maximum(first[:, None, :2], second[:, :2])
    shared = sides.clip(min=0).prod(axis=2)
    areas = [(boxes[:, 2:4] - boxes[:, :2]).prod(axis=1) for boxes in (first, second)]
    return np.asarray(shared / (areas[0][:, None] + areas[1] - shared + 1e-12))


def usual_boxes(objects: Array) -> Array:
    """For each class, the boxes that lie on most of its objects. Rows are corners, class and confidence."""
    found = []
    classes = np.unique(objects[:, 4])
    for number in classes:
        own = objects[objects[:, 4] == number]
        own = own[:: -(-len(own) // 800)]
        credit = np.searchsorted(THRESHOLDS, overlaps(own, own), side="right")
        left = np.ones(len(own), dtype=bool)
        for _ in range(max(MOST_BOXES // len(classes), 1)):
            gains = credit[:, left].sum(axis=1) * left
            best = gains.argmax()
            if gains[best] > 0:
                found.append([*own[best], gains[best] / (len(THRESHOLDS) * len(own))])
            left &= credit[best] == 0
    return np.array(found).reshape(-1, 6)


def pixels_of(path: str, grid: int) -> Array:
    side = grid * CELL_PIXELS
    with Image.open(INPUT / path) as image:
        image.draft("RGB", (side, side))
        # Converting a deep image would clip it to white.
        is_deep = image.mode.startswith(("I", "F"))
        small = image.convert("F" if is_deep else "RGB").resize((side, side), Image.Resampling.BOX)
    pixels = np.asarray(small, dtype=np.float32)
    return np.dstack([pixels / max(pixels.max(), 1e-9)] * 3) if is_deep else pixels / 255


def oddness_of(colours: Array) -> Array:
    """How unlike each pixel is to those along the image's edges, which mostly show the background."""
    rim = np.hstack([colours[:, 0], colours[:, -1], colours[:, :, 0], colours[:, :, -1]])
    whitening = np.linalg.inv(np.linalg.cholesky(np.cov(rim) + 3e-3 * np.eye(3))).astype(np.float32)
    away = np.tensordot(whitening, colours - rim.mean(axis=1)[:, None, None], axes=1)
    oddness = np.log1p(np.linalg.norm(away, axis=0))
    return np.asarray(oddness - oddness.mean())


def maps_of(pixels: Array) -> Array:
    """By view, row and column: a cell's colour, how odd that is, and the strength of its edges in four directions."""
    red, green, blue = pixels.transpose(2, 0, 1)
    light = (red + green + blue) / 3
    down, across = np.gradient(light)
    edges = np.abs([across, down, (across + down) * 0.7, (across - down) * 0.7])
    colours = np.array([light - light.mean(), 3 * (red - green), 3 * (blue - light)])
    channels = np.concatenate([colours, [oddness_of(colours)], 4 * np.sqrt(edges)])
    grid = len(light) // CELL_PIXELS
    rows = sum(channels[:, start::CELL_PIXELS] for start in range(CELL_PIXELS))
    cells = np.asarray(sum(np.asarray(rows)[:, :, start::CELL_PIXELS] for start in range(CELL_PIXELS))) / CELL_PIXELS**2
    padded = np.zeros((grid + 2 * MARGIN, grid + 2 * MARGIN, len(cells)), dtype=np.float32)
    padded[MARGIN:-MARGIN, MARGIN:-MARGIN] = cells.transpose(1, 2, 0)
    return np.array([uniform_filter(padded, (size, size, 1)) for size, _ in VIEWS])


class Grid:
    """The cells that every image is cut into, in reading order."""

    def __init__(self, objects: Array) -> None:
        self.usual_side = float(np.median(np.sqrt((objects[:, 2:4] - objects[:, :2]).prod(axis=1))))
        self.size = int(np.clip(CELLS_PER_BOX / self.usual_side, *GRID_RANGE))
        rows, columns = np.divmod(np.arange(self.size**2), self.size)
        self.centres = (np.column_stack([columns, rows]) + 0.5) / self.size
        side = self.size + 2 * MARGIN
        around = [
            (view * side + down * size) * side + across * size
            for view, (size, reach) in enumerate(VIEWS)
            for down in range(-reach, reach + 1)
            for across in range(-reach, reach + 1)
        ]
        self.places = ((rows + MARGIN) * side + columns + MARGIN)[:, None] + np.array(around)

    def features(self, maps: Array, images: Array, cells: Array) -> Array:
        places = self.places[cells] + (images * np.prod(maps.shape[1:-1]))[:, None]
        seen = maps.reshape(-1, maps.shape[-1]).take(places, axis=0).reshape(len(cells), -1)
        return np.hstack([seen, 4 * self.centres[cells] - 2], dtype=np.float32)

    def targets(self, objects: Array) -> Array:
        """For each cell: 0, or 1 more than the class of the box whose middle it lies in; then that box, encoded."""
        if len(objects) == 0:
            return np.zeros((len(self.centres), 5), dtype=np.float32)
        middles, sides = (objects[:, :2] + objects[:, 2:4]) / 2, objects[:, 2:4] - objects[:, :2]
        reach = np.maximum(sides / 4, 0.51 / self.size)
        distances = (np.abs(self.centres[:, None] - middles) / reach).max(axis=2)
        own = distances.argmin(axis=1)
        labels = np.where(distances.min(axis=1) <= 1, objects[own, 4] + 1, 0)
        encoded = [2 * (middles[own] - self.centres) / self.usual_side, np.log(sides[own] / self.usual_side)]
        return np.column_stack([labels, *encoded]).astype(np.float32)

    def boxes(self, encoded: Array) -> Array:
        middles = self.centres + encoded[:, :2] * self.usual_side / 2
        halves = np.exp(encoded[:, 2:].clip(-4, 4)) * self.usual_side / 2
        return np.asarray(np.hstack([middles - halves, middles + halves]).clip(0, 1))


class Network:
    """Gives a cell's chance of each class, after that of the background, and its box. It is trained with Adam."""

    def __init__(self, sample: Array, classes: int, random: np.random.Generator) -> None:
        self.centre, self.spread = sample.mean(axis=0), sample.std(axis=0) + 0.1
        widths = [sample.shape[1], *[SETTINGS["hidden"]] * (2 if SETTINGS["hidden"] else 0), classes + 5]
        self.layers = [
            (random.normal(size=(inputs + 1, outputs)) * 0.7 / np.sqrt(inputs)).astype(np.float32)
            for inputs, outputs in pairwise(widths)
        ]
        self.layers[-1] *= 0.1
        self.moments = [np.zeros((2, *layer.shape), dtype=np.float32) for layer in self.layers]

    def forward(self, features: Array) -> tuple[list[Array], Array, Array]:
        inputs = [(features - self.centre) / self.spread]
        for layer in self.layers[:-1]:
            inputs.append(np.maximum(inputs[-1] @ layer[:-1] + layer[-1], 0))
        outputs = inputs[-1] @ self.layers[-1][:-1] + self.layers[-1][-1]
        odds = np.exp(outputs[:, :-4] - outputs[:, :-4].max(axis=1, keepdims=True))
        return inputs, odds / odds.sum(axis=1, keepdims=True), outputs[:, -4:]

    def learn(self, features: Array, targets: Array, rate: float) -> None:
        inputs, chances, boxes = self.forward(features)
        labels = targets[:, 0].astype(int)
        chances[np.arange(len(labels)), labels] -= 1
        error = np.hstack([chances, (10 * (boxes - targets[:, 1:])).clip(-2, 2) * (labels > 0)[:, None]])
        for layer, given, (mean, square) in reversed(list(zip(self.layers, inputs, self.moments, strict=True))):
            slope = np.vstack([given.T @ error, error.sum(axis=0)])
            if layer is not self.layers[0]:
                error = (error @ layer[:-1].T) * (given > 0)
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            layer -= rate * (mean / (np.sqrt(square) + 1e-6) + 0.1 * layer)


def mirrored(pixels: Array, objects: Array) -> tuple[Array, Array]:
    return pixels[:, ::-1], objects[:, [2, 1, 0, 3, 4]] * [-1, 1, -1, 1, 1] + [1, 0, 1, 0, 0]


def reframed(pixels: Array, objects: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """The image from a little nearer or further, and in another light. Beyond its edges, they repeat."""
    side, extent = len(pixels), np.exp(random.uniform(-MOST_ZOOM, MOST_ZOOM, 2))
    start = (1 - extent) * random.random(2)
    columns, rows = (side * start[:, None] + extent[:, None] * (np.arange(side) + 0.5)).astype(int).clip(0, side - 1)
    corners = ((objects[:, :4] - np.tile(start, 2)) / np.tile(extent, 2)).clip(0, 1)
    in_sight = (corners[:, 2:] > corners[:, :2]).all(axis=1)
    light = random.uniform(1 - MOST_LIGHTING, 1 + MOST_LIGHTING)
    return pixels[rows][:, columns] * light, np.column_stack([corners, objects[:, 4]])[in_sight]


def train_network(grid: Grid, paths: list[str], objects: list[Array], classes: int) -> Network:
    random = np.random.default_rng(0)
    copies = 2 if SETTINGS.get("mirror") else 1
    if len(paths) < FEW_IMAGES:
        copies = ALTERED_COPIES // len(paths)
    shape = maps_of(pixels_of(paths[0], grid.size)).shape
    stacked, by_image = np.empty((len(paths) * copies, *shape), np.float16), []
    for image, (path, own) in enumerate(zip(paths, objects, strict=True)):
        original = pixels_of(path, grid.size), own
        for copy in range(copies):
            pixels, placed = mirrored(*original) if copy % 2 else original
            if copy >= 2:
                pixels, placed = reframed(pixels, placed, random)
            stacked[image * copies + copy] = maps_of(pixels)
            by_image.append(grid.targets(placed))
    targets = np.concatenate(by_image)
    inside = np.flatnonzero(targets[:, 0] > 0)

    def draw() -> tuple[Array, Array]:
        """Objects cover few cells, so a quarter of each batch is drawn from those alone."""
        chosen = np.append(random.choice(inside, BATCH // 4), random.integers(len(targets), size=BATCH * 3 // 4))
        return grid.features(stacked, *np.divmod(chosen, grid.size**2)), targets[chosen]

    network = Network(np.vstack([draw()[0] for _ in range(8)]), classes, random)
    for step in range(SETTINGS["steps"]):
        network.learn(*draw(), rate=0.004 * min((step + 1) / 30, 1 - step / SETTINGS["steps"]))
    return network


def detect(grid: Grid, network: Network, path: str) -> Array:
    """Cells that agree on a box vote on its place and class. Rows are corners, class and confidence."""
    cells = np.arange(grid.size**2)
    maps = maps_of(pixels_of(path, grid.size))[None]
    _, chances, encoded = network.forward(grid.features(maps, np.zeros_like(cells), cells))
    best = np.argsort(chances[:, 0], kind="stable")[:300]
    boxes, chances, weights = grid.boxes(encoded)[best], chances[best, 1:], (1 - chances[best, 0]) ** 2 + 1e-9
    agreement = overlaps(boxes, boxes)
    votes = np.where(agreement > 0.5, agreement, 0) * weights
    support = votes.sum(axis=1) + 1e-12
    boxes, chances = votes @ boxes / support[:, None], votes @ chances / support[:, None]
    # A large box holds more cells, so support is measured against how many could have voted.
    voters = np.maximum((boxes[:, 2:] - boxes[:, :2]).prod(axis=1) * grid.size**2 / 4, 1)
    scores = chances * (support / (support + voters))[:, None]
    near, left, totals = overlaps(boxes, boxes), np.ones(len(boxes)), scores.sum(axis=1)
    found: list[list[float]] = []
    while len(found) < MOST_BOXES * min(scores.shape[1], 2) and (left * totals).max() >= LEAST_CONFIDENCE:
        at = (left * totals).argmax()
        found += [[*boxes[at], number, left[at] * scores[at, number]] for number in np.argsort(-scores[at])[:2]]
        # A box that overlaps a surer one may be the better, so it is doubted, and dropped only if nearly the same.
        left *= np.exp(-(near[at] ** 2) / 0.3) * (near[at] < 0.85)
        left[at] = 0
    return np.array(sorted(found, key=lambda row: -row[5])[:MOST_BOXES]).reshape(-1, 6)


def cell_of(found: Array, path: str, classes: list[str]) -> str:
    return " ".join(
        f"{classes[int(row[4])]} {row[5]:.4f} " + " ".join(f"{value:.1f}" for value in corners)
        for row, corners in zip(found, found[:, :4] * size_of(path), strict=True)
        if row[5] >= LEAST_CONFIDENCE
    )


def main() -> None:
    task = json.loads((INPUT / "task.json").read_text(encoding="utf-8"))
    train, test = (pd.read_csv(INPUT / name, dtype=str, keep_default_na=False) for name in ("train.csv", "test.csv"))
    column, target, classes = task["inputColumn"], task["targets"][0], task["classes"]
    train = train.sample(min(len(train), SETTINGS.get("images", 500)), random_state=0)
    objects = [objects_in(cell, path, classes) for cell, path in zip(train[target], train[column], strict=True)]
    every = np.vstack(objects)
    if SETTINGS.get("blind") or len(every) == 0:
        found = [usual_boxes(every)] * len(test)
    else:
        grid = Grid(every)
        network = train_network(grid, train[column].tolist(), objects, len(classes))
        found = [detect(grid, network, path) for path in test[column]]
    test[target] = [cell_of(boxes, path, classes) for boxes, path in zip(found, test[column], strict=True)]
    test[[task["idColumn"], target]].to_csv("submission.csv", index=False)


if __name__ == "__main__":
    main()
