import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import * as fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { readRecords } from "../../intake/delimited/records.ts";
import { isOwnInputError } from "../../runtime/errors.ts";
import { tempFolder } from "../support/folders.ts";
import { dialect, fuzz } from "../support/fuzz.ts";

let path: string;

beforeAll(async () => {
  path = join(await tempFolder(), "table.csv");
});

const read = (content: string) => writeFile(path, content).then(() => readRecords(path));

const PIECES = [..."abé17 ,;\t|\"'\\#\n.-", "NA", "Total"];

test("cells full of other dialects' marks are read back exactly", async () => {
  const cell = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 6 });
  const table = fc.integer({ min: 1, max: 3 }).chain((width) => {
    const row = fc.array(cell, { minLength: width, maxLength: width });
    return fc.array(row, { minLength: 1, maxLength: 8 });
  });
  const property = fc.asyncProperty(table, dialect, async (cells, saved) => {
    const rows = cells.map((row, at) => [String(at + 1), ...row]);
    const header = ["id", "note", "place", "remark"].slice(0, rows[0]?.length);
    const records = await read(stringify([header, ...rows], { ...saved, quoted_match: /\n/ }));
    // Spaces after a separator may be the dialect's own.
    const trimmed = (table: string[][]) => table.map((row) => row.map((text) => text.trim()));
    expect([records.header, trimmed(records.rows)]).toEqual([header, trimmed(rows)]);
  });
  await fc.assert(property, fuzz(40));
});

test("any text gives rows as wide as their header, or an error that blames the file", async () => {
  const noise = fc.string({ unit: fc.constantFrom(...PIECES, "\r", "\n", "sep=", "```"), maxLength: 50, size: "max" });
  const property = fc.asyncProperty(noise, (text) =>
    read(text).then(
      ({ header, rows }) => rows.every((row) => row.length === header.length),
      (error) => isOwnInputError(error) || Promise.reject(error),
    ),
  );
  await fc.assert(property, fuzz(40));
});
