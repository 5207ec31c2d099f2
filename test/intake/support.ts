import { join } from "node:path";
import { crc32, deflateRawSync } from "node:zlib";
import { expect } from "vitest";
import { type ReadOptions, readDataset } from "../../intake/dataset.ts";
import type { Dataset, Table } from "../../intake/types.ts";
import { HeldoutError } from "../../runtime/errors.ts";
import { identifier, openDatabase } from "../../runtime/sql.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

type Files = Record<string, string | Uint8Array>;
type Options = Partial<ReadOptions> & { path?: string };

/** Writes files into a folder called "sample" and reads it, or the path inside it. */
export async function readFiles(files: Files, options: Options = {}): Promise<Dataset> {
  const folder = await tempFolder();
  await writeFiles(join(folder, "sample"), files);
  return readDataset(join(folder, "sample", options.path ?? ""), { ...options, workFolder: join(folder, "work") });
}

/** A table with its values, column by column. Integers are numbers and dates are text. */
export async function contentOf(dataset: Dataset, index = 0) {
  const table = dataset.tables[index] as Table;
  const database = await openDatabase(dataset.database, { access_mode: "READ_ONLY" });
  const rows = await database.rows(`FROM ${identifier(table.name)}`).finally(() => database.close());
  const value = (cell: unknown, type: string) => (type === "integer" && cell !== null ? Number(cell) : cell);
  return {
    ...table,
    types: Object.fromEntries(table.columns.map(({ name, type }) => [name, type])),
    values: Object.fromEntries(
      table.columns.map(({ name, type }) => [name, rows.map((row) => value(row[name], type))]),
    ),
    said: table.notes.join("\n"),
  };
}

export async function readCsv(content: string | Uint8Array, options: Options = {}) {
  return contentOf(await readFiles({ "data.csv": content }, options));
}

/** The code, message and remedy of the input error that a read ends in. */
export async function refusal(reading: Promise<unknown>): Promise<string> {
  const error = await reading.then(
    () => expect.fail("The input was accepted"),
    (thrown: unknown) => thrown,
  );
  if (!(error instanceof HeldoutError) || error.kind !== "input") throw error;
  return `${error.code}: ${error.message} ${error.remedy}`;
}

/** A zip file. Entries named in `links` are marked as symbolic links. */
export function zipOf(files: Files, links: string[] = []): Buffer {
  const numbers = (size: number, ...values: number[]) =>
    Buffer.concat(values.map((value) => Buffer.from(value.toString(16).padStart(2 * size, "0"), "hex").reverse()));
  let body = Buffer.alloc(0);
  let directory = Buffer.alloc(0);
  for (const [path, content] of Object.entries(files)) {
    const [name, data] = [Buffer.from(path), Buffer.from(content)];
    const packed = deflateRawSync(data);
    const facts = [
      numbers(2, 20, 0x800, 8, 0, 33),
      numbers(4, crc32(data), packed.length, data.length),
      numbers(2, name.length, 0),
    ];
    const mode = (links.includes(path) ? 0o120777 : 0o100644) * 2 ** 16;
    directory = Buffer.concat([
      directory,
      numbers(4, 0x02014b50),
      numbers(2, 0x314),
      ...facts,
      numbers(2, 0, 0, 0),
      numbers(4, mode, body.length),
      name,
    ]);
    body = Buffer.concat([body, numbers(4, 0x04034b50), ...facts, name, packed]);
  }
  const count = Object.keys(files).length;
  return Buffer.concat([
    body,
    directory,
    numbers(4, 0x06054b50),
    numbers(2, 0, 0, count, count),
    numbers(4, directory.length, body.length),
    numbers(2, 0),
  ]);
}

/** A workbook. `{ day }` is a date cell, by its day number. */
export function xlsxOf(sheets: Record<string, (string | number | { day: number } | null)[][]>): Buffer {
  const main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';
  const relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
  const cell = (value: string | number | { day: number } | null, at: string) => {
    if (value === null) return "";
    if (typeof value === "string") return `<c r="${at}" t="inlineStr"><is><t>${value}</t></is></c>`;
    return typeof value === "number"
      ? `<c r="${at}"><v>${value}</v></c>`
      : `<c r="${at}" s="1"><v>${value.day}</v></c>`;
  };
  const names = Object.keys(sheets);
  const pages = Object.values(sheets).map((rows, index) => {
    const xml = rows.map(
      (row, r) => `<row r="${r + 1}">${row.map((value, c) => cell(value, `${"ABCDEFGH"[c]}${r + 1}`)).join("")}</row>`,
    );
    return [`xl/worksheets/sheet${index}.xml`, `<worksheet ${main}><sheetData>${xml.join("")}</sheetData></worksheet>`];
  });
  return zipOf({
    "xl/workbook.xml": `<workbook ${main} xmlns:r="${relations}"><sheets>${names.map((name, index) => `<sheet name="${name}" sheetId="${index + 1}" r:id="s${index}"/>`).join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${names.map((_, index) => `<Relationship Id="s${index}" Type="${relations}/worksheet" Target="worksheets/sheet${index}.xml"/>`).join("")}<Relationship Id="t" Type="${relations}/styles" Target="styles.xml"/></Relationships>`,
    "xl/styles.xml": `<styleSheet ${main}><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
    ...Object.fromEntries(pages),
  });
}
