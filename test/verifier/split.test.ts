import { expect, test } from "vitest";
import { seededRandom, shuffled } from "../../runtime/random.ts";
import { splitGate } from "../../verifier/split/index.ts";
import { day } from "../support/datasets.ts";
import { writeFiles } from "../support/folders.ts";
import { bell, codes, type Row, runGate, soundRows, taskWith } from "./fixtures.ts";

/** Makes one test row in twenty a copy of a training row. */
function planted({ train, test }: ReturnType<typeof soundRows>, alter: (row: Row, at: number) => Row) {
  return { train, test: test.map((row, at) => (at % 20 === 0 ? { ...alter(train[at] as Row, at), id: row.id } : row)) };
}

const split = async (...task: Parameters<typeof taskWith>) => runGate(splitGate, await taskWith(...task));

test("passes a fair split, and discrete rows that are equal by chance", async () => {
  expect(await split()).toMatchObject({ defects: [], warnings: [] });
  const discrete = soundRows((row) =>
    Object.fromEntries(Object.entries(row).map(([name, value]) => [name, Math.round(Number(value))])),
  );
  expect((await split(discrete)).defects).toEqual([]);
});

test("finds repeats that differ in a counter", async () => {
  const rows = planted(
    soundRows((row, at) => ({ ...row, line: at })),
    (row, at) => ({ ...row, line: 5000 + at }),
  );
  expect((await split(rows)).defects).toMatchObject([{ code: "repeated-rows", repair: { columns: ["line"] } }]);
});

test.each<[string, (row: Row) => Row]>([
  [
    "jittered",
    (row) => ({ ...row, ...Object.fromEntries([..."abcd"].map((name) => [name, Number(row[name]) + 0.002])) }),
  ],
  ["changed in one cell", (row) => ({ ...row, c: 0.123 })],
])("finds copies that were %s", async (_, alter) => {
  expect(codes((await split(planted(soundRows(), alter))).defects)).toEqual(["nearly-repeated-rows"]);
});

test("finds lightly edited texts", async () => {
  const rows = soundRows(({ id, y }, _, random) => ({
    id,
    y,
    text: Array.from({ length: 12 }, () => `w${Math.floor(random() * 500)}x`).join(" "),
  }));
  const edited = planted(rows, (row) => ({ ...row, text: `${String(row.text).toUpperCase()} ok` }));
  expect(codes((await split(edited)).defects)).toEqual(["nearly-repeated-rows"]);
});

test.each([
  [0.04, []],
  [0.5, ["nearly-repeated-rows"]],
])("where a share of %d of all texts reword another, the defects are %j", async (share, expected) => {
  const sentence = (topic: number) => {
    const random = seededRandom("topic", topic);
    return Array.from({ length: 14 }, () => `w${Math.floor(random() * 900)}x`).join(" ");
  };
  // Pairs fall at random, so training rows have twins as often as test rows do: for 1 in 1.4 of those paired.
  const places = shuffled([...Array(1000).keys()], seededRandom("places"));
  const rows = soundRows(({ id }, at) => {
    const place = places[at] as number;
    const topic = place % 500 < 1.4 * share * 500 ? place % 500 : place;
    return { id, y: `class${topic % 7}`, text: `${sentence(topic)} ${place < 500 ? "ok" : "pls"}` };
  });
  expect(codes((await split(rows, { metric: "accuracy" })).defects)).toEqual(expected);
});

test("finds a random split of rows that are each there several times", async () => {
  const { train } = soundRows();
  const rows = soundRows(({ id }, _, random) => ({ ...train[Math.floor(random() * 700)], id }));
  expect(codes((await split(rows)).defects)).toEqual(["repeated-rows"]);
});

test("finds speakers on both sides of a group split", async () => {
  const rows = soundRows((row, at) => ({ ...row, speaker: at === 999 ? "3.0" : Math.floor(at / 50) }));
  expect(codes((await split(rows, { split: { kind: "group", column: "speaker" } })).defects)).toEqual([
    "groups-overlap",
  ]);
});

test("compares times by value, and finds future rows in training", async () => {
  const spec = { split: { kind: "time" as const, column: "day" } };
  expect(
    (
      await split(
        soundRows((row, at) => ({ ...row, day: at })),
        spec,
      )
    ).defects,
  ).toEqual([]);
  const future = soundRows((row, at) => ({ ...row, day: at === 5 ? 1200 : at }));
  expect(codes((await split(future, spec)).defects)).toEqual(["times-overlap"]);
});

const levelOf = (unit: number) => 4 * bell(seededRandom("level", unit));
const unitOf = (at: number, units: number) => Math.floor(units * seededRandom("unit", at)());
const withLevels = (units: number, cells: (unit: number, at: number) => Row, weight = 1) =>
  soundRows((row, at) => {
    const unit = unitOf(at, units);
    return { ...row, ...cells(unit, at), y: Number(row.y) + weight * levelOf(unit) };
  });
const traitOf = (name: string, unit: number) => (100 + 20 * bell(seededRandom(name, unit))).toFixed(1);

test.each<[string, number, (unit: number) => Row, string[]]>([
  ["its name", 8, (unit) => ({ speaker: `s${unit}` }), ["speaker"]],
  ["its many small groups", 80, (unit) => ({ site: unit }), ["site"]],
  [
    "its traits",
    25,
    (unit) => Object.fromEntries(["height", "mass", "reach"].map((name) => [name, traitOf(name, unit)])),
    [expect.stringMatching(/height|mass|reach/)],
  ],
])("rejects a split through an entity that is known by %s", async (_, units, cells, columns) => {
  const { defects } = await split(withLevels(units, cells));
  expect(defects).toMatchObject([{ code: "entity-ignored", repair: { kind: "split", split: { kind: "group" } } }]);
  expect(defects[0]?.columns).toEqual(expect.arrayContaining(columns));
  expect(defects[0]?.figures.gain).toBeGreaterThan(0.5);
});

