// solver/version.json names how the search behaves, so that an arena can tell which matches were played differently.
// If this fails, a change has altered what the search asks, writes or chooses. If that is meant: npm run search-version
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { jsonText, listFiles, sha256 } from "../../runtime/files.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";
import { builtinEngineer } from "../../solver/engineers/builtin/index.ts";
import { settingsIn } from "../../solver/engineers/builtin/script.ts";
import { taskPrompt } from "../../solver/engineers/llm/task-prompt.ts";
import { STRATEGY_NAMES } from "../../solver/strategies/index.ts";
import recorded from "../../solver/version.json" with { type: "json" };
import { modalitySchema } from "../../task/schema.ts";
import { type ScriptedRequest, startScriptedServer } from "../support/scripted-server.ts";
import { BRIEF, reply, slopeScript, slopeTask } from "./fixtures.ts";
import { slopeExecutor, solveSlope } from "./slope-runs.ts";

const SOLVER = join(import.meta.dirname, "../../solver");
const STEPS = 14;
/** A line of every script, so that it also serves where a strategy asks for a block of code. */
const LINE = slopeScript(0).split("\n")[1];

const digest = (value: unknown) => sha256(JSON.stringify(value)).slice(0, 12);
/** From 0 to 1. Answers depend on the request alone, since a strategy may send several at once. */
const drawFor = (value: unknown) => Number.parseInt(digest(value).slice(0, 4), 16) / 2 ** 16;

interface Shape {
  type?: string;
  enum?: unknown[];
  minimum?: number;
  minItems?: number;
  items?: Shape;
  properties?: Record<string, Shape>;
}

function exampleOf(shape: Shape): unknown {
  const { type, items = {}, properties = {}, minItems = 1, minimum = 1 } = shape;
  if (shape.enum) return shape.enum[0];
  if (type === "array") return Array.from({ length: minItems }, () => exampleOf(items));
  if (type !== "object") return type === "string" ? LINE : type === "boolean" || minimum;
  return Object.fromEntries(Object.entries(properties).map(([name, each]) => [name, exampleOf(each)]));
}

function answer({ text }: ScriptedRequest): string {
  const schema = /JSON Schema:\n(.*)/.exec(text)?.[1];
  if (schema) return JSON.stringify(exampleOf(JSON.parse(schema)));
  const draw = drawFor(text);
  if (draw < 0.1) return "No script.";
  return reply(slopeScript(2 + 2 * draw, { before: draw > 0.75 ? "raise ValueError" : "" }));
}

/** What a search did, without its timings. */
function courseOf({ nodes, solution }: Awaited<ReturnType<typeof solveSlope>>) {
  expect(solution.score).not.toBeNull();
  const steps = nodes.map(({ operator, parent, outcome, code }) => [operator, parent, outcome, settingsIn(code)]);
  return [steps, solution.winner, solution.validationScore?.toPrecision(6), solution.score?.toPrecision(6)];
}

/** Only some of these files reach the scripts or prompts of one task, so all are read. */
async function textsIn(folder: string, extension: string): Promise<string[]> {
  const files = (await listFiles(join(SOLVER, folder))).filter((file) => file.endsWith(extension));
  return Promise.all(files.map((file) => readFile(join(SOLVER, folder, file), "utf8")));
}

/** The harness and the built-in engineer: the folds, the scripts and their order, the blend and the refit. */
async function searchBehaviour(): Promise<string> {
  const executor: Executor = {
    ...slopeExecutor,
    run: (job) => slopeExecutor.run({ ...job, code: `slope = ${2.5 + drawFor(settingsIn(job.code) ?? "")}` }),
  };
  await using server = await startScriptedServer([]);
  const courses = [];
  for (const spec of [{}, { metric: "mae", split: { kind: "time" as const, column: "day" } }]) {
    const options = { task: await slopeTask(spec), engineer: builtinEngineer("search"), folds: undefined };
    courses.push(courseOf(await solveSlope(server, { ...options, executor, steps: 8 })));
  }
  const python = await textsIn("engineers/builtin", ".py");
  const statements = python.flatMap((text) => text.replace(/^\s*("""[\s\S]*?"""|#.*)| {2}# .*/gm, "").split("\n"));
  return digest([courses, statements.filter(Boolean)]);
}

/** Every request that each strategy sends a model, and what it does with the replies. */
async function promptBehaviour(): Promise<string> {
  const task = await slopeTask();
  const searches = [];
  for (const strategy of STRATEGY_NAMES) {
    await using server = await startScriptedServer(answer);
    const course = courseOf(await solveSlope(server, { task, strategy, steps: STEPS, headStart: false }));
    expect(server.requests.length).toBeGreaterThanOrEqual(STEPS);
    searches.push([course, server.requests.map(({ text }) => text).sort()]);
  }
  const briefs = modalitySchema.options.map((modality) => taskPrompt({ ...BRIEF, modality }, 1));
  return digest([searches, briefs, await textsIn("strategies/knowledge", ".md")]);
}

test("the recorded version is that of the search as it behaves now (to record it: npm run search-version)", async () => {
  const [behaviour, prompts] = [await searchBehaviour(), await promptBehaviour()];
  const search = recorded.search + Number(behaviour !== recorded.behaviour);
  await expect(jsonText({ search, behaviour, prompts })).toMatchFileSnapshot(join(SOLVER, "version.json"));
});
