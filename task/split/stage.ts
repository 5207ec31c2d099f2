import { copyFile, link, lstat, mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { inputError } from "../../runtime/errors.ts";
import { listFiles, writeJson } from "../../runtime/files.ts";
import { removeTree } from "../../runtime/runs/leftovers.ts";
import { splitColumns, TASK_FILES, TASK_FORMAT, type Task } from "../schema.ts";
import { openCsv } from "./csv.ts";

/** Fills `folder` with what a script sees as `input/`: all of `public/`, and a contestant's `task.json`. */
export async function stageInput(task: Task, folder: string): Promise<string> {
  const source = join(task.path, TASK_FILES.public);
  await removeTree(folder);
  for (const file of await listFiles(source)) await linkFile(join(source, file), join(folder, file));
  await writeContestantSpec(task, folder);
  return folder;
}

/** A hard link, or a copy where the file system allows none. */
export async function linkFile(from: string, to: string): Promise<void> {
  if (!(await lstat(from)).isFile()) {
    throw inputError("not-a-file", `${from} is a link or a device, not a file.`, "Put the file itself there.");
  }
  await mkdir(dirname(to), { recursive: true });
  await link(from, to).catch(() => copyFile(from, to));
}

export async function writeContestantSpec(task: Task, folder: string): Promise<void> {
  const { id, layout, split, modality, media = [], sideTables = [] } = task.spec;
  const { grader: _grader, ...scoring } = task.scoring;
  const cells = layout === "free" ? [] : (await openCsv(join(task.path, TASK_FILES.train), "cell")).cells;
  const visible = splitColumns(split).filter((column) => cells.some(({ name }) => name === column));
  const column = visible.length > 1 ? visible : visible[0];
  await writeJson(join(folder, TASK_FILES.spec), {
    format: TASK_FORMAT,
    id,
    ...scoring,
    layout,
    split: split && { ...split, column },
    modality,
    media,
    sideTables,
  });
}
