// What running a script costs beyond its own work, against a cold import of the usual libraries in the same run.
import { execFileSync } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { availableParallelism, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { ensurePython } from "../runtime/python/environment.ts";
import { openExecutor } from "../runtime/sandbox/executor.ts";

const IMPORTS = "import pandas, sklearn.ensemble, lightgbm";
const TARGET_RATIO = 1 / 20;

async function medianMs(repeats: number, work: () => unknown): Promise<number> {
  await work();
  const times: number[] = [];
  for (let repeat = 0; repeat < repeats; repeat++) {
    const started = performance.now();
    await work();
    times.push(performance.now() - started);
  }
  return times.sort((a, b) => a - b)[Math.floor(repeats / 2)] ?? Number.NaN;
}

const { python } = await ensurePython();
const folder = await mkdtemp(join(tmpdir(), "heldout-bench-"));
const coldImportMs = await medianMs(3, () => execFileSync(python, ["-c", IMPORTS]));
const executor = openExecutor();
try {
  await writeFile(join(folder, "test.csv"), "id\n1\n");
  const code = `${IMPORTS}, shutil\nshutil.copy("input/test.csv", "submission.csv")`;
  const job = { code, trusted: true, mounts: { input: folder }, outputs: ["submission.csv"], outFolder: folder };
  const jobMs = await medianMs(21, async () => {
    const { outcome, output } = await executor.run(job);
    if (outcome !== "finished") throw new Error(`The script ended with ${outcome}: ${output}`);
  });
  const { confined } = await executor.describe();
  const ratio = jobMs / coldImportMs;
  const machine = { cores: availableParallelism(), load: loadavg()[0], confined };
  console.log(JSON.stringify({ jobMs, coldImportMs, ratio, targetRatio: TARGET_RATIO, ...machine }, null, 2));
  if (ratio > TARGET_RATIO) process.exitCode = 1;
} finally {
  await executor.close();
  await rm(folder, { recursive: true });
}
