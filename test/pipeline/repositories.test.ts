// What the built-in roles make of examples that lie as public repositories keep them.

import { expect, test } from "vitest";
import { builtinBrainstormer } from "../../pipeline/builtin/brainstormer.ts";
import { builtinDesigner } from "../../pipeline/builtin/designer.ts";
import { bodyOf } from "../../pipeline/builtin/examples/body.ts";
import { seededRandom } from "../../runtime/random.ts";
import { KINDS } from "../../task/kinds/index.ts";
import { readFiles } from "../intake/support.ts";
import { sharedExecutor } from "../support/executor.ts";
import { wave } from "../support/media.ts";

const CLASSES = ["daisy", "rose", "tulip"];
const range = (count: number) => [...Array(count).keys()];
const kind = (n: number) => CLASSES[n % 3];
const files = (count: number, path: (n: number) => string, content = path) =>
  Object.fromEntries(range(count).map((n) => [path(n), content(n)]));
const lines = (count: number, line: (n: number) => string) => `${range(count).map(line).join("\n")}\n`;
const random = seededRandom("repositories");
const word = () => random().toString(26).slice(2, 7).replace(/\d/g, "e");
const sentence = () =>
  range(7 + Math.floor(9 * random()))
    .map(word)
    .join(" ");
const sides = (folder: string, classes: string[]) =>
  Object.fromEntries(
    ["train", "test"].map((side) => [
      `${folder}/${side}.csv`,
      `id,text,label\n${lines(60, (n) => `${side}${n},${sentence()},${classes[n % classes.length]}`)}`,
    ]),
  );
/** A voice is a pitch. */
const spoken = (path: (n: number) => string, voiceOf: (n: number) => number) =>
  Object.fromEntries(
    range(120).map((n) => [
      path(n),
      wave(range(800).map((at) => Math.round(120 + 80 * Math.sin(at * (0.2 + voiceOf(n) / 7)) + 8 * random()))),
    ]),
  );
const corpus = range(60).map(sentence);
const sorted = files(60, (n) => `photos/${kind(n)}/${n}.jpg`);
const inFolders = { target: "label", classes: CLASSES, rows: 60, split: "stratified" };

