import { readFile } from "node:fs/promises";
import { z } from "zod";
import { countEach } from "../../pipeline/spread.ts";
import { readJson } from "../../runtime/files.ts";
import { type Chosen, sampleFile } from "./run.ts";

const verdictSchema = z.object({
  packet: z.coerce.string().transform((packet) => packet.padStart(3, "0")),
  sound: z.boolean(),
  faults: z.array(z.string()).default([]),
  reason: z.string().default(""),
});
const sampleSchema = z.object({ packets: z.record(z.string(), z.string()) });

const share = (part: number, all: number) => `${part} of ${all} (${((100 * part) / (all || 1)).toFixed(1)}%)`;

/** Of the latest sample. A task is sound only if it was reviewed, and no reviewer found otherwise. */
export async function scoreVerdicts({ out }: Chosen, files: string[]): Promise<string> {
  const { packets } = await readJson(sampleFile(out), sampleSchema);
  const lines = (await Promise.all(files.map((file) => readFile(file, "utf8")))).flatMap((text) => text.split("\n"));
  const verdicts = lines.filter((line) => line.trim()).map((line) => verdictSchema.parse(JSON.parse(line)));
  const stray = verdicts.find(({ packet }) => !(packet in packets));
  if (stray) throw new Error(`The sample has no packet ${stray.packet}.`);

  const names = Object.keys(packets).sort();
  const unreviewed = names.filter((name) => verdicts.every(({ packet }) => packet !== name));
  const objections = verdicts.filter(({ sound }) => !sound);
  const unsound = new Set(objections.map(({ packet }) => packet));
  const faults = Object.entries(countEach(objections.flatMap((verdict) => verdict.faults)));
  return [
    ...objections.map(({ packet, faults, reason }) => `  ${packets[packet]} (${faults.join(", ")}): ${reason}`),
    ...(unreviewed.length > 0 ? [`Not reviewed, so not counted as sound: ${unreviewed.join(", ")}`] : []),
    `Faults: ${faults.map(([fault, count]) => `${fault} ${count}`).join(", ") || "none"}`,
    `Sound: ${share(names.length - unreviewed.length - unsound.size, names.length)}`,
  ].join("\n");
}

/** A dataset that the file leaves out, or gives an empty list, has no natural target. */
export async function scoreNaturalTargets({ datasets, tasks }: Chosen, file: string): Promise<string> {
  const natural = await readJson(file, z.record(z.string(), z.array(z.string())));
  const judged = datasets.filter((dataset) => natural[dataset]?.length);
  const misses = judged.flatMap((dataset) => {
    const wanted = natural[dataset] ?? [];
    const made = tasks.filter((task) => task.dataset === dataset).flatMap(({ targets }) => targets);
    if (made.some((target) => wanted.some((name) => name.toLowerCase() === target.toLowerCase()))) return [];
    return [`  ${dataset}: natural ${wanted.join(", ")}; made ${made.join(", ") || "nothing"}`];
  });
  const hits = share(judged.length - misses.length, judged.length);
  return [...misses, `Datasets with a task on a natural target: ${hits}`].join("\n");
}
