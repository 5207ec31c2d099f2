import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { NO_USAGE } from "../../runtime/model/usage.ts";
import { type Random, seededRandom } from "../../runtime/random.ts";
import { builtinEngineer, ladderEngineer } from "../../solver/engineers/builtin/index.ts";
import { FAMILIES } from "../../solver/engineers/builtin/search/families/index.ts";
import type { Family, Parameters } from "../../solver/engineers/builtin/search/family.ts";
import { searchScript } from "../../solver/engineers/builtin/search/script.ts";
import type { Engineer } from "../../solver/engineers/engineer.ts";
import { search } from "../../solver/search/validation-search.ts";
import { loadTask } from "../../task/load.ts";
import { sharedExecutor } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";
import { type HandWrittenTask, regressionTask, writeTask } from "../support/tasks.ts";

const executor = sharedExecutor();
const MODELS = ["boosting", "additive", "kernel", "perceptron"];

/** A family's first draft, with some parameters changed. */
type Wanted = { family: string } & Parameters;

async function taskOf(
  spec: HandWrittenTask["spec"],
  rowAt: (random: Random, id: number) => HandWrittenTask["train"][number],
  rows = 600,
): Promise<string> {
  const random = seededRandom(spec.metric);
  const all = Array.from({ length: rows + 40 }, (_, id) => ({ id, ...rowAt(random, id) }));
  return writeTask(await tempFolder(), { spec, train: all.slice(0, rows), test: all.slice(rows) });
}

async function searchWith(path: string, engineer: Engineer, steps: number) {
  const options = { engineer, executor, folder: await tempFolder(), steps, seed: 0, folds: 1 };
  const result = await search(await loadTask(path), options);
  expect(result.nodes.filter(({ outcome }) => outcome !== "scored").map(({ output }) => output)).toEqual([]);
  return { ...result, scores: result.nodes.map(({ validationScore }) => validationScore as number) };
}

function run(path: string, wanted: Wanted[]) {
  const write: Engineer["write"] = async ({ index, brief }) => {
    const { family: name, ...changes } = wanted[index] as Wanted;
    const family = FAMILIES.find((each) => each.name === name) as Family;
    const parameters = { ...family.drafts(brief)[0]?.parameters, ...changes };
    return { kind: "script", plan: name, code: await searchScript({ family, parameters }, brief), usage: NO_USAGE };
  };
  return searchWith(path, { id: "fixed", trusted: true, write }, wanted.length);
}

const scores = async (path: string, wanted: Wanted[]) => (await run(path, wanted)).scores as [number, ...number[]];
const oneOf = <T>(random: Random, values: T[]) => values[Math.floor(random() * values.length)] as T;

/** Gaps, a constant, an empty column, a date, a serial number and awkward names, around a signal from 0 to 4. */
function untidy(random: Random, id: number) {
  const [x, shade] = [random(), Math.floor(random() * 3)];
  const columns = {
    'x "%"': x.toFixed(3),
    größe: ["low", "NA", "high"][shade],
    gaps: random() < 0.3 ? "" : random().toFixed(2),
    same: 1,
    empty: "",
    when: `2020-0${1 + (id % 9)}-1${id % 7}`,
    serial: `s${id}`,
  };
  return { columns, signal: 2 * x + shade };
}

test("the yardsticks give the scores that they always have", async () => {
  const path = await regressionTask(await tempFolder());
  const found = await searchWith(path, ladderEngineer(["constant", "linear", "boosted"]), 3);
  expect(found.scores.map((score) => score.toFixed(5))).toEqual(["3.35698", "1.90737", "1.85411"]);
});

test("every family learns numbers from an untidy table, and the same again on a second run", async () => {
  const path = await taskOf({ targets: ["y"], metric: "rmse" }, (random, id) => {
    const { columns, signal } = untidy(random, id);
    return { ...columns, y: signal + 0.2 * random() };
  });
  const wanted = MODELS.map((family) => ({ family }));
  const [constant, ...found] = await scores(path, [{ family: "average" }, ...wanted, ...wanted]);
  expect(constant).toBeGreaterThan(0.9);
  expect(Math.max(...found)).toBeLessThan(0.3);
  expect(found.slice(wanted.length)).toEqual(found.slice(0, 4));
});

const level = (x: number) => Math.floor(3 * x);
const BY_TIME = { split: { kind: "time", column: "t" } } as const;
const BY_QUERY = { queryColumn: "q", split: { kind: "group", column: "q" } } as const;

