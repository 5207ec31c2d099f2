import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { readDataset } from "../../intake/dataset.ts";
import { tempFolder } from "../support/folders.ts";
import { contentOf, readFiles, refusal, zipOf } from "./support.ts";

const written = (name: string) => readFile(new URL(`written/${name}`, import.meta.url));
const readWritten = async (name: string, options = {}) => readFiles({ [name]: await written(name) }, options);
const LOCAL_TIMES = {
  ts: ["2024-01-01 18:00:00.123456", null, "2024-07-03 02:46:40"],
  fx: ["1970-01-01 05:30:00", "1970-01-01 05:30:01", "1970-01-01 05:29:55"],
};

describe("Arrow", () => {
  test.each(["lz4.feather", "zstd.feather", "stream.arrow"])("%s gives each type's values", async (name) => {
    const table = await contentOf(await readFiles({ "data.bin": await written(name) }));
    expect(table.values).toEqual({
      i: [1, null, 2 ** 62],
      f: [0.1, null, 2.5],
      s: ["a", null, 'é,"x"\n'],
      d: ["x", "y", "x"],
      l: [["1.5", null], [], null],
      ll: ["[[1],[2]]", "[]", "[[3]]"],
      "st.a": [1, null, 3],
      "st.b.c": ["u", null, null],
      dec: [-0.05, null, 12.3],
      day: ["1960-01-02", null, "2024-02-29"],
      ...LOCAL_TIMES,
      t: ["01:02:03", null, "23:00:00"],
      dur: [1.5, null, 0.002],
      b: ["true", null, "false"],
      m: ['{"k":1}', "{}", null],
      fl: [
        ["1", "2"],
        ["3", "4"],
        ["5", "6"],
      ],
      label: ["pos", "neg", null],
      image: [expect.stringMatching(/^embedded\/\w+\.png$/), expect.stringMatching(/\.png$/), null],
      ls: ["p", "q", "r"],
    });
    expect(table.said).toContain('Left out "raw"');
  });

  test("a folder that Hugging Face saved is one table", async () => {
    const state = '{"_data_files": [{"filename": "data-00000-of-00001.arrow"}], "_split": "train"}';
    const files = { "train/data-00000-of-00001.arrow": await written("stream.arrow"), "train/state.json": state };
    expect((await readFiles(files)).tables.map(({ rows }) => rows)).toEqual([3]);
  });

  test("Parquet's moments are in the zone that its Arrow schema names", async () => {
    expect((await contentOf(await readWritten("zones.parquet"))).values).toMatchObject(LOCAL_TIMES);
  });
});

describe("NumPy", () => {
  test.each([
    [
      "fortran.npy",
      { column1: [0, 6], column2: [1, 7], column3: [2, 8], column4: [3, 9], column5: [4, 10], column6: [5, 11] },
    ],
    ["singles.npy", { column1: [0, 0.2], column2: [0.1, 0.3] }],
    [
      "structured.npy",
      {
        "né'x": ["é😀", "b"],
        v_0: [0.5, 2],
        v_1: [1.25, 3],
        "n.q": [1, 2],
        "n.w": [2 ** 40, 5],
        t: ["2024-01-31", null],
        b: ["true", "false"],
        日: ["ab", "c"],
      },
    ],
    ["named.npz", { w: [0, 0.4, 0.8], x: [0.1, 0.5, 0.9], y: [0.2, 0.6, 1], z: [0.3, 0.7, 1.1], target: [1, 2, 3] }],
  ])("%s", async (name, values) => {
    expect((await contentOf(await readWritten(name))).values).toEqual(values);
  });

  test("training and test arrays are one table, and a pickle is never loaded", async () => {
    const dataset = await readWritten("pairs.npz");
    expect((await contentOf(dataset)).values).toMatchObject({
      x_0: [0, 0.4, 0.8, 5, 5.4],
      y: [0, 1, 0, 1, 0],
      partition: ["train", "train", "train", "test", "test"],
    });
    expect(dataset.skipped).toMatchObject([
      { file: "pairs.npz#meta", reason: expect.stringContaining("pickled") },
      { file: "pairs.npz#classes" },
    ]);
  });

  test("a matrix too wide for columns is one column of lists", async () => {
    const { values } = await contentOf(await readWritten("named.npz", { limits: { columns: 4 } }));
    expect(values).toMatchObject({ data: [["0", "0.1", "0.2", "0.3"], expect.anything(), expect.anything()] });
  });
});

