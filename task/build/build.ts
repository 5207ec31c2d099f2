import { rename, stat } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import type { Dataset } from "../../intake/types.ts";
import { inputError } from "../../runtime/errors.ts";
import { listFiles } from "../../runtime/files.ts";
import { removeTree } from "../../runtime/runs/leftovers.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";
import type { Finding } from "../finding.ts";
import { loadTask } from "../load.ts";
import type { Recipe } from "../recipe.ts";
import { TASK_FILES, type Task } from "../schema.ts";
import { openWorkspace } from "../split/workspace.ts";
import type { BuildContext } from "./context.ts";
import { dropCopies } from "./copies.ts";
import { RecipeDefect } from "./defect.ts";
import type { Published } from "./description.ts";
import { type Examples, FEWEST_ROWS, gatherExamples } from "./examples.ts";
import * as findings from "./findings.ts";
import { publish } from "./publish.ts";
import { type BuildSettings, recordTask } from "./record.ts";
import { openSideTables, type SideTable } from "./side-tables.ts";
import { splitBySource } from "./sources.ts";
import { cutTask, notesOnCut, planSplit } from "./split.ts";

export interface BuildOptions extends BuildSettings {
  /** Replaced once the task is complete; left alone if the recipe has a defect. */
  folder: string;
  executor: Executor;
  signal?: AbortSignal;
}

export type Built = { ok: true; task: Task; notes: string[] } | { ok: false; defects: Finding[] };

/** Each attempt at a byte limit aims this far under it, so that there is seldom a third. */
const BYTE_MARGIN = 0.97;

/** Turns a recipe into a task. The same dataset, recipe and settings give the same bytes. */
export async function buildTask(dataset: Dataset, recipe: Recipe, options: BuildOptions): Promise<Built> {
  const { executor, signal } = options;
  const folder = resolve(options.folder);
  checkOptions(dataset, folder, options);
  await using workspace = await openWorkspace(join(dirname(folder), `.${basename(folder)}.building`));
  const { database, folder: scratch } = workspace;
  const context: BuildContext = { dataset, recipe, database, scratch, executor, signal, notes: [] };
  const draft = join(scratch, "task");
  try {
    await recordTask(context, (await writeWithinLimits(context, options, draft)).published, options, draft);
  } catch (error) {
    if (error instanceof RecipeDefect) return { ok: false, defects: error.findings };
    throw error;
  }
  await removeTree(folder);
  await rename(draft, folder);
  return { ok: true, task: await loadTask(folder), notes: context.notes };
}

/** Writes a task's rows into `folder`, and leaves its split in the database. Throws `RecipeDefect`. */
export async function writeWithinLimits(
  context: BuildContext,
  settings: BuildSettings,
  folder: string,
): Promise<{ published: Published; examples: Examples; sideTables: SideTable[] }> {
  const { maxBytes, maxRows = Infinity } = settings;
  const examples = await splitBySource(context, await gatherExamples(context, settings));
  context.signal?.throwIfAborted();
  const split = await planSplit(context, examples, settings);
  const { units } = split;
  const sideTables = await openSideTables(context, examples.features, split.times[0]);

  // No cell is written in less than a byte, which spares a huge source a first attempt at full size.
  let limit = Math.min(
    maxRows,
    Math.max(FEWEST_ROWS, Math.floor((maxBytes ?? Infinity) / (examples.features.length + 2))),
  );
  for (;;) {
    context.signal?.throwIfAborted();
    const cut = await cutTask(context, examples, units, limit);
    const write = () => publish(context, { examples, units, sideTables, cut }, folder);
    const published = await write();
    const rows = cut.train + cut.test;
    const bytes = maxBytes === undefined ? 0 : await sizeOf(join(folder, TASK_FILES.public));
    if (maxBytes === undefined || bytes <= maxBytes) {
      context.notes.push(...notesOnCut(cut));
      if (limit < units.rows) context.notes.push(`Kept ${rows} of ${units.rows} rows to meet the size limit.`);
      const kept = (await dropCopies(context)) && (await write());
      return { published: kept || published, examples, sideTables };
    }
    if (limit === FEWEST_ROWS) throw new RecipeDefect(findings.tooLarge({ rows, bytes, maxBytes }));
    limit = Math.max(FEWEST_ROWS, Math.floor((BYTE_MARGIN * rows * maxBytes) / bytes));
  }
}

async function sizeOf(folder: string): Promise<number> {
  let bytes = 0;
  for (const file of await listFiles(folder)) bytes += (await stat(join(folder, file))).size;
  return bytes;
}

function checkOptions(dataset: Dataset, folder: string, { maxRows, maxBytes }: BuildSettings): void {
  if (maxRows !== undefined && !(Number.isInteger(maxRows) && maxRows >= FEWEST_ROWS)) {
    throw inputError("bad-max-rows", `A task cannot have ${maxRows} rows.`, `Allow at least ${FEWEST_ROWS}.`);
  }
  if (maxBytes !== undefined && !(maxBytes > 0)) {
    throw inputError("bad-max-bytes", `A task cannot take ${maxBytes} bytes.`, "Give a positive limit.");
  }
  if ((dataset.path + sep).startsWith(folder + sep)) {
    const message = `Building a task in ${folder} would delete the dataset ${dataset.path}.`;
    throw inputError("dataset-in-task-folder", message, "Choose another output folder.");
  }
}
