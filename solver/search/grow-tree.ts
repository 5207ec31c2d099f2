import type { Task } from "../../task/schema.ts";
import type { SearchOptions } from "../options.ts";
import { removeTornNodes } from "../run-folder.ts";
import { strategyFor } from "../strategies/index.ts";
import type { Harness } from "./harness.ts";
import { withHeadStart } from "./head-start.ts";
import { type Facts, rankNodes, type SearchNode, unrunNode } from "./node.ts";
import { openNotebook } from "./notebook.ts";
import { eagerSchedule, repeatableSchedule, trackInProgress } from "./schedule.ts";
import { planTime, type Timetable, withDeadline } from "./timetable.ts";
import { openTree, type Tree } from "./tree.ts";
import { type ActiveSearch, type Author, propose } from "./turn.ts";

/** Why a step made no node, which ends the search. */
type Stop = "time-limit" | "exhausted";

/** Grows the tree in an open run folder, from wherever an earlier run left it. */
export async function growTree<Opened extends Harness>(
  task: Task,
  options: SearchOptions,
  openHarness: (tree: Tree) => Promise<Opened>,
): Promise<{ nodes: SearchNode[]; harness: Opened; timetable: Timetable; findings: Facts }> {
  const { engineer, steps, workers = 1, timeLimitSeconds, onEvent } = options;
  // Installing Python, on a first run, is not the search's time.
  await options.executor.describe();
  const started = performance.now();
  await removeTornNodes(options.folder);
  const tree = openTree(options.folder);
  const resumedNodes = tree.nodes().length;
  const left = timeLimitSeconds && { secondsLeft: Math.max(0, timeLimitSeconds - tree.elapsedSeconds) };
  onEvent?.({ type: "search-started", task: task.spec.id, engineer: engineer.id, steps, resumedNodes, ...left });

  const harness = await openHarness(tree);
  const timetable = planTime(options, { harness, tree, started });
  const timed = timeLimitSeconds !== undefined;
  const inProgress = trackInProgress(tree);
  const run: ActiveSearch = {
    ...options,
    tree,
    harness,
    timetable,
    inProgress,
    schedule: (timed ? eagerSchedule : repeatableSchedule)(tree, inProgress, workers),
    notebook: openNotebook(options.folder),
    replySeconds: timed ? [] : undefined,
  };
  const stop = await takeSteps(run);

  const nodes = tree.nodes();
  onEvent?.({ type: "search-finished", nodes: nodes.length, reason: stop ?? "steps" });
  const findings = { ...run.notebook.findings(), ...strategyFor(options).findings?.(nodes, task.scoring.direction) };
  return { nodes, harness, timetable, findings };
}

async function takeSteps(run: ActiveSearch): Promise<Stop | undefined> {
  const { inProgress, schedule } = run;
  const errors: unknown[] = [];
  let stop: Stop | undefined;
  for (let index = 0; index < run.steps; index++) {
    if (!(await schedule.waitForWorker(index)) || errors.length > 0) break;
    if (run.tree.has(index)) continue;
    const author = withHeadStart(run, index, { engineer: run.engineer, policy: strategyFor(run).policy });
    const written = Promise.withResolvers<void>();
    const step = takeStep(run, index, author, written.resolve)
      .then((reason) => {
        stop ??= reason;
      })
      .catch((error) => errors.push(error))
      .finally(() => inProgress.steps.delete(index));
    inProgress.steps.set(index, step);
    // An engineer that asks no model writes at once, so the next turn waits to see its script and avoids repeating it.
    if (author.engineer.strategy) await Promise.race([written.promise, step]);
  }
  // Steps in flight have been paid for, so they finish and are saved even when another has thrown.
  await Promise.all(inProgress.steps.values());
  if (errors.length > 0) throw errors[0];
  return stop;
}

/** One node: the strategy chooses, the engineer writes, the harness scores. */
async function takeStep(
  run: ActiveSearch,
  index: number,
  author: Author,
  onWritten: () => void,
): Promise<Stop | undefined> {
  const { harness, timetable } = run;
  run.signal?.throwIfAborted();
  if (timetable.scriptSeconds() === 0) return "time-limit";

  const proposal = await inTime(run, (signal) => propose(run, index, author, signal));
  if (!proposal) return "time-limit";
  const { written, ...origin } = proposal;
  if (written.kind === "exhausted") return "exhausted";
  if (written.kind === "failed") {
    return record(run, unrunNode({ index, ...origin, outcome: written.reason, detail: written.detail }));
  }

  const script = { index, plan: written.plan, code: written.code };
  run.inProgress.scripts.set(index, script);
  onWritten();
  const seconds = timetable.scriptSeconds();
  const evaluation =
    seconds > 0 && (await inTime(run, (signal) => harness.evaluate(index, script.code, seconds, signal)));
  return evaluation ? record(run, { ...script, ...origin, ...evaluation }) : "time-limit";
}

async function record(run: ActiveSearch, node: SearchNode): Promise<undefined> {
  await run.tree.add(node, run.timetable.elapsedSeconds());
  const [best] = rankNodes(run.tree.nodes(), run.harness.brief.scoring.direction);
  run.onEvent?.({ type: "node-finished", node, best: best?.index === node.index });
}

/** Cuts off a slow model, or a script still waiting for a worker, when only the refit's time is left. */
function inTime<T>(run: ActiveSearch, work: (signal: AbortSignal | undefined) => Promise<T>): Promise<T | undefined> {
  return withDeadline(run.timetable.spareSeconds(), run.signal, work);
}
