import { expect, test } from "vitest";
import { seededRandom, shuffled } from "../../runtime/random.ts";
import { splitGate } from "../../verifier/split/index.ts";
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
  [0.15, []],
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

test("warns of an entity that only a trait names", async () => {
  const rows = soundRows((row, at) => ({
    ...row,
    height: (170 + 20 * bell(seededRandom("height", at % 40))).toFixed(2),
    y: Number(row.y) + 8 * bell(seededRandom(at % 40)),
  }));
  expect((await split(rows)).warnings).toMatchObject([
    { code: "entity-ignored", message: expect.stringContaining("height") },
  ]);
});

test("warns of an entity that the split ignores", async () => {
  const rows = soundRows((row, at) => ({ ...row, site: at % 40, y: Number(row.y) + 8 * bell(seededRandom(at % 40)) }));
  expect((await split(rows)).warnings).toMatchObject([
    { code: "entity-ignored", repair: { split: { kind: "group", column: "site" } } },
  ]);
});

test("takes no amount for an entity because its commonest value has calm targets", async () => {
  const rows = soundRows((row, at, random) => {
    const idle = at % 100 < 45;
    const y = !idle && random() < 0.35 ? "yes" : "no";
    return { ...row, y, seconds: idle ? 0 : 0.5 + Math.floor(random() ** 3 * 400) };
  });
  expect((await split(rows, { metric: "accuracy" })).warnings).toEqual([]);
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
