import { readFile, symlink } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openAllocator } from "../../runtime/sandbox/allocation.ts";
import { openExecutor } from "../../runtime/sandbox/executor.ts";
import { openWeights } from "../../runtime/sandbox/weights.ts";
import { needsSandbox } from "../support/executor.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { open, pythonWith, runOn } from "./sandbox-jobs.ts";

describe.runIf(process.platform === "linux")("cores", () => {
  // No machine has these cores, so no other process claims them.
  const four = [0, 1, 2, 3].map((core) => process.pid * 100_000 + core);

  test("are divided among workers, and shared in turn where there are too few", async () => {
    const allocator = openAllocator(8, [], four);
    const taken = await Promise.all(Array.from({ length: 8 }, allocator.take));
    expect(taken.flatMap(({ cores }) => cores)).toEqual([...four, ...four]);
    for (const allocation of taken) allocation[Symbol.dispose]();
    using lone = await openAllocator(1, [], four).take();
    expect(lone.cores).toEqual(four);
  });

  test("that another executor's script is on are taken last, and never one's own", async () => {
    const [ours, theirs] = [openAllocator(2, [], four), openAllocator(2, [], four)];
    using rival = await theirs.take();
    using first = await ours.take();
    using second = await ours.take();
    expect([rival.cores, first.cores, second.cores]).toEqual([four.slice(0, 2), four.slice(2), four.slice(0, 2)]);
  });

  test("hold a script and its children", async () => {
    const workers = availableParallelism();
    const { executor } = open({ workers, python: await pythonWith(), allowUnconfined: true });
    const code = "import os; os.system('grep Cpus_allowed_list /proc/self/status')";
    const executions = await Promise.all(Array.from({ length: workers }, () => runOn(executor, code)));
    expect(new Set(executions.map(({ output }) => output)).size).toBe(workers);
  });
});

describe("weights", () => {
  needsSandbox.describe("with bubblewrap", () => {
    test.each([false, true])("are read-only, with libraries offline (cold: %s)", async (cold) => {
      const weights = await writeFiles(await tempFolder(), { "net/model.bin": "trained", ".cache/lock": "" });
      await symlink("net/model.bin", join(weights, "latest"));
      const { executor } = open({ weights, cold, python: await pythonWith() });
      expect((await executor.describe()).weights).toEqual(["weights/latest", "weights/net/model.bin"]);
      const code = `
import os
print(open("weights/latest").read(), os.environ["HF_HUB_OFFLINE"])
open("weights/latest", "w")`;
      expect((await runOn(executor, code)).output).toMatch(/^trained 1\n.*Read-only file system/s);
      expect(await readFile(join(weights, "latest"), "utf8")).toBe("trained");
    });
  });

  test("are refused if missing, if they would show answers, or if they would dangle", async () => {
    const files = { "tasks/a/task.json": "{}", "tasks/a/private/nets/x": "", "nets/private/x": "", "blobs/1": "" };
    const folder = await writeFiles(await tempFolder(), files);
    expect(() => openExecutor({ weights: join(folder, "absent") })).toThrow(/no such folder/);
    expect(() => openWeights(join(folder, "blobs/1"))).toThrow(/no such folder/);
    expect(() => openWeights(join(folder, "tasks"))).toThrow(/holds a task's private data/);
    expect(() => openWeights(join(folder, "tasks/a/private/nets"))).toThrow(/lies in a task's private data/);
    expect(openWeights(join(folder, "nets")).files).toEqual(["weights/private/x"]);
    await symlink("../blobs/1", join(folder, "nets/model"));
    expect(() => openWeights(join(folder, "nets"))).toThrow(/model is a link/);
  });
});

needsSandbox.describe("with bubblewrap", () => {
  test.each([
    ["hidden in a warm sandbox", {}, "[] [] hidden"],
    ["hidden in a cold sandbox", { cold: true }, "[] [] hidden"],
    ["there without one", { env: { PATH: "" } }, "['iris.csv'] ['iris.csv'] cars"],
  ])("datasets that come with packages are %s", async (_, options, expected) => {
    const python = await pythonWith({
      "sklearn/datasets/data/iris.csv": "flowers",
      "statsmodels/datasets/cars/cars.csv": "cars",
      "statsmodels/datasets/cars/data.py": "",
    });
    const code = `
import os, sys, statsmodels.datasets.cars.data
site = next(path for path in sys.path if path.endswith("site-packages"))
other = site.replace("/lib/", "/lib64/") if os.path.exists(f"{sys.prefix}/lib64") else site
try: cars = open(f"{site}/statsmodels/datasets/cars/cars.csv").read() or "hidden"
except OSError: cars = "hidden"
print(*(os.listdir(f"{root}/sklearn/datasets/data") for root in (site, other)), cars, end="")`;
    const { output } = await runOn(open({ ...options, python }).executor, code, { trusted: true });
    expect(output).toBe(expected);
  });
});
