import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { create } from "tar";
import { describe, expect, test } from "vitest";
import { readDataset } from "../../intake/dataset.ts";
import { rebuildTask } from "../../task/build/rebuild.ts";
import { sharedExecutor } from "../support/executor.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { build } from "../task/recipes.ts";
import { contentOf, readFiles, refusal } from "./support.ts";

const filesOf = (paths: string[], content: (path: string, at: number) => string = (path) => path) =>
  Object.fromEntries(paths.map((path, at) => [path, content(path, at)]));
const valuesOf = async (...args: Parameters<typeof readFiles>) => (await contentOf(await readFiles(...args))).values;
const sizesOf = async (files: Record<string, string>) =>
  Object.fromEntries((await readFiles(files)).tables.map(({ name, rows }) => [name, rows]));

describe("a table in many files", () => {
  test("takes columns from Hive's folders, and counts equal rows in two partitions twice", async () => {
    const dataset = await readFiles({
      "sales/year=2022/town=St%20Ives/part-0.csv": "units,price\n1,2.5\n",
      "sales/year=2023/town=__HIVE_DEFAULT_PARTITION__/part-7.csv": "units,price\n1,2.5\n",
      "sales/_delta_log/0.json": '{"add": {"path": "a"}}\n{"add": {"path": "b"}}\n',
    });
    expect(dataset.tables.map(({ name }) => name)).toEqual(["sales"]);
    expect((await contentOf(dataset)).values).toEqual({
      units: [1, 1],
      price: [2.5, 2.5],
      year: [2022, 2023],
      town: ["St Ives", null],
    });
  });

  test("is refused where a Delta log has removed some of them", async () => {
    const files = { "part-0.csv": "a,b\n1,2\n", "_delta_log/1.json": '{"remove": {"path": "part-0.csv"}}\n' };
    expect(await refusal(readFiles(files))).toMatch(/^delta-history/);
  });

  test("is one table whatever its narrow files are called, with their folder as a column", async () => {
    const paths = ["run/ann", "run/bob", "run/cy", "run/di", "walk/ann", "walk/ed"].map((path) => `${path}.csv`);
    expect(await valuesOf(filesOf(paths, (_, at) => `${at},1\n${at},2\n`))).toMatchObject({
      folder: [...Array(8).fill("run"), ...Array(4).fill("walk")],
      partition: ["ann", "bob", "cy", "di", "ann", "ed"].flatMap((name) => [name, name]),
    });
  });

  test("is not made of lookup tables that only share their columns", async () => {
    const lookups = filesOf(
      ["brands.csv", "colours.csv", "species.csv", "statuses.csv"],
      (path) => `id,name\n1,${path}\n2,b\n`,
    );
    const { tables, relations } = await readFiles({
      ...lookups,
      "pets.csv": "species_id,status_id,age\n1,2,7\n1,2,8\n",
    });
    expect(tables).toHaveLength(5);
    expect(relations.map(({ parentTable }) => parentTable)).toEqual(["species", "statuses"]);
  });

  test("gets each day from its file's name, and a column that later files add", async () => {
    const values = await valuesOf({
      "north_20240130.csv": "a,b,c\n1,2,3\n",
      "north_20240131.csv": "a,b,c\n4,5,6\n",
      "north_20240201.csv": "a,b,c,rain\n7,8,9,1\n",
    });
    expect(values).toMatchObject({ rain: [null, null, 1], file_date: ["2024-01-30", "2024-01-31", "2024-02-01"] });
  });

  test("is not made of versions that hold the same rows", async () => {
    const [first, second] = ["a,b,c\n1,2,3\n4,5,6\n", "a,b,c,d\n1,2,3,0\n4,5,6,1\n"];
    expect(await sizesOf({ "v1.csv": first, "v2.csv": first, "v3.csv": second })).toEqual({ v1: 2, v3: 2 });
  });

  test("has the header that only its first piece holds", async () => {
    const files = { "log1.csv": "heat,load\n1,2\n", "log2.csv": "3,4\n5,6\n" };
    expect(await valuesOf(files)).toMatchObject({ heat: [1, 3, 5], load: [2, 4, 6] });
  });

  test("keeps a config's test file, though another config has more columns", async () => {
    const files = {
      ...filesOf(["short/train.csv", "short/test.csv"], (_, at) => `a,label\n${at},1\n`),
      ...filesOf(["long/train.csv", "long/test.csv"], (_, at) => `a,b,label\n${at},5,1\n`),
    };
    expect(await sizesOf(files)).toEqual({ long: 2, short: 2 });
  });

  test("is read as before for a task that was made before", async () => {
    const rows = (at: number) => Array.from({ length: 30 }, (_, n) => `${at}${n},${n % 2}\n`).join("");
    const path = await writeFiles(
      await tempFolder(),
      filesOf(["y=1/a.csv", "y=2/a.csv"], (_, at) => `x,won\n${rows(at + 1)}`),
    );
    const dataset = await readDataset(path, { workFolder: await tempFolder(), intakeVersion: 1 });
    const withheld = [{ column: "partition", reason: "" }];
    const { task } = await build(dataset, { source: { kind: "table", table: "a" }, targets: ["won"], withheld });
    const record = join(task.path, "private/build.json");
    await writeFile(
      record,
      JSON.stringify({ ...JSON.parse(await readFile(record, "utf8")), intakeVersion: undefined }),
    );
    const into = join(await tempFolder(), "again");
    expect(await rebuildTask(task.path, { into, executor: sharedExecutor() })).toMatchObject({
      task: { spec: task.spec },
    });
  });
});

