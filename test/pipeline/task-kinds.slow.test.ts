import { join } from "node:path";
import { expect, test } from "vitest";
import type { GenerateOptions } from "../../api/generate.ts";
import { generateTasks } from "../../pipeline/generate.ts";
import { localDatasetRunner } from "../../pipeline/runner.ts";
import { writeJson } from "../../runtime/files.ts";
import { NO_USAGE } from "../../runtime/model/usage.ts";
import { type Random, seededRandom } from "../../runtime/random.ts";
import { loadTask } from "../../task/load.ts";
import { rewardOf } from "../../task/reward.ts";
import { csv, datasetFolder, day, rowsOf } from "../support/datasets.ts";
import { needsSandbox, sharedExecutor } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";
import { bitmap, wave } from "../support/media.ts";

type Files = Record<string, string | Uint8Array>;

const noModel = () => {
  throw new Error("No model is configured.");
};

/** Takes files through the whole pipeline, and holds the result to having been solved by the built-in engineer. */
async function verified(files: Files, options: GenerateOptions = {}, recipe?: object) {
  const out = await tempFolder();
  if (recipe) {
    const story = { description: { title: "A task", story: "Made up for a test." } };
    await writeJson(join(out, "recipe.json"), {
      format: 1,
      id: "given",
      split: { kind: "random" },
      ...story,
      ...recipe,
    });
  }
  const resources = { executor: sharedExecutor(), connect: noModel, spent: () => NO_USAGE };
  const dataset = await datasetFolder("sample", files);
  const request = { calibrationSteps: 0, ...options, out, recipe: recipe && join(out, "recipe.json") };
  const { tasks, rejected } = await generateTasks([dataset], await localDatasetRunner(request, resources), request);
  expect(rejected).toEqual([]);
  const { spec, scoring } = await loadTask(tasks[0]?.path ?? "");
  const anchors = spec.reward?.test;
  expect(anchors && rewardOf(anchors.baseline, anchors, scoring.direction)).toBeGreaterThan(0.5);
  return { modality: spec.modality, metric: spec.metric, prediction: scoring.prediction, split: spec.split?.kind };
}

const bell = (random: Random) => random() + random() + random() + random() - 2;
const pick = <T>(items: readonly T[], random: Random) => items[Math.floor(random() * items.length)] as T;
const wordsOf = (stem: string, count: number) =>
  Array.from({ length: count }, (_, at) => `${stem}${"aeiou"[at % 5]}${"bcdfghklmnprstvz"[Math.floor(at / 5)]}`);
const FILLER = wordsOf("l", 80);
const filler = (count: number, random: Random) => Array.from({ length: count }, () => pick(FILLER, random));
const TOPICS = ["sport", "money", "food"];
/** A topic's words also stray into other topics' texts, as real keywords do. */
const about = (topic: string, random: Random) =>
  Array.from({ length: 3 }, () =>
    pick(wordsOf(random() < 0.7 ? (topic[0] ?? "") : (pick(TOPICS, random)[0] ?? ""), 10), random),
  );

function table(
  targets: (signal: number, other: number, random: Random, index: number) => Record<string, string | number>,
): Files {
  const rows = rowsOf(1200, "kinds", (index, random) => {
    const [a, b, c] = [bell(random), bell(random), bell(random)];
    return {
      a: a.toFixed(4),
      b: b.toFixed(4),
      c: c.toFixed(4),
      ...targets(a + b + bell(random), b - c + bell(random), random, index),
    };
  });
  return { "rows.csv": csv(rows) };
}
const grade = (signal: number) => Math.max(0, Math.min(4, Math.round(2 + signal)));

test.each<[string, Files, GenerateOptions, object]>([
  ["binary", table((s) => ({ label: s > 0 ? "yes" : "no" })), {}, { metric: "roc_auc", prediction: "probability" }],
  [
    "multiclass",
    table((s, o) => ({ label: s > 0.4 ? "x" : o > 0 ? "y" : "z" })),
    { metric: "log_loss" },
    { prediction: "class-probabilities" },
  ],
  ["ordinal", table((s) => ({ rating: grade(s) })), {}, { metric: "qwk" }],
  ["multi-output", table((u, v) => ({ u, v })), { targets: ["u", "v"] }, { metric: "rmse" }],
  [
    "several 0/1 labels",
    table((u, v) => ({ u: Number(u > 0), v: Number(v > 0) })),
    { targets: ["u", "v"] },
    { metric: "roc_auc" },
  ],
  [
    "forecasting",
    table((s, _, __, i) => ({ when: day(i), sales: 10 + s + (i % 7) / 3 })),
    {},
    { modality: "time-series", split: "time" },
  ],
  [
    "ranking",
    table((s, _, __, i) => ({ query: `q${i % 150}`, label: grade(s) })),
    { metric: "ndcg" },
    { prediction: "rank-score", split: "group" },
  ],
])("%s", async (_, files, options, expected) => {
  expect(await verified(files, options)).toMatchObject(expected);
});

test("label sets over text", async () => {
  const rows = rowsOf(1200, "tags", (_, random) => {
    const tags = [...new Set([pick(TOPICS, random), pick(TOPICS, random)])];
    return {
      line: JSON.stringify({
        text: [...filler(4, random), ...tags.flatMap((tag) => about(tag, random)), ...filler(4, random)].join(" "),
        tags,
      }),
    };
  });
  expect(await verified({ "rows.jsonl": rows.map(({ line }) => line).join("\n") })).toMatchObject({
    modality: "text",
    prediction: "label-set",
  });
});

