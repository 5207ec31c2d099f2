import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { inputError } from "../runtime/errors.ts";
import { listFiles, sha256, sha256File } from "../runtime/files.ts";
import { TASK_FILES, type Task } from "./schema.ts";

const GRADER_FILES = [TASK_FILES.answers, TASK_FILES.metric];
const PRIVATE_FILES = [...GRADER_FILES, TASK_FILES.splitKeys, TASK_FILES.prepare];
const OPEN_FILES = 16;

/** A pipe would never end and a dangling link cannot be opened, so neither is read. */
async function hashFile(path: string): Promise<string> {
  const file = await stat(path).catch(() => undefined);
  return file?.isFile() ? sha256File(path) : sha256("not a regular file");
}

async function hashFolder(folder: string): Promise<string> {
  const hashes = await pLimit(OPEN_FILES).map(await listFiles(folder), async (file) => [
    file,
    await hashFile(join(folder, file)),
  ]);
  return sha256(JSON.stringify(hashes));
}

/** SHA-256 by path within the task. A folder under `public/` is one entry, whose path ends in a slash. */
export async function hashTaskFiles(taskFolder: string): Promise<Record<string, string>> {
  const entries = await readdir(join(taskFolder, TASK_FILES.public), { withFileTypes: true });
  const paths = [
    ...entries.map((entry) => `${TASK_FILES.public}/${entry.name}${entry.isDirectory() ? "/" : ""}`),
    ...PRIVATE_FILES.filter((path) => existsSync(join(taskFolder, path))),
  ];
  const hashes = await pLimit(OPEN_FILES).map(paths.sort(), async (path) => {
    const hash = path.endsWith("/") ? hashFolder : hashFile;
    return [path, await hash(join(taskFolder, path))] as const;
  });
  return Object.fromEntries(hashes);
}

/** One hash of all that decides a score: the files as they are now, the scoring and the split. */
export async function taskVersion({ path, scoring, spec }: Task): Promise<string> {
  const { idColumn, targets, metric, direction, classes, positiveClass, queryColumn, k } = scoring;
  const rules = [idColumn, targets, metric, direction, classes, positiveClass, queryColumn, k];
  return sha256(JSON.stringify([await hashTaskFiles(path), rules, spec.split?.kind, spec.split?.column]));
}

/** Throws `task-changed` if the answers or the custom metric differ from the hashes in task.json. */
export async function requireUnchangedGrader({ path, spec }: Task): Promise<void> {
  for (const file of GRADER_FILES) {
    const recorded = spec.hashes?.[file];
    if (recorded === undefined || recorded === (await hashFile(join(path, file)))) continue;
    throw inputError(
      "task-changed",
      `${join(path, file)} is missing or does not match the hash in task.json, so it has changed since the task was made.`,
      'Restore the file. If the change is meant, remove "hashes" from task.json and run `heldout verify --write`.',
    );
  }
}
