import { readFile, symlink } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { create } from "tar";
import { describe, expect, test } from "vitest";
import { listFiles } from "../../runtime/files.ts";
import { literal, openDatabase } from "../../runtime/sql.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { contentOf, readFiles, refusal, xlsxOf, zipOf } from "./support.ts";

const CSV = "n,day\n1,2024-01-31\n2,2024-02-01\n";
const VALUES = { n: [1, 2], day: ["2024-01-31", "2024-02-01"] };
const RECORDS = '{"n": 1.0, "day": "2024-01-31"},{"day": "2024-02-01", "n": "2"}';

async function parquetOf(sql: string): Promise<Buffer> {
  const path = join(await tempFolder(), "file.parquet");
  const database = await openDatabase(":memory:");
  await database.run(`COPY (${sql}) TO ${literal(path)}`).finally(() => database.close());
  return readFile(path);
}

describe("every format gives the same table", () => {
  test.each<[string, string | Uint8Array]>([
    ["array.json", `\ufeff[${RECORDS}]`],
    ["lines.txt", RECORDS.replace("},{", "}\r\n\r\n{")],
    ["wrapped.json", `{"version": 2, "data": {"rows": [${RECORDS}]}}`],
    ["columns.json", JSON.stringify(VALUES)],
    ["pandas.json", '{"n": {"0": 1, "1": 2}, "day": {"0": "2024-01-31", "1": "2024-02-01"}}'],
    ["split.json", '{"columns": ["n", "day"], "data": [[1, "2024-01-31"], [2, "2024-02-01"]]}'],
    ["rows.json", '[["n", "day"], [1, "2024-01-31"], [2, "2024-02-01"]]'],
    [
      "book.XLSX",
      xlsxOf({
        Notes: [["Exported"], ["by Ann"]],
        Data: [[null, "Title"], [], [null, "n", "day"], [null, 1, { day: 45322 }], [null, 2, { day: 45323 }]],
      }),
    ],
    ["text.xls", CSV.replaceAll(",", "\t")],
    ["nested.zip", zipOf({ "inner/more.zip": zipOf({ "data.csv.gz": gzipSync(CSV) }), "__MACOSX/._x": "junk" })],
  ])("%s", async (name, content) => {
    const dataset = await readFiles({ [name]: content }, { path: name });
    expect(dataset.tables).toHaveLength(1);
    expect((await contentOf(dataset)).values).toEqual(VALUES);
    expect(dataset.name).toBe(name.split(".")[0]);
    expect(await listFiles(dataset.root)).toContain(dataset.files[0]?.path);
  });
});

test("JSON: objects are flattened, arrays are lists, and long ids keep their digits", async () => {
  const lines =
    '{"id": 123456789012345678901, "user": null, "tags": []}\n{"id": 1, "user": {"a/b": 2}, "tags": ["x", "y"], "spans": [{"at": 1}]}';
  for (const content of [lines, `{"rows": [${lines.replace("\n", ",")}]}`]) {
    expect((await contentOf(await readFiles({ "data.json": content }))).values).toEqual({
      id: ["123456789012345678901", "1"],
      tags: [[], ["x", "y"]],
      "user.a/b": [null, 2],
      spans: [null, '[{"at":1}]'],
    });
  }
});

test("Parquet is typed by its values, not its schema", async () => {
  const file =
    await parquetOf(`SELECT 2.0::DOUBLE AS whole, 1.234::FLOAT AS part, '007' AS code, [1, 2] AS items, {a: {b: true}} AS s,
    TIMESTAMPTZ '2024-01-31 10:00:00+02' AS seen, 'x'::BLOB AS bytes`);
  const table = await contentOf(await readFiles({ "data.parquet": file }));
  expect(table.values).toEqual({
    whole: [2],
    part: [1.234],
    code: ["007"],
    items: [["1", "2"]],
    "s.a.b": ["true"],
    seen: ["2024-01-31 08:00:00"],
  });
  expect(table.said).toContain('Left out "bytes"');
});

