import { inputError } from "../../runtime/errors.ts";
import type { IntakeOptions } from "../types.ts";
import { type HeaderTest, sampleLines } from "./dialect.ts";
import { type DelimitedFile, dataLines, sniff, unquotedLines } from "./lines.ts";
import { openText, readText } from "./text.ts";

export interface Records {
  header: string[];
  rows: string[][];
  /** The line of the file on which each row starts. */
  lines: number[];
  decimal: "." | ",";
}

const LONGEST_HEADER = 250_000;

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

async function rowsOf(file: DelimitedFile): Promise<Pick<Records, "rows" | "lines">> {
  const rows: string[][] = [];
  const lines: number[] = [];
  for await (const line of dataLines(file, [], await unquotedLines(file))) {
    rows.push(line.cells);
    lines.push(line.number);
  }
  return { rows, lines };
}

/** Reads a small delimited file with a header, however it was saved, and leaves its cells as text. */
export async function readRecords(path: string, options: IntakeOptions = {}, isHeader?: HeaderTest): Promise<Records> {
  const file = await sniff(await openText(path, path, options.encoding), { ...options, header: true }, isHeader);
  if (file === undefined) throw inputError("empty-file", `${path} is empty.`, "Give a file with a header and rows.");
  const header = file.layout.header ?? [];
  const { rows, lines } = await rowsOf(file);
  const width = header.findLastIndex((name, column) => name !== "" || rows.some((row) => row[column]?.trim())) + 1;
  return {
    header: header.slice(0, width),
    rows: width === header.length ? rows : rows.map((row) => row.slice(0, width)),
    lines,
    decimal: options.decimal ?? decimalMarkIn(rows, file.dialect.delimiter),
  };
}

/** Reads standard CSV, as heldout writes it, with nothing guessed. Gives nothing unless its first line has `column`. */
export async function readPlainCsv(path: string, column: string): Promise<Records | undefined> {
  const text = await openText(path, path);
  const dialect = { delimiter: ",", padded: false, escape: '"' } as const;
  const sample = sampleLines(await readText(text, LONGEST_HEADER), dialect, { to: 1 });
  const header = sample[0]?.cells ?? [];
  if (!header.includes(column) || header.some((name) => name === "" || name !== name.trim())) return undefined;
  const file = { ...text, dialect, sample, layout: { header, width: header.length, firstDataLine: 2, notes: [] } };
  return { header, ...(await rowsOf(file)), decimal: "." };
}
