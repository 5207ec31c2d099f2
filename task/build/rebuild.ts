import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { readDataset } from "../../intake/dataset.ts";
import type { Dataset } from "../../intake/types.ts";
import { readJson, scratchFolder, sha256 } from "../../runtime/files.ts";
import { removeTree } from "../../runtime/runs/leftovers.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";
import { KINDS } from "../kinds/index.ts";
import { type Recipe, recipeSchema } from "../recipe.ts";
import { TASK_FILES, taskSpecSchema } from "../schema.ts";
import { cannotDisguise, writeTwin } from "../twin/write.ts";
import { type BuildOptions, type Built, buildTask } from "./build.ts";
import { buildRecordSchema, datasetOf } from "./record.ts";

interface RebuildOptions {
  /** May be the task's own folder. */
  into: string;
  executor: Executor;
  /** Where the dataset is now, if not where it was. */
  datasetPath?: string;
  /** The dataset, if it has been read already. */
  read?: Dataset;
  signal?: AbortSignal;
}

type SourceMissing = { ok: false; sourceMissing: string };

/** Builds a task again from its recipe and code, edits included. */
export async function rebuildTask(taskFolder: string, options: RebuildOptions): Promise<Built | SourceMissing> {
  const { id, twin } = await readJson(join(taskFolder, TASK_FILES.spec), taskSpecSchema);
  if (!twin) return withSource(taskFolder, options, buildTask);
  // A twin holds its original's recipe, so that is built first.
  await mkdir(dirname(resolve(options.into)), { recursive: true });
  await using scratch = await scratchFolder(dirname(resolve(options.into)));
  const built = await withSource(taskFolder, { ...options, into: join(scratch.path, "original") }, buildTask);
  if (!built.ok) return built;
  const written = await writeTwin(built.task, options.into, id);
  return "reason" in written ? { ok: false, defects: [cannotDisguise(written)] } : { ...built, task: written };
}

/** Reads a task's dataset again, and calls `work` with what the task was built from. */
export async function withSource<Result>(
  taskFolder: string,
  { into, executor, signal, datasetPath, read }: RebuildOptions,
  work: (dataset: Dataset, recipe: Recipe, options: BuildOptions) => Promise<Result>,
): Promise<Result | SourceMissing> {
  const absent = [TASK_FILES.recipe, TASK_FILES.build]
    .map((file) => join(taskFolder, file))
    .find((path) => !existsSync(path));
  if (absent !== undefined) return { ok: false, sourceMissing: `There is no ${absent}.` };
  const record = await readJson(join(taskFolder, TASK_FILES.build), buildRecordSchema);
  const { options, intakeVersion, seed, maxRows, maxBytes } = record;
  const path = datasetPath ?? datasetOf(taskFolder, record);
  if (!existsSync(path)) return { ok: false, sourceMissing: `Its dataset is no longer at ${path}.` };
  const { authors, hashes } = await readJson(join(taskFolder, TASK_FILES.spec), taskSpecSchema);
  const recipe = await editedRecipe(taskFolder, hashes);
  const settings = { folder: into, seed, maxRows, maxBytes, authors, executor, signal };

  const parent = dirname(resolve(into));
  await mkdir(parent, { recursive: true });
  if (read) return work(read, recipe, settings);
  const workFolder = await mkdtemp(join(parent, ".intake-"));
  try {
    const ignoreLayout = !record.competition;
    const dataset = await readDataset(path, {
      ...options,
      kinds: KINDS,
      intakeVersion,
      ignoreLayout,
      workFolder,
      signal,
    });
    return await work(dataset, recipe, settings);
  } finally {
    await removeTree(workFolder);
  }
}

/** Code is stored twice, in the recipe and as a file. The file wins if it has changed since the task was built. */
async function editedRecipe(taskFolder: string, hashes: Record<string, string> = {}): Promise<Recipe> {
  const recipe = await readJson(join(taskFolder, TASK_FILES.recipe), recipeSchema);
  const scripts = [
    [TASK_FILES.prepare, recipe.source.kind === "script" ? recipe.source : undefined],
    [TASK_FILES.metric, recipe.customMetric],
  ] as const;
  for (const [file, script] of scripts) {
    if (script === undefined || !existsSync(join(taskFolder, file))) continue;
    const code = await readFile(join(taskFolder, file), "utf8");
    if (sha256(code) !== hashes[file]) script.code = code;
  }
  return recipe;
}
