import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { type Random, seededRandom, shuffled } from "../../runtime/random.ts";
import { literal, openDatabase } from "../../runtime/sql.ts";
import { constantPrediction } from "../../task/blind.ts";
import { graderSettings } from "../../task/export/contents.ts";
import { perfectPredictions } from "../../task/grading/answers.ts";
import { predictionReader } from "../../task/grading/cells.ts";
import { libraryJudge } from "../../task/grading/judge.ts";
import { findMetric, METRICS, requireMetric } from "../../task/metrics/index.ts";
import { isBetter } from "../../task/reward.ts";
import type { Scoring, TaskSpec } from "../../task/schema.ts";
import { resolveScoring } from "../../task/scoring.ts";
import { annotationCases } from "../support/annotation-cells.ts";
import { sharedExecutor } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";

interface Case {
  scoring: Scoring;
  answers: string[][];
  predictions: string[][];
  queries?: string[];
  rows?: number[];
}

async function scoreOf({ scoring, answers, predictions, queries, rows }: Case): Promise<number> {
  const judge = libraryJudge(requireMetric(scoring.metric), scoring, { ids: [], answers, queries });
  const [grade] = await judge([{ predictions, rows }]);
  return grade?.valid ? grade.score : Number.NaN;
}

const scoringFor = (spec: Partial<TaskSpec> & { metric: string }, values: string[] = []) =>
  resolveScoring({ idColumn: "id", targets: ["y"], queryColumn: "query", ...spec }, async () => values);

const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));
const pick = <T>(items: T[], random: Random) => items[Math.floor(random() * items.length)] as T;
const column = (values: (string | number)[]) => values.map((value) => [String(value)]);

/** Small cases, so that ties, absent classes and constant columns are common. */
async function randomCase(name: string, random: Random, rows = pick([2, 3, 6, 40], random)): Promise<Case> {
  const metric = requireMetric(name);
  if (metric.target === "annotations") {
    const { spec, draw } = pick(annotationCases(metric), random);
    const cells = () => times(rows, () => [draw(random)]);
    const scoring = await scoringFor({ metric: name, ...spec });
    return { scoring, answers: cells(), predictions: cells(), queries: [] };
  }
  const shapes = [
    { targets: 1, classes: 2 },
    { targets: 1, classes: 4 },
    { targets: 3, classes: 2 },
  ].filter((shape) => metric.prediction(shape));
  const shape = pick(shapes, random) ?? { targets: 2, classes: 2 };
  const classes = times(shape.classes, String);
  const targets = times(shape.targets, (index) => `y${index}`);
  const scoring = await scoringFor({ metric: name, targets, classes, k: pick([undefined, 2], random) });

  const someClass = () => pick(classes, random);
  const someLabels = () =>
    shuffled(classes, random)
      .slice(0, pick([1, 1, 2, 3], random))
      .join(" ");
  const someNumber = pick([() => String(Math.floor(random() * 4)), () => String(random() * 100)], random);
  const someProbability = pick([random, () => pick([1e-300, 1e-9, 0.25, 0.5, 1 - 1e-9, 1], random)], random);
  const someText = () => times(pick([1, 3], random), () => pick(["red", "green", "fox", "owl"], random)).join(" ");
  const [answer, prediction] = {
    number: [someNumber, someNumber],
    class: [someClass, someClass],
    probability: [someClass, () => String(pick([0, someProbability(), someProbability()], random))],
    "class-probabilities": [someClass, () => String(someProbability())],
    "label-set": [someLabels, someLabels],
    "ranked-labels": [someLabels, someLabels],
    "rank-score": [someClass, someNumber],
    text: [someText, someText],
    custom: [],
  }[scoring.prediction] as [() => string, () => string];
  return {
    scoring,
    answers: times(rows, () => targets.map(answer)),
    predictions: times(rows, () => scoring.submissionColumns.map(prediction)),
    queries: times(rows, (row) => String(Math.floor(row / 40))),
  };
}

/** Runs a script beside this file, which turns cases.json into scores.json. */
async function scoreInPython<Score>(script: string, cases: object[]): Promise<Score[]> {
  const outFolder = await tempFolder();
  const execution = await sharedExecutor().run({
    code: await readFile(new URL(script, import.meta.url), "utf8"),
    trusted: true,
    mounts: { shipped: fileURLToPath(new URL("../../task/export/shipped", import.meta.url)) },
    files: { "cases.json": JSON.stringify(cases) },
    outputs: ["scores.json"],
    outFolder,
  });
  expect(execution.outcome, execution.output).toBe("finished");
  return JSON.parse(await readFile(join(outFolder, "scores.json"), "utf8"));
}

