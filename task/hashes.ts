import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { listed } from "../intake/wording.ts";
import { mapUntilFailure } from "../runtime/abort.ts";
import { inputError } from "../runtime/errors.ts";
import { listFiles, sha256, sha256File } from "../runtime/files.ts";
import { rememberedHash } from "./hash-cache.ts";
import { TASK_FILES, type Task, type TaskSpec } from "./schema.ts";

export const HASHED_PRIVATE_FILES = [
  TASK_FILES.answers,
  TASK_FILES.jsonlAnswers,
  TASK_FILES.metric,
  `${TASK_FILES.grader}/`,
  TASK_FILES.splitKeys,
  TASK_FILES.prepare,
];
const OPEN_FILES = 16;

const isPublic = (path: string) => path.startsWith(`${TASK_FILES.public}/`);

/** Only a regular file is read: reading a pipe would never end, and a dangling link cannot be opened. */
async function hashFile(path: string): Promise<string> {
  const file = await stat(path).catch(() => undefined);
  return file?.isFile() ? sha256File(path) : sha256("not a regular file");
}

async function hashFolder(folder: string): Promise<string> {
  if (!existsSync(folder)) return sha256("not a folder");
  const hashes = await mapUntilFailure(await listFiles(folder), OPEN_FILES, async (file) => [
    file,
    await hashFile(join(folder, file)),
  ]);
  return sha256(JSON.stringify(hashes));
}

function hashEntry(taskFolder: string, path: string): Promise<string> {
  return (path.endsWith("/") ? hashFolder : hashFile)(join(taskFolder, path));
}

/** Reads a large public file or folder only if it is not the very one, untouched, that was read before. */
function hashEntryCheaply(taskFolder: string, path: string): Promise<string> {
  const hash = () => hashEntry(taskFolder, path);
  return isPublic(path) ? rememberedHash(join(taskFolder, path), hash) : hash();
}

/**
 * SHA-256 by path within the task. A folder under `public/` is one entry, whose path ends in a slash. Every byte is read,
 * unless `cheaply` is set.
 */
export async function hashTaskFiles(taskFolder: string, { cheaply = false } = {}): Promise<Record<string, string>> {
  const folder = join(taskFolder, TASK_FILES.public);
  const entries = existsSync(folder) ? await readdir(folder, { withFileTypes: true }) : [];
  const paths = [
    ...entries.map((entry) => `${TASK_FILES.public}/${entry.name}${entry.isDirectory() ? "/" : ""}`),
    ...HASHED_PRIVATE_FILES.filter((path) => existsSync(join(taskFolder, path))),
  ];
  const hash = cheaply ? hashEntryCheaply : hashEntry;
  const hashes = await mapUntilFailure(
    paths.sort(),
    OPEN_FILES,
    async (path) => [path, await hash(taskFolder, path)] as const,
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
  return sha256(
    JSON.stringify([await hashTaskFiles(path, { cheaply: true }), rules, spec.split?.kind, spec.split?.column]),
  );
}

/** The fields of task.json that say how a task is scored and split. */
export const RULE_FIELDS = {
  idColumn: true,
  targets: true,
  metric: true,
  direction: true,
  classes: true,
  positiveClass: true,
  queryColumn: true,
  k: true,
  kind: true,
  grader: true,
  split: true,
} as const;
type Rules = Pick<TaskSpec, keyof typeof RULE_FIELDS>;

/** Unlike `taskVersion` it reads no file, so it can be had for thousands of tasks at once. */
export function rulesHash(spec: Rules): string {
  const stated = Object.keys(RULE_FIELDS).map((field) => [field, spec[field as keyof Rules]]);
  return sha256(JSON.stringify(Object.fromEntries(stated)));
}

/** The paths that differ from the hashes in task.json. None for a task that has no hashes. */
export async function changedSinceMade({ path, spec }: { path: string; spec: Pick<TaskSpec, "hashes"> }) {
  return spec.hashes ? changedFiles(spec.hashes, await hashTaskFiles(path, { cheaply: true })) : [];
}

/**
 * Throws `task-changed` if any file differs from the hashes in task.json. Whatever runs, grades or exports a task calls
 * this first. A copy that is only for `grading` may lack `public/` altogether.
 */
export async function requireUnchanged(task: Task, { grading = false } = {}): Promise<void> {
  const isPrivateCopy = grading && !existsSync(join(task.path, TASK_FILES.public));
  const changed = (await changedSinceMade(task)).filter((path) => !(isPrivateCopy && isPublic(path)));
  if (changed.length === 0) return;
  const described = changed.map((path) => {
    if (!task.spec.hashes?.[path]) return `${path} was added`;
    return `${path} ${existsSync(join(task.path, path)) ? "has changed" : "is missing"}`;
  });
  throw inputError(
    "task-changed",
    `${task.path} no longer matches the hashes in its task.json: ${listed(described)}.`,
    'Copy or generate the task again. If the change is meant, remove "hashes" from task.json and run `heldout verify --write`.',
  );
}