test.each([
  ["rmse", {}, (x: number) => x],
  ["rmsle", BY_TIME, (x: number) => x],
  ["roc_auc", BY_TIME, (x: number) => Math.round(x)],
  ["f1_macro", BY_TIME, (x: number) => `c${level(x)}`],
  ["log_loss", {}, (x: number) => `c${level(x)}`],
  ["f1_micro", BY_TIME, (x: number) => (x < 0.5 ? "a" : "a b")],
  ["map_at_k", { k: 2 }, (x: number) => `c${level(x)}`],
  ["ndcg", BY_QUERY, level],
  ["token_f1", {}, (x: number) => `about ${x.toFixed(2)}`],
])("every draft of every family runs under %s", async (metric, spec, targetOf) => {
  const write: Engineer["write"] = async ({ index, brief }) => {
    const drafts = FAMILIES.filter((family) => family.applies(brief)).flatMap((family) =>
      family.drafts(brief).map(({ parameters }) => ({ family, parameters })),
    );
    const draft = drafts[index];
    if (!draft) return { kind: "exhausted" };
    const quick = { ...draft, parameters: { ...draft.parameters, rounds: 20, lessons: 5, members: 1, trees: 25 } };
    return { kind: "script", plan: draft.family.name, code: await searchScript(quick, brief), usage: NO_USAGE };
  };
  const rowAt = (random: Random, id: number) => {
    const x = random();
    return { t: Math.floor(id / 8), q: `q${id % 8}`, x, y: targetOf(x) };
  };
  const path = await taskOf({ targets: ["y"], metric, ...spec }, rowAt, 160);
  const { nodes } = await searchWith(path, { id: "drafts", trusted: true, write }, 100);
  expect(nodes.length).toBeGreaterThan(4);
});

test("every family gives probabilities for classes, one of which has a single row", async () => {
  const path = await taskOf({ targets: ["y"], metric: "log_loss" }, (random, id) => {
    const { columns, signal } = untidy(random, id);
    return { ...columns, y: id === 7 ? "rare" : ["a", "b", "c"][Math.floor(signal * 0.75)] };
  });
  const wanted = MODELS.map((family) => ({ family }));
  expect(Math.max(...(await scores(path, wanted)))).toBeLessThan(0.5);
});

test("a target's mean by category is never taken from the row's own label", async () => {
  const path = await taskOf({ targets: ["y"], metric: "rmse" }, (random, id) => {
    const x = random();
    return { x, noise: `n${id % 290}`, y: x + random() };
  });
  // The noise alone has a deviation of 0.29.
  expect((await scores(path, [{ family: "perceptron", encode: "values" }]))[0]).toBeLessThan(0.34);
});

test("a forecast uses each series' past and not its future", async () => {
  const random = seededRandom("rain");
  const rain = Array.from({ length: 1000 }, () => Number(random().toFixed(3)));
  const forecast = (shift: number) =>
    taskOf({ targets: ["y"], metric: "rmse", split: { kind: "time", column: "day" } }, (_, id) => {
      const day = new Date(Math.floor(id / 4) * 86_400_000).toISOString().slice(0, 10);
      return { day, town: `t${id % 4}`, rain: rain[id + 4], y: rain[id + 4 + 4 * shift] };
    });
  const plain = { family: "additive", knots: 0, penalty: 0.1 };
  const [without, past] = await scores(await forecast(-1), [plain, { ...plain, history: true }]);
  expect(without).toBeGreaterThan(0.25);
  expect(past).toBeLessThan(0.05);
  expect((await scores(await forecast(1), [{ ...plain, history: true }]))[0]).toBeGreaterThan(0.25);
});

test("trees follow a trend past the training rows", async () => {
  const path = await taskOf({ targets: ["y"], metric: "mae", split: { kind: "time", column: "t" } }, (random, t) => {
    const x = random();
    return { t, x, y: t / 20 + x - 5 };
  });
  const trees = { family: "boosting", levels: false };
  const [flat, rising] = await scores(path, [trees, { ...trees, trend: true }]);
  expect(rising).toBeLessThan(0.7 * flat);
});

test("a level that jumps just before a fold's training rows end is carried on", async () => {
  // The fold learns from the first 420 rows.
  const path = await taskOf({ targets: ["y"], metric: "rmse", ...BY_TIME }, (random, t) => {
    const x = random();
    return { t, x, y: x + random() / 5 - (t < 405 ? 0 : 5) };
  });
  const timeless = ["boosting", "additive"].map((family) => ({ family, levels: false, dropCounters: true }));
  expect(Math.max(...(await scores(path, timeless)))).toBeLessThan(0.3);
});

