import { join } from "node:path";
import { expect, test } from "vitest";
import { readTaskTable } from "../../task/grading/read-table.ts";
import { distinctTargetValues } from "../../task/load.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

const fileOf = async (content: string) => join(await writeFiles(await tempFolder(), { "a.csv": content }), "a.csv");

test("a task's file is standard CSV, whatever its cells look like", async () => {
  const path = await fileOf('id,a;b|c\n1, x;y|z\n2, u;v|w\n3,"1,5"\n');
  const values = [" x;y|z", " u;v|w", "1,5"];
  expect(await readTaskTable(path, ["id"])).toMatchObject({
    header: ["id", "a;b|c"],
    rows: values.map((value, row) => [`${row + 1}`, value]),
    decimal: ".",
  });
  const train = await fileOf("id,a|b|c\n1,x|y|z\n2,u|v|w\n");
  expect((await distinctTargetValues(train, ["a|b|c"])).sort()).toEqual(["u|v|w", "x|y|z"]);
});

test("one that a person saved in another way is still read", async () => {
  expect(await readTaskTable(await fileOf("id;y\n1;0,5\n"), ["id", "y"])).toMatchObject({
    rows: [["1", "0,5"]],
    decimal: ",",
  });
});
