// A measured `generate`. Its folder holds tasks/, datasets.txt, measured.json and, once a sample is drawn, sample.json.
import { writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { execa } from "execa";
import { z } from "zod";
import type { GenerateResult } from "../../api/index.ts";
import { readJson, readJsonIfPresent, writeAtomic, writeJson } from "../../runtime/files.ts";
import { buildRecordSchema, datasetOf } from "../../task/build/record.ts";
import { TASK_FILES } from "../../task/schema.ts";
import { meterTree } from "./meter.ts";

const CLI = fileURLToPath(new URL("../../cli/bin.js", import.meta.url));
const METER_MS = 1000;

const runSchema = z.object({
  format: z.literal(1),
  datasets: z.array(z.string()),
  flags: z.array(z.string()),
  /** Of all the commands that the run has taken. */
  cost: z.object({ seconds: z.number(), cpuSeconds: z.number(), peakMb: z.number(), nodePeakMb: z.number() }),
  result: z.custom<GenerateResult>().optional(),
});
type Run = z.infer<typeof runSchema>;
export type FinishedRun = Run & { result: GenerateResult };

const runFile = (out: string) => join(out, "measured.json");
export const sampleFile = (out: string) => join(out, "sample.json");

/** A run that has ended is repeated only to try again what a fault or the spending cap left undone. */
export async function measureRun(datasets: string[], out: string, flags: string[]): Promise<FinishedRun> {
  const earlier = await readJsonIfPresent(runFile(out), runSchema);
  if (earlier && !isDeepStrictEqual([earlier.datasets, earlier.flags], [datasets, flags])) {
    throw new Error(`${out} holds a run of other datasets or flags. Choose another folder.`);
  }
  const { cost: before = { seconds: 0, cpuSeconds: 0, peakMb: 0, nodePeakMb: 0 }, result } = earlier ?? {};
  const run: Run = { format: 1, datasets, flags, cost: { ...before } };
  if (result && !result.budgetReached && result.rejected.every(({ cause }) => cause !== "fault"))
    return { ...run, result };

  const list = join(out, "datasets.txt");
  await writeAtomic(list, datasets.map((path) => `"${path}"\n`).join(""));
  const started = performance.now();
  const command = [CLI, "generate", "--from", list, "--out", join(out, "tasks"), "--json", ...flags];
  const generating = execa(process.execPath, command, { stderr: "inherit", reject: false });
  function meter(): void {
    const { cpuSeconds, memoryMb, rootPeakMb } = meterTree(generating.pid ?? -1);
    run.cost = {
      seconds: before.seconds + (performance.now() - started) / 1000,
      cpuSeconds: Math.max(run.cost.cpuSeconds, before.cpuSeconds + cpuSeconds),
      peakMb: Math.max(run.cost.peakMb, memoryMb),
      nodePeakMb: Math.max(run.cost.nodePeakMb, rootPeakMb),
    };
    // Written as it goes, so that the cost of a command that is killed still counts.
    writeFileSync(runFile(out), JSON.stringify(run));
  }
  const timer = setInterval(meter, METER_MS);
  const { stdout } = await generating.finally(() => clearInterval(timer));
  meter();
  const printed = JSON.parse(stdout || "{}");
  if (!printed.funnel) throw new Error(`generate did not finish. Repeat the command to continue it.\n${stdout}`);
  await writeJson(runFile(out), { ...run, result: printed });
  return { ...run, result: printed };
}

/** The part of a run that came from some of its datasets, each of which goes by its name in the corpus. */
export interface Chosen {
  out: string;
  datasets: string[];
  tasks: { id: string; path: string; dataset: string; targets: string[] }[];
}

export async function readRun(out: string, isChosen: (dataset: string) => boolean): Promise<Chosen> {
  const { datasets, result } = await readJson(runFile(out), runSchema);
  if (!result) throw new Error(`The run in ${out} has not finished. Repeat its command.`);
  const tasks: Chosen["tasks"] = [];
  for (const { id, targets } of result.tasks) {
    const path = resolve(out, "tasks", id);
    const dataset = basename(datasetOf(path, await readJson(join(path, TASK_FILES.build), buildRecordSchema)));
    if (isChosen(dataset)) tasks.push({ id, path, dataset, targets });
  }
  return { out, datasets: datasets.map((path) => basename(path)).filter(isChosen), tasks };
}