test("a season is not taken for a trend", async () => {
  const path = await taskOf({ targets: ["y"], metric: "rmse", ...BY_TIME }, (_, t) => {
    const x = Math.sin(t / 40);
    return { t, x, y: x };
  });
  expect((await scores(path, [{ family: "boosting", levels: false, trend: true }]))[0]).toBeLessThan(0.2);
});

test("a forecast starts from where each series last stood, and never from a row's own label", async () => {
  const panel = (step: number) => {
    const walks = Array.from({ length: 40 }, (_, shop) => (shop * 7) % 11);
    return taskOf({ targets: ["y"], metric: "rmse", ...BY_TIME }, (random, id) => {
      const shop = id % 40;
      walks[shop] = (walks[shop] as number) + step * (random() - 0.5);
      return { t: Math.floor(id / 40), shop, y: step ? walks[shop] : random() };
    });
  };
  const [without, told] = await scores(await panel(2), [{ family: "boosting", levels: false }, { family: "boosting" }]);
  expect(told).toBeLessThan(0.8 * without);
  // The noise alone has a deviation of 0.29.
  expect((await scores(await panel(0), [{ family: "boosting" }]))[0]).toBeLessThan(0.32);
});

test("texts give classes and label sets", async () => {
  const topics = ["river boat fishing", "oven flour baking", "piano violin singing"].map((words) => words.split(" "));
  const sentence = (random: Random, topic: number) =>
    `${oneOf(random, topics[topic] ?? [])} item${Math.floor(random() * 400)} of the day`;
  const classes = await taskOf({ targets: ["y"], metric: "accuracy" }, (random, id) => ({
    text: sentence(random, id % 3),
    y: `c${id % 3}`,
  }));
  const readers: Wanted[] = [
    { family: "additive", letters: true, margins: true },
    { family: "additive", bayes: true },
    { family: "boosting" },
  ];
  expect(await scores(classes, readers)).toEqual([1, 1, 1]);

  const sets = await taskOf({ targets: ["y"], metric: "f1_micro" }, (random) => {
    const held = [...new Set([oneOf(random, [0, 1, 2]), oneOf(random, [0, 1, 2])])];
    return { text: held.map((topic) => sentence(random, topic)).join(" "), y: held.map((at) => `c${at}`).join(" ") };
  });
  expect(Math.min(...(await scores(sets, [{ family: "additive" }, { family: "perceptron" }])))).toBeGreaterThan(0.9);
});

test("rows are ranked within their query", async () => {
  const split = { kind: "group", column: "query" } as const;
  const path = await taskOf({ targets: ["y"], metric: "ndcg", queryColumn: "query", split }, (random, id) => {
    const x = random();
    return { query: `q${Math.floor(id / 10)}`, x, y: Math.floor(4 * x) };
  });
  expect((await scores(path, [{ family: "boosting", loss: "ranking", peers: true }]))[0]).toBeGreaterThan(0.97);
});

test("a side table's rows are summed up for each key", async () => {
  const sideTables = [{ file: "orders.csv", keys: [{ column: "who", references: "who" }], rows: "all" as const }];
  const path = await taskOf({ targets: ["y"], metric: "rmse", sideTables }, (_, id) => ({ who: id, y: (id * 7) % 11 }));
  const orders = Array.from({ length: 640 }, (_, id) => `${id},${(id * 7) % 11},a\n${id},-${id % 50},b\n`);
  await writeFile(join(path, "public", "orders.csv"), `who,amount,kind\n${orders.join("")}`);
  expect((await scores(path, [{ family: "additive" }]))[0]).toBeLessThan(0.1);
});

test("the search answers in text, and its scripts leave out what they do not use", async () => {
  const path = await taskOf({ targets: ["y"], metric: "token_f1" }, (_, id) => ({
    question: `word${id} and word${id + 1000}`,
    y: `word${id} and word${id + 1000}`,
  }));
  const { ranked, validationPredictions } = await searchWith(path, builtinEngineer("search"), 2);
  const [best] = ranked;
  expect(best).toMatchObject({ validationScore: 1, code: expect.not.stringContaining("def bag_of_words") });
  expect(best && (await readFile(validationPredictions(best), "utf8"))).toMatch(/^id,y\n\d+,word\d+ and /);
});