test("calls a repeated message a text, though its column is named like a subject", async () => {
  const message = (unit: number) => Array.from({ length: 8 }, (_, at) => `w${traitOf(`${at}`, unit)}x`).join(" ");
  const { defects } = await split(withLevels(150, (unit) => ({ user: message(unit) })));
  expect(defects[0]?.message).toContain("`user` is a text that rows share");
});

test.each<[string, ReturnType<typeof soundRows>]>([
  ["an ordinary category, however strong", withLevels(16, (unit) => ({ region: `r${unit}` }))],
  ["a subject that says nothing of the label", withLevels(80, (unit) => ({ patient_id: `p${unit}` }), 0)],
  [
    "a coarse number with a curved effect",
    soundRows((row, at) => ({ ...row, age: unitOf(at, 70), y: Number(row.y) + 3 * Math.sin(unitOf(at, 70) / 10) })),
  ],
  [
    "a date with a smooth effect",
    soundRows((row, at) => ({ ...row, born: day(-unitOf(at, 9000)), y: Number(row.y) + unitOf(at, 9000) / 1500 })),
  ],
])("accepts %s", async (_, rows) => {
  expect(await split(rows)).toMatchObject({ defects: [], warnings: [] });
});

test("counts no gain from an id for what its side table explains", async () => {
  const rows = withLevels(60, (unit) => ({ depot_id: `d${unit}` }));
  const depots = Array.from({ length: 60 }, (_, unit) => `d${unit},${levelOf(unit)}\n`);
  const sideTables = [{ file: "depots.csv", keys: [{ column: "depot_id", references: "key" }], rows: "all" as const }];
  const folder = await taskWith(rows, { sideTables });
  await writeFiles(folder, { "public/depots.csv": `key,size\n${depots.join("")}` });
  expect((await runGate(splitGate, folder)).defects).toEqual([]);
  expect(codes((await split(rows)).defects)).toEqual(["entity-ignored"]);
});

test("rejects a series that is split at random, but not one whose test rows come last", async () => {
  const series = (dayOf: (at: number) => number) =>
    soundRows((row, at) => ({ ...row, seen: day(dayOf(at)), y: Number(row.y) + levelOf(Math.floor(dayOf(at) / 15)) }));
  expect((await split(series((at) => unitOf(at, 900)))).defects).toMatchObject([
    { code: "time-order-ignored", repair: { split: { kind: "time", column: "seen" } } },
  ]);
  expect((await split(series((at) => at))).defects).toEqual([]);
});

test("lets a panel that is split by time have its entities on both sides", async () => {
  const panel = withLevels(40, (unit, at) => ({ patient_id: `p${unit}`, week: Math.floor(at / 20) }));
  expect((await split(panel, { split: { kind: "time", column: "week" } })).defects).toEqual([]);
});

test.each<[string, (unit: number, at: number) => string, object]>([
  ["splits by it if it holds the groups", (unit, at) => `${unit}-${Math.floor(at / 100)}`, { kind: "split" }],
  ["withholds it if it crosses them", (_, at) => `v${Math.floor(at / 20)}`, { kind: "withhold", columns: ["patient"] }],
])("finds a second entity under a group split, and %s", async (_, visit, repair) => {
  const rows = withLevels(40, (unit, at) => ({ patient: `p${unit}`, visit: visit(unit, at) }));
  const { defects } = await split(rows, { split: { kind: "group", column: "visit" } });
  expect(defects).toMatchObject([{ code: "entity-ignored", repair }]);
});

test("accepts near repeats whose labels say nothing of each other", async () => {
  const { train, test } = soundRows();
  const rows = planted({ train, test }, (row, at) => ({ ...row, c: 0.123, y: test[at]?.y as number }));
  expect((await split(rows)).defects).toEqual([]);
});

test("takes no amount for an entity because its commonest value has calm targets", async () => {
  const rows = soundRows((row, at, random) => {
    const idle = at % 100 < 45;
    const y = !idle && random() < 0.35 ? "yes" : "no";
    return { ...row, y, seconds: idle ? 0 : 0.5 + Math.floor(random() ** 3 * 400) };
  });
  expect((await split(rows, { metric: "accuracy" })).defects).toEqual([]);
});

test.each<[string, "random" | "time", (row: Row) => Row, string[]]>([
  ["two crossed columns", "time", (row) => ({ ...row, c: row.d, d: row.c }), ["columns-crossed"]],
  ["three shifted columns", "random", (row) => ({ ...row, c: row.d, d: row.e, e: row.c }), ["columns-crossed"]],
  ["other units", "random", (row) => ({ ...row, d: Number(row.d) * 1000 }), ["columns-unlike"]],
  ["other codes", "random", (row) => ({ ...row, e: Number(row.e === "north") }), ["columns-unlike"]],
  ["drift into another column's range", "time", (row) => ({ ...row, c: Number(row.c) + 20 }), []],
  ["slight drift", "random", (row) => ({ ...row, c: Number(row.c) + 0.5 }), []],
])("judges %s in the test rows of a %s split", async (_, kind, alter, expected) => {
  const { train, test } = soundRows((row, at, random) => ({
    ...row,
    t: at,
    d: Number(row.d) + 20,
    e: random() < 0.5 ? "north" : "south",
  }));
  const spec = { split: kind === "time" ? { kind, column: "t" } : { kind } };
  expect(codes((await split({ train, test: test.map(alter) }, spec)).defects)).toEqual(expected);
});
