import { expect, test } from "vitest";
import { loadTask } from "../../task/load.ts";
import { columnsOf, openGateContext } from "../../verifier/context.ts";
import { sharedExecutor } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";
import { taskWith } from "./fixtures.ts";

test("a task of 2,000 columns loads in 200 MB", async () => {
  const rows = Array.from({ length: 30 }, (_, id) => ({
    id,
    ...Object.fromEntries(Array.from({ length: 1998 }, (_, at) => [`c${at}`, id * at])),
    y: id,
  }));
  const task = await loadTask(await taskWith({ train: rows.slice(0, 20), test: rows.slice(20) }));
  using context = await openGateContext(task, { executor: sharedExecutor(), workFolder: await tempFolder() });
  expect(await columnsOf(context.database, "train")).toHaveLength(2000);
  const held = "SELECT sum(memory_usage_bytes + temporary_storage_bytes) FROM duckdb_memory()";
  expect(await context.database.number(held)).toBeLessThan(200e6);
});
