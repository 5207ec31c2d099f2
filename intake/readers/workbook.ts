import { readFile } from "node:fs/promises";
import { HeldoutError, inputError, messageOf } from "../../runtime/errors.ts";
import { columnShape, filledCells } from "../cells.ts";
import { findLayout } from "../delimited/layout.ts";
import { zipSize } from "../files/archives.ts";
import { checkWidth, pastLimit } from "../limits.ts";
import { type DataFile, type RawTable, type ReadContext, type Reader, type Skipped, sourceOf } from "./reader.ts";

interface Sheet {
  name: string;
  rows: readonly (readonly unknown[])[];
}

const SAMPLE_ROWS = 200;

function cellText(cell: unknown): string {
  if (!(cell instanceof Date)) return String(cell ?? "");
  // Excel keeps a time as a fraction of a day, which comes back a millisecond off.
  const rounded = new Date(Math.round(cell.getTime() / 10) * 10).toISOString();
  const [day = "", clock = ""] = rounded.replace(/(\.000)?Z$/, "").split("T");
  if (/^1899-12-3[01]$/.test(day)) return clock;
  return clock === "00:00:00" ? day : `${day} ${clock}`;
}

async function readSheet(
  place: Pick<RawTable, "file" | "section">,
  sheet: Sheet,
  context: ReadContext,
): Promise<RawTable | Skipped> {
  const { staging, options, limits } = context;
  const source = sourceOf(place);
  const filled = sheet.rows
    .map((row, index) => ({ number: index + 1, cells: Array.from(row, cellText) }))
    .filter((line) => filledCells(line.cells).length > 0);
  const margin = filled.reduce((least, { cells }) => Math.min(least, cells.findIndex(Boolean)), Infinity);
  const width = filled.reduce((most, { cells }) => Math.max(most, cells.findLastIndex(Boolean) + 1 - margin), 0);
  checkWidth(source, width, limits);
  const lines = filled.map(({ number, cells }) => ({
    number,
    cells: Array.from({ length: width }, (_, column) => cells[margin + column] ?? ""),
  }));
  // A line break in a header cell does not move the rows of a sheet, as it does the lines of a file.
  const sample = lines
    .slice(0, SAMPLE_ROWS + (options.skipRows ?? 0))
    .map(({ number, cells }) => ({ number, cells: cells.map((cell) => cell.replace(/\s*[\r\n]\s*/g, " ")) }));
  const layout = findLayout(source, sample, options);
  if (layout === undefined) return { file: source, reason: "It is empty." };
  if (
    place.section !== undefined &&
    width === 1 &&
    columnShape(
      lines.map((line) => line.cells),
      0,
    ) === "text"
  ) {
    return { file: source, reason: "It is a sheet of notes or names, not a table." };
  }
  const body = lines.filter((line) => line.number >= layout.firstDataLine);
  return {
    ...(await staging.stageRows(
      body.map((line) => line.cells),
      width,
    )),
    ...place,
    names: layout.header,
    notes: layout.notes,
    lineOf: async (column, value) => body.find((line) => line.cells[column]?.trim() === value)?.number,
  };
}

async function readWorkbook(file: DataFile, context: ReadContext, open: () => Promise<readonly Sheet[]>) {
  const sheets = await open().catch((error: unknown) => {
    if (error instanceof HeldoutError) throw error;
    const remedy = "Save it again from a spreadsheet program, without a password, as .xlsx or CSV.";
    throw inputError("unreadable-workbook", `Cannot read ${file.name}: ${messageOf(error)}`, remedy, error);
  });
  const tables: (RawTable | Skipped)[] = [];
  for (const sheet of sheets) {
    tables.push(
      await readSheet({ file: file.name, ...(sheets.length > 1 && { section: sheet.name }) }, sheet, context),
    );
  }
  return tables;
}

function checkSize(name: string, bytes: number, { limits }: ReadContext): void {
  if (bytes > limits.inMemoryBytes) throw pastLimit(`The content of ${name}`, limits.inMemoryBytes, "bytes");
}

/** Both readers go by the first bytes too, because exports often give a workbook, or plain text, the wrong extension. */
export const xlsxReader: Reader = {
  accepts: (extension, start) => /^(xls[xm]?|csv)$/.test(extension) && start.toString("hex", 0, 4) === "504b0304",
  read: (file, context) =>
    readWorkbook(file, context, async () => {
      checkSize(file.name, await zipSize(file.path), context);
      const { default: readXlsx } = await import("read-excel-file/node");
      return (await readXlsx(file.path, { trim: false })).map(({ sheet, data }) => ({ name: sheet, rows: data }));
    }),
};

export const xlsReader: Reader = {
  accepts: (extension, start) => /^(xls[xm]?|csv)$/.test(extension) && start.toString("hex", 0, 4) === "d0cf11e0",
  read: (file, context) =>
    readWorkbook(file, context, async () => {
      checkSize(file.name, file.bytes, context);
      const { readXls } = await import("xls-reader");
      return readXls(await readFile(file.path)).sheets;
    }),
};
