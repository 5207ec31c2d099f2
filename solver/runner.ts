import { join } from "node:path";
import { seededRandom } from "../runtime/random.ts";
import type { Task } from "../task/schema.ts";
import { type Harness, openHarness } from "./harness.ts";
import { type Operator, rankNodes, type SearchNode } from "./node.ts";
import type { SearchOptions } from "./options.ts";
import { findStrategy } from "./strategies/index.ts";
import type { Proposal } from "./strategies/strategy.ts";
import { planTime, type Timetable, within } from "./timetable.ts";
import { openTree, type Tree } from "./tree.ts";

/** Why a step made no node, which ends the search. */
type Stop = "time-limit" | "exhausted";

interface Run extends SearchOptions {
  workers: number;
  tree: Tree;
  harness: Harness;
  timetable: Timetable;
}

/** Grows the tree in an open run folder, from wherever an earlier run left it. */
export async function growTree(
  task: Task,
  options: SearchOptions,
): Promise<{ nodes: SearchNode[]; harness: Harness; timetable: Timetable }> {
  const { engineer, steps, workers = 1, onEvent } = options;
  // Installing Python, on a first run, is not the search's time.
  await options.executor.describe();
  const started = performance.now();
  const tree = await openTree(options.folder);
  const resumedNodes = tree.nodes().length;
  onEvent?.({ type: "search-started", task: task.spec.id, engineer: engineer.id, steps, resumedNodes });

  const harness = await openHarness(task, options, tree);
  const timetable = planTime(options, { harness, tree, started });
  const stop = await takeSteps({ ...options, workers, tree, harness, timetable });

  const nodes = tree.nodes();
  onEvent?.({ type: "search-finished", nodes: nodes.length, reason: stop ?? "steps" });
  return { nodes, harness, timetable };
}

/** Step n starts when step n − workers has ended, so what it can see never depends on which worker was quicker. */
async function takeSteps(run: Run): Promise<Stop | undefined> {
  const steps: Promise<Stop | undefined>[] = [];
  const errors: unknown[] = [];
  for (let index = 0; index < run.steps; index++) {
    const stop = await steps[index - run.workers];
    if (stop || errors.length > 0) break;
    steps.push(takeStep(run, index).catch((error) => void errors.push(error)));
  }
  // Steps in flight have been paid for, so they finish and are saved even when another has thrown.
  const stops = await Promise.all(steps);
  if (errors.length > 0) throw errors[0];
  return stops.find((stop) => stop !== undefined);
}

/** One node: the strategy chooses, the engineer writes, the harness scores. */
async function takeStep(run: Run, index: number): Promise<Stop | undefined> {
  const { tree, harness, timetable } = run;
  run.signal?.throwIfAborted();
  if (tree.has(index)) return undefined;
  if (timetable.scriptSeconds() === 0) return "time-limit";

  const proposal = await inTime(run, (signal) => propose(run, index, signal));
  if (!proposal) return "time-limit";
  const { operator, parent, written } = proposal;
  if (written.kind === "exhausted") return "exhausted";

  const origin = { index, parent, operator, usage: written.usage };
  if (written.kind === "failed") {
    const unrun = { plan: "", code: "", output: "", validationScore: null, seconds: 0, confined: true };
    return record(run, { ...origin, ...unrun, outcome: written.reason, detail: written.detail });
  }

  const { plan, code } = written;
  const seconds = timetable.scriptSeconds();
  const evaluation = seconds > 0 && (await inTime(run, (signal) => harness.evaluate(index, code, seconds, signal)));
  return evaluation ? record(run, { ...origin, plan, code, ...evaluation }) : "time-limit";
}

function propose(run: Run, index: number, signal: AbortSignal | undefined): Promise<Proposal> {
  const { engineer, harness, steps, seed } = run;
  const nodes = run.tree.nodes().filter((node) => node.index <= index - run.workers);
  const ranked = rankNodes(nodes, harness.brief.scoring.direction);
  const random = seededRandom(seed, index);
  const brief = { ...harness.brief, ...run.timetable.allowance() };
  const request = { index, nodes, underway: [], brief, random, journalFolder: join(run.folder, "journal"), signal };

  const apply = (operator: Operator) => async (parent?: SearchNode) => {
    const origin = { operator, parent: parent?.index ?? null };
    run.onEvent?.({ type: "node-started", index, ...origin });
    return { ...origin, written: await engineer.write({ ...request, operator, parent }) };
  };
  const operators = { draft: apply("draft"), debug: apply("debug"), improve: apply("improve") };
  const strategy = (run.strategy !== "aide" && engineer.strategy) || findStrategy(run.strategy ?? "default");
  return strategy({ index, steps, nodes, ranked, random, ...operators }, run.strategySettings ?? {});
}

async function record(run: Run, node: SearchNode): Promise<undefined> {
  await run.tree.add(node, run.timetable.elapsedSeconds());
  run.onEvent?.({ type: "node-finished", node, best: bestNode(run)?.index === node.index });
}

/** Cuts off a slow model, or a script still waiting for a worker, when only the refit's time is left. */
function inTime<T>(run: Run, work: (signal: AbortSignal | undefined) => Promise<T>): Promise<T | undefined> {
  return within(run.timetable.spareSeconds(), run.signal, work);
}

function bestNode(run: Run): SearchNode | undefined {
  return rankNodes(run.tree.nodes(), run.harness.brief.scoring.direction)[0];
}
