import { type Records, readRecords } from "../../intake/delimited/records.ts";
import { matcherOf } from "./spelling.ts";

/** Reads a table that should have these columns. Its separator is the one under which the header names them all. */
export function readTable(path: string, columns: string[]): Promise<Records> {
  const match = matcherOf(columns);
  return readRecords(path, {}, (cells) => {
    const found = new Set(cells.map(match));
    return columns.every((_, column) => found.has(column));
  });
}
