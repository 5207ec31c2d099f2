import { existsSync } from "node:fs";
import { readFile, rename } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { allEnded } from "../../runtime/abort.ts";
import { writeAtomic } from "../../runtime/files.ts";
import { TASK_FILES, type Task } from "../../task/schema.ts";
import { writeSubmission } from "../../task/submission-file.ts";
import type { SearchOptions } from "../options.ts";
import { foldFiles, refitFiles, stagingFolder } from "../run-folder.ts";
import type { Harness } from "../scoring/harness.ts";
import { runOnAllRows } from "../scoring/refit.ts";
import { openTestRows } from "../scoring/test-rows.ts";
import type { ScoredNode, SearchNode } from "../search/node.ts";
import { type Timetable, within } from "../search/timetable.ts";
import type { Blend, Contender } from "./ensemble/index.ts";
import { blendScript } from "./ensemble/script.ts";
import { refitWorkers } from "./finalists.ts";

export interface Winner {
  /** The best node, or the heaviest of a blend. */
  node: SearchNode;
  blend?: Blend;
  /** False where some predictions are those made during the search, from the folds' rows. */
  refitted: boolean;
  code: string;
  writeSubmission(path: string): Promise<void>;
}

export interface RefitEffort {
  seconds: number;
  gpuSeconds: number;
}

/** The best node or blend that can give a valid test submission, and what the refits took. */
export async function chooseWinner(
  task: Task,
  ranked: readonly ScoredNode[],
  { harness, timetable }: { harness: Harness; timetable: Timetable },
  options: SearchOptions,
): Promise<{ winner?: Winner; refits: RefitEffort }> {
  const { engineer, executor, folder, onEvent } = options;
  const { ensembler, finalists } = harness;
  const testRows = await openTestRows(join(task.path, TASK_FILES.test), task.scoring);
  const refits = { seconds: 0, gpuSeconds: 0 };
  const tried = new Set<number>();
  const isRefitted = ({ index }: Contender) => existsSync(refitFiles(folder, index).submission);
  const hasFallback = ({ index }: Contender) => existsSync(foldFiles(folder, index, 0).test);
  const needsRefit = (node: Contender) => !isRefitted(node) && !tried.has(node.index);
  const canSubmit = (node: Contender) => isRefitted(node) || hasFallback(node);

  async function refit(node: ScoredNode): Promise<void> {
    const { index, code } = node;
    const seconds = timetable.refitSeconds(refits.seconds);
    tried.add(index);
    if (seconds === 0) return;

    onEvent?.({ type: "refit-started", index });
    const files = refitFiles(folder, index);
    const probabilities = harness.brief.probabilityColumns && files.probabilities;
    const setting = {
      executor,
      folder: join(stagingFolder(folder), `refit-${index}`),
      testRows,
      probabilities,
      seconds,
    };
    const result = await within(timetable.finalSeconds(), options.signal, (signal) =>
      runOnAllRows(task, { code, trusted: engineer.trusted }, { ...setting, signal }),
    );
    refits.seconds += result?.seconds ?? seconds;
    refits.gpuSeconds += result?.gpuSeconds ?? 0;
    // What a script has written by a timeout may be a first rough guess, unlike the predictions that were scored.
    if (result?.ok && !(result.timedOut && hasFallback(node))) return rename(result.submission, files.submission);
    const { outcome, detail } = result?.ok === false ? result : { outcome: "timeout", detail: "It ran out of time." };
    onEvent?.({ type: "refit-failed", index, outcome, detail });
  }

  async function crown(node: ScoredNode, blend: Blend | undefined): Promise<Winner> {
    if (blend && ensembler) {
      const predictions = await ensembler.predictTest(blend, testRows.ids);
      const refitted = blend.members.every((member) => isRefitted(member.node));
      const write = (path: string) => writeSubmission(path, task.scoring, testRows.ids, predictions);
      return { node, blend, refitted, code: await blendScript(blend), writeSubmission: write };
    }
    const refitted = isRefitted(node);
    const stored = refitted ? refitFiles(folder, node.index).submission : foldFiles(folder, node.index, 0).test;
    return {
      node,
      refitted,
      code: node.code,
      writeSubmission: async (path) => writeAtomic(path, await readFile(stored)),
    };
  }

  const affordable = (nodes: Contender[]) =>
    timetable.allows(finalists.costOf(nodes.filter(needsRefit)), refits.seconds);
  let pool = ranked;
  while (pool[0]) {
    const blend = await ensembler?.choose(pool, affordable);
    const nodes = blend ? blend.members.map(({ node }) => node) : [pool[0]];
    // Side by side the longest goes first, to end soonest. In turn the heaviest does, since time may run out.
    const workers = refitWorkers(options);
    const order = workers > 1 ? nodes.toSorted((a, b) => b.seconds - a.seconds) : nodes;
    const inTurn = pLimit(workers);
    await allEnded(order.filter(needsRefit).map((node) => inTurn(refit, node)));
    if (nodes.every(canSubmit)) return { winner: await crown(nodes[0] as ScoredNode, blend), refits };
    const timeIsUp = timetable.refitSeconds(refits.seconds) === 0;
    pool = pool.filter((node) => canSubmit(node) || (needsRefit(node) && !timeIsUp));
  }
  return { refits };
}
