import { expect, test } from "vitest";
import { contentOf, readFiles } from "./support.ts";

/** Intake never decodes media, so each file holds its own name. */
function media(...paths: string[]) {
  return Object.fromEntries(paths.map((path) => [path, path]));
}

test("folder levels become a label and a partition", async () => {
  const paths = ["test/cat/1.png", "test/dog/2.JPG", "train/cat/3.png", "train/dog/4.png"];
  const dataset = await readFiles(media(...paths, "overview.png"));
  const table = await contentOf(dataset);
  expect(table.values).toEqual({
    image: paths,
    label: ["cat", "dog", "cat", "dog"],
    partition: ["test", "test", "train", "train"],
  });
  expect(table.columns.map(({ type, origin }) => [type, origin])).toEqual([
    ["image", undefined],
    ["text", "folder-name"],
    ["text", "partition"],
  ]);
  expect(dataset.skipped.map(({ file }) => file)).toEqual(["overview.png"]);
});

test("parts of file names become columns, named by the card if it can", async () => {
  const clips = media(
    "a/1_ann_0.wav",
    "a/1_bob_1.wav",
    "a/2_ann_2.wav",
    "a/2_bob_3.wav",
    "a/2_bob_4.wav",
    "a/2_bob_5.wav",
  );
  const named = await contentOf(await readFiles({ ...clips, "README.md": "Layout: a/<note>_<singer>_<take>.wav." }));
  expect(named.types).toEqual({ audio: "audio", note: "integer", singer: "text", take: "integer" });
  expect(Object.keys((await contentOf(await readFiles(clips))).types)).toEqual(["audio", "name_part1", "name_part2"]);
});

test("a label of any length before a serial number", async () => {
  const table = await contentOf(
    await readFiles(media("pug_1.jpg", "pug_2.jpg", "saint_bernard_1.jpg", "saint_bernard_2.jpg")),
  );
  expect(table.values.name_part1).toEqual(["pug", "pug", "saint_bernard", "saint_bernard"]);
});

test("text files give their content, but shards of a table stay a table", async () => {
  const texts = await readFiles({
    "neg/1.txt": "Dull, slow.\n",
    "neg/2.txt": "Bad\r\nfilm",
    "pos/1.txt": "Fine",
    "pos/2.txt": "10 of 10",
  });
  expect((await contentOf(texts)).values).toEqual({
    text: ["Dull, slow.", "Bad\nfilm", "Fine", "10 of 10"],
    label: ["neg", "neg", "pos", "pos"],
  });
  const shards = await readFiles(
    Object.fromEntries([1, 2, 3, 4].map((n) => [`part${n}.txt`, `a\tb\n${n}\t1\n${n}\t2\n`])),
  );
  expect(shards.tables).toMatchObject([{ rows: 8 }]);
});

test("a label table refers to files by name, each in its own split's folder", async () => {
  const files = media("train/1.png", "train/2.png", "test/1.png", "test/2.png");
  const dataset = await readFiles({
    ...files,
    "train.csv": "file,y\n1.png,0\n2.PNG,1\n9.png,1\n",
    "test.csv": "file,y\n1.png,1\n",
  });
  const table = await contentOf(dataset);
  expect(dataset.tables).toHaveLength(1);
  expect([table.types.file, table.values.file]).toEqual(["image", ["test/1.png", "train/1.png", "train/2.png", null]]);
  expect(table.said).toMatch(
    /No single file matches 1 value of "file": "9.png".*No row refers to 1 file: test\/2.png/s,
  );
});

test("or by stem, which a column of classes is not mistaken for", async () => {
  const table = await contentOf(
    await readFiles({
      ...media("a/0.wav", "a/1.wav", "b/2.wav", "b/3.wav"),
      "labels.csv": "y,id\n1,3\n1,2\n0,1\n0,0\n",
    }),
  );
  expect(table.values).toEqual({
    y: [1, 1, 0, 0],
    id: [3, 2, 1, 0],
    audio: ["b/3.wav", "b/2.wav", "a/1.wav", "a/0.wav"],
  });
});

test("masks pair with their images, by folder or by a table", async () => {
  const files = media("images/a.jpg", "images/b.jpg", "masks/a_mask.png", "masks/b_mask.png");
  const expected = { image: ["images/a.jpg", "images/b.jpg"], mask: ["masks/a_mask.png", "masks/b_mask.png"] };
  for (const table of [{}, { "pairs.csv": "image,mask\na.jpg,a_mask.png\nb.jpg,b_mask.png\n" }]) {
    expect(await contentOf(await readFiles({ ...files, ...table }))).toMatchObject({
      types: { image: "image", mask: "image" },
      values: expected,
    });
  }
});

test("classes called mask and no_mask are not masks", async () => {
  const table = await contentOf(await readFiles(media("mask/1.png", "mask/2.png", "no_mask/1.png", "no_mask/2.png")));
  expect(table.values.label).toEqual(["mask", "mask", "no_mask", "no_mask"]);
});
