import { cp, readFile, rm, truncate, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { compare, exportTasks, grade, solve } from "../../api/index.ts";
import { runArena } from "../../arena/arena.ts";
import { localRunner } from "../../arena/play/runner.ts";
import { writeAtomic, writeJson } from "../../runtime/files.ts";
import { builtinEngineer } from "../../solver/engineers/builtin/index.ts";
import { rememberedHash } from "../../task/hash-cache.ts";
import { hashTaskFiles, requireUnchanged } from "../../task/hashes.ts";
import { loadTask } from "../../task/load.ts";
import { TASK_FILES } from "../../task/schema.ts";
import { prepareTask } from "../../training/environment/prepared-task.ts";
import { slopeTask } from "../solver/fixtures.ts";
import { slopeExecutor } from "../solver/slope-runs.ts";
import { tempFolder } from "../support/folders.ts";

async function hashedTask() {
  const { path, spec } = await slopeTask();
  await writeJson(join(path, TASK_FILES.spec), { ...spec, hashes: await hashTaskFiles(path) });
  return loadTask(path);
}

test("a task whose train.csv was cut short is refused by that name, wherever it is used", async () => {
  const task = await hashedTask();
  const { path } = task;
  const train = join(path, TASK_FILES.train);
  await writeFile(train, `${(await readFile(train, "utf8")).split("\n").slice(0, 100).join("\n")}\n`);
  const out = await tempFolder();
  const message = expect.stringContaining("public/train.csv has changed");
  const uses = [
    () => solve(path, { out }),
    () => compare(path, { out, model: "local/unused", strategies: ["default", "aide"] }),
    () => grade(path, join(path, TASK_FILES.sample)),
    () => exportTasks(path, { out, format: "harbor" }),
    () => prepareTask(path, { executor: slopeExecutor, folder: out, seed: 0, scriptSeconds: 1 }),
  ];
  for (const use of uses) await expect(use()).rejects.toMatchObject({ code: "task-changed", message });

  const contestants = ["a", "b"].map((name) => ({ name, engineer: builtinEngineer("constant") }));
  const report = await runArena([task], contestants, localRunner(slopeExecutor), { folder: out, seeds: [0], steps: 1 });
  expect(report).toMatchObject({ tasks: 0, warnings: expect.arrayContaining([message]) });
});

test("a copy without public/ can only grade", async () => {
  const task = await hashedTask();
  await rm(join(task.path, TASK_FILES.public), { recursive: true });
  await requireUnchanged(task, { grading: true });
  await expect(requireUnchanged(task)).rejects.toThrow("public/description.md is missing");
});

test("a large folder is read once, and again in a copy or once a file of it is touched", async () => {
  vi.stubEnv("HELDOUT_HOME", await tempFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
  const [folder, copy] = [await tempFolder(), await tempFolder()];
  const file = join(folder, "clip.wav");
  const age = (seconds: number) => utimes(file, seconds, seconds);
  let reads = 0;
  const readsOf = (path: string) => rememberedHash(path, async () => String(++reads));

  await writeAtomic(file, new Uint8Array(6 << 20));
  await age(1000);
  expect([await readsOf(folder), await readsOf(folder)]).toEqual(["1", "1"]);
  await cp(folder, copy, { recursive: true, preserveTimestamps: true });
  expect(await readsOf(copy)).toBe("2");
  await truncate(file, 5 << 20);
  await age(1000);
  expect(await readsOf(folder)).toBe("3");
  await age(2000);
  expect([await readsOf(folder), await readsOf(folder)]).toEqual(["4", "4"]);
});
