// Datasets as they lie in a project's repository, among its code, logs and pictures.

import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { contentOf, readFiles, refusal } from "./support.ts";

const WORDS = "a film that moves slowly and ends well enough for most people in town".split(" ");
const range = (count: number) => [...Array(count).keys()];
const sentence = (n: number, seed = 1) =>
  `${range(4 + ((n * n * seed + seed) % 11))
    .map((at) => WORDS[(n + at * seed) % WORDS.length])
    .join(" ")}${n % 3 ? "" : " , too"} ${WORDS[n >> 2]}`;
const lines = (line: (n: number) => string, count = 40) => `${range(count).map(line).join("\n")}\n`;
const folder = (path: string, count: number, extension = "png") =>
  Object.fromEntries(range(count).map((n) => [`${path}/${n}.${extension}`, `${path} ${sentence(n)}`]));
const latin = (text: string) => Buffer.from(text, "latin1");

describe("texts on lines", () => {
  test("one file for each class, in an old encoding", async () => {
    const dataset = await readFiles({
      "films.pos": latin(`caf\xe9 scenes are the best\n${lines((n) => sentence(n))}`),
      "films.neg": lines((n) => sentence(n, 5)),
      "requirements.txt": "numpy\n",
    });
    const { values, said } = await contentOf(dataset);
    expect([values.text?.[40], values.label?.[39], values.label?.[40]]).toEqual([
      "café scenes are the best",
      "neg",
      "pos",
    ]);
    expect(said).toContain("films.pos as windows-1252");
    expect(dataset.files.map(({ path }) => path)).toEqual(["films.neg", "films.pos"]);
  });

  test("a table's classes are not taken for the names of files", async () => {
    const classes = ["pos", "neg", "neutral", "query"];
    const dataset = await readFiles({
      ...Object.fromEntries(classes.map((name, at) => [`${name}.txt`, lines((n) => sentence(n, at + 1), 5)])),
      "rows.csv": `mood,length\n${lines((n) => `${classes[n % 4]},${n}`, 100)}`,
    });
    expect(dataset.tables.find(({ rows }) => rows === 100)?.columns.map(({ name }) => name)).toEqual([
      "mood",
      "length",
    ]);
  });

  test("a class and its negation, compressed, beside the project's lists of words", async () => {
    const lists = ["common", "nouns", "slang", "titles", "verbs"].map((name, at) => [
      `lists/${name}`,
      lines((n) => `${WORDS[(n + 3 * at) % WORDS.length]}${"xyz"[n % 3]}`),
    ]);
    const dataset = await readFiles({
      ...Object.fromEntries(lists),
      "set/spam_data.gz": gzipSync(lines((n) => sentence(n), 100)),
      "set/non_spam_data.gz": gzipSync(lines((n) => sentence(n + 1, 5), 100)),
    });
    const { values } = await contentOf(dataset);
    expect([dataset.tables.length, new Set(values.label)]).toEqual([1, new Set(["spam", "non spam"])]);
    expect(dataset.skipped.map(({ file }) => file)).toEqual(lists.map(([name]) => name));
  });

  test("a text and its translation are no classes", async () => {
    const files = { "corpus.en": lines((n) => sentence(n)), "corpus.de": lines((n) => `der ${sentence(n)}`) };
    expect(await refusal(readFiles(files))).toContain("no-tables");
  });

  test("a label and a space in front, with each set of labels in a table of its own", async () => {
    const labelled = (classes: number, seed: number) => lines((n) => `${n % classes} ${sentence(n, seed)}`);
    const dataset = await readFiles({
      "s.binary.train": labelled(2, 1),
      "s.binary.test": labelled(2, 2),
      "s.fine.train": labelled(5, 3),
    });
    expect(dataset.tables.map(({ rows }) => rows)).toEqual([80, 40]);
    const { values } = await contentOf(dataset, 1);
    expect([values.label?.[4], values.text?.[4]]).toEqual([4, sentence(4, 3)]);
  });

  test("fastText's labels", async () => {
    const { values } = await contentOf(
      await readFiles({ "q.txt": "__label__a __label__b how so\n__label__b , why, then\n" }),
    );
    expect(values).toEqual({ text: ["how so", "why, then"], label: [["a", "b"], ["b"]] });
  });

  test("a text, a tab and a label, with stray quotes and an old encoding", async () => {
    const text = (n: number) => (n === 5 ? '"half a caf\xe9 quote' : sentence(n));
    const { values } = await contentOf(
      await readFiles({ "labelled.txt": latin(lines((n) => `${text(n)}\t${n % 2}`)) }),
    );
    expect([values.column1?.length, values.column1?.[5], values.column2?.[5]]).toEqual([40, '"half a café quote', 1]);
  });

  test("a label and a text in single quotes, where it holds the separator", async () => {
    const text = (n: number) => (n % 4 ? sentence(n) : `'it''s "so"; ${sentence(n)}'`);
    const { values } = await contentOf(await readFiles({ "news.csv": lines((n) => `${n % 2};${text(n)}`) }));
    expect([values.column2?.length, values.column2?.[4]]).toEqual([40, `it's "so"; ${sentence(4)}`]);
  });

  test("a text's own commas are part of it, and a line that it breaks is left out with a note", async () => {
    const text = (n: number) =>
      sentence(n).replace(" ,", "") + (n % 10 === 9 ? ", or not" : n === 70 ? "\nthe rest" : "");
    const { values, said } = await contentOf(
      await readFiles({
        "posts.csv": `id,text,mood\n${lines((n) => `${n},${text(n)},${n % 2 ? "up" : "down"}`, 100)}`,
      }),
    );
    expect([values.id, values.text?.[9], values.mood?.[9]]).toEqual([range(100).toSpliced(70, 1), text(9), "up"]);
    expect(said).toContain("Left out 2 lines with too few or too many cells: see line 72");
  });

  test("a first cell with a line break of another kind", async () => {
    const files = { ...folder("sport", 6, "txt"), ...folder("tech", 6, "txt"), "sport/0.txt": "one\rtwo three" };
    expect((await contentOf(await readFiles(files))).values.text?.[0]).toBe("one\rtwo three");
  });

  test("another alphabet still needs its encoding named", async () => {
    const cyrillic = latin(lines((n) => `${n % 2},${sentence(n)} \xef\xf0\xe8\xe2\xe5\xf2`));
    expect(await refusal(readFiles({ "data.csv": cyrillic }))).toContain("wrong-encoding");
  });
});

