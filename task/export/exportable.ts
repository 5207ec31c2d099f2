import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, posix, relative } from "node:path";
import { slugOf } from "../../intake/names.ts";
import { listed } from "../../intake/wording.ts";
import { inputError } from "../../runtime/errors.ts";
import { irregularFiles, listFiles, sha256 } from "../../runtime/files.ts";
import { type Grader, graderFor } from "../grade.ts";
import type { CustomMetricOptions } from "../grading/custom-judge.ts";
import { requireUnchanged } from "../hashes.ts";
import { TASK_FILES, type Task } from "../schema.ts";

/** A task whose files are all there and unchanged, with what every export format needs from it. */
export interface ExportableTask extends Task {
  /** Its id, in a spelling that every harness accepts. */
  name: string;
  title: string;
  description: string;
  /** Relative to `public/`. */
  publicFiles: string[];
  grader: Grader;
  /** The code of a custom metric. */
  metricSource?: string;
}

const REQUIRED = [TASK_FILES.description, TASK_FILES.sample, TASK_FILES.answers];
const LONGEST_NAME = 80;
/** MLE-bench keeps a module of this name among its competitions. */
const RESERVED_NAME = "utils";

/** The name becomes a folder, a Python package, a Docker tag and part of a run id that is split at underscores. */
export function exportName(id: string): string {
  const name = (slugOf(id) || "task").slice(0, LONGEST_NAME).replace(/-$/, "");
  // The hash keeps apart ids that differ only in what was dropped.
  return name === id && name !== RESERVED_NAME ? name : `${name}-${sha256(id).slice(0, 8)}`;
}

async function requireWhole({ path, spec }: Task): Promise<string[]> {
  const missing = REQUIRED.filter((file) => !existsSync(join(path, file)));
  if (missing.length > 0) {
    throw inputError("missing-file", `${path} has no ${listed(missing)}.`, "Add what is missing, then export again.");
  }
  const irregular = await irregularFiles(join(path, TASK_FILES.public));
  if (irregular.length > 0) {
    const names = listed(irregular.map((file) => relative(path, file)));
    const message = `${path} holds links or devices, which could lead an agent to the answers: ${names}.`;
    throw inputError("not-a-file", message, "Put the files themselves there, or remove them.");
  }
  const files = await listFiles(join(path, TASK_FILES.public));
  const stray = spec.sideTables?.find(({ file }) => !files.includes(posix.normalize(file)));
  if (!stray) return files;
  const message = `The side table ${stray.file} of ${path} is not a file under public/, and nothing else is given to agents.`;
  throw inputError("missing-file", message, "Move it there, and name it in task.json by its path from public/.");
}

async function readMetric(file: string): Promise<string> {
  const source = new TextDecoder().decode(await readFile(file));
  if (/^[^#\n]*\bscore\b/m.test(source)) return source;
  throw inputError("empty-code", `${file} does not define score().`, "Write it, or choose a built-in metric.");
}

export async function openExportable(task: Task, options: CustomMetricOptions): Promise<ExportableTask> {
  const { path, spec, scoring } = task;
  if (spec.grader) {
    const message = `${path} is graded by its own ${spec.grader.harness} code, which an export cannot carry.`;
    throw inputError("imported-grader", message, "Use the competition that it was imported from.");
  }
  const publicFiles = await requireWhole(task);
  await requireUnchanged(task);
  return {
    ...task,
    name: exportName(spec.id),
    title: spec.title?.trim() || spec.id,
    description: new TextDecoder().decode(await readFile(join(path, TASK_FILES.description))).trimEnd(),
    publicFiles,
    grader: await graderFor(task, options),
    metricSource: scoring.prediction === "custom" ? await readMetric(join(path, TASK_FILES.metric)) : undefined,
  };
}