test("SQLite: tables are read with what the log holds, views are named, and nothing is written beside it", async () => {
  const folder = await tempFolder();
  using database = new DatabaseSync(join(folder, "shop.db"));
  database.exec(`PRAGMA journal_mode = wal;
    CREATE TABLE "my orders" (code TEXT, "2" REAL, scan BLOB); CREATE INDEX covering ON "my orders" (code, "2", scan);
    INSERT INTO "my orders" VALUES ('09', 1.5, x'0102'), ('007', NULL, NULL);
    CREATE TABLE shops (id INTEGER); INSERT INTO shops VALUES (9007199254740993);
    CREATE VIEW recent AS SELECT 1`);
  const before = await readdir(folder);
  const dataset = await readDataset(join(folder, "shop.db"), { workFolder: await tempFolder() });
  expect(await contentOf(dataset)).toMatchObject({
    name: "my_orders",
    values: { code: ["09", "007"], 2: [1.5, null] },
  });
  expect(dataset.tables[1]?.columns[0]?.top).toEqual([{ value: "9007199254740993", count: 1 }]);
  expect(dataset.skipped).toEqual([{ file: "shop.db#recent", reason: expect.stringContaining("view") }]);
  expect(await readdir(folder)).toEqual(before);
});

test.each(["two-streams.csv.bz2", "set.tar.bz2"])("%s is unpacked whole", async (name) => {
  expect((await contentOf(await readWritten(name))).values).toEqual({ a: [1, 3], b: [2, 4] });
});

test.each([
  ["zeros.csv.bz2", { unpackedBytesUnchecked: 1000 }, "archive-expansion"],
  ["pairs.npz", { unpackedBytesUnchecked: 10, expansion: 0.1 }, "archive-expansion"],
  ["zstd.feather", { unpackedBytes: 50 }, "too-many-bytes"],
  ["singles.npy", { arrayBytes: 50 }, "too-many-bytes"],
])("%s is held to the limits", async (name, limits, code) => {
  expect(await refusal(readWritten(name, { limits }))).toContain(code);
});

test.each([
  ["two-streams.csv.bz2", "unreadable-archive"],
  ["lz4.feather", "unreadable-arrow"],
  ["stream.arrow", "unreadable-arrow"],
  ["fortran.npy", "unreadable-numpy"],
  ["pairs.npz", "unreadable-numpy"],
])("%s is refused if it is cut short", async (name, code) => {
  expect(await refusal(readFiles({ [name]: (await written(name)).subarray(0, -20) }))).toContain(code);
});

test("a format that is not read is named, whatever its extension", async () => {
  const bytes = (text: string) => Buffer.from(text, "latin1");
  const files: Record<string, [string | Uint8Array, RegExp]> = {
    "a.csv": [bytes("\x89HDF\r\n\x1a\n1,2\n"), /HDF5.*pandas\.read_hdf/],
    "b.txt": ["(dp0\nVa\np1\nI1\ns.", /pickle/],
    "c.data": [gzipSync(bytes("X\n\0\0\0\x03")), /R data file/],
    "d.dat": ["<stata_dta><header>", /Stata/],
    "e.tsv": [`HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!`, /SAS/],
    "f.xls": ["<html><table><tr><td>1,2</td></tr>\n<tr><td>3,4</td></tr></table>", /web page/],
    "g.csv": ['<?xml version="1.0"?>\n<a b="1"/>\n', /XML/],
    "h.parquet": ["version https://git-lfs.github.com/spec/v1\nsize 12\n", /git lfs pull/],
    "i.csv": [gzipSync("a,b\n1,2\n"), /gzip.*\.gz/],
    "j.npz": [zipOf({ "format.npy": "", "shape.npy": "", "data.npy": "" }), /sparse matrix/],
    "k.tfrecord": [bytes("\x01\x02\x03\0"), /TFRecord/],
    "l.csv": [bytes("\x01\x02\x03\x04,\x05\n"), /not in a format/],
  };
  const contents = Object.fromEntries(Object.entries(files).map(([name, [content]]) => [name, content]));
  const dataset = await readFiles({ ...contents, "table.mat": "a,b\n1,2\n3,4\n" });
  expect(dataset.tables.map(({ name }) => name)).toEqual(["table"]);
  expect(dataset.skipped).toEqual(
    Object.entries(files).map(([file, [, reason]]) => ({ file, reason: expect.stringMatching(reason) })),
  );
});
