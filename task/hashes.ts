import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { listed } from "../intake/wording.ts";
import { inputError } from "../runtime/errors.ts";
import { listFiles, sha256, sha256File } from "../runtime/files.ts";
import { TASK_FILES, type Task } from "./schema.ts";

const GRADER_FILES = [TASK_FILES.answers, TASK_FILES.jsonlAnswers, TASK_FILES.metric, `${TASK_FILES.grader}/`];
const PRIVATE_FILES = [...GRADER_FILES, TASK_FILES.splitKeys, TASK_FILES.prepare];
const OPEN_FILES = 16;

/** Only a regular file is read: reading a pipe would never end, and a dangling link cannot be opened. */
async function hashFile(path: string): Promise<string> {
  const file = await stat(path).catch(() => undefined);
  return file?.isFile() ? sha256File(path) : sha256("not a regular file");
}

async function hashFolder(folder: string): Promise<string> {
  if (!existsSync(folder)) return sha256("not a folder");
  const hashes = await pLimit(OPEN_FILES).map(await listFiles(folder), async (file) => [
    file,
    await hashFile(join(folder, file)),
  ]);
  return sha256(JSON.stringify(hashes));
}

function hashEntry(taskFolder: string, path: string): Promise<string> {
  return (path.endsWith("/") ? hashFolder : hashFile)(join(taskFolder, path));
}

/** SHA-256 by path within the task. A folder under `public/` is one entry, whose path ends in a slash. */
export async function hashTaskFiles(taskFolder: string): Promise<Record<string, string>> {
  const entries = await readdir(join(taskFolder, TASK_FILES.public), { withFileTypes: true });
  const paths = [
    ...entries.map((entry) => `${TASK_FILES.public}/${entry.name}${entry.isDirectory() ? "/" : ""}`),
    ...PRIVATE_FILES.filter((path) => existsSync(join(taskFolder, path))),
  ];
  const hashes = await pLimit(OPEN_FILES).map(
    paths.sort(),
    async (path) => [path, await hashEntry(taskFolder, path)] as const,
  );
  return Object.fromEntries(hashes);
}

/** The paths that were changed, added or removed between two sets of hashes. */
export function changedFiles(one: Record<string, string>, other: Record<string, string>): string[] {
  return Object.keys({ ...one, ...other })
    .filter((path) => one[path] !== other[path])
    .sort();
}

/** One hash of all that decides a score: the files as they are now, the scoring and the split. */
export async function taskVersion({ path, scoring, spec }: Task): Promise<string> {
  const { idColumn, targets, metric, direction, classes, positiveClass, queryColumn, k, grader } = scoring;
  const rules: unknown[] = [idColumn, targets, metric, direction, classes, positiveClass, queryColumn, k];
  // Added only if present: an absent grader would be written as null, and so change every other task's version.
  if (grader) rules.push(grader);
  return sha256(JSON.stringify([await hashTaskFiles(path), rules, spec.split?.kind, spec.split?.column]));
}

/** Throws `task-changed` if the answers or the code that grades differ from the hashes in task.json. */
export async function requireUnchangedGrader({ path, spec }: Task): Promise<void> {
  for (const file of GRADER_FILES) {
    const recorded = spec.hashes?.[file];
    if (recorded === undefined || recorded === (await hashEntry(path, file))) continue;
    throw inputError(
      "task-changed",
      `${join(path, file)} is missing or does not match the hash in task.json, so it has changed since the task was made.`,
      'Restore the file. If the change is meant, remove "hashes" from task.json and run `heldout verify --write`.',
    );
  }
}

/** Throws `task-changed` if any file differs from the hashes in task.json. */
export async function requireUnchangedFiles({ path, spec: { hashes } }: Task): Promise<void> {
  if (!hashes) return;
  const changed = changedFiles(hashes, await hashTaskFiles(path));
  if (changed.length === 0) return;
  throw inputError(
    "task-changed",
    `${path} no longer matches the hashes in its task.json: ${listed(changed)}.`,
    'Restore the files. If the change is meant, remove "hashes" from task.json and run `heldout verify --write`.',
  );
}
