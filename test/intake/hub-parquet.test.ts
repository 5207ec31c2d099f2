import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listFiles } from "../../runtime/files.ts";
import { literal, openDatabase } from "../../runtime/sql.ts";
import { tempFolder } from "../support/folders.ts";
import { bitmap, wave } from "../support/media.ts";
import { contentOf, readFiles } from "./support.ts";

/** A Parquet file with the metadata that Hugging Face's `datasets` writes. */
async function parquet(select: string, features: object = {}): Promise<Buffer> {
  const path = join(await tempFolder(), "made.parquet");
  const database = await openDatabase(":memory:");
  const metadata = literal(JSON.stringify({ info: { features } }));
  await database
    .run(`COPY (${select}) TO ${literal(path)} (KV_METADATA {huggingface: ${metadata}})`)
    .finally(() => database.close());
  return readFile(path);
}

const classes = (...names: string[]) => ({ names, _type: "ClassLabel" });
const stored = (content: Buffer, path: string) => `{bytes: unhex('${content.toString("hex")}'), path: '${path}'}`;

test("class numbers become names in every shard, and -1 is no label", async () => {
  const features = {
    stars: classes("1", "2", "3"),
    tags: { feature: classes("it's", "b"), _type: "List" },
    who: { mood: classes("sad", "glad") },
  };
  const rows = (values: string) => `FROM (VALUES ${values}) AS t(id, stars, tags, who)`;
  const files = {
    "data/test-00000-of-00001.parquet": await parquet(rows("(1, -1, [1], {mood: 1})")),
    "data/train-00000-of-00001.parquet": await parquet(
      rows("(2, 2, [0, 1], {mood: 0}), (3, 0, [0], {mood: 1})"),
      features,
    ),
  };
  const { values, types, said } = await contentOf(await readFiles(files));
  expect(values).toEqual({
    id: [1, 2, 3],
    stars: [null, "3", "1"],
    tags: [["b"], ["it's", "b"], ["it's"]],
    "who.mood": ["glad", "sad", "glad"],
    partition: ["test", "train", "train"],
  });
  expect(types.stars).toBe("text");
  expect(said).toContain('"stars" is missing in 1 row marked -1.');
  expect((await contentOf(await readFiles(files, { decode: false }))).values.stars).toEqual([-1, 2, 0]);
});

test("numbers stay in every shard if one of them has no class", async () => {
  const shard = (label: number) =>
    parquet(`SELECT ${label + 10} AS id, ${label} AS label`, { label: classes("a", "b") });
  const { values, said } = await contentOf(
    await readFiles({ "test.parquet": await shard(2), "train.parquet": await shard(1) }),
  );
  expect(values.label).toEqual([2, 1]);
  expect(said).toContain("no class has the number 2");
});

test("images and clips become files, outside the dataset's folder and without the names that tell their labels", async () => {
  const [dark, light, beep] = [bitmap(Array(256).fill(0)), bitmap(Array(256).fill(250)), wave([1, 200, 1])];
  const rows = [
    `(${stored(dark, "dark/1.bmp")}, ${stored(beep, "a.wav")}, 1)`,
    "(NULL, NULL, 2)",
    `(${stored(light, "light/1.bmp")}, NULL, 3)`,
  ];
  const select = `SELECT *, 'x'::BLOB AS secret, [picture] AS frames FROM (VALUES ${rows}) AS t(picture, sound, id)`;
  const dataset = await readFiles({ "train.parquet": await parquet(select), "README.md": "Tiles." });
  const { values, types } = await contentOf(dataset);
  expect(types).toEqual({ picture: "image", sound: "audio", id: "integer" });
  const contents = (paths: unknown[] = []) =>
    Promise.all(paths.map((path) => path && readFile(join(dataset.root, String(path)))));
  expect(await contents(values.picture)).toEqual([dark, null, light]);
  expect(await contents(values.sound)).toEqual([beep, null, null]);
  expect(JSON.stringify(values)).not.toMatch(/dark|light/);
  expect(await listFiles(dataset.path)).toEqual(["README.md", "train.parquet"]);
  expect(await listFiles(dataset.root)).toContain("README.md");
});

test("a table in a second format counts once, however that spells its values", async () => {
  const shard = (id: number) => parquet(`SELECT ${id} AS id, true AS sold, [1, 2] AS sizes`);
  const shards = {
    "data/train-00000-of-00002.parquet": await shard(1),
    "data/train-00001-of-00002.parquet": await shard(2),
  };
  const copy = await readFiles({ ...shards, "csv/train.csv": "id,sold,sizes\n1,True,[1 2]\n2,True,[1 2]\n" });
  expect(copy).toMatchObject({ tables: [{ rows: 2 }], skipped: [{ file: "csv/train.csv" }] });
  const other = await readFiles({ ...shards, "csv/train.csv": "id,sold,sizes\n3,true,[1]\n4,true,[1]\n" });
  expect(other).toMatchObject({ tables: [{ rows: 4 }], skipped: [] });
});
