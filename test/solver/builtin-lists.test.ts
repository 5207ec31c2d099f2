import { expect, test } from "vitest";
import { seededRandom } from "../../runtime/random.ts";
import { builtinEngineer } from "../../solver/engineers/builtin/index.ts";
import { search } from "../../solver/search/validation-search.ts";
import { loadTask } from "../../task/load.ts";
import { sharedExecutor } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";
import { writeTask } from "../support/tasks.ts";

test("the built-in engineer reads a vector by place, a series by its summary, and labels one by one", async () => {
  const random = seededRandom("lists");
  const rows = Array.from({ length: 540 }, (_, id) => {
    const vector = [random(), random(), random()];
    const series = Array.from({ length: 1 + (id % 5) }, random);
    const topics = [..."abcdefghijkl"].filter(() => random() < 0.4);
    const y = (vector[0] ?? 0) - (vector[2] ?? 0) + 1.5 * Math.max(...series) + 0.7 * +topics.includes("c");
    return { id, vector: vector.join("; "), series: series.join("; "), topics: topics.join("; "), y };
  });
  const spec = { targets: ["y"], metric: "r2" };
  const path = await writeTask(await tempFolder(), { spec, train: rows.slice(0, 500), test: rows.slice(500) });
  const options = { engineer: builtinEngineer("search"), executor: sharedExecutor(), folder: await tempFolder() };
  const { nodes } = await search(await loadTask(path), { ...options, steps: 1, seed: 0, folds: 1 });
  // Each of the three explains about a third.
  expect(nodes[0]?.validationScore).toBeGreaterThan(0.85);
});
