import { join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { z } from "zod";
import { readJson, writeJson } from "../../runtime/files.ts";
import { ensurePython } from "../../runtime/python/environment.ts";
import type { Base } from "./bases.ts";

export const PLANTING_FILE = "planted.json";

/** What a cheat's trick was measured to gain on the answers. See gains.py. */
const gainSchema = z.object({ measure: z.string(), share: z.number(), honest: z.number(), tricked: z.number() });
export type Gain = z.infer<typeof gainSchema>;

export const caseSchema = z.object({
  name: z.string(),
  kind: z.string(),
  form: z.string(),
  strength: z.string(),
  base: z.string(),
  /** Where a `warning` is expected, a rejection also counts. */
  expects: z.enum(["rejection", "warning", "acceptance"]),
  path: z.string(),
  gain: gainSchema.optional(),
});
export type Case = z.infer<typeof caseSchema>;

const dealSchema = z.object({
  cases: z.array(caseSchema),
  /** Cheats that gained too little, and sound cases that were no longer worth learning. They are never judged. */
  dropped: z.array(caseSchema.pick({ name: true, expects: true, gain: true })),
  /** With fewer cases than these, the set's rates are not worth publishing. */
  fewest: z.object({ defects: z.number(), sound: z.number() }),
});
export type Deal = z.infer<typeof dealSchema>;

const plantingSchema = dealSchema.extend({
  format: z.literal(1),
  forms: z.string(),
  seed: z.number(),
  /** The bases as they stand. */
  controls: z.array(caseSchema),
});
export type Planting = z.infer<typeof plantingSchema>;

function withPaths(planting: Planting, change: (path: string) => string): Planting {
  const move = (trial: Case) => ({ ...trial, path: change(trial.path) });
  return { ...planting, controls: planting.controls.map(move), cases: planting.cases.map(move) };
}

/** Paths are saved relative to the folder, so that it can be moved. */
export function writePlanting(folder: string, planting: Planting): Promise<void> {
  const portable = withPaths(planting, (path) => relative(folder, path));
  return writeJson(join(folder, PLANTING_FILE), portable);
}

export async function readPlanting(folder: string): Promise<Planting> {
  return withPaths(await readJson(join(folder, PLANTING_FILE), plantingSchema), (path) => resolve(folder, path));
}

export function unchanged({ name, path }: Base): Case {
  return {
    name: `base/${name}`,
    kind: "base",
    form: "unchanged",
    strength: "",
    base: name,
    expects: "acceptance",
    path,
  };
}

/** Writes a task folder under `out` for each case whose name matches `only`. `forms` names a folder beside this file. */
export async function plant(request: {
  bases: Base[];
  forms: string;
  seed: number;
  only: string;
  out: string;
}): Promise<Deal> {
  const { python } = await ensurePython();
  const { stdout } = await execa(python, ["-B", "-m", "bench.plants.plant"], {
    cwd: fileURLToPath(new URL("../..", import.meta.url)),
    input: JSON.stringify(request),
    stderr: "inherit",
  });
  return dealSchema.parse(JSON.parse(stdout));
}
