import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { generate, type HeldoutEvent, verify } from "../../api/index.ts";
import { shopFolder } from "../support/datasets.ts";
import { tempFolder } from "../support/folders.ts";
import { regressionTask } from "../support/tasks.ts";

const UNKNOWN_GPU = { kind: "input", code: "unknown-gpu", shared: true };

test("generate with a GPU that is not there is a usage error, and rejects no dataset", async () => {
  const [datasets, out] = [[await shopFolder("north"), await shopFolder("south")], await tempFolder()];
  const events: HeldoutEvent["type"][] = [];
  const generating = generate(datasets, { out, gpus: "9", workers: 1, onEvent: ({ type }) => events.push(type) });
  await expect(generating).rejects.toMatchObject(UNKNOWN_GPU);
  expect(events.filter((type) => type === "dataset-started" || type === "task-rejected")).toEqual(["dataset-started"]);
  expect(existsSync(join(out, "index.json"))).toBe(false);
});

test("verify with a GPU that is not there is a usage error, and stores no verdict", async () => {
  const task = await regressionTask(await tempFolder());
  await expect(verify(task, { gpus: "9", write: true })).rejects.toMatchObject(UNKNOWN_GPU);
  expect(existsSync(join(task, "private/verification.json"))).toBe(false);
});
