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
const MODELS = ["boosting", "additive", "kernel", "perceptron", "forest", "neighbours"];

/** A family's first draft, with some parameters changed. `lightgbm: false` hides that package. */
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
  const write: Engineer["write"] = async ({ index, brief: given }) => {
    const { family: name, lightgbm, ...changes } = wanted[index] as Wanted;
    const brief = lightgbm === false ? { ...given, packages: {} } : given;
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
  const wanted = [...MODELS.map((family) => ({ family })), { family: "boosting", lightgbm: false }];
  const [constant, ...found] = await scores(path, [{ family: "average" }, ...wanted, ...wanted.slice(0, 4)]);
  expect(constant).toBeGreaterThan(0.9);
  expect(Math.max(...found)).toBeLessThan(0.3);
  expect(found.slice(wanted.length)).toEqual(found.slice(0, 4));
});

test("every draft of every family runs", async () => {
  const write: Engineer["write"] = async ({ index, brief }) => {
    const drafts = FAMILIES.filter(({ name }) => MODELS.includes(name)).flatMap((family) =>
      family.drafts(brief).map(({ parameters }) => ({ family, parameters })),
    );
    const draft = drafts[index];
    if (!draft) return { kind: "exhausted" };
    return { kind: "script", plan: draft.family.name, code: await searchScript(draft, brief), usage: NO_USAGE };
  };
  const path = await taskOf({ targets: ["y"], metric: "rmse" }, (random) => ({ x: random(), y: random() }), 200);
  const { nodes } = await searchWith(path, { id: "drafts", trusted: true, write }, 100);
  expect(nodes.length).toBeGreaterThan(MODELS.length);
});

test("every family gives probabilities for classes, one of which has a single row", async () => {
  const path = await taskOf({ targets: ["y"], metric: "log_loss" }, (random, id) => {
    const { columns, signal } = untidy(random, id);
    return { ...columns, y: id === 7 ? "rare" : ["a", "b", "c"][Math.floor(signal * 0.75)] };
  });
  const wanted = [...MODELS.map((family) => ({ family })), { family: "boosting", lightgbm: false, rounds: 40 }];
  expect(Math.max(...(await scores(path, wanted)))).toBeLessThan(0.5);
});

test("a target's mean by category is never taken from the row's own label", async () => {
  const path = await taskOf({ targets: ["y"], metric: "rmse" }, (random, id) => {
    const x = random();
    return { x, noise: `n${id % 290}`, y: x + random() };
  });
  // The noise alone has a deviation of 0.29.
  expect((await scores(path, [{ family: "perceptron", encode: "pairs" }]))[0]).toBeLessThan(0.34);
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
  const [flat, rising] = await scores(path, [{ family: "boosting", trend: false }, { family: "boosting" }]);
  expect(rising).toBeLessThan(0.7 * flat);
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
