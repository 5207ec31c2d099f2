import type { Task } from "../task/schema.ts";
import { type Harness, openHarness } from "./harness.ts";
import type { Knowledge } from "./knowledge/index.ts";
import { type Facts, rankNodes, type SearchNode, unrunNode } from "./node.ts";
import { type Notebook, openNotebook } from "./notebook.ts";
import type { SearchOptions } from "./options.ts";
import { type Board, eagerSchedule, repeatableSchedule, type Schedule } from "./schedule.ts";
import { strategyFor } from "./strategies/index.ts";
import { planTime, type Timetable, within } from "./timetable.ts";
import { openTree, type Tree } from "./tree.ts";
import { propose } from "./turn.ts";

/** Why a step made no node, which ends the search. */
type Stop = "time-limit" | "exhausted";

/** A search in progress. */
export interface Run extends SearchOptions {
  tree: Tree;
  harness: Harness;
  timetable: Timetable;
  notebook: Notebook;
  board: Board;
  schedule: Schedule;
  /** How long each script took to write. Absent where the search must be repeatable. */
  replySeconds?: number[];
  openKnowledge(): Promise<Knowledge>;
}

/** Grows the tree in an open run folder, from wherever an earlier run left it. */
export async function growTree(
  task: Task,
  options: SearchOptions,
): Promise<{ nodes: SearchNode[]; harness: Harness; timetable: Timetable; findings: Facts }> {
  const { engineer, steps, workers = 1, onEvent } = options;
  // Installing Python, on a first run, is not the search's time.
  await options.executor.describe();
  const started = performance.now();
  const tree = await openTree(options.folder);
  const resumedNodes = tree.nodes().length;
  onEvent?.({ type: "search-started", task: task.spec.id, engineer: engineer.id, steps, resumedNodes });

  const harness = await openHarness(task, options, tree);
  const timetable = planTime(options, { harness, tree, started });
  const notebook = await openNotebook(options.folder);
  const timed = options.timeLimitSeconds !== undefined;
  const board: Board = { steps: new Map(), scripts: new Map(), claims: new Map() };
  const schedule = (timed ? eagerSchedule : repeatableSchedule)(tree, board, workers);
  let knowledge: Promise<Knowledge> | undefined;
  const openKnowledge = () => {
    knowledge ??= import("./knowledge/index.ts").then((base) => base.openKnowledge({ folder: options.knowledge }));
    return knowledge;
  };
  const replySeconds = timed ? [] : undefined;
  const stop = await takeSteps({
    ...options,
    tree,
    harness,
    timetable,
    notebook,
    board,
    schedule,
    replySeconds,
    openKnowledge,
  });

  const nodes = tree.nodes();
  onEvent?.({ type: "search-finished", nodes: nodes.length, reason: stop ?? "steps" });
  const findings = { ...notebook.findings(), ...strategyFor(options).findings?.(nodes, task.scoring.direction) };
  return { nodes, harness, timetable, findings };
}

async function takeSteps(run: Run): Promise<Stop | undefined> {
  const { board, schedule } = run;
  const errors: unknown[] = [];
  let stop: Stop | undefined;
  for (let index = 0; index < run.steps; index++) {
    if (!(await schedule.vacancy(index)) || errors.length > 0) break;
    if (run.tree.has(index)) continue;
    const written = Promise.withResolvers<void>();
    const step = takeStep(run, index, written.resolve)
      .then((reason) => {
        stop ??= reason;
      })
      .catch((error) => errors.push(error))
      .finally(() => board.steps.delete(index));
    board.steps.set(index, step);
    // An engineer that asks no model writes at once, so the next turn can afford to see what it wrote.
    if (run.engineer.strategy) await Promise.race([written.promise, step]);
  }
  // Steps in flight have been paid for, so they finish and are saved even when another has thrown.
  await Promise.all(board.steps.values());
  if (errors.length > 0) throw errors[0];
  return stop;
}

/** One node: the strategy chooses, the engineer writes, the harness scores. */
async function takeStep(run: Run, index: number, onWritten: () => void): Promise<Stop | undefined> {
  const { engineer, harness, timetable } = run;
  run.signal?.throwIfAborted();
  if (timetable.scriptSeconds() === 0) return "time-limit";

  const maker = { engineer, policy: strategyFor(run).policy };
  const proposal = await inTime(run, (signal) => propose(run, index, maker, signal));
  if (!proposal) return "time-limit";
  const { written, ...origin } = proposal;
  if (written.kind === "exhausted") return "exhausted";
  if (written.kind === "failed") {
    return record(run, unrunNode({ index, ...origin, outcome: written.reason, detail: written.detail }));
  }

  const script = { index, plan: written.plan, code: written.code };
  run.board.scripts.set(index, script);
  onWritten();
  const seconds = timetable.scriptSeconds();
  const evaluation =
    seconds > 0 && (await inTime(run, (signal) => harness.evaluate(index, script.code, seconds, signal)));
  return evaluation ? record(run, { ...script, ...origin, ...evaluation }) : "time-limit";
}

async function record(run: Run, node: SearchNode): Promise<undefined> {
  await run.tree.add(node, run.timetable.elapsedSeconds());
  const [best] = rankNodes(run.tree.nodes(), run.harness.brief.scoring.direction);
  run.onEvent?.({ type: "node-finished", node, best: best?.index === node.index });
}

/** Cuts off a slow model, or a script still waiting for a worker, when only the refit's time is left. */
function inTime<T>(run: Run, work: (signal: AbortSignal | undefined) => Promise<T>): Promise<T | undefined> {
  return within(run.timetable.spareSeconds(), run.signal, work);
}
