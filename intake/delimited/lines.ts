import { pipeline, Readable } from "node:stream";
import { CsvError, type Options, parse } from "csv-parse";
import { type HeldoutError, inputError } from "../../runtime/errors.ts";
import { counted } from "../../runtime/figures.ts";
import { filledCells, shapeOf } from "../cells.ts";
import { rowTooLong } from "../limits.ts";
import type { IntakeOptions } from "../types.ts";
import { quoted } from "../wording.ts";
import {
  type Dialect,
  detectDialect,
  type HeaderTest,
  type Line,
  lineCounter,
  parserOptions,
  sampleLines,
} from "./dialect.ts";
import { findLayout, isFootnote, type Layout } from "./layout.ts";
import { withRowNames } from "./row-names.ts";
import { readText, type TextFile, textChunks } from "./text.ts";

/** A delimited file whose dialect and layout are known. */
export interface DelimitedFile extends TextFile {
  dialect: Dialect;
  layout: Layout;
  /** Its first rows, titles and header included. */
  sample: Line[];
}

const SAMPLE_LENGTH = 250_000;
const LONGEST_SPLIT_TEXT = 64_000_000;

/** Works out how a file is written from its first rows. Gives nothing if it is blank. */
export async function sniff(
  file: TextFile,
  options: IntakeOptions,
  isHeader?: HeaderTest,
  known?: Dialect,
): Promise<DelimitedFile | undefined> {
  const start = await readText(file, SAMPLE_LENGTH);
  const text =
    start.length > SAMPLE_LENGTH
      ? start.slice(0, Math.max(start.lastIndexOf("\n"), start.lastIndexOf("\r")) + 1) || start
      : start;
  const dialect =
    known ??
    detectDialect(
      text
        .split("\n")
        .slice(options.skipRows ?? 0)
        .join("\n") || text,
      options.delimiter,
      isHeader,
    );
  const lines = sampleLines(text, dialect, { to: 200 + (options.skipRows ?? 0) });
  const sample = isHeader || options.header === false ? lines : withRowNames(lines, dialect.delimiter, text);
  const layout = findLayout(file.name, sample, options);
  if (sample !== lines)
    layout?.notes.push("The header is one name short, so the first cell of each row is its name, as R writes it.");
  return layout && { ...file, dialect, layout, sample };
}

function raggedRow(file: DelimitedFile, { number, cells }: Line): HeldoutError {
  return inputError(
    "ragged-row",
    `In ${file.name}, line ${number} has ${counted(cells.length, "cell")} where the table has ${counted(file.layout.width, "column")}: ${quoted(cells.join(file.dialect.delimiter))}.`,
    "Mend that line, quoting any cell that holds the separator. If the separator or the first line was misjudged, pass --delimiter or --skip-rows.",
  );
}

function brokenQuote(file: DelimitedFile, line: number, cause?: unknown): HeldoutError {
  return inputError(
    "broken-quote",
    `In ${file.name}, the row on line ${line} opens a quote that it does not close.`,
    'Close the quote, and write a quote inside a quoted cell twice ("").',
    cause,
  );
}

export async function* allLines(file: DelimitedFile): AsyncGenerator<Line> {
  const toLine = lineCounter(file.dialect);
  let lastStrictLine: number | undefined;
  const parser = parse(parserOptions(file.dialect));
  // A fault in either stream reaches the loop below through the parser.
  pipeline(Readable.from(textChunks(file)), parser, () => {});
  try {
    for await (const record of parser) {
      const line = toLine(record);
      // The parser keeps a stray opening quote as text, along with every line up to the next quote.
      if (line.cells.some((cell) => /^"[^"\r\n]*[\r\n][^"]*"[^,;\t|\s]/.test(cell))) {
        // A well-quoted cell can hold the same text, such as a quotation over two lines.
        lastStrictLine ??= await lastLineRead(file, { relax_quotes: false });
        if (line.number > lastStrictLine) throw brokenQuote(file, line.number);
      }
      yield line;
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const line = (await lastLineRead(file)) + 1;
    if (error.code !== "CSV_MAX_RECORD_SIZE" || !(await isWholeRow(file, line))) throw brokenQuote(file, line, error);
    throw rowTooLong(`In ${file.name}, the row on line ${line}`, error);
  }
}

/** A quote that is never closed makes a long row too, but not one that ends properly. */
async function isWholeRow(file: DelimitedFile, line: number): Promise<boolean> {
  const strictly = { relax_quotes: false, max_record_size: 0, from_line: line, to: 1 };
  return sampleLines(await readText(file), file.dialect, strictly).length > 0;
}

/** The line on which the last row before any fault starts. */
async function lastLineRead(file: DelimitedFile, overrides: Options = {}): Promise<number> {
  return sampleLines(await readText(file), file.dialect, { ...overrides, to: -1 }).at(-1)?.number ?? 0;
}

/** The lines of a file with no quotes, as programs write numbers, found several times faster than by the parser. */
export async function unquotedLines(file: DelimitedFile): Promise<Line[] | undefined> {
  const { delimiter, padded } = file.dialect;
  if (delimiter === " " || padded) return undefined;
  const text = await readText(file, LONGEST_SPLIT_TEXT);
  if (text.length > LONGEST_SPLIT_TEXT || text.includes('"')) return undefined;
  return text.split(/\r\n?|\n/).map((line, index) => ({ number: index + 1, cells: line.split(delimiter) }));
}

/** The table's rows, each as wide as the table. Empty rows and remarks under the table are left out, with notes. */
export async function* dataLines(file: DelimitedFile, notes: string[] = [], lines?: Line[]): AsyncGenerator<Line> {
  const { width, firstDataLine } = file.layout;
  const remarks: Line[] = [];
  let empty = 0;
  for await (const line of lines ?? allLines(file)) {
    if (line.number < firstDataLine) continue;
    const { cells } = line;
    const first = cells[0] ?? "";
    if (cells.every((cell) => cell.trim() === "")) empty += cells.length > 1 ? 1 : 0;
    else if (cells.length < width || (width === 1 && first.startsWith("```"))) {
      const isProse = cells.length === 1 && shapeOf(first) === "text" && first.trim().split(/\s+/).length > 3;
      if (!isFootnote(first) && !isProse && remarks.length === 0) throw raggedRow(file, line);
      remarks.push(line);
    } else if (remarks[0]) throw raggedRow(file, remarks[0]);
    else if (cells.length === width) yield line;
    else if (filledCells(cells.slice(width)).length > 0) throw raggedRow(file, line);
    else yield { number: line.number, cells: cells.slice(0, width) };
  }
  if (empty > 0) notes.push(`Left out ${counted(empty, "empty row")}.`);
  for (const { number, cells } of remarks)
    notes.push(`Skipped line ${number}, below the table: ${quoted(cells.join(" "))}.`);
}
