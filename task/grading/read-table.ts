import { type Records, readPlainCsv, readRecords } from "../../intake/delimited/records.ts";
import { matcherOf } from "./spelling.ts";

/** Reads a table that should have these columns. Its separator is the one under which the header names them all. */
export function readTable(path: string, columns: string[]): Promise<Records> {
  const match = matcherOf(columns);
  return readRecords(path, {}, (cells) => {
    const found = new Set(cells.map(match));
    return columns.every((_, column) => found.has(column));
  });
}

/**
 * Reads one of a task's own files, given its id column and any others that it must have. heldout writes standard CSV,
 * so a dialect is looked for only in a file that a person saved in another way.
 */
export async function readTaskTable(path: string, columns: string[]): Promise<Records> {
  return (await readPlainCsv(path, columns[0] ?? "")) ?? readTable(path, columns);
}