const isClose = (ours: number, theirs: number) => Math.abs(ours - theirs) <= 1e-9 * Math.max(1, Math.abs(theirs));

describe("the Python twins that exports ship", () => {
  const cases: Case[] = [];
  /** Null where there is no twin, and text where it raised an error. */
  let scores: (number | string | null)[];

  beforeAll(async () => {
    for (const { name } of METRICS) {
      const random = seededRandom("twins", name);
      for (let round = 0; round < 20; round++) cases.push(await randomCase(name, random));
    }
    const forTwin = (made: Case) => ({ ...made, scoring: graderSettings(made.scoring) });
    scores = await scoreInPython("metric_twins.py", cases.map(forTwin));
  });

  test.each(METRICS)("$name has one, which gives the same scores", async ({ name }) => {
    for (const [index, made] of cases.entries()) {
      if (made.scoring.metric !== name) continue;
      const [ours, twin] = [await scoreOf(made), scores[index]];
      if (twin === null) {
        expect.fail(
          `${name} has no Python twin. Add task/export/shipped/heldout_grader/metrics/${name}.py, like smape.py.`,
        );
      }
      if (typeof twin !== "number" || !isClose(ours, twin)) {
        expect.fail(`${name} gives ${ours}, but its Python twin gives ${twin}, on ${JSON.stringify(made)}`);
      }
    }
  });
});

describe("against scikit-learn and SciPy", () => {
  /** The metrics that peer_metrics.py can score. */
  const WITH_PEER = `rmse mse mae rmsle r2 mape spearman pearson accuracy balanced_accuracy f1 f1_macro f1_weighted mcc
    cohen_kappa qwk roc_auc average_precision log_loss brier gini f1_micro f1_samples f1_labels ndcg
    kl_divergence haversine`.split(/\s+/);

  function forPeer({ scoring, answers, predictions, rows }: Case) {
    const classes = scoring.classes ?? [];
    const indicators = ([labels = ""]: string[]) => classes.map((name) => +labels.split(" ").includes(name));
    const side = (table: string[][]) =>
      (rows?.map((row) => table[row] ?? []) ?? table).map((row) =>
        scoring.prediction === "label-set" ? indicators(row) : row,
      );
    const metric = scoring.metric === "f1" && scoring.targets.length > 1 ? "f1_macro" : scoring.metric;
    return { metric, classes: classes.length, k: scoring.k, answers: side(answers), predictions: side(predictions) };
  }

  test("every metric that has a peer agrees with it, on whole sets and on resamples", async () => {
    const cases: Case[] = [];
    for (const { name, target } of WITH_PEER.map(requireMetric)) {
      const random = seededRandom("peers", name);
      for (let index = 0; index < 40; index++) {
        const made = await randomCase(name, random);
        const resample = times(made.answers.length, () => Math.floor(random() * made.answers.length));
        const isResampled = index % 2 === 1 && target !== "relevance";
        // Over several targets, scikit-learn gives 0 to a label that nobody has or predicts. We leave it out.
        if (
          made.scoring.prediction === "class" &&
          made.scoring.classes?.length === 2 &&
          made.scoring.targets.length > 1
        )
          made.answers[resample[0] ?? 0]?.fill("1");
        cases.push(isResampled ? { ...made, rows: resample } : made);
      }
    }
    const expected = await scoreInPython<number | null>("peer_metrics.py", cases.map(forPeer));

    const disagreements = [];
    for (const [index, made] of cases.entries()) {
      const ours = await scoreOf(made);
      const theirs = expected[index] ?? (made.scoring.metric === "roc_auc" ? 0.5 : 0);
      if (!isClose(ours, theirs)) disagreements.push(JSON.stringify({ ours, theirs, ...forPeer(made) }));
    }
    expect(disagreements).toEqual([]);
    expect(expected.filter((score) => score !== null).length).toBeGreaterThan(cases.length * 0.9);
  }, 120_000);
});