test.each<[string, Record<string, string | Buffer>, object]>([
  [
    "a log whose numbers match the files' names",
    { ...sorted, "history.csv": `epoch,loss\n${lines(20, (n) => `${n},${random()}`)}` },
    inFolders,
  ],
  [
    "augmented copies",
    {
      ...sorted,
      ...files(30, (n) => `augmented/${kind(n)}/${word()}.jpg`),
      ...files(30, (n) => `photos/${kind(n)}/${n % 2 ? `aug_0_${n}` : `${n}_flipped`}.jpg`),
    },
    inFolders,
  ],
  [
    "a set that the card calls augmented, and Augmentor's copies",
    {
      "README.md": "The Original set is small. The augmented one is called **GAN set**.\n",
      ...files(60, (n) => `original/${kind(n)}/${n}.jpg`),
      ...files(9, (n) => `original/${kind(n)}/${kind(n)}_original_${n}.jpg_0a1b2c3d-0000-4000-8000-0123456789ab.jpg`),
      ...files(150, (n) => `GAN-set/${kind(n)}/${n}.jpg`),
    },
    inFolders,
  ],
  [
    "a class that is called augmented",
    files(60, (n) => `chords/${["augmented", "major", "minor"][n % 3]}/${n}.wav`),
    { classes: ["augmented", "major", "minor"] },
  ],
  ["versions above the classes", files(60, (n) => `${n % 2 ? "raw" : "resized"}/${kind(n)}/${n}.jpg`), inFolders],
  ["versions below them", files(60, (n) => `${kind(n)}/${n % 2 ? "raw" : "trimmed"}/${n}.wav`), inFolders],
  ["sides with longer names", files(60, (n) => `flowers_${n % 5 ? "train" : "test"}/${kind(n)}/${n}.jpg`), inFolders],
  [
    "a table of labels with their raters, in any letter case",
    {
      ...files(60, (n) => `photos/p${n}.jpg`),
      "lists/votes.csv": `rater,file,kind\n${lines(60, (n) => `u${n % 4},p${n}.jpg,${n % 7 ? kind(n) : kind(n)?.toUpperCase()}`)}`,
    },
    { target: "kind", classes: CLASSES },
  ],
  [
    "labels of one or two words in the names",
    files(60, (n) => `${n}_${["calm", "very_sad"][n % 2]}.wav`),
    { classes: ["calm", "very_sad"] },
  ],
  [
    "names whose numbers are short and long",
    files(240, (n) => `${kind(n)}.${n}.jpg`),
    { classes: CLASSES, split: "stratified" },
  ],
  [
    "short names in one class and long ones in the others",
    files(240, (n) => (n % 3 ? `${kind(n)}/${n}_${(n * 7919) % 1009}.jpg` : `daisy/${n}.jpg`)),
    { split: "stratified" },
  ],
  [
    "a language in each folder",
    { ...sides("french", CLASSES), ...sides("polish", CLASSES) },
    { target: "label", classes: CLASSES, rows: 240 },
  ],
  [
    "another question in each folder",
    { ...sides("plant", CLASSES), ...sides("tone", ["bad", "good"]) },
    { target: "label", rows: 120 },
  ],
  [
    "texts and labels in files of their own",
    { "train_text.txt": lines(60, sentence), "train_labels.txt": lines(60, (n) => `${kind(n)}`) },
    inFolders,
  ],
  [
    "signals that are named and listed by a numbered class",
    {
      "README.md": "Time-series data of gestures.\n",
      ...files(
        60,
        (n) => `take_${n % 3}_${n}.csv`,
        (n) => `label,x\n${lines(40, (step) => `${n % 3},${Math.sin(n + step / 5)}`)}`,
      ),
    },
    { target: "label", split: "stratified" },
  ],
  ["a class in two uploads", files(60, (n) => `${kind(n)}${n % 3 ? "" : `-Part${1 + (n % 2)}`}/${n}.wav`), inFolders],
  [
    "the same files unsplit and split, and a web page's uploads",
    {
      ...files(60, (n) => `raw/${kind(n)}/${n}.jpg`, String),
      ...files(60, (n) => `${n % 5 ? "train" : "test"}/${kind(n)}/${n}.jpg`, String),
      ...files(20, (n) => `static/uploads/${n}.jpg`),
    },
    inFolders,
  ],
  [
    "two versions under each class, one of them capitalised",
    files(60, (n) => `${kind(n)}/${(n % 3 ? ["orig", "rotated"] : ["Orig", "Rotated"])[n % 2]}/${n}.jpg`),
    inFolders,
  ],
  [
    "batches with serial numbers",
    files(60, (n) => `boards/group1200${n % 4}/1200${n % 4}/${n}_${kind(n)}.jpg`),
    { classes: CLASSES },
  ],
  [
    "a counter after the class in some names",
    files(120, (n) => `clips/${word()}_${kind(n)}${n < 60 ? n : ""}.wav`),
    { classes: CLASSES, rows: 120 },
  ],
  [
    "clips of a fixed length in all classes but one",
    files(
      60,
      (n) => `${kind(n)}/${n}.wav`,
      (n) => String(n).padEnd(n % 3 ? 99 : 9 + n),
    ),
    { evenMedia: "length" },
  ],
  [
    "clips of a fixed length",
    files(
      60,
      (n) => `${kind(n)}/${n}.wav`,
      (n) => String(n).padEnd(99),
    ),
    { evenMedia: "format" },
  ],
  [
    "the frames of a few videos in each class",
    files(120, (n) => `${kind(n)}/video${n % 30}/${n}.jpg`),
    { classes: CLASSES, split: "group", published: ["image"] },
  ],
  [
    "a feeling in each name, and a folder for each speaker",
    files(105, (n) => `${["ann", "bo", "cy", "di", "ed"][n % 5]}/${["angry", "happy", "sad"][n % 3]}_${n}.wav`),
    { classes: ["angry", "happy", "sad"], split: "group" },
  ],
  [
    "a speaker's number among others in each name",
    spoken(
      (n) => `${kind(n)}/${n % 7}-${Math.floor(n / 3) % 10}-${word()}.wav`,
      (n) => Math.floor(n / 3) % 10,
    ),
    { classes: CLASSES, group: "name_part2" },
  ],
  [
    "speakers who follow one another in numbered files",
    spoken(
      (n) => `${kind(n)}/${n}.wav`,
      (n) => Math.floor(n / 8),
    ),
    { classes: CLASSES, group: "origin" },
  ],
  [
    "numbered files of speakers in no order",
    spoken(
      (n) => `${kind(n)}/${n}.wav`,
      () => Math.floor(15 * random()),
    ),
    { split: "stratified" },
  ],
  [
    "sentences whose ids start with their document",
    {
      "lines.csv": `id,text,label\n${lines(200, (n) => `doc${n % 25}_${n},${corpus[n % 25]} ${sentence()},${kind(n)}`)}`,
    },
    { target: "label", group: "origin" },
  ],
  [
    "a corpus by word and by syllable",
    {
      "word.tsv": lines(60, (n) => `${corpus[n]}\t${kind(n)}`),
      "syllable.tsv": lines(60, (n) => `${corpus[n]?.replace(/\w\w(?=\w)/g, "$& ")}\t${kind(n)}`),
    },
    { rows: 60 },
  ],
  [
    "a file of reviews for each verdict, with its own stars",
    Object.fromEntries(
      ["negative", "positive"].map((name, at) => [
        `${name}.csv`,
        `number,review,stars\n${lines(60, (n) => `${n},${sentence()},${1 + 3 * at + (n % 2)}`)}`,
      ]),
    ),
    { classes: ["negative", "positive"], rows: 120 },
  ],
  [
    "a row of flags",
    {
      "posts.csv": `text,rude,sly,vain,dull\n${lines(80, (n) => `${sentence()},${[2, 3, 5, 7].map((step) => Number(n % step === 0))}`)}`,
    },
    { targets: ["rude", "sly", "vain", "dull"], metric: "roc_auc" },
  ],
  [
    "a rating with its spread, beside a formula's grade",
    {
      "tales.csv": `text,ease,s.e.,grade\n${lines(80, () => `${sentence()},${[1, 9, 99].map((most) => most * random())}`)}`,
    },
    { targets: ["ease"], metric: "pearson" },
  ],
  [
    "the corpus that the card counts, with a legend, beside a larger one",
    {
      "README.md": "own.csv has 120 posts. Its labels are 0 = calm and 1 = cross.\n",
      "own.csv": `post,label\n${lines(120, (n) => `${sentence()},${n % 2}`)}`,
      "other.csv": `text,label\n${lines(600, (n) => `${sentence()},${kind(n)}`)}`,
    },
    { rows: 120, meaning: expect.stringMatching(/0 (= )?calm.* 1 (= )?cross/) },
  ],
  ["a label at the end of each line", { "all.txt": lines(60, (n) => `${sentence()}@${kind(n)}`) }, inFolders],
  [
    "short labels in any letter case, beside a program",
    {
      ...files(60, (n) => `clips/${["yes", "YES", "off", "OFF"][n % 4]}_${1000 + n}.wav`),
      "model.cc": `${lines(300, () => "0x01, 0x02, 0x03,")}0x04, 0x05, 0x06, 0x07, 0x08\n`,
    },
    { classes: [expect.stringMatching(/off/i), expect.stringMatching(/yes/i)] },
  ],
  [
    "texts beside their source, a second label and a remark",
    {
      "news.csv": `source,text,topic,label,explanation\n${lines(120, (n) => `site${n % 6},${sentence()},t${n % 4},${kind(n)},${sentence()}`)}`,
      "slang.csv": `a,b\n${lines(30, () => "x,y")}x,y,z\n`,
    },
    { target: "label", published: ["text"] },
  ],
  [
    "a corpus and its cleaned copy",
    Object.fromEntries(
      ["posts.csv", "posts_clean.csv"].map((name) => [
        name,
        `text,label\n${lines(60, (n) => `${sentence()},${kind(n)}`)}`,
      ]),
    ),
    inFolders,
  ],
  [
    "a chatbot's intents",
    { "bot.json": JSON.stringify({ intents: CLASSES.map((tag) => ({ tag, patterns: range(20).map(sentence) })) }) },
    { ...inFolders, target: "tag" },
  ],
  [
    "sentences and classes in files of any name",
    { "train/seq.in": lines(60, sentence), "train/kinds": lines(60, (n) => `${kind(n)}`) },
    inFolders,
  ],
  [
    "entities before a column of who marked them",
    { "news.iob2": lines(40, (n) => `Ann\tB-PER\tjo\n${lines(2 + (n % 3), () => `${word()}\tO\t-`)}`) },
    { classes: ["B-PER O O", "B-PER O O O", "B-PER O O O O"] },
  ],
])("%s", async (_, given, expected) => {
  const dataset = await readFiles(given, { kinds: KINDS });
  const request = { dataset, steering: {}, node: "", journalFolder: "" };
  const ideas = await builtinBrainstormer.brainstorm({ ...request, maxTasks: 3, executor: sharedExecutor() });
  const [proposal, ...others] = ideas.ok ? ideas.value : expect.fail(ideas.defect.message);
  if (!proposal) expect.fail("No proposal");
  const design = await builtinDesigner.design({ ...request, proposal });
  const table = dataset.tables.find(({ name }) => name === proposal.table);
  const target = table?.columns.find(({ name }) => name === proposal.targets[0]);
  expect(others).toEqual([]);
  expect({
    target: target?.name,
    classes: target?.top.map(({ value }) => value).sort(),
    rows: table?.rows,
    published: table?.columns
      .map(({ name }) => name)
      .filter(
        (name) =>
          design.ok &&
          name !== target?.name &&
          name !== "label" &&
          !design.value.recipe.withheld.some(({ column }) => column === name),
      ),
    split: design.ok && design.value.recipe.split.kind,
    group: design.ok && design.value.recipe.split.column,
    targets: proposal.targets,
    metric: proposal.metric,
    meaning: design.ok && design.value.recipe.description.columns.at(-1)?.meaning,
    evenMedia: design.ok && design.value.recipe.evenMedia,
  }).toMatchObject(expected);
});