describe("class folders", () => {
  test("are not joined by a project's own pictures, nor stopped by its notebooks and logs", async () => {
    const dataset = await readFiles({
      ...folder("data/cat", 60),
      ...folder("data/dog", 60),
      ...folder("data/fox", 5),
      ...folder("docs/img", 5),
      ...folder("report/curves", 5),
      "train.ipynb": JSON.stringify({ cells: [{ source: "a" }, { source: "b" }] }),
      NAMESPACE: lines((n) => `importFrom(a,b${n})`, 60),
      "history.csv": `epoch,loss\n${lines((n) => `${n + 100},0.5`, 9)}`,
      "log.csv": `${lines((n) => `${n},1`, 300)}1,2,3\n`,
    });
    const { values } = await contentOf(dataset);
    expect([dataset.tables.length, new Set(values.label)]).toEqual([1, new Set(["cat", "dog", "fox"])]);
    expect(dataset.skipped.map(({ file }) => file)).toEqual(
      expect.arrayContaining(["train.ipynb", "log.csv", "history.csv", "docs/img/0.png"]),
    );
  });

  test.each([
    ["data/layer_outputs", 1, ["cat", "dog"]],
    ["data/other", 20, ["cat", "dog"]],
    ["data/birds", 1, ["a", "b", "cat", "dog"]],
  ])("beside %s, with files %i times as large, are %j", async (path, times, classes) => {
    const others = Object.entries({ ...folder(`${path}/a`, 10), ...folder(`${path}/b`, 10) });
    const dataset = await readFiles({
      ...folder("data/cat", 25),
      ...folder("data/dog", 25),
      ...Object.fromEntries(others.map(([name, content]) => [name, content.repeat(times)])),
    });
    expect(new Set((await contentOf(dataset)).values.label)).toEqual(new Set(classes));
    expect(dataset.skipped.map(({ reason }) => reason).join()).toMatch(classes.includes("a") ? /^$/ : /lies apart/);
  });

  test("that sort the same files in two ways are two tables", async () => {
    const clips = range(24).flatMap((n) => [
      [`coarse/${n % 3 ? "bird" : "noise"}/${n}.wav`, `clip ${n}`],
      [`fine/${["noise", "owl", "jay"][n % 3]}/${n}.wav`, `clip ${n}`],
    ]);
    const { tables } = await readFiles(Object.fromEntries(clips));
    expect(
      tables.map(({ name, rows, columns }) => [name, rows, columns[1]?.top.map(({ value }) => value).sort()]),
    ).toEqual([
      ["coarse", 24, ["bird", "noise"]],
      ["fine", 24, ["jay", "noise", "owl"]],
    ]);
  });

  test("of documents may hold one in an old encoding", async () => {
    const files = { ...folder("sport", 6, "txt"), ...folder("tech", 6, "txt"), "tech/9.txt": latin("it cost \xa35") };
    expect((await contentOf(await readFiles(files))).values.text?.at(-1)).toBe("it cost £5");
  });
});

