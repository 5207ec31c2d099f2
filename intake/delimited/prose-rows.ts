// Corpora are often written by a program that does not quote, so a text's own commas and line breaks cut its row apart.

import { counted } from "../../runtime/figures.ts";
import { mean } from "../../runtime/statistics.ts";
import { shapeOf } from "../cells.ts";
import { isProse } from "../texts/prose.ts";
import { wordCount } from "../word-count.ts";
import { listed, quoted } from "../wording.ts";
import { allLines, type DelimitedFile } from "./lines.ts";

const LEAST_WHOLE_ROWS = 20;
/** Of the rows. With more that cannot be mended, the file is not what it was taken for. */
const MOST_LEFT_OUT = 0.03;

/** The sample's rows that are as wide as the table, by column. */
function wholeColumns({ sample, layout: { width, firstDataLine } }: DelimitedFile): string[][] {
  const rows = sample.filter(({ number, cells }) => number >= firstDataLine && cells.length === width);
  return rows.length < LEAST_WHOLE_ROWS
    ? []
    : Array.from({ length: width }, (_, at) => rows.map(({ cells }) => cells[at] ?? ""));
}

export function holdsProse(file: DelimitedFile): boolean {
  return file.dialect.delimiter !== " " && file.layout.width > 1 && wholeColumns(file).some(isProse);
}

/**
 * The rows of a table of texts. Surplus cells are part of the row's one text, if its other cells then look as they do in
 * whole rows. Any other row of the wrong width is left out with a note, and too many of those end in `fault`.
 */
export async function* proseRows(file: DelimitedFile, fault: unknown): AsyncGenerator<string[]> {
  const { layout, dialect } = file;
  const columns = wholeColumns(file);
  const texts = columns.flatMap((cells, at) => (isProse(cells) ? at : []));
  const looks = columns.map((cells) => ({ shapes: new Set(cells.map(shapeOf)), words: mean(cells.map(wordCount)) }));
  const fits = (cell: string, at: number) =>
    at === texts[0] || (looks[at]?.shapes.has(shapeOf(cell)) && wordCount(cell) <= 2 * (looks[at]?.words ?? 0));
  const leftOut: number[] = [];
  let [kept, mended, followsBreak] = [0, 0, false];
  for await (const { number, cells } of allLines(file)) {
    if (number < layout.firstDataLine || cells.every((cell) => cell.trim() === "")) continue;
    const surplus = cells.length - layout.width;
    const [at = 0] = texts;
    const joined = cells.slice(at, at + surplus + 1).join(dialect.delimiter + (dialect.padded ? " " : ""));
    const row = surplus > 0 && texts.length === 1 ? cells.toSpliced(at, surplus + 1, joined) : cells;
    // The rest of a broken text may happen to be as wide as a row.
    const isSound =
      row.length === layout.width && ((surplus === 0 && !followsBreak) || texts.length > 1 || row.every(fits));
    followsBreak = !isSound;
    if (!isSound) leftOut.push(number);
    else {
      kept++;
      mended += Number(surplus > 0);
      yield row;
    }
  }
  if (leftOut.length > MOST_LEFT_OUT * kept) throw fault;
  if (mended > 0)
    layout.notes.push(`Read ${quoted(dialect.delimiter)} as part of the text in ${counted(mended, "row")}.`);
  if (leftOut.length > 0) {
    const lines = listed(leftOut.map(String), 3);
    layout.notes.push(`Left out ${counted(leftOut.length, "line")} with too few or too many cells: see line ${lines}.`);
  }
}