test("an Excel 97 workbook", async () => {
  const table = await contentOf(
    await readFiles({ "orders.xls": await readFile(new URL("orders.xls", import.meta.url)) }),
  );
  expect(table.values).toEqual({
    day: ["2024-01-11", "2024-01-12", "2024-01-13"],
    price: [1.5, 3, 4.5],
    code: ["001", "002", "003"],
  });
});

test.each<[string, string | Uint8Array, RegExp]>([
  ["a.jsonl", '{"a": 1}\n{"a": 2}\n{"a": \n', /invalid-json: Line 3 of a.jsonl/],
  ["a.parquet", "not parquet", /unreadable-parquet/],
  ["a.xlsx", zipOf({ a: "b" }), /unreadable-workbook/],
  ["a.zip", zipOf({ "a.csv": CSV }).subarray(0, 50), /unreadable-archive/],
  ["a.tgz", "not an archive", /unreadable-archive/],
  ["a.bin", Buffer.from([1, 0, 2]), /no-tables: .*not in a format/s],
])("a damaged %s is refused", async (name, content, message) => {
  expect(await refusal(readFiles({ [name]: content }))).toMatch(message);
});

describe("archives", () => {
  async function tarOf(files: Record<string, string>, prefix = "set"): Promise<Buffer> {
    const folder = await writeFiles(await tempFolder(), files);
    await symlink("data.csv", join(folder, "link.csv"));
    await create({ file: join(folder, "out.tgz"), cwd: folder, gzip: true, prefix, preservePaths: true }, [
      ...Object.keys(files),
      "link.csv",
    ]);
    return readFile(join(folder, "out.tgz"));
  }

  test("links are left out, and a card inside is found", async () => {
    const files = { "data.csv": CSV, "README.md": "# Days" };
    const archives = {
      "set.tar.gz": await tarOf(files),
      "set.zip": zipOf({ ...files, "link.csv": "data.csv" }, ["link.csv"]),
    };
    for (const path of Object.keys(archives)) {
      const dataset = await readFiles(archives, { path });
      expect(await listFiles(dataset.root)).toEqual(["README.md", "data.csv"]);
      expect(dataset).toMatchObject({
        name: "set",
        card: { title: "Days" },
        skipped: [{ reason: expect.stringContaining("Links") }],
      });
    }
  });

  test("a name that leads out of the folder is refused", async () => {
    expect(await refusal(readFiles({ "a.zip": zipOf({ "../out.csv": CSV }) }))).toMatch(/unreadable-archive/);
    expect(await refusal(readFiles({ "a.tgz": await tarOf({ "data.csv": CSV }, "..") }))).toMatch(/unreadable-archive/);
  });

  test("one that swells is refused", async () => {
    const zeros = "0".repeat(2_000_000);
    for (const files of [
      { "a.zip": zipOf({ "a.csv": zeros }) },
      { "a.csv.gz": gzipSync(zeros) },
      { "a.tgz": await tarOf({ "data.csv": zeros }) },
    ]) {
      expect(await refusal(readFiles(files, { limits: { unpackedBytesUnchecked: 1000 } }))).toMatch(
        /^archive-expansion/,
      );
    }
  });
});

test.each([
  [{ "a.csv": CSV }, { datasetBytes: 10 }, "too-many-bytes"],
  [{ "a.csv": CSV, "b/c.csv": CSV, "b/d.csv": CSV }, { files: 2 }, "too-many-files"],
  [{ "a.csv": CSV }, { columns: 1 }, "too-many-columns"],
  [{ "a.json": JSON.stringify(VALUES) }, { inMemoryBytes: 10 }, "too-many-bytes"],
  [{ "a.zip": zipOf({ "b.zip": zipOf({ "a.csv": CSV }) }) }, { archiveDepth: 1 }, "too-many-levels"],
])("limit %#", async (files, limits, code) => {
  expect(await refusal(readFiles(files, { limits }))).toContain(code);
});