describe.each(METRICS)("$name", (metric) => {
  test("perfect answers get the perfect score, and beat a constant and random ones", async () => {
    const random = seededRandom("perfect", metric.name);
    for (let round = 0; round < 6; round++) {
      const made = await randomCase(metric.name, random, 120);
      const constant = constantPrediction(made.scoring, made.answers);
      expect(constant.map(predictionReader(made.scoring, "."))).toEqual(constant);
      expect(constant).toHaveLength(made.scoring.submissionColumns.length);
      const perfect = await scoreOf({ ...made, predictions: perfectPredictions(made.scoring, made.answers) });
      expect(perfect).toBe(metric.perfect);
      for (const predictions of [made.predictions, made.answers.map(() => constant)]) {
        expect(isBetter(perfect, await scoreOf({ ...made, predictions }), metric.direction)).toBe(true);
      }
      expect(metric.explain(made.scoring)).not.toContain("undefined");
    }
  });

  test("the score is finite and does not depend on the order of rows", async () => {
    const random = seededRandom("order", metric.name);
    for (let round = 0; round < 30; round++) {
      const made = await randomCase(metric.name, random, pick([1, 2, 5, 90], random));
      const order = shuffled([...made.answers.keys()], random);
      const reorder = <T>(items: T[] = []) => order.map((row) => items[row] as T);
      const { scoring, answers, predictions, queries } = made;
      const score = await scoreOf(made);
      const again = await scoreOf({
        scoring,
        answers: reorder(answers),
        predictions: reorder(predictions),
        queries: reorder(queries),
      });
      expect(Math.abs(again - score)).toBeLessThanOrEqual(1e-12 * Math.max(1, Math.abs(score)));
      const extremes = metric.range ? [metric.range.min, metric.range.max] : [];
      if (extremes.length === 0) continue;
      const wild = predictions.map((row) => row.map(() => String(pick(extremes, random))));
      expect(Number.isFinite(await scoreOf({ ...made, predictions: wild }))).toBe(true);
    }
  });

  // The blind guess for annotations is their kind's script, which knows each input's size.
  test.skipIf(metric.target === "annotations")("no other constant does better than the label-blind one", async () => {
    const random = seededRandom("constant", metric.name);
    const made = await randomCase(metric.name, random, 80);
    const scoreOfRow = (row: string[]) => scoreOf({ ...made, predictions: made.answers.map(() => row) });
    const best = await scoreOfRow(constantPrediction(made.scoring, made.answers));
    const sign = metric.direction === "higher" ? 1 : -1;
    // These are searched for among a few candidates, so they are only nearly the best.
    const slack = metric.target === "text" || ["smape", "haversine"].includes(metric.name) ? 0.05 : 1e-9;
    for (const row of made.predictions) expect(sign * ((await scoreOfRow(row)) - best)).toBeLessThan(slack);
  });
});

test("edit_distance is DuckDB's levenshtein, with each code point for a character", async () => {
  const random = seededRandom("levenshtein");
  const characters = [..."aAb é北🙂"];
  const text = () => times(Math.floor(random() * 14), () => pick(characters, random)).join("");
  // DuckDB compares bytes, so it is given one digit for each character.
  const inDigits = (cell: string) => literal([...cell].map((character) => characters.indexOf(character)).join(""));
  const pairs = times(300, () => [text(), text()] as const);
  const database = await openDatabase(":memory:");
  const [row] = await database
    .rows(`SELECT [${pairs.map((pair) => `levenshtein(${pair.map(inDigits)})::INT`)}] AS distances`)
    .finally(() => database.close());
  const scoring = await scoringFor({ metric: "edit_distance" });
  const ours = pairs.map(([answer, guess]) => scoreOf({ scoring, answers: [[answer]], predictions: [[guess]] }));
  expect(await Promise.all(ours)).toEqual(row?.distances);
});

describe("worked answers", () => {
  test.each<[string, (string | number)[], (string | number)[], number]>([
    ["smape", [100, 0, 10], [50, 0, -10], (2 / 3 + 0 + 2) / 3],
    ["spearman", [1, 2, 3], [0.1, 0.1, 0.1], 0],
    ["pearson", [1, 2, 4], [0.1, 0.1, 0.1], 0],
    ["mcc", [0, 1, 1], [1, 1, 1], 0],
    ["roc_auc", [1, 1, 0, 0], [0.5, 0.5, 0.5, 0.5], 0.5],
    [
      "map@3",
      ["a", "a b", "c", "a"],
      ["b a c", "a c b", "a b d c", "b b a"],
      (1 / 2 + (1 + 2 / 3) / 2 + 0 + 1 / 3) / 4,
    ],
    ["map@3", ["a", "b"], ["a a a", "d"], 0.5],
    ["f1_labels", ["a b", "a", "c"], ["a", "a b", ""], (1 + 0 + 0) / 3],
    ["f1_labels", ["a b", "a", "b"], ["a", "b", "b"], (2 / 3 + 1 / 2) / 2],
    ["f1_samples", ["a b", "", "c"], ["b b", "", ""], (2 / 3 + 1 + 0) / 3],
    ["exact_match", ["New York", "Paris", "é"], [" New  York", "paris", "e\u0301"], 2 / 3],
    ["token_f1", ["the cat sat, the end"], ["The the the dog"], (2 * 2) / (5 + 4)],
    ["token_f1", ["東京タワー"], ["東京"], (2 * 2) / (5 + 2)],
    ["jaccard", ["so sad today!", ""], ["SAD today", ""], (1 / 4 + 1) / 2],
    ["rouge_l", ["a b c d e"], ["b a d x e f"], (2 * 3) / (5 + 6)],
    ["edit_distance", ["kitten", "", "a🙂b", "é"], ["sitting", "ab", "ab", "e\u0301"], (3 + 2 + 1 + 0) / 4],
    // Precision is (2/2 + 1/1) / 2 and recall (2/3 + 1/2) / 2.
    ["chrf", ["a bc", "x"], ["ab", ""], (5 * (7 / 12)) / (4 + 7 / 12) / 2],
  ])("%s of %j and %j", async (metric, answers, predictions, expected) => {
    const values = metric.includes("@") ? ["a b c d"] : answers.map(String);
    const scoring = await scoringFor({ metric, queryColumn: undefined }, values);
    expect(await scoreOf({ scoring, answers: column(answers), predictions: column(predictions) })).toBeCloseTo(
      expected,
      12,
    );
  });
});

