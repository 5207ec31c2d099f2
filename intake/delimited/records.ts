import { inputError } from "../../runtime/errors.ts";
import type { IntakeOptions } from "../types.ts";
import type { HeaderTest } from "./dialect.ts";
import { dataLines, sniff, unquotedLines } from "./lines.ts";
import { openText } from "./text.ts";

export interface Records {
  header: string[];
  rows: string[][];
  /** The line of the file on which each row starts. */
  lines: number[];
  decimal: "." | ",";
}

/** A comma is the decimal mark only where some number shows it and none shows a point. `1,234` alone shows neither. */
function decimalMarkIn(rows: string[][], delimiter: string): "." | "," {
  const holds = (mark: string, pattern: RegExp) =>
    rows.some((row) => row.some((cell) => cell.includes(mark) && pattern.test(cell.trim())));
  const comma =
    delimiter === ";"
      ? /^[-+−]?[\d.]*\d,\d+(e[-+]?\d+)?$/i
      : /^(?![-+−]?[1-9]\d{0,2},\d{3}$)[-+−]?[\d.]*\d,\d+(e[-+]?\d+)?$/i;
  return holds(",", comma) && !holds(".", /^(?![-+−]?[1-9]\d{0,2}\.\d{3}$)[-+−]?\d*\.\d+(e[-+]?\d+)?$/i) ? "," : ".";
}

/** Reads a small delimited file with a header, however it was saved, and leaves its cells as text. */
export async function readRecords(path: string, options: IntakeOptions = {}, isHeader?: HeaderTest): Promise<Records> {
  const file = await sniff(await openText(path, path, options.encoding), { ...options, header: true }, isHeader);
  if (file === undefined) throw inputError("empty-file", `${path} is empty.`, "Give a file with a header and rows.");
  const rows: string[][] = [];
  const lines: number[] = [];
  const header = file.layout.header ?? [];
  for await (const line of dataLines(file, [], await unquotedLines(file))) {
    rows.push(line.cells);
    lines.push(line.number);
  }
  const width = header.findLastIndex((name, column) => name !== "" || rows.some((row) => row[column]?.trim())) + 1;
  return {
    header: header.slice(0, width),
    rows: width === header.length ? rows : rows.map((row) => row.slice(0, width)),
    lines,
    decimal: options.decimal ?? decimalMarkIn(rows, file.dialect.delimiter),
  };
}