test("text pairs", async () => {
  const rows = rowsOf(1200, "pairs", (index, random) => {
    const first = filler(10, random);
    const second = first.map((word) => (random() < (index % 2 ? 0.4 : 0.7) ? pick(FILLER, random) : word));
    return { first: first.join(" "), second: second.join(" "), label: index % 2 ? "same" : "different" };
  });
  const grouped = { group: ["first"] };
  expect(await verified({ "rows.csv": csv(rows) }, grouped)).toMatchObject({ modality: "text", split: "group" });
});

test("text to text", async () => {
  const rows = rowsOf(800, "summaries", (_, random) => {
    const words = filler(14, random);
    return {
      article: words.join(" "),
      summary: [...words.filter(() => random() < 0.5), ...filler(2, random)].join(" "),
    };
  });
  expect(await verified({ "rows.csv": csv(rows) }, { targets: ["summary"] })).toMatchObject({
    metric: "chrf",
    prediction: "text",
  });
});

test("several tables", async () => {
  const firms = rowsOf(900, "firms", (index, random) => ({
    firm_id: `F${index}`,
    size: bell(random),
    health: bell(random),
  }));
  const random = seededRandom("payments");
  const payments = firms.flatMap(({ firm_id = "", health }) =>
    [0, 1, 2].map(() => ({ firm_id, delay: Number(health) + bell(random) })),
  );
  const files = {
    "firms.csv": csv(
      firms.map(({ health, ...firm }) => ({ ...firm, label: Number(Number(health) + bell(random) > 0) })),
    ),
    "payments.csv": csv(payments),
  };
  expect(await verified(files)).toMatchObject({ modality: "multi-table" });
});

/** One file in six shows the other class, so that there is room left above a baseline. */
function mediaFiles(extension: string, encode: (values: number[]) => Buffer, length: number): Files {
  const random = seededRandom(extension);
  const entries = Array.from({ length: 400 }, (_, index) => {
    const pitch = ((index % 2 === 1) !== random() < 1 / 6 ? 0.8 : 2) + random() / 2;
    const phase = 6 * random();
    const values = Array.from({ length }, (_, at) => 128 + 40 * Math.sin(phase + pitch * at) + 40 * bell(random));
    return [`${index % 2 ? "low" : "high"}/${index}.${extension}`, encode(values)];
  });
  return Object.fromEntries(entries);
}

test("images", async () => {
  expect(await verified(mediaFiles("bmp", bitmap, 256))).toMatchObject({ modality: "image" });
});

test("audio", async () => {
  expect(await verified(mediaFiles("wav", wave, 2400))).toMatchObject({ modality: "audio" });
});

const dice = (itemsOf: string, sampleValue: string) => ({
  metric: "custom",
  customMetric: {
    direction: "higher",
    explanation: "The mean Dice coefficient.",
    sampleValue,
    code: `def items(cell):
    numbers = [int(word) for word in cell.split()]
    if not numbers or len(numbers) % 2 or not all(0 <= n <= 400 for n in numbers):
        raise ValueError("Give pairs of numbers.")
    return {at for a, b in zip(numbers[::2], numbers[1::2]) for at in ${itemsOf}}
def score(answers, submission):
    pairs = [(items(a), items(b)) for a, b in zip(answers["y"], submission["y"])]
    return sum(2 * len(a & b) / (len(a) + len(b)) for a, b in pairs) / len(pairs)
`,
  },
});

needsSandbox.test("segmentation masks, through prepare.py and metric.py", async () => {
  const code = `import os, numpy as np, pandas as pd
from PIL import Image
os.mkdir("files")
random, rows = np.random.default_rng(0), []
for at in range(len(pd.read_csv("tables/rows.csv")) // 3):
    start, length = random.integers(0, 300), random.integers(50, 100)
    pixels = random.integers(0, 120, 400)
    pixels[start : start + length] += 100
    Image.fromarray(pixels.reshape(20, 20).astype("uint8")).save(f"files/{at}.png")
    rows.append((f"files/{at}.png", f"{start} {length}"))
pd.DataFrame(rows, columns=["scan", "y"]).to_csv("rows.csv", index=False)
`;
  const recipe = {
    source: { kind: "script", code },
    media: [{ column: "scan", kind: "image" }],
    targets: ["y"],
    ...dice("range(a, a + b)", "0 1"),
  };
  expect(
    await verified(
      table(() => ({})),
      {},
      recipe,
    ),
  ).toMatchObject({ modality: "image", prediction: "custom" });
});

needsSandbox.test("token spans, through metric.py", async () => {
  const rows = rowsOf(600, "spans", (_, random) => {
    const opening = pick(
      ["", "well then", "as far as we know today", "in the long and cold winter of that year"],
      random,
    )
      .split(" ")
      .filter(Boolean);
    const name = filler(1 + Math.floor(random() * 3), random);
    return {
      text: [...opening, ...name, "arrived", ...filler(3 + Math.floor(random() * 12), random)].join(" "),
      y: `${opening.length} ${opening.length + name.length}`,
    };
  });
  const recipe = { source: { kind: "table", table: "rows" }, targets: ["y"], ...dice("range(a, b)", "0 1") };
  expect(await verified({ "rows.csv": csv(rows) }, {}, recipe)).toMatchObject({
    modality: "text",
    prediction: "custom",
  });
});
