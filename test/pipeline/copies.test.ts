import { expect, test } from "vitest";
import { builtinRefactor } from "../../pipeline/builtin/refactor.ts";
import { readJson } from "../../runtime/files.ts";
import { recipeSchema } from "../../task/recipe.ts";
import { splitGate } from "../../verifier/split/index.ts";
import { build, datasetOf, rowsOf } from "../task/recipes.ts";
import { codes, runGate } from "../verifier/fixtures.ts";

test("near copies are dropped from both sides, and no other row moves", async () => {
  const originals = rowsOf(600, (_, random) => ({ a: random(), b: random(), c: random(), d: random(), y: random() }));
  const jittered = originals
    .slice(0, 300)
    .map((row) => ({ ...row, ...Object.fromEntries([..."abcd"].map((name) => [name, Number(row[name]) + 1e-4])) }));
  const dataset = await datasetOf({ "data.csv": [...originals, ...jittered] });
  const before = await build(dataset);
  const { defects } = await runGate(splitGate, before.task.path);
  expect(codes(defects)).toEqual(["nearly-repeated-rows"]);

  const recipe = await readJson(`${before.task.path}/private/recipe.json`, recipeSchema);
  const request = { dataset, steering: {}, node: "", journalFolder: "" };
  const answer = await builtinRefactor.repair({ ...request, recipe, defects, warnings: [] });
  const after = await build(dataset, answer.ok ? answer.value.recipe : {});
  expect((await runGate(splitGate, after.task.path)).defects).toEqual([]);
  const labels = [...after.train, ...after.test].map(({ y }) => y);
  expect(new Set(labels).size).toBeGreaterThan(590);
  expect(labels.length).toBeLessThan(620);
  expect(before.test).toEqual(expect.arrayContaining(after.test));
});
