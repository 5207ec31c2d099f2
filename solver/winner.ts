import { existsSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import type { Task } from "../task/schema.ts";
import { stagingFolder } from "./harness.ts";
import type { ScoredNode } from "./node.ts";
import type { SearchOptions } from "./options.ts";
import { runOnAllRows } from "./refit.ts";
import { type Timetable, within } from "./timetable.ts";
import { nodeFiles } from "./tree.ts";

interface Winner {
  node: ScoredNode;
  submission: string;
  /** False where the submission is the one that the node made during the search, from the fold's rows. */
  refitted: boolean;
}

/** The best node that can give a valid test submission, and the time that refits took. */
export async function chooseWinner(
  task: Task,
  ranked: readonly ScoredNode[],
  timetable: Timetable,
  options: SearchOptions,
): Promise<{ winner?: Winner; refitSeconds: number }> {
  const { engineer, executor, onEvent } = options;
  let refitSeconds = 0;

  async function refit(node: ScoredNode): Promise<boolean> {
    const { index, code } = node;
    const files = nodeFiles(options.folder, index);
    if (existsSync(files.refit)) return true;
    const seconds = timetable.refitSeconds();
    if (seconds === 0) return false;

    onEvent?.({ type: "refit-started", index });
    const folder = join(stagingFolder(options.folder), "refit");
    const result = await within(timetable.finalSeconds(), options.signal, (signal) =>
      runOnAllRows(task, { code, trusted: engineer.trusted }, { executor, folder, seconds, signal }),
    );
    refitSeconds += result?.seconds ?? seconds;
    // What a script has written by a timeout may be a first rough guess, unlike the predictions that were scored.
    if (result?.ok && !(result.timedOut && existsSync(files.test))) {
      await rename(result.submission, files.refit);
      return true;
    }
    const { outcome, detail } = result?.ok === false ? result : { outcome: "timeout", detail: "It ran out of time." };
    onEvent?.({ type: "refit-failed", index, outcome, detail });
    return false;
  }

  for (const node of ranked) {
    const files = nodeFiles(options.folder, node.index);
    if (await refit(node)) return { winner: { node, submission: files.refit, refitted: true }, refitSeconds };
    if (existsSync(files.test)) return { winner: { node, submission: files.test, refitted: false }, refitSeconds };
  }
  return { refitSeconds };
}