describe("folders of media", () => {
  test.each([
    ["pear/rot pear/sound plum/sound plum/scab", ["pear/rot", "pear/sound", "plum/scab", "plum/sound"]],
    ["greek/sign1 greek/sign2 runes/sign1 runes/sign2", ["greek/sign1", "greek/sign2", "runes/sign1", "runes/sign2"]],
    ["test/cat test/dog train/cat train/dog", ["cat", "dog", "cat", "dog"]],
    ["fold1/cat fold1/dog fold2/cat fold2/dog", ["cat", "dog", "cat", "dog"]],
    ["birds/jay birds/owl fish/cod fish/eel", ["jay", "owl", "cod", "eel"]],
    ["faults/chip faults/dent faults/rust good", ["chip", "dent", "rust", "good"]],
    ["train/bad train/good train/unsup unlabeled", ["bad", "good", null, null]],
    ["test/unknown train/go train/stop train/up", [null, "go", "stop", "up"]],
    ["train/go train/stop train/unknown test/go", ["go", "go", "stop", "unknown"]],
    ["batch_001/cat batch_001/dog batch_002/cat batch_002/dog", ["cat", "dog", "cat", "dog"]],
  ])("%s give the labels %j", async (folders, labels) => {
    const paths = folders.split(" ").flatMap((folder) => [1, 2, 3, 4].map((n) => `${folder}/${n}.png`));
    expect((await valuesOf(filesOf(paths))).label?.filter((_, row) => row % 4 === 0)).toEqual(labels);
  });

  test("may each have a table that names the files beside it", async () => {
    const pictures = filesOf(["data/test/1.png", "data/test/2.png", "data/train/1.png", "data/train/2.png"]);
    const tables = filesOf(
      ["data/test/metadata.csv", "data/train/metadata.csv"],
      (_, at) => `file_name,y\n1.png,${at}\n`,
    );
    expect((await valuesOf({ ...pictures, ...tables })).file_name).toEqual(["data/test/1.png", "data/train/1.png"]);
  });

  test("may be WebDataset's shards, whose members share a key", async () => {
    const folder = await tempFolder();
    for (const [shard, name] of ["birds-test-0000", "birds-train-0000", "birds-train-0001"].entries()) {
      const members = [0, 1].flatMap((key) => [
        [`${key}.jpg`, `${name}${key}`],
        [`${key}.cls`, `${key}`],
        [`${key}.txt`, `Bird ${shard}${key}`],
        [`${key}.json`, JSON.stringify({ camera: { iso: shard } })],
      ]);
      const cwd = await writeFiles(await tempFolder(), Object.fromEntries(members));
      await create({ cwd, file: join(folder, `${name}.tar`) }, ["."]);
    }
    const dataset = await readDataset(folder, { workFolder: await tempFolder() });
    const { image, ...values } = (await contentOf(dataset)).values;
    expect([dataset.tables.length, image?.[5]]).toEqual([1, "birds-train-0001/1.jpg"]);
    expect(values).toEqual({
      label: [0, 1, 0, 1, 0, 1],
      "camera.iso": [0, 0, 1, 1, 2, 2],
      text: ["Bird 00", "Bird 01", "Bird 10", "Bird 11", "Bird 20", "Bird 21"],
      partition: ["test", "test", "train", "train", "train", "train"],
    });
  });

  test("have every box of YOLO's files, and say which file has no image", async () => {
    const dataset = await readFiles({
      ...filesOf(["train/1", "train/2", "train/3", "val/1", "val/2"].map((key) => `images/${key}.png`)),
      "labels/train/1.txt": "0 0.1 0.2 0.3 0.4\n1 0.5 0.6 0.7 0.8\n",
      "labels/train/2.txt": "",
      "labels/val/3.txt": "0 0.1 0.1 0.1 0.1\n0 0.2 0.2 0.2 0.2\n",
      "labels/val/1.txt": "1 0.5 0.5 0.5 0.5\n",
      "labels/val/2.txt": "0 0.9 0.9 0.1 0.1\n",
    });
    const table = await contentOf(dataset);
    expect(table.values.boxes).toEqual([
      "[[0, 0.1, 0.2, 0.3, 0.4], [1, 0.5, 0.6, 0.7, 0.8]]",
      "[]",
      null,
      "[[1, 0.5, 0.5, 0.5, 0.5]]",
      "[[0, 0.9, 0.9, 0.1, 0.1]]",
    ]);
    expect([dataset.tables.length, table.columns[1]?.holds]).toEqual([1, "boxes"]);
    expect(dataset.skipped).toEqual([{ file: "labels/val/3.txt", reason: "No image or clip has its name." }]);
  });
});

test("tags and spans are told from sets of labels", async () => {
  const records = Array.from({ length: 30 }, (_, n) => {
    const words = Array.from({ length: 4 + (n % 4) }, (_, at) => `w${n + at}`);
    return JSON.stringify({
      sentence: words.join(" "),
      tags: words.map((_, at) => (at === n % 3 ? "NAME" : "O")).join(" "),
      topics: ["art", "law", "sea", "war"].slice(n % 2),
      answers: { text: [words[1]], answer_start: [n] },
    });
  });
  const { columns } = await contentOf(await readFiles({ "data.jsonl": records.join("\n") }));
  expect(Object.fromEntries(columns.map(({ name, holds }) => [name, holds]))).toEqual({
    tags: "tags",
    "answers.text": "spans",
    "answers.answer_start": "spans",
  });
});
