import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { stringify } from "csv-stringify/sync";
import { expect, test } from "vitest";
import { ratePath } from "../../arena/rating/rate.ts";
import { literal, openDatabase } from "../../runtime/sql.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

const BATTLES = ["model_a", "model_a", "tie (bothbad)", "model_b", "model_a", "tie"].map((winner, at) => ({
  model_a: "alder",
  model_b: at % 2 ? "birch" : "cedar",
  winner,
}));
const lines = (records: object[]) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

test("battles give the same ratings in any format, and a fault names its row", async () => {
  const records = BATTLES.map((battle) => ({ ...battle, turns: [{ role: "user" }], judge: { id: 1 } }));
  const folder = await writeFiles(await tempFolder(), {
    "a.csv": stringify(BATTLES, { header: true }),
    "a.json": JSON.stringify(records, null, 1),
    "a.jsonl": lines(records),
    "b.jsonl.gz": gzipSync(lines(records)),
    "bad.jsonl": lines([...BATTLES, { ...BATTLES[0], winner: "nobody" }]),
  });
  const database = await openDatabase(":memory:");
  const [from, to] = ["a.jsonl", "a.parquet"].map((name) => literal(join(folder, name)));
  await database.run(`COPY (FROM read_json(${from})) TO ${to}`).finally(() => database.close());

  const { ratings } = await ratePath(join(folder, "a.csv"));
  expect(ratings[0]?.contestant).toBe("alder");
  for (const name of ["a.json", "a.jsonl", "b.jsonl.gz", "a.parquet"])
    expect((await ratePath(join(folder, name))).ratings).toEqual(ratings);
  await expect(ratePath(join(folder, "bad.jsonl"))).rejects.toThrow(/row 7: the winner is "nobody"/);
});