test.each([
  [["a", "b"], 1],
  [["lat", "lon"], 1],
  [["x_lat", "x_lon"], 1],
  [["dropoffLongitude", "dropoffLatitude"], 0],
  [["X", "Y"], 0],
])("haversine finds the longitude of %j", async (targets, longitude) => {
  const scoring = await scoringFor({ metric: "haversine", targets });
  const atSixtyNorth = (east: number) => [["60"].toSpliced(longitude, 0, String(east))];
  const made = { scoring, answers: atSixtyNorth(-90), predictions: atSixtyNorth(90), queries: [] };
  const overThePole = expect.closeTo((6371 * Math.PI) / 3, 8);
  expect(await scoreOf(made)).toEqual(overThePole);
  expect(await scoreInPython("metric_twins.py", [{ ...made, scoring: graderSettings(scoring) }])).toEqual([
    overThePole,
  ]);
});

describe("ranking", () => {
  const twoQueriesAndOneWithNothingRelevant = {
    queries: ["a", "a", "a", "b", "b", "c"],
    answers: column([0, 2, 1, 1, 0, 0]),
    predictions: column([9, 8, 7, 2, 1, 5]),
  };

  test.each([
    ["map", ((1 / 2 + 2 / 3) / 2 + 1) / 2],
    ["map@2", (1 / 2 / 2 + 1) / 2],
    ["mrr", (1 / 2 + 1) / 2],
    ["mrr@1", 1 / 2],
    ["ndcg", ((2 / Math.log2(3) + 1 / 2) / (2 + 1 / Math.log2(3)) + 1) / 2],
  ])("%s is the mean over queries", async (metric, expected) => {
    const scoring = await scoringFor({ metric });
    expect(await scoreOf({ scoring, ...twoQueriesAndOneWithNothingRelevant })).toBeCloseTo(expected, 12);
  });

  test("a query drawn twice counts twice", async () => {
    const scoring = await scoringFor({ metric: "mrr" });
    const rows = [0, 1, 2, 0, 1, 2, 3, 4];
    expect(await scoreOf({ scoring, ...twoQueriesAndOneWithNothingRelevant, rows })).toBeCloseTo(2 / 3, 12);
  });

  const orders = (items: number[]): number[][] =>
    items.length === 0
      ? [[]]
      : items.flatMap((item, at) => orders(items.toSpliced(at, 1)).map((rest) => [item, ...rest]));

  test.each(["map", "map@3", "mrr", "mrr@3", "ndcg@3"])(
    "under %s a tie scores the mean of its orders",
    async (metric) => {
      const made = { scoring: await scoringFor({ metric }), answers: column([0, 1, 0, 2, 0, 1]) };
      const scores = await Promise.all(
        orders([2, 3, 4, 5]).map((order) => scoreOf({ ...made, predictions: column([9, ...order, 0]) })),
      );
      const mean = scores.reduce((total, score) => total + score) / 24;
      expect(await scoreOf({ ...made, predictions: column([9, 3, 3, 3, 3, 0]) })).toBeCloseTo(mean, 12);
    },
  );
});

test("each name and alias finds its own metric, however it is written", () => {
  for (const metric of METRICS) {
    for (const name of [metric.name, metric.label, ...(metric.aliases ?? [])]) expect(findMetric(name)).toBe(metric);
  }
  const names = ["AUC", "LogLoss", "RMSE", "roc_auc_score", "F1-macro", "R²", "custom"];
  const expected = ["roc_auc", "log_loss", "rmse", "roc_auc", "f1_macro", "r2", undefined];
  expect(names.map((name) => findMetric(name)?.name)).toEqual(expected);
});
