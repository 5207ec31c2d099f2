// Writes a task's twin: the same rows and problem, disguised so that remembering the source is of no help.
import { copyFile, rm } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { readJson, writeAtomic, writeJson } from "../../runtime/files.ts";
import { seededRandom } from "../../runtime/random.ts";
import { scoringSpec } from "../build/record.ts";
import { defineFinding, type Public } from "../finding.ts";
import { hashTaskFiles } from "../hashes.ts";
import { loadTask } from "../load.ts";
import { recipeSchema } from "../recipe.ts";
import { TASK_FILES, TASK_FORMAT, type Task, type TaskSpec } from "../schema.ts";
import { openCsv, tableFiles } from "../split/csv.ts";
import { linkFile } from "../split/stage.ts";
import { openWorkspace } from "../split/workspace.ts";
import { describeTwin, TWIN_TITLE } from "./describe.ts";
import { dataDigest, disguiseKey, twinId } from "./identity.ts";
import { writeTables } from "./rows.ts";
import { domainsOf, loadTables } from "./tables.ts";
import { unitsFor } from "./units.ts";
import { chooseDisguises, wholeFactor } from "./values.ts";

export const cannotDisguise = defineFinding("cannot-disguise", (f: { reason: Public }) => ({
  message: `The recipe now gives a task that can have no twin. ${f.reason}`,
  fix: "Undo the change to the recipe, or remove the twin.",
}));

function whyNoTwin({ spec, scoring }: Task): string | undefined {
  if (spec.media?.length)
    return "Its media files would be recognised, and cannot be changed without changing the problem.";
  if (spec.modality === "text" || scoring.prediction === "text" || scoring.kind !== undefined)
    return "Its text would be recognised, and cannot be changed without changing the problem.";
  if (scoring.prediction === "custom") return "Its metric is custom code, which reads the original's names and values.";
  const computed = spec.sideTables?.find(({ trainSql }) => trainSql !== undefined);
  return computed && `Its side table ${computed.file} is made by SQL that reads the original's names and values.`;
}

/**
 * Replaces `into` with the twin of a task that was built from a recipe, or says why there can be none. The same task gives
 * the same bytes.
 */
export async function writeTwin(
  original: Task,
  into: string,
  id = twinId(original),
): Promise<Task | { reason: string }> {
  const { spec, scoring } = original;
  const reason = whyNoTwin(original);
  if (reason) return { reason };
  const key = disguiseKey(original);
  const isNumber = scoring.prediction === "number";
  const units = isNumber ? unitsFor(scoring, wholeFactor(seededRandom(key, "target"))) : undefined;
  if (isNumber && !units) return { reason: `Its metric, ${scoring.metric}, needs the targets in their own units.` };

  const folder = resolve(into);
  const width = (await openCsv(join(original.path, TASK_FILES.train), "cell")).cells.length;
  const scratch = join(dirname(folder), `.${basename(folder)}.disguising`);
  await using workspace = await openWorkspace(scratch, width, tableFiles(original));
  const { database } = workspace;
  const tables = await loadTables(database, original);
  const disguises = await chooseDisguises(database, original, domainsOf(original, tables), key, units);
  await rm(folder, { recursive: true, force: true });
  const written = await writeTables({ database, original, tables, disguises, key }, folder);
  const recipe = await readJson(join(original.path, TASK_FILES.recipe), recipeSchema);
  const descriptions = await describeTwin(database, recipe, written);
  for (const file of [TASK_FILES.recipe, TASK_FILES.build])
    await copyFile(join(original.path, file), join(folder, file));

  const twin = { of: spec.id, digest: dataDigest(original), scoreFactor: units?.scoreFactor ?? 1 };
  const twinSpec: TaskSpec = {
    format: TASK_FORMAT,
    id,
    title: TWIN_TITLE,
    ...scoringSpec(written.scoring),
    split: written.split,
    equalByChance: spec.equalByChance,
    modality: spec.modality,
    knownColumns: written.knownColumns,
    sideTables: spec.sideTables && written.sideTables.map((table) => table.spec),
    rows: written.rows,
    source: spec.source,
    twin,
    authors: spec.authors,
  };
  const hashes = await complete(folder, twinSpec, descriptions.twin);
  const control = join(folder, TASK_FILES.control);
  for (const file of Object.keys(hashes).filter((path) => path !== TASK_FILES.description))
    await linkFile(join(folder, file), join(control, file));
  await complete(control, { ...twinSpec, id: `${id}-control`, twin: { ...twin, control: true } }, descriptions.control);
  return await loadTask(folder);
}

/** Writes the description and task.json, and returns the hashes. */
async function complete(folder: string, spec: TaskSpec, description: string): Promise<Record<string, string>> {
  await writeAtomic(join(folder, TASK_FILES.description), description);
  const hashes = await hashTaskFiles(folder);
  await writeJson(join(folder, TASK_FILES.spec), { ...spec, hashes });
  return hashes;
}
