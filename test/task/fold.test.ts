import { cp, readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { expect, test } from "vitest";
import { listFiles } from "../../runtime/files.ts";
import { cutFolds, stageInput } from "../../task/fold.ts";
import { openGrader } from "../../task/grade.ts";
import { loadTask } from "../../task/load.ts";
import type { Task } from "../../task/schema.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { classificationTask, type HandWrittenTask, regressionTask, writeTask } from "../support/tasks.ts";
import { isoDay, readCells, shared, tally, valuesOf } from "./recipes.ts";

type Row = HandWrittenTask["train"][number];

/** The last 20 of `count` rows are the test rows. */
async function handWritten(
  count: number,
  make: (row: number) => Row,
  spec: Partial<HandWrittenTask["spec"]> = {},
  files = {},
) {
  const rows = Array.from({ length: count }, (_, row) => ({ id: `r${row}`, ...make(row) }));
  const given = { spec: { targets: ["y"], metric: "rmse", ...spec }, train: rows.slice(0, -20), test: rows.slice(-20) };
  return loadTask(await writeFiles(await writeTask(await tempFolder(), given), files));
}

async function foldOf(task: Task, options: { seed?: number; maxRows?: number } = {}) {
  const [fold] = await cutFolds(task, { folder: await tempFolder(), seed: 0, count: 1, ...options });
  const answers = await readCells(fold.answers, "");
  const toPredict = await readCells(fold.input, "test.csv");
  const validation = toPredict.filter((row) => valuesOf(answers, "id").has(String(row.id)));
  return { ...fold, train: await readCells(fold.input, "train.csv"), toPredict, validation, labels: answers };
}

test("a fold parts the training rows, mixes the test rows in, and needs no answers", async () => {
  const task = await loadTask(await regressionTask(await tempFolder(), 500));
  await rm(join(task.path, "private"), { recursive: true });
  const fold = await foldOf(task);

  expect(fold).toMatchObject({ trainRows: 280, validationRows: 120, carriesTest: true });
  const whole = [
    ...fold.train,
    ...fold.validation.map((row) => ({ ...row, ...fold.labels.find(({ id }) => id === row.id) })),
  ];
  expect(whole.toSorted((a, b) => Number(a.id) - Number(b.id))).toEqual(await readCells(task.path, "public/train.csv"));
  expect(Object.keys(fold.toPredict[0] ?? {})).toEqual(["id", "x1", "x2", "x3", "colour"]);
  expect(fold.toPredict).toHaveLength(220);
  const realAmongFirstHalf = fold.toPredict.slice(0, 110).filter(({ id }) => Number(id) > 400).length;
  expect(Math.abs(realAmongFirstHalf - 50)).toBeLessThan(15);

  const sample = await readCells(fold.input, "sample_submission.csv");
  expect(sample.map(({ id }) => id)).toEqual(fold.toPredict.map(({ id }) => id));
  expect(Number(sample[0]?.y)).toBeCloseTo(fold.train.reduce((sum, { y }) => sum + Number(y), 0) / 280, 2);
  expect((await openGrader(task.scoring, fold.answers)).ids).toHaveLength(120);
});

test("a seed decides a fold", async () => {
  const task = await loadTask(await classificationTask(await tempFolder(), 200));
  const { labels } = await foldOf(task);
  expect((await foldOf(task)).labels).toEqual(labels);
  expect((await foldOf(task, { seed: 1 })).labels).not.toEqual(labels);
});

async function sidesOf(task: Task, options: { count?: number; mostFolds?: number } = {}) {
  const sides = [];
  for (const fold of await cutFolds(task, { folder: await tempFolder(), seed: 0, ...options })) {
    const numbers = (rows: Record<string, unknown>[]) => rows.map(({ id }) => Number(String(id).slice(1)));
    const [train, hidden] = [await readCells(fold.input, "train.csv"), await readCells(fold.answers, "")];
    sides.push({ train: numbers(train), hidden: numbers(hidden) });
  }
  return sides;
}

test("small data gets five folds, which validate on different rows and train on all the others", async () => {
  const sides = await sidesOf(await handWritten(220, (row) => ({ x: row, y: row % 7 })));
  expect(sides.map(({ hidden }) => hidden.length)).toEqual([40, 40, 40, 40, 40]);
  expect(new Set(sides.flatMap(({ hidden }) => hidden)).size).toBe(200);
  for (const { train, hidden } of sides) {
    expect([...train, ...hidden].sort((a, b) => a - b)).toEqual([...Array(200).keys()]);
  }
});

test("more rows call for fewer folds", async () => {
  const task = await handWritten(10_020, (row) => ({ x: row, y: row % 7 }));
  expect((await sidesOf(task)).map(({ hidden }) => hidden.length)).toEqual([2000, 2000]);
  expect(await sidesOf(task, { mostFolds: 1 })).toHaveLength(1);
});

test("folds of a time split roll, and none trains on its future", async () => {
  const task = await handWritten(120, (row) => ({ day: row, y: row }), { split: { kind: "time", column: "day" } });
  const span = (rows: number[]) => [Math.min(...rows), Math.max(...rows)];
  expect((await sidesOf(task)).map(({ train, hidden }) => [...span(train), ...span(hidden)])).toEqual([
    [0, 79, 80, 99],
    [0, 59, 60, 79],
    [0, 39, 40, 59],
  ]);
});

test("folds keep groups whole, and few groups make fewer folds", async () => {
  const groupOf = (row: number) => Math.floor(row / 20);
  const make = (row: number) => ({ g: groupOf(row), x: row, y: row % 7 });
  const sides = await sidesOf(await handWritten(100, make, { split: { kind: "group", column: "g" } }), { count: 5 });
  expect(sides.map(({ hidden }) => new Set(hidden.map(groupOf)).size)).toEqual([1, 1, 1, 1]);
  for (const { train, hidden } of sides) expect(train.map(groupOf)).not.toContain(groupOf(hidden[0] as number));
});

test("cells and odd column names are copied as they are spelled", async () => {
  const task = await handWritten(80, (row) => ({
    'a "b", #c': `00${row}`,
    row: "1.50",
    Row: "NA",
    text: ` x\n${row},`,
    y: `${row}.10`,
  }));
  const fold = await foldOf(task);
  const original = await readCells(task.path, "public/train.csv");
  expect(fold.train).toEqual(original.filter(({ id }) => valuesOf(fold.train, "id").has(String(id))));
});

test("a file saved with a byte-order mark, CRLF, quotes and blank lines gives the same fold, in any folder", async () => {
  const clean = await handWritten(80, (row) => ({ x: row, y: row }));
  const rows = await readCells(clean.path, "public/train.csv");
  const saved = stringify(rows, { header: true, bom: true, quoted: true, record_delimiter: "windows" });
  const folder = join(await tempFolder(), "it's [x=1] *");
  await cp(clean.path, folder, { recursive: true });
  await writeFile(join(folder, "public/train.csv"), `${saved}\r\n,,\r\n`);
  const [fold] = await cutFolds(await loadTask(folder), { folder: join(folder, "fold"), seed: 0, count: 1 });
  expect(await readCells(fold.input, "train.csv")).toEqual((await foldOf(clean)).train);
});

test("repeats stay on one side, and a file sorted by label gives unsorted validation rows", async () => {
  const make = (row: number) => ({
    text: row % 2 ? `Hello, no. ${row >> 1}` : `hello no ${row >> 1}!`,
    pair: row >> 1,
    y: row < 100 ? "a" : "b",
  });
  const fold = await foldOf(await handWritten(220, make, { metric: "accuracy" }));
  expect(shared(fold.train, fold.validation, "pair")).toEqual([]);
  expect(tally(fold.labels, "y")).toEqual({ a: 30, b: 30 });
  const labels = fold.labels.map(({ y }) => y);
  expect(labels).not.toEqual(labels.toSorted());
});

test("a hidden group key is used, reported and never shown", async () => {
  const keys = stringify([
    ["id", "person"],
    ...Array.from({ length: 220 }, (_, row) => [`r${row}`, `p${Math.floor(row / 10)}`]),
  ]);
  const split = { kind: "group", column: "person" } as const;
  const task = await handWritten(220, (row) => ({ x: row, y: row }), { split }, { "private/split_keys.csv": keys });
  const fold = await foldOf(task);
  const personOf = ({ x, y }: Record<string, string>) => `p${Math.floor(Number(x ?? y) / 10)}`;
  expect(fold.groups).toEqual(fold.labels.map(personOf));
  expect(fold.train.map(personOf).filter((person) => fold.groups?.includes(person))).toEqual([]);
  expect(JSON.parse(await readFile(join(fold.input, "task.json"), "utf8")).split).toEqual({ kind: "group" });
});

test("a time fold reads its key from text, carries no test rows, and cuts the side table again", async () => {
  const spelled = (day: number) => isoDay(day).split("-").reverse().map(Number).join("/");
  const sales = stringify([["when", "sold"], ...Array.from({ length: 50 }, (_, day) => [isoDay(day), day])]);
  const spec = {
    split: { kind: "time" as const, column: ["date", "hour"] },
    sideTables: [{ file: "sales.csv", keys: [], rows: "past" as const, timeColumn: "when" }],
  };
  const make = (row: number) => ({ date: spelled(row >> 1), hour: row % 2 ? 10 : 9, y: row });
  const fold = await foldOf(await handWritten(120, make, spec, { "public/sales.csv": sales }));
  expect(fold.carriesTest).toBe(false);
  expect(fold.toPredict.map(({ id }) => id)).toEqual(Array.from({ length: 30 }, (_, row) => `r${70 + row}`));
  expect((await readCells(fold.input, "sales.csv")).at(-1)).toEqual({ when: isoDay(34), sold: "34" });
});

test("nothing that could hold a validation label is in a fold", async () => {
  const notes = stringify([["of", "label"], ...Array.from({ length: 100 }, (_, row) => [`r${row}`, row])]);
  const keys = [{ column: "id", references: "of" }];
  const sideTables = [
    { file: "notes.csv", keys, rows: "training" as const },
    { file: "misdeclared.csv", keys, rows: "all" as const },
    { file: "shops.csv", keys: [{ column: "shop", references: "shop" }], rows: "all" as const },
  ];
  const files = {
    "public/notes.csv": notes,
    "public/misdeclared.csv": notes,
    "public/extra/labels.csv": notes,
    "public/shops.csv": "shop\n0\n1\n",
  };
  const fold = await foldOf(
    await handWritten(120, (row) => ({ x: row, shop: row % 2, y: row }), { sideTables }, files),
  );
  for (const file of ["notes.csv", "misdeclared.csv"]) {
    expect(valuesOf(await readCells(fold.input, file), "of")).toEqual(valuesOf(fold.train, "id"));
  }
  expect(await readCells(fold.input, "shops.csv")).toHaveLength(2);
  expect(await listFiles(fold.input)).not.toContain("extra/labels.csv");
});

test("media paths that name a class are replaced, and only the fold's files are there", async () => {
  const path = (row: number) => `images/${row % 2 ? "cat" : "dog"}/${row}.png`;
  const files = Object.fromEntries(
    Array.from({ length: 120 }, (_, row) => [`public/${path(row)}`, `pixels of r${row}`]),
  );
  const spec = { metric: "accuracy", media: [{ column: "image", kind: "image" as const }] };
  const task = await handWritten(120, (row) => ({ image: path(row), y: row % 2 ? "cat" : "dog" }), spec, files);
  for (const [maxRows, count] of [
    [undefined, 120],
    [40, 40],
  ]) {
    const fold = await foldOf(task, { maxRows });
    const present = (await listFiles(fold.input)).filter((file) => file.endsWith(".png"));
    expect(present).toHaveLength(Number(count));
    expect(present.join()).not.toMatch(/cat|dog/);
    for (const { id, image = "" } of fold.toPredict)
      expect(await readFile(join(fold.input, image), "utf8")).toBe(`pixels of ${id}`);
  }
});

test("a sampled fold keeps rare classes, whole groups and the latest times", async () => {
  const make = (row: number) => ({ x: row, block: Math.floor(row / 10), y: row === 7 ? "rare" : `c${row % 2}` });
  const sampled = async (split: HandWrittenTask["spec"]["split"]) =>
    foldOf(await handWritten(1020, make, { metric: "accuracy", split }), { maxRows: 100 });

  const random = await sampled({ kind: "random" });
  expect(random).toMatchObject({ trainRows: 70, validationRows: 30, carriesTest: false });
  expect(tally(random.train, "y").rare).toBe(1);
  const grouped = await sampled({ kind: "group", column: "block" });
  expect(Object.values(tally([...grouped.train, ...grouped.toPredict], "block"))).toEqual(Array(10).fill(10));
  const timed = await sampled({ kind: "time", column: "block" });
  expect([timed.train[0]?.block, timed.toPredict[0]?.block, timed.toPredict.at(-1)?.block]).toEqual(["90", "97", "99"]);
});

test("a task that cannot be cut is refused with the cause", async () => {
  const make = (row: number) => ({ x: row, season: "spring", y: row });
  const refusal = async (kind: "group" | "time", column: string) =>
    foldOf(await handWritten(60, make, { split: { kind, column } }));
  await expect(refusal("group", "season")).rejects.toMatchObject({ code: "cannot-cut-fold" });
  await expect(refusal("time", "season")).rejects.toMatchObject({ code: "unreadable-time" });
  await expect(refusal("time", "day")).rejects.toMatchObject({ code: "missing-column" });
  const ragged = await handWritten(60, make, {}, { "public/train.csv": "id,x,season,y\n1,2,3,4\n1,2,3,4,5\n" });
  await expect(foldOf(ragged)).rejects.toMatchObject({
    code: "unreadable-csv",
    message: expect.stringContaining("Line: 3"),
  });
});

test("staged input is the public files, linked, and a task.json without secrets", async () => {
  const task = await handWritten(60, (row) => ({ x: row, y: row }), {
    hashes: { "private/answers.csv": "secret" },
    reward: { formula: 1, test: { blind: 2, baseline: 1, perfect: 0 } },
  });
  const input = await stageInput(task, join(await tempFolder(), "input"));
  expect(await listFiles(input)).toEqual([
    "description.md",
    "sample_submission.csv",
    "task.json",
    "test.csv",
    "train.csv",
  ]);
  expect((await stat(join(input, "train.csv"))).ino).toBe((await stat(join(task.path, "public/train.csv"))).ino);
  const spec = JSON.parse(await readFile(join(input, "task.json"), "utf8"));
  expect(spec).toEqual({ format: 1, id: "hand-written", ...task.scoring, media: [], sideTables: [] });
});