test("a name says who is in a clip, and its time of day says nothing", async () => {
  const name = (n: number) => `${n % 2 ? "walk" : "wave"}/person0${n % 7}_2020-01-05-10-${10 + (n % 9)}-30_${n}.avi`;
  const { types } = await contentOf(await readFiles(Object.fromEntries(range(42).map((n) => [name(n), `clip ${n}`]))));
  expect(types).toEqual({ video: "video", label: "text", person: "text" });
});

test("tagged sentences are read without the entrants' predictions or the bare tokens", async () => {
  const tagged = (word: string, tag: string) => lines((n) => `${word}${n}\t${tag}\nsaid\tO\n`, 5);
  const dataset = await readFiles({
    "train.conll": tagged("Ann", "B-PER"),
    "test.conll": tagged("Bo", "B-PER"),
    "task.test": `${lines((n) => `Bo${n}\nsaid\n`, 9000)}"\n`,
    "submissions/team.txt": tagged("Bo", "B-LOC"),
  });
  const { values } = await contentOf(dataset);
  expect(values.tags).toEqual(Array(10).fill(["B-PER", "O"]));
  expect(dataset.skipped.map(({ file }) => file).sort()).toEqual(["submissions/team.txt", "task.test"]);
});

test("texts get their labels from a file with the same ids in another order", async () => {
  const dataset = await readFiles({
    "posts.csv": `post_id,text\n${lines((n) => `p${n},"${sentence(n)}"`, 60)}`,
    "moods.csv": `post_id,mood\n${lines((n) => `p${59 - n},${WORDS[(59 - n) % 4]}`, 60)}`,
  });
  const { values } = await contentOf(dataset);
  expect([dataset.tables.length, values.text?.[5], values.mood?.[5]]).toEqual([1, sentence(5), WORDS[1]]);
});

test("an id names its file without the zeros in front", async () => {
  const files = Object.fromEntries(range(12).map((n) => [`photos/${String(n).padStart(3, "0")}.png`, `photo ${n}`]));
  const { values } = await contentOf(
    await readFiles({ ...files, "labels.csv": `id,kind\n${lines((n) => `${11 - n},${WORDS[n % 2]}`, 12)}` }),
  );
  expect(values.image).toEqual(Object.keys(files).reverse());
});

test("an id that fits several files names one only if they are equal", async () => {
  const files = Object.fromEntries(range(12).map((n) => [`all/t${n}.txt`, sentence(n)]));
  const { values, said } = await contentOf(
    await readFiles({
      ...files,
      "some/t0.txt": sentence(0),
      "some/t1.txt": sentence(1).toUpperCase(),
      "labels.csv": `id,kind\n${lines((n) => `t${n},${WORDS[n % 2]}`, 12)}`,
    }),
  );
  expect(values.text?.slice(0, 3)).toEqual([sentence(0), null, sentence(2)]);
  expect(said).toContain("1 file that another folder holds too: some/t0.txt");
});

test("a column may be named after one of its classes", async () => {
  const body = lines((n) => `${sentence(n)}\t${n % 3 ? "spam" : "ham"}`);
  const read = async (text: string, intakeVersion?: number) =>
    Object.keys((await contentOf(await readFiles({ "mail.tsv": text }, { intakeVersion }))).values);
  expect(await read(`message\tspam\n${body}`)).toEqual(["message", "spam"]);
  expect(await read(`call me\tspam\n${body}`)).toEqual(["column1", "column2"]);
  expect(await read(`message\tspam\n${body}`, 1)).toEqual(["column1", "column2"]);
});

test("numbered datasets are no classes", async () => {
  const { types } = await contentOf(await readFiles({ ...folder("Dataset 1", 5), ...folder("Dataset 2", 5) }));
  expect(types).toEqual({ image: "image" });
});

test("a table in very many small files keeps its rows, their order and what their folders say", async () => {
  const days = range(110).map((n) => [`day=${n}/part-0.csv`, `a,b\n${n},x\n\n${n + 0.5},y\n`]);
  const { values } = await contentOf(await readFiles(Object.fromEntries(days)));
  expect(values.a).toEqual(range(220).map((n) => n / 2));
  expect(values.day).toEqual(range(220).map((n) => n >> 1));
});
