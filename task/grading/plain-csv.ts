import { stringify } from "csv-stringify/sync";
import type { Records } from "../../intake/delimited/records.ts";
import { withDecimalPoint } from "./cells.ts";
import { isNumeric, matcherOf } from "./spelling.ts";

/** A table as pandas reads it by default: with commas and decimal points, and its columns spelled as `expected`. */
export function plainCsv({ header, rows, decimal }: Omit<Records, "lines">, expected: string[]): string {
  const match = matcherOf(expected);
  const names = header.map((name) => {
    const meant = expected[match(name) ?? -1];
    return meant === undefined || header.includes(meant) ? name : meant;
  });
  const plain = (cell: string) => (isNumeric(withDecimalPoint(cell, decimal)) ? withDecimalPoint(cell, decimal) : cell);
  return stringify([names, ...(decimal === "," ? rows.map((row) => row.map(plain)) : rows)]);
}
