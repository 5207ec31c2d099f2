// split.json: which tasks are for training and which for evaluation. Its paths are stored relative to it.
import { dirname, relative, resolve } from "node:path";
import { z } from "zod";
import { readJson, writeJson } from "../../runtime/files.ts";
import { fingerprintSchema } from "../factory/folder.ts";

export const SPLIT_FILE = "split.json";

const sideSchema = z.enum(["training", "evaluation"]);
export type Side = z.infer<typeof sideSchema>;

const memberSchema = z.object({ path: z.string(), id: z.string(), dataset: z.string() });
export type Member = z.infer<typeof memberSchema>;

const manifestSchema = z.object({
  format: z.literal(1),
  seed: z.number(),
  evaluationFraction: z.number(),
  training: z.array(memberSchema),
  evaluation: z.array(memberSchema),
  leftOut: z.array(memberSchema.extend({ reason: z.string() })),
  /** Every source ever placed. Data that was trained on stays out of evaluation even after its tasks are deleted. */
  sources: z.array(z.object({ side: sideSchema, fingerprint: fingerprintSchema })),
});

type Manifest = Omit<z.infer<typeof manifestSchema>, "format">;

export type TaskSets = Pick<Manifest, "training" | "evaluation" | "leftOut"> & { manifest: string };

/** Serving needs only the paths, so it accepts a split that a user has written with nothing else. */
const pathsSchema = z.array(memberSchema.pick({ path: true }));
const setsSchema = manifestSchema.pick({ format: true }).extend({ training: pathsSchema, evaluation: pathsSchema });

function withPaths(manifest: Manifest, convert: (path: string) => string): Manifest {
  const converted = <Entry extends Member>(member: Entry) => ({ ...member, path: convert(member.path) });
  return {
    ...manifest,
    training: manifest.training.map(converted),
    evaluation: manifest.evaluation.map(converted),
    leftOut: manifest.leftOut.map(converted),
  };
}

export function writeManifest(file: string, manifest: Manifest): Promise<void> {
  return writeJson(file, { format: 1, ...withPaths(manifest, (path) => relative(dirname(file), path)) });
}

/** With absolute paths. */
export async function readManifest(file: string): Promise<Manifest> {
  return withPaths(await readJson(file, manifestSchema), (path) => resolve(dirname(file), path));
}

/** The absolute paths of one set's tasks. */
export async function readTaskSet(file: string, side: Side): Promise<string[]> {
  return (await readJson(file, setsSchema))[side].map(({ path }) => resolve(dirname(file), path));
}