test("a table of people's names and facts about them is no body of examples", async () => {
  const row = (n: number) => `${word()} ${word()} ${word()},${n % 2 ? "yes" : "no"},${n % 5 ? "f" : "m"},${kind(n)}`;
  const dataset = await readFiles({ "guests.csv": `guest,stayed,sex,room class\n${lines(90, row)}` });
  expect(bodyOf(dataset, {})).toBeUndefined();
});

test("lines that end in codes of their own are not labelled by their file's folder", async () => {
  const coded = (count: number) => lines(count, (n) => `${sentence()}\t${n % 5}${n % 3 ? "" : `, ${5 + (n % 2)}`}`);
  const dataset = await readFiles({
    "annotated/en-lines.tsv": coded(90),
    "annotated/fi-lines.tsv": coded(90),
    "projected/de-lines.tsv": coded(120),
    "projected/sv-lines.tsv": coded(120),
  });
  expect(dataset.tables.map(({ rows }) => rows)).toEqual([420]);
  expect(bodyOf(dataset, {})?.label.name).toBe("column2");
});

test("raw lines, however many, do not outweigh the sentences that were tagged", async () => {
  const tagged = (n: number) => lines(8 + (n % 4), (at) => `${word()}\t${at === n % 7 ? `B-${kind(n)}` : "O"}`);
  const given = {
    "train.conll": lines(80, tagged),
    "source/forum.txt": lines(400, sentence),
    "source/videos.txt": lines(400, sentence),
  };
  const dataset = await readFiles(given, { kinds: KINDS });
  expect(dataset.tables.map(({ rows }) => rows).sort()).toEqual([80, 800]);
  expect(bodyOf(dataset, {})).toBeUndefined();
});
