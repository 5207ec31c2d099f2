import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { grade, setup, solve } from "../../api/index.ts";
import { stageInput } from "../../task/fold.ts";
import type { Task } from "../../task/schema.ts";

export interface Trial {
  task: Task;
  seconds: number;
  seed: number;
  /** Empty, and the entrant's own. */
  folder: string;
  /** An interpreter that has AutoGluon. */
  peerPython: string;
}

/** Gives the test score, or null where there was no valid submission. */
type Entrant = (trial: Trial) => Promise<number | null>;

async function runPeer({ task, folder }: Trial, python: string, script: string, args: unknown[] = []) {
  await mkdir(folder, { recursive: true });
  await stageInput(task, join(folder, "input"));
  const path = fileURLToPath(new URL(script, import.meta.url));
  const { all, failed } = await execa(python, [path, ...args.map(String)], { cwd: folder, all: true, reject: false });
  await writeFile(join(folder, "output.log"), all);
  await rm(join(folder, "AutogluonModels"), { recursive: true, force: true });
  return failed ? null : (await grade(task.path, join(folder, "submission.csv"))).score;
}

const builtin =
  (model: string): Entrant =>
  async ({ task, seconds, seed, folder }) =>
    (await solve(task.path, { model, seed, timeLimitSeconds: seconds, out: folder })).score;

const autogluon =
  (preset: string): Entrant =>
  (trial) =>
    runPeer(trial, trial.peerPython, "./peer.py", [preset, trial.seconds, trial.seed]);

export const ENTRANTS: Record<string, Entrant> = {
  search: builtin("builtin/search"),
  medium_quality: autogluon("medium_quality"),
  best_quality: autogluon("best_quality"),
  lightgbm: async (trial) => runPeer(trial, (await setup()).python, "./default_lightgbm.py"),
  constant: builtin("builtin/constant"),
};
