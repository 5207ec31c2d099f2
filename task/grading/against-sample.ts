import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Records } from "../../intake/delimited/records.ts";
import { quoted } from "../../intake/wording.ts";
import { counted } from "../../runtime/figures.ts";
import { TASK_FILES, type Task } from "../schema.ts";
import { numberReader } from "./cells.ts";
import { openSubmission } from "./open-submission.ts";
import { readTaskTable } from "./read-table.ts";
import { type Refusal, refusal } from "./refusal.ts";
import { isNumeric, matcherOf } from "./spelling.ts";
import { matchColumns, matchIds } from "./submission.ts";

/** A table that shows what submissions look like. */
export type Pattern = Pick<Records, "header" | "rows">;

export function samplePath({ path }: Task): string {
  const kept = join(path, TASK_FILES.privateSample);
  return existsSync(kept) ? kept : join(path, TASK_FILES.sample);
}

/** A free layout sets no number of rows, so only the limit on all submissions applies. */
export async function openFreeSubmission({ scoring }: Task, path: string): Promise<Records | Refusal> {
  const records = await openSubmission(path, scoring, Infinity);
  if ("valid" in records || records.rows.length > 0) return records;
  return refusal("no-rows", "The submission has a header but no rows.");
}

/** Checks a submission to a free-layout task as far as can be done without the answers or the grader. */
export async function checkAgainstSample(task: Task, path: string): Promise<Refusal | undefined> {
  const records = await openFreeSubmission(task, path);
  if ("valid" in records) return records;
  const { idColumn, submissionColumns, grader } = task.scoring;
  const hasSample = existsSync(samplePath(task));
  // Nothing says what the columns of such a task are.
  if (!hasSample && submissionColumns.length === 0) return undefined;
  const columns = matchColumns(records.header, [idColumn, ...submissionColumns]);
  if ("valid" in columns) return columns;
  if (grader && !grader.fixedIds) return undefined;
  return hasSample ? wrongIds(records, await readTaskTable(samplePath(task), [idColumn])) : undefined;
}

/** Whether the first column names the rows. */
export function hasIds({ header, rows }: Pattern): boolean {
  return header.length > 1 && new Set(rows.map(([id]) => id)).size === rows.length;
}

export function wrongIds(records: Records, pattern: Pattern): Refusal | undefined {
  const column = matcherOf(records.header)(pattern.header[0] ?? "");
  if (column === undefined || !hasIds(pattern)) return undefined;
  const ids = pattern.rows.map(([id = ""]) => id);
  const places = matchIds(records, column, ids);
  return "valid" in places ? places : undefined;
}

/**
 * Compares a submission that a grader could not score with a well-formed one, to find a flaw that explains why. The
 * reason never quotes the pattern's values, which may be the answers.
 */
export function unlikePattern(records: Records, pattern: Pattern): Refusal | undefined {
  const columns = matchColumns(records.header, pattern.header);
  if ("valid" in columns) return columns;
  for (const [own, column] of columns.entries()) {
    const expected = pattern.rows.map((row) => row[own] ?? "");
    if (expected.includes("")) continue;
    const read = expected.every(isNumeric) ? numberReader(records.decimal) : undefined;
    for (const [row, cells] of records.rows.entries()) {
      const cell = cells[column] ?? "";
      const flaw = read?.(cell) ?? (cell === "" ? { code: "empty-cell" as const, problem: "is empty" } : cell);
      if (typeof flaw === "string") continue;
      return refusal(flaw.code, `On line ${records.lines[row]}, ${quoted(pattern.header[own] ?? "")} ${flaw.problem}.`);
    }
  }
  // Rows are counted only where there are no ids. With ids, a task may allow any number of rows for each.
  if (hasIds(pattern) || records.rows.length === pattern.rows.length) return undefined;
  const message = `The submission has ${counted(records.rows.length, "row")}, and the sample ${pattern.rows.length}.`;
  return refusal("wrong-row-count", message);
}
