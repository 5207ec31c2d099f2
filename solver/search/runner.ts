import type { Task } from "../../task/schema.ts";
import type { SearchOptions } from "../options.ts";
import type { Evaluator } from "../scoring/harness.ts";
import { strategyFor } from "../strategies/index.ts";
import type { Knowledge } from "../strategies/knowledge/index.ts";
import { withHeadStart } from "./head-start.ts";
import { type Facts, rankNodes, type SearchNode, unrunNode } from "./node.ts";
import { type Notebook, openNotebook } from "./notebook.ts";
import { type Board, eagerSchedule, openBoard, repeatableSchedule, type Schedule } from "./schedule.ts";
import { planTime, type Timetable, within } from "./timetable.ts";
import { openTree, type Tree } from "./tree.ts";
import { type Maker, propose } from "./turn.ts";

/** Why a step made no node, which ends the search. */
type Stop = "time-limit" | "exhausted";

/** A search in progress. */
export interface Run extends SearchOptions {
  tree: Tree;
  harness: Evaluator;
  timetable: Timetable;
  notebook: Notebook;
  board: Board;
  schedule: Schedule;
  /** How long each script took to write. Absent where the search must be repeatable. */
  replySeconds?: number[];
  /** Opened when a strategy first asks for it. */
  knowledgeBase?: Promise<Knowledge>;
}

/** Grows the tree in an open run folder, from wherever an earlier run left it. */
export async function growTree<Harness extends Evaluator>(
  task: Task,
  options: SearchOptions,
  openHarness: (task: Task, options: SearchOptions, tree: Tree) => Promise<Harness>,
): Promise<{ nodes: SearchNode[]; harness: Harness; timetable: Timetable; findings: Facts }> {
  const { engineer, steps, workers = 1, timeLimitSeconds, onEvent } = options;
  // Installing Python, on a first run, is not the search's time.
  await options.executor.describe();
  const started = performance.now();
  const tree = openTree(options.folder);
  const resumedNodes = tree.nodes().length;
  const left = timeLimitSeconds && { secondsLeft: Math.max(0, timeLimitSeconds - tree.elapsedSeconds) };
  onEvent?.({ type: "search-started", task: task.spec.id, engineer: engineer.id, steps, resumedNodes, ...left });

  const harness = await openHarness(task, options, tree);
  const timetable = planTime(options, { harness, tree, started });
  const timed = timeLimitSeconds !== undefined;
  const board = openBoard(tree);
  const run: Run = {
    ...options,
    ...{ tree, harness, timetable, board },
    schedule: (timed ? eagerSchedule : repeatableSchedule)(tree, board, workers),
    notebook: openNotebook(options.folder),
    replySeconds: timed ? [] : undefined,
  };
  const stop = await takeSteps(run);

  const nodes = tree.nodes();
  onEvent?.({ type: "search-finished", nodes: nodes.length, reason: stop ?? "steps" });
  const findings = { ...run.notebook.findings(), ...strategyFor(options).findings?.(nodes, task.scoring.direction) };
  return { nodes, harness, timetable, findings };
}

async function takeSteps(run: Run): Promise<Stop | undefined> {
  const { board, schedule } = run;
  const errors: unknown[] = [];
  let stop: Stop | undefined;
  for (let index = 0; index < run.steps; index++) {
    if (!(await schedule.vacancy(index)) || errors.length > 0) break;
    if (run.tree.has(index)) continue;
    const maker = withHeadStart(run, index, { engineer: run.engineer, policy: strategyFor(run).policy });
    const written = Promise.withResolvers<void>();
    const step = takeStep(run, index, maker, written.resolve)
      .then((reason) => {
        stop ??= reason;
      })
      .catch((error) => errors.push(error))
      .finally(() => board.steps.delete(index));
    board.steps.set(index, step);
    // An engineer that asks no model writes at once, so the next turn can afford to see what it wrote.
    if (maker.engineer.strategy) await Promise.race([written.promise, step]);
  }
  // Steps in flight have been paid for, so they finish and are saved even when another has thrown.
  await Promise.all(board.steps.values());
  if (errors.length > 0) throw errors[0];
  return stop;
}

/** One node: the strategy chooses, the engineer writes, the harness scores. */
async function takeStep(run: Run, index: number, maker: Maker, onWritten: () => void): Promise<Stop | undefined> {
  const { harness, timetable } = run;
  run.signal?.throwIfAborted();
  if (timetable.scriptSeconds() === 0) return "time-limit";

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
