import { mkdir, readFile, symlink } from "node:fs/promises";
import { basename, join } from "node:path";
import { listFiles, scratchFolder, writeAtomic } from "../../runtime/files.ts";
import { escapeRegExp } from "../../runtime/regexp.ts";
import { hashTaskFiles } from "../../task/hashes.ts";
import { TASK_FILES, type Task } from "../../task/schema.ts";
import { openCsv } from "../../task/split/csv.ts";
import { linkFile } from "../../task/split/stage.ts";

const HIDDEN = "[hidden]";
const CREDIT_FILE = /^(readme|licen[cs]e|citation|notice)(\.(md|txt|cff|bib))?$/i;
const PROSE_FILE = /^([^/]+\.md|description\.txt)$/i;
const CREDIT_HEADING =
  /^#+\s*((data )?sources?|credits?|citations?|licen[cs]e|acknowledge?ments?|references?)\s*:?\s*$/im;
const CREDIT_LINE = /^[-*> ]*(dataset|source|credit|citation|licen[cs]e)\**:\**\s*(.+)$/gim;
const TITLE = /^\s*# (.+)/;
const LINK = /\[[^\]\n]*\]\([^)\s]+\)|\b(?:https?:\/\/|www\.|doi:\s*|10\.\d{4,9}\/)[^\s)>|]*[^\s)>|.,;]/gi;

/**
 * A copy of the task that does not say where its data came from. The copy is made of links under `parent`, and grades
 * the same.
 */
export async function blindTask(task: Task, parent: string): Promise<Task & AsyncDisposable> {
  await mkdir(parent, { recursive: true });
  const { path, [Symbol.asyncDispose]: remove } = await scratchFolder(parent);
  try {
    await copyPublicFiles(task, join(path, TASK_FILES.public));
    await symlink(join(task.path, TASK_FILES.private), join(path, TASK_FILES.private));
  } catch (error) {
    await remove();
    throw error;
  }
  const { title: _title, source: _source, authors: _authors, ...spec } = task.spec;
  // The original has been checked, and the copy's prose differs from it.
  const hashes = spec.hashes && (await hashTaskFiles(path, { cheaply: true }));
  return { path, spec: { ...spec, id: "task", hashes }, scoring: task.scoring, [Symbol.asyncDispose]: remove };
}

async function copyPublicFiles(task: Task, to: string): Promise<void> {
  const from = join(task.path, TASK_FILES.public);
  const files = (await listFiles(from)).filter((file) => !CREDIT_FILE.test(file));
  const { cells } =
    task.spec.layout === "free" ? { cells: [] } : await openCsv(join(task.path, TASK_FILES.train), "cell");
  const tables = files.filter((file) => file.endsWith(".csv"));
  const needed = [...cells.map(({ name }) => name), ...(task.scoring.classes ?? []), ...tables];
  for (const file of files) {
    if (!PROSE_FILE.test(file)) await linkFile(join(from, file), join(to, file));
    else await writeAtomic(join(to, file), withoutSource(await readFile(join(from, file), "utf8"), task, needed));
  }
}

/** `needed` are names that a solution must use, which stay even where the dataset is called the same. */
function withoutSource(text: string, { spec: { id, title, source } }: Task, needed: string[]): string {
  const kept = new Set(needed.filter(Boolean));
  const credits = [...text.matchAll(CREDIT_LINE)].filter(([, label = ""]) => !kept.has(label));
  const names = [
    ...[id, title, source?.dataset, source?.credit, TITLE.exec(text)?.[1]],
    ...(source?.files ?? []).map(({ path }) => basename(path)),
    ...credits.map(([, , name]) => name),
  ].flatMap((name) => name?.match(/[\p{L}\p{N}]+/gu)?.join("[^\\p{L}\\p{N}\\n]{1,3}") ?? []);
  const literals = [...kept].map(escapeRegExp);
  const longestFirst = (patterns: string[]) => patterns.toSorted((a, b) => b.length - a.length).join("|");
  // Quoted names are matched first, so that hiding the dataset's name, wine, leaves the column `wine colour` alone.
  const quoted = `(?<=[\`"'])(?:${longestFirst(literals)})(?=[\`"'])`;
  const mention = new RegExp(
    `${quoted}|(?<![\\p{L}\\p{N}_])(?:${longestFirst(names) || "(?!)"})(?![\\p{L}\\p{N}_])`,
    "giu",
  );
  return text
    .split(/^(?=#+ )/m)
    .filter((section) => !CREDIT_HEADING.test(section))
    .join("")
    .replace(CREDIT_LINE, (line, label) => (kept.has(label) ? line : ""))
    .replace(LINK, HIDDEN)
    .replace(mention, (name) => (kept.has(name) ? name : HIDDEN))
    .replace(TITLE, "# Task");
}
