import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { z } from "zod";
import { isMediaKind } from "../../intake/media/kinds.ts";
import { isCompetition } from "../../intake/types.ts";
import { readJson, writeAtomic, writeJson } from "../../runtime/files.ts";
import { sum } from "../../runtime/statistics.ts";
import { hashTaskFiles } from "../hashes.ts";
import { type Modality, type Scoring, TASK_FILES, TASK_FORMAT, type TaskSpec } from "../schema.ts";
import type { BuildContext } from "./context.ts";
import type { Published } from "./description.ts";
import type { Field } from "./fields.ts";

/** `private/build.json`: what a rebuild needs besides the recipe. It is the only file that names a path on this machine. */
export const buildRecordSchema = z.object({
  format: z.literal(1),
  dataset: z.string(),
  /** The same path, from the task's folder. It finds a dataset that has been moved along with its tasks. */
  datasetFromTask: z.string().optional(),
  options: z.object({
    delimiter: z.string().optional(),
    decimal: z.enum([".", ","]).optional(),
    dateOrder: z.enum(["dmy", "mdy"]).optional(),
    encoding: z.string().optional(),
    header: z.boolean().optional(),
    skipRows: z.number().optional(),
    missing: z.array(z.string()).optional(),
    decode: z.boolean(),
  }),
  /** Set if the dataset was read as a competition's folder. A task built without it must be rebuilt without it. */
  competition: z.literal(true).optional(),
  /** The version of the rules that the dataset was read by. */
  intakeVersion: z.number().default(1),
  seed: z.number(),
  maxRows: z.number().optional(),
  maxBytes: z.number().optional(),
});

/** Where a task's dataset is now. Where it cannot be found, this is where it was. */
export function datasetOf(task: string, record: { dataset: string; datasetFromTask?: string }): string {
  const moved = record.datasetFromTask === undefined ? undefined : resolve(task, record.datasetFromTask);
  return moved && !existsSync(record.dataset) && existsSync(moved) ? moved : record.dataset;
}

/** Records where the dataset lies from `place`, which a draft is about to be moved to. */
export async function recordPlace(draft: string, place: string, dataset?: string): Promise<void> {
  const file = join(draft, TASK_FILES.build);
  const record = await readJson(file, buildRecordSchema);
  const path = dataset ?? record.dataset;
  await writeJson(file, buildRecordSchema.parse({ ...record, dataset: path, datasetFromTask: relative(place, path) }));
}

export type BuildSettings = Pick<z.infer<typeof buildRecordSchema>, "seed" | "maxRows" | "maxBytes"> &
  Pick<TaskSpec, "authors">;

/** Completes a published task with its recipe, its code and `task.json`. */
export async function recordTask(
  { dataset, recipe }: BuildContext,
  published: Published,
  settings: BuildSettings,
  folder: string,
): Promise<void> {
  if (recipe.source.kind === "script") await writeAtomic(join(folder, TASK_FILES.prepare), recipe.source.code);
  if (recipe.customMetric) await writeAtomic(join(folder, TASK_FILES.metric), recipe.customMetric.code);
  await writeJson(join(folder, TASK_FILES.recipe), recipe);
  const competition = isCompetition(dataset.layout) || undefined;
  const { path, options, intakeVersion } = dataset;
  const build = { ...settings, format: 1, dataset: path, options, competition, intakeVersion };
  await writeJson(join(folder, TASK_FILES.build), buildRecordSchema.parse(build));

  const media = mediaSpec(published.features);
  const sideTables = published.sideTables.map(({ spec }) => spec);
  const spec: TaskSpec = {
    format: TASK_FORMAT,
    id: recipe.id,
    title: recipe.description.title,
    ...scoringSpec(published.scoring),
    split: published.split,
    equalByChance: published.equalByChance,
    modality: media[0]?.kind ?? modalityOf(published),
    ...(media.length > 0 && { media }),
    knownColumns: recipe.knownColumns,
    ...(sideTables.length > 0 && { sideTables }),
    rows: published.rows,
    source: {
      dataset: dataset.name,
      licence: dataset.card?.licence,
      credit: dataset.card?.credit,
      origin: dataset.origin,
      files: dataset.files,
    },
    authors: settings.authors,
    hashes: await hashTaskFiles(folder),
  };
  await writeJson(join(folder, TASK_FILES.spec), spec);
}

/** What task.json stores of a scoring. The rest is worked out when the task is loaded. */
export function scoringSpec({ prediction: _, submissionColumns: __, ...stored }: Scoring) {
  return stored;
}

export function mediaSpec(features: Field[]): NonNullable<TaskSpec["media"]> {
  return features.flatMap(({ name, type }) => (isMediaKind(type) ? { column: name, kind: type } : []));
}

/** Texts carry a task if they say more of a row than its other columns do, each of which counts as this many words. */
const WORDS_PER_COLUMN = 2;

function modalityOf({ sideTables, features, scoring, split }: Published): Modality {
  if (sideTables.length > 0) return "multi-table";
  const others = features.filter(({ prose }) => !prose).length;
  const mostlyText = sum(features.map(({ words }) => words)) > WORDS_PER_COLUMN * others;
  if (scoring.prediction === "text" || scoring.kind !== undefined || mostlyText) return "text";
  return split.kind === "time" ? "time-series" : "tabular";
}
