// What `solve --data` adds to a search's run folder: the task that it made, and the `input/` that solution.py reads.

import { existsSync } from "node:fs";
import { mkdir, realpath, rename, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { z } from "zod";
import { inputError } from "../../runtime/errors.ts";
import { isTornJson, isWithin, readJson, scratchFolder, writeJson } from "../../runtime/files.ts";
import { isLlm, type ModelChoice } from "../../runtime/model/choice.ts";
import { removeLeftovers } from "../../runtime/runs/leftovers.ts";
import { RUNS_FOLDER } from "../../runtime/runs/names.ts";
import { disk, mending } from "../../runtime/runs/reader.ts";
import { lockFolder } from "../../runtime/runs/run-folder.ts";
import { hasBegun, RESULT_FILES, readSettings } from "../../solver/run-folder.ts";
import { stageInput } from "../../task/fold.ts";
import { taskVersion } from "../../task/hashes.ts";
import { loadTask } from "../../task/load.ts";
import type { Task } from "../../task/schema.ts";
import type { Staged } from "./request.ts";
import { type StageOptions, stageData } from "./stage.ts";

const DATA_FILES = { record: "data.json", task: "task", input: "input" };
const WRITTEN = [...Object.values(DATA_FILES), ...Object.values(RESULT_FILES)];

const recordSchema = z.object({ format: z.literal(1), layout: z.string(), notes: z.array(z.string()) });

/**
 * Writes the task in a scratch folder first, since the run folder is named after it. A resumed run must make the same task,
 * and takes the new copy, so the task needs no flush and a torn one is never used.
 */
export async function stageInRunFolder(
  path: string,
  options: StageOptions & { out?: string; model?: ModelChoice },
  runFolderFor: (task: Task) => Promise<string>,
): Promise<{ folder: string; task: string; input: string; staged: Staged }> {
  const home = resolve(options.out ?? RUNS_FOLDER);
  if (options.out !== undefined) await requireRoomIn(home, path);
  await mkdir(home, { recursive: true });
  await removeLeftovers(home);
  await using work = await scratchFolder(home);
  // Hidden, so that it is not taken for data when the runs are kept inside the user's folder.
  const scratch = join(work.path, ".staging");
  const draft = join(scratch, DATA_FILES.task);
  const staged = await stageData(path, options, { folder: draft, scratch, hasModel: isLlm(options.model) });
  const fresh = await loadTask(draft);
  const folder = await runFolderFor(fresh);
  const [task, input] = [join(folder, DATA_FILES.task), join(folder, DATA_FILES.input)];
  await using _lock = await lockFolder(folder);
  const begunOn = readSettings(mending, folder)?.task;
  if (begunOn !== undefined && begunOn !== (await taskVersion(fresh))) {
    const message = `${folder} was started with other data, or another goal, target, metric or split.`;
    throw inputError(
      "run-settings-changed",
      message,
      "Repeat the first command to resume it, or choose another --out.",
    );
  }
  const { layout, targets, metric, split, notes } = staged;
  await writeJson(join(folder, DATA_FILES.record), { format: 1, layout, targets, metric, split, notes });
  await stageInput(fresh, input);
  await rm(task, { recursive: true, force: true });
  await rename(draft, task);
  return { folder, task, input, staged };
}

/** A run writes files with everyday names, such as input/ and submission.csv, which must never be the user's own. */
async function requireRoomIn(folder: string, data: string): Promise<void> {
  if (!existsSync(folder) || !existsSync(data)) return;
  const holdsData = isWithin(await realpath(data), await realpath(folder));
  const isOurs = await readJson(join(folder, DATA_FILES.record), recordSchema).then(
    () => true,
    (error) => isTornJson(error) && hasBegun(disk, folder),
  );
  const written = WRITTEN.find((name) => existsSync(join(folder, name)));
  const own = isOurs ? undefined : (written ?? (hasBegun(disk, folder) ? "run" : undefined));
  if (!holdsData && own === undefined) return;
  const message = `--out is ${folder}, which holds ${holdsData ? "the data" : `another ${own}`}.`;
  throw inputError("out-in-use", message, "Choose a new folder for --out.");
}
