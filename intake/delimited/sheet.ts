import { type HeldoutError, inputError } from "../../runtime/errors.ts";
import type { IntakeOptions } from "../types.ts";
import { type Records, readRecords } from "./records.ts";
import { firstBytes, isBinary } from "./text.ts";

const NUMBER = { ".": /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i, ",": /^[-+]?(\d+,?\d*|,\d+)(e[-+]?\d+)?$/i };

/** A small table that a person may have saved, whose cells are looked up by column. */
export interface Sheet {
  path: string;
  /** The column names as keywords. */
  header: string[];
  /** The column names as they were written. */
  titles: string[];
  decimal: "." | ",";
  /** What a line's number counts. */
  place: "line" | "row";
  lines: Line[];
}

export class Line {
  readonly number: number;
  private readonly sheet: Sheet;
  private readonly cells: string[];

  constructor(sheet: Sheet, number: number, cells: string[]) {
    this.sheet = sheet;
    this.number = number;
    this.cells = cells;
  }

  /** Trimmed. Empty if the file has no such column. */
  cell(column: string): string {
    const index = this.sheet.header.indexOf(column);
    return index < 0 ? "" : (this.cells[index]?.trim() ?? "");
  }

  /** The number in a column, or null if the cell is empty. Anything else is refused as `bad-<noun>`. */
  figure(column: string, noun = column): number | null {
    const written = this.cell(column);
    if (written === "") return null;
    const { decimal } = this.sheet;
    const plain = written.replace("−", "-");
    const value = NUMBER[decimal].test(plain) ? Number(plain.replace(",", ".")) : Number.NaN;
    if (Number.isFinite(value)) return value;
    throw this.error(
      `bad-${noun}`,
      `the ${noun} "${written}" is not a finite number with "${decimal}" as its decimal mark.`,
      `Write every ${noun} with the same decimal mark and no thousands separator, and leave a missing one empty.`,
    );
  }

  error(code: string, problem: string, remedy: string): HeldoutError {
    return inputError(code, `${this.sheet.path}, ${this.sheet.place} ${this.number}: ${problem}`, remedy);
  }
}

/** Other formats than delimited text have no lines, so their rows are numbered from 1. */
async function readAnyFormat(path: string, options?: IntakeOptions): Promise<Records & Pick<Sheet, "place">> {
  const start = await firstBytes(path, 4096);
  const isJson = /\.(jsonl?|ndjson)$/i.test(path) || /^\ufeff?\s*(\[\s*)?\{\s*"/.test(start.toString());
  if (!isJson && !isBinary(start)) return { ...(await readRecords(path, options)), place: "line" };
  // Imported on demand, so that a CSV file does not wait for DuckDB to load.
  const { header, rows } = await (await import("../readers/table-records.ts")).readTableRecords(path);
  return { header, rows, lines: rows.map((_, row) => row + 1), decimal: ".", place: "row" };
}

export async function openSheet(path: string, options?: IntakeOptions): Promise<Sheet> {
  const { header: titles, rows, lines, decimal, place } = await readAnyFormat(path, options);
  const header = titles.map(keyword);
  const repeated = header.find((name, index) => name !== "" && header.indexOf(name) < index);
  if (repeated) throw inputError("repeated-column", `${path} has two columns named ${repeated}.`, "Remove one.");
  const sheet: Sheet = { path, header, titles, decimal, place, lines: [] };
  sheet.lines = rows.map((row, index) => new Line(sheet, lines[index] ?? 0, row));
  return sheet;
}

/** One spelling for `Model A`, `model-a` and `MODEL_A`. */
export function keyword(text: string): string {
  return text
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, "_");
}
