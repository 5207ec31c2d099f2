import { describe, expect, test } from "vitest";
import { columnNamesIn } from "../../intake/card/names.ts";
import { profileOf } from "../../intake/dataset.ts";
import { contentOf, readFiles, xlsxOf } from "./support.ts";

describe("one table in several files", () => {
  test("shards are stacked in natural order, whatever their dialect and column order", async () => {
    const dataset = await readFiles({
      "tea-10.csv": "Cups;partition;kind\n3;c;z\n",
      "tea-2.csv": "kind,cups,partition\nx,1,a\ny,2,b\n",
    });
    const table = await contentOf(dataset);
    expect(table.name).toBe("tea");
    expect(table.values).toEqual({
      kind: ["x", "y", "z"],
      cups: [1, 2, 3],
      partition: ["a", "b", "c"],
      partition_2: ["2", "2", "10"],
    });
    expect(table.columns.at(-1)?.origin).toBe("partition");
  });

  test("a label that each shard spells its own way is merged", async () => {
    const table = await contentOf(
      await readFiles({ "pay.data": "30, high\n40, low\n", "pay.test": "|junk\n50, High.\n60, low.\n70, low.\n" }),
    );
    expect(table.values).toMatchObject({
      column2: ["high", "low", "high", "low", "low"],
      partition: ["data", "data", "test", "test", "test"],
    });
    expect(table.said).toContain('merged "low." (2 rows) with "low"');
  });

  test("a competition's test file and sample submission are set aside", async () => {
    const dataset = await readFiles({
      "train.csv": "id,x,y\n1,2,3\n2,3,5\n",
      "test.csv": "id,x\n3,4\n",
      "sample_submission.csv": "id,y\n3,0\n",
    });
    expect(dataset.tables.map((table) => [table.name, table.rows])).toEqual([["train", 2]]);
    expect(dataset.skipped).toEqual([
      { file: "sample_submission.csv", reason: expect.stringContaining("sample submission") },
      { file: "test.csv", reason: expect.stringContaining('lacks "y"') },
    ]);
    expect(dataset.files.map((file) => file.path)).toEqual(["train.csv"]);
  });

  test("copies and extracts count once", async () => {
    const header = ["a", "b", "c"];
    const book = xlsxOf({ Sheet1: [header, [1, 5, 3], [4, 9, 6]], Sheet2: [header, [4, 9, 6], [1, 5, 3]] });
    const dataset = await readFiles({ "all.xlsx": book, "extract.csv": "a,b,c\n4.0,9,6\n" });
    expect((await contentOf(dataset)).values).toEqual({ a: [1, 4], b: [5, 9], c: [3, 6] });
    expect(dataset.skipped.map(({ file }) => file)).toEqual(["all.xlsx#Sheet2", "extract.csv"]);
  });

  test("a shard whose rows recur by chance is not a copy", async () => {
    const dataset = await readFiles({ "train.csv": "a,b\n0,1\n0,1\n1,0\n1,0\n", "test.csv": "a,b\n0,1\n" });
    expect(dataset.tables[0]?.rows).toBe(5);
  });

  test("features and targets in separate files are put side by side", async () => {
    const dataset = await readFiles({
      "X_train.csv": "a,b\n1,2\n3,4\n",
      "y_train.csv": "y\n0\n1\n",
      "X_test.csv": "a,b\n5,6\n",
      "y_test.csv": "y\n1\n",
    });
    expect((await contentOf(dataset)).values).toEqual({
      a: [5, 1, 3],
      b: [6, 2, 4],
      y: [1, 0, 1],
      partition: ["test", "train", "train"],
    });
    expect(dataset.files).toHaveLength(4);
  });
});

test("related tables keep their names, and row counters do not relate them", async () => {
  const dataset = await readFiles({
    "ports.csv": "row_id,port_id,port_name\n1,P1,Oslo\n2,P2,Cork\n3,P3,Riga\n",
    "trips.csv": "row_id,from_port_id,from_port_name,to_port_id,ship_id\n1,P1,Oslo,P2,2\n2,P2,Cork,P2,2\n",
    "ships.csv": "id,name\n1,Ada\n2,Bea\n",
    "owners.csv": "id,name\n1,Cy\n2,Di\n3,Ed\n",
  });
  expect(dataset.tables.map((table) => table.name)).toEqual(["owners", "ports", "ships", "trips"]);
  expect(dataset.relations.map((relation) => Object.values(relation).join(" "))).toEqual([
    "trips from_port_id ports port_id",
    "trips to_port_id ports port_id",
    "trips ship_id ships id",
  ]);
});

describe("cards", () => {
  const README =
    "# Tea\nColumns in order: cup size (ml, roughly), brew-time, grade. More text.\nCredit: A. Leaf (2020).\nLicence: CC0 1.0.\n";
  const files = {
    "README.md": README,
    "cups.data": "200,3,good\n250,4,bad\n",
    "grades.txt": "good\nbad\n",
    "grades.json": '["good", "bad"]',
  };

  test("a card is context, and lists of labels are not tables", async () => {
    const dataset = await readFiles(files);
    expect(dataset.card).toEqual({
      file: "README.md",
      text: README,
      title: "Tea",
      credit: "A. Leaf (2020)",
      licence: "CC0 1.0",
    });
    expect(dataset.tables).toMatchObject([
      { header: "card", columns: [{ name: "cup_size" }, { name: "brew-time" }, { name: "grade" }] },
    ]);
    expect(dataset.skipped.map(({ file }) => file)).toEqual(["grades.json", "grades.txt"]);
    expect(profileOf(await readFiles(files))).toEqual(profileOf(dataset));
  });

  test("a single file has the card beside it, unless that belongs to a software project", async () => {
    expect(await readFiles(files, { path: "cups.data" })).toMatchObject({
      name: "sample-cups",
      card: { title: "Tea" },
    });
    const inProject = await readFiles({ ...files, "package.json": "{}" }, { path: "cups.data" });
    expect([inProject.name, inProject.card, inProject.tables[0]?.header]).toEqual(["cups", undefined, "none"]);
  });

  test.each([
    [
      "1. Title: T\n2. Attributes:\n   1. leaf length in cm\n   2. Leaf width: numeric\n   3. class -- a or b\n3. Missing: none",
      ["leaf_length", "leaf_width", "class"],
    ],
    ["| remark\nyes, no.\n\nage: continuous.\njob: cook, clerk.\n", ["age", "job", "class"]],
    ["## Fields\n\n- `a`: first\n- `b` (second)\n- c\n", ["a", "b", "c"]],
    ["| Column | Meaning |\n|---|---|\n| a | x |\n| b | y |\n| c | z |\n", ["a", "b", "c"]],
    ["Columns: a, b.", undefined],
    ["Columns of one: a, b, c.\nColumns of another: d, e, f.", undefined],
    ["To install:\n1. Download\n2. Unpack\n3. Enjoy", undefined],
  ])("three names from %j", (text, names) => {
    expect(columnNamesIn(text, 3)).toEqual(names);
  });
});
