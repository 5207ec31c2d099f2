import { execFileSync } from "node:child_process";
import { chmod } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { needsSandbox } from "../support/executor.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { machineWithSmi } from "./gpu-machine.ts";
import { open, pythonWith, runOn } from "./sandbox-jobs.ts";

/** A PATH whose bubblewrap runs where part of /proc is covered, as NVIDIA's runtime leaves it, so the kernel refuses a new one. */
async function containerPath(): Promise<string> {
  const real = execFileSync("sh", ["-c", "command -v bwrap"], { encoding: "utf8" }).trim();
  const container = `${real} --unshare-user --die-with-parent --dev-bind / / --tmpfs /proc/driver`;
  const folder = await writeFiles(await tempFolder(), { bwrap: `#!/bin/sh\nexec ${container} ${real} "$@"\n` });
  await chmod(join(folder, "bwrap"), 0o755);
  return `${folder}:${process.env.PATH}`;
}

const LOOK = `
import os
def is_open(number):
    try: return bool(os.fstat(number))
    except OSError: return False
print(sorted(os.listdir("/proc")), sorted(os.listdir("/proc/self")), list(filter(is_open, range(1024))), os.getppid())
`;
const HOARD = `
import os, time
if os.fork() == 0:
    if os.fork() == 0:
        hoard = b"x" * (120 << 20)
        time.sleep(60)
    os._exit(0)
time.sleep(60)
`;

needsSandbox.describe("where no new /proc can be mounted", () => {
  describe.each(["warm", "cold"])("%s", (backend) => {
    test("a script is confined, sees no process, and is held to its limits", async () => {
      const env = { ...process.env, PATH: await containerPath() };
      const { executor, events } = open({ env, python: await pythonWith(), cold: backend === "cold" });
      expect(await runOn(executor, LOOK, { limits: { memoryMb: 60, processes: 1 } })).toMatchObject({
        confined: true,
        output: "['cpuinfo', 'meminfo', 'self'] ['exe', 'maps'] [0, 1, 2] 1\n",
      });
      expect(events).toContainEqual({ type: "sandbox-ready", backend });
      // Nothing of the host's is counted against it, and its orphan is.
      const limits = { memoryMb: 60, processes: 3 };
      expect((await runOn(executor, "import time; time.sleep(0.3)", { limits })).outcome).toBe("finished");
      expect((await runOn(executor, HOARD, { limits })).outcome).toBe("out-of-memory");
    });
  });

  test("the pinned libraries work, in several processes", async () => {
    const { executor } = open({ env: { ...process.env, PATH: await containerPath() } });
    const code = `
import multiprocessing, lightgbm, numpy
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import cross_val_score
from sklearn.cluster import KMeans
rows = numpy.arange(200.0).reshape(-1, 1)
lightgbm.LGBMRegressor(n_estimators=2, verbose=-1).fit(rows, rows[:, 0])
KMeans(2).fit(rows)
cross_val_score(RandomForestRegressor(2), rows, rows[:, 0], cv=2, n_jobs=2)
with multiprocessing.get_context("fork").Pool(2) as pool: print(pool.map(abs, [-1, -2]))
`;
    expect(await runOn(executor, code)).toMatchObject({ outcome: "finished", output: "[1, 2]\n", confined: true });
  });

  test("--no-sandbox gives up the sandbox only to keep a GPU", async () => {
    const env = await machineWithSmi(undefined, await containerPath());
    const options = { env, python: await pythonWith(), allowUnconfined: true };
    expect(await open(options).executor.describe()).toMatchObject({ confined: false, gpu: {} });
    expect(await open({ ...options, gpus: "none" }).executor.describe()).toMatchObject({ confined: true });
    const { executor } = open({ ...options, allowUnconfined: false });
    expect(await runOn(executor, "pass")).toMatchObject({ outcome: "finished", confined: true });
  });
});
