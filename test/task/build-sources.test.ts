// What the builder keeps on one side of a split, though no column says so.

import { join } from "node:path";
import { expect, test } from "vitest";
import { readDataset } from "../../intake/dataset.ts";
import { joinByNames, openKin } from "../../task/build/kin.ts";
import { KINDS } from "../../task/kinds/index.ts";
import { readFiles } from "../intake/support.ts";
import { tempFolder } from "../support/folders.ts";
import { python } from "../support/python.ts";
import { build, type RecipeFields, tryBuild } from "./recipes.ts";

const range = (count: number) => [...Array(count).keys()];

test.each<[string, (n: number) => string, number]>([
  ["tiles of a scene", (n) => `leaf-${n >> 2}-_0_${n}.jpg`, 30],
  ["Roboflow's copies", (n) => `p${n % 40}_jpg.rf.a${n}.jpg`, 40],
  ["pieces of a few long files", (n) => `laugh_${n % 6}.m4a_${n}.wav`, 6],
  ["a class and a counter", (n) => `${n % 2}_${n}.jpg`, 120],
  ["a camera's counter", (n) => `IMG_${n}.jpg`, 120],
  ["a counter for each folder", (n) => `${n % 2}/${n >> 1}.jpg`, 120],
])("by their names, %s are so many sources", (_, name, sources) => {
  const files = range(120).map((n) => ({ names: [name(n)], label: String(n % 2) }));
  const kin = openKin(files);
  joinByNames(files, kin);
  expect(new Set(range(120).map(kin.setOf)).size).toBe(sources);
});

/** 60 scenes, each also mirrored and enlarged under an unrelated name. The sounds of one class have another rate. */
const SCENES = `
import os, numpy as np, soundfile
from PIL import Image
os.mkdir("made")
random, lines = np.random.default_rng(0), ["picture,sound,scene,y"]
for n in range(120):
    if n % 2 == 0: image = Image.fromarray(random.integers(0, 256, (8, 8), "uint8")).resize((32, 32))
    else: image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT).resize((48, 48))
    image.save(f"made/{n}.png")
    rate = 8000 if n // 2 % 3 else 16000
    soundfile.write(f"made/{n}.wav", random.uniform(-0.5, 0.5, (rate // 100 + n, 1 + n % 2)), rate)
    lines.append(f"{n}.png,{n}.wav,{n // 2},c{n // 2 % 3}")
open("made/data.csv", "w").write("\\n".join(lines))
`;
const scenes = python(SCENES).then(async ({ made }) =>
  readDataset(join(made, "data.csv"), { workFolder: await tempFolder() }),
);
const filesOf = (column: string, kind: "image" | "audio") =>
  ({
    source: { kind: "query", sql: `SELECT ${column} AS file, scene, y FROM data` },
    format: 3,
    metric: "accuracy",
    media: [{ column: "file", kind }],
  }) satisfies RecipeFields;
const formsIn = async (task: { path: string }, form: string) => {
  const script = `import glob, soundfile\nfrom PIL import Image\nprint({${form} for path in glob.glob("public/media/*")})`;
  return (await python(script, { public: join(task.path, "public") })).output;
};

test("a picture's mirrored copy stays on its side, and all get one size", async () => {
  const { task, train, test } = await build(await scenes, { ...filesOf("picture", "image"), evenMedia: "format" });
  const trained = new Set(train.map(({ scene }) => scene));
  expect([test.length, test.filter(({ scene }) => trained.has(scene))]).toEqual([24, []]);
  expect(await formsIn(task, "Image.open(path).size")).toBe("{(48, 48)}");
});

test("a size limit spares the encoding of the other files, and sounds can be given one rate and length", async () => {
  const recipe = { ...filesOf("sound", "audio"), evenMedia: "length" } as const;
  const { task, notes } = await build(await scenes, recipe, { maxRows: 30 });
  expect(notes.join()).toContain("Drew 36 of 120 rows");
  const form = "((info := soundfile.info(path)).samplerate, info.channels, info.frames)";
  expect(await formsIn(task, form)).toMatch(/^\{\(8000, 1, \d+\)\}$/);
});

const wordOf = (n: number) => [...String(n)].map((digit) => "abcdefghij"[Number(digit)]).join("");

test("a test row that nearly repeats a training text is dropped", async () => {
  const text = (n: number) =>
    range(12)
      .map((at) => wordOf(100 * (n < 40 ? n >> 1 : n) + at))
      .join(" ");
  const rows = range(200).map((n) => `${text(n)}${n % 2 ? " RT" : ""},${n % 3}`);
  const dataset = await readFiles({ "data.csv": `text,y\n${rows.join("\n")}\n` });
  const { train, test } = await build(dataset, { metric: "accuracy", withoutNearTexts: true });
  const trained = new Set(train.map(({ text }) => text?.replace(" RT", "")));
  expect(test.filter(({ text }) => trained.has(text?.replace(" RT", "")))).toEqual([]);
  expect([train.length, test.length < 40]).toEqual([160, true]);
});

test("each class of an annotation is in training, however rare", async () => {
  const sentences = range(100).map(
    (n) => `${wordOf(n)}\tB-${n < 20 ? wordOf(n) : "PER"}\n${"said\tO\n".repeat(1 + (n % 3))}`,
  );
  const dataset = await readFiles({ "data.conll": sentences.join("\n") }, { kinds: KINDS });
  const { test } = await build(dataset, { targets: ["tags"], metric: "span_f1" });
  expect(new Set(test.map(({ tags }) => tags?.split(" ")[0]))).toEqual(new Set(["B-PER"]));
});

test.each([
  ["one scene's copy lies", "if(picture = '1.png', 99, scene)", 119],
  ["every scene's copy lies", "scene + 60 * (rowid % 2)", 120],
])("where %s in another declared group", async (_, key, rows) => {
  const { train, test } = await build(await scenes, {
    ...filesOf("picture", "image"),
    source: { kind: "query", sql: `SELECT picture AS file, ${key} AS scene, y FROM data` },
    split: { kind: "group", column: "scene" },
    evenMedia: "format",
  });
  expect(train.length + test.length).toBe(rows);
});

const byGuess = (label: string, groups = 12) =>
  ({
    ...filesOf("picture", "image"),
    source: {
      kind: "query",
      sql: `SELECT picture AS file, scene, rowid % ${groups} AS guess, ${label} AS y FROM data`,
    },
    split: { kind: "group", column: "guess" },
    evenMedia: "format",
  }) satisfies RecipeFields;

test("guessed groups that part the copies give way to the looks", async () => {
  const { train, test } = await build(await scenes, byGuess("y"));
  const trained = new Set(train.map(({ scene }) => scene));
  expect([test.length, test.filter(({ scene }) => trained.has(scene))]).toEqual([24, []]);
});

test("many small groups do not give way", async () => {
  const { task } = await build(await scenes, byGuess("y", 40));
  expect(task.spec.split).toMatchObject({ kind: "group", column: "guess" });
});

test("where the looks cannot replace such groups, there is no task", async () => {
  const { made } = await python(SCENES.replace("n % 2 == 0", "n % 40 == 0").replace("(48, 48)", "(48 + n, 48)"));
  const dataset = await readDataset(join(made, "data.csv"), { workFolder: await tempFolder() });
  const built = await tryBuild(dataset, byGuess("'c' || (rowid // 40)"));
  expect(built).toMatchObject({ ok: false, defects: [{ code: "copies-across-groups" }] });
});
