import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import type { z } from "zod";
import { readDataset } from "../../intake/dataset.ts";
import type { Dataset } from "../../intake/types.ts";
import { seededRandom } from "../../runtime/random.ts";
import { type BuildOptions, type Built, buildTask } from "../../task/build/build.ts";
import { recipeSchema } from "../../task/recipe.ts";
import type { Task } from "../../task/schema.ts";
import { sharedExecutor } from "../support/executor.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

export type Records = Record<string, string | number | string[]>[];
export type Cells = Record<string, string>;
export type RecipeFields = Partial<z.input<typeof recipeSchema>>;

/** Rows are saved as CSV or JSON Lines, by the file's extension. */
export async function datasetOf(files: Record<string, Records | string | Uint8Array>): Promise<Dataset> {
  const folder = join(await tempFolder(), "survey");
  for (const [name, content] of Object.entries(files)) {
    const save = (rows: Records) =>
      name.endsWith(".csv") ? stringify(rows, { header: true }) : rows.map((row) => JSON.stringify(row)).join("\n");
    await writeFiles(folder, { [name]: Array.isArray(content) ? save(content) : content });
  }
  return readDataset(folder, { workFolder: await tempFolder() });
}

/** By default, a random split of the table `data` for the target `y` under rmse. */
export async function tryBuild(
  from: Dataset | Records,
  fields: RecipeFields = {},
  options: Partial<BuildOptions> = {},
): Promise<Built> {
  const dataset = Array.isArray(from) ? await datasetOf({ "data.csv": from }) : from;
  const recipe = recipeSchema.parse({
    format: 1,
    id: "example",
    source: { kind: "table", table: "data" },
    targets: ["y"],
    metric: "rmse",
    split: { kind: "random" },
    description: { title: "An example", story: "A story." },
    ...fields,
  });
  const folder = join(await tempFolder(), "task");
  return buildTask(dataset, recipe, { folder, seed: 0, executor: sharedExecutor(), ...options });
}

export async function readCells(folder: string, file: string): Promise<Cells[]> {
  return parse<Cells>(await readFile(join(folder, file)), { columns: true });
}

/** A built task, with the answers joined back onto its test rows. */
export async function build(
  ...given: Parameters<typeof tryBuild>
): Promise<{ task: Task; notes: string[]; train: Cells[]; test: Cells[]; description: string }> {
  const built = await tryBuild(...given);
  if (!built.ok) throw new Error(JSON.stringify(built.defects));
  const { path } = built.task;
  const answers = new Map(
    (await readCells(path, "private/answers.csv")).map((row) => [row[built.task.spec.idColumn], row]),
  );
  const test = (await readCells(path, "public/test.csv")).map((row) => ({
    ...row,
    ...answers.get(row[built.task.spec.idColumn]),
  }));
  const description = await readFile(join(path, "public/description.md"), "utf8");
  return { ...built, train: await readCells(path, "public/train.csv"), test, description };
}

export function rowsOf(count: number, make: (row: number, random: () => number) => Records[number]): Records {
  const random = seededRandom("rows", count);
  return Array.from({ length: count }, (_, row) => make(row, random));
}

export function valuesOf(rows: Cells[], column: string): Set<string> {
  return new Set(rows.map((row) => String(row[column])));
}

export function shared(a: Cells[], b: Cells[], column: string): string[] {
  return [...valuesOf(a, column).intersection(valuesOf(b, column))];
}

export function tally(rows: Cells[], column: string): Record<string, number> {
  const groups = Map.groupBy(rows, (row) => String(row[column]));
  return Object.fromEntries([...groups].map(([value, members]) => [value, members.length]));
}

export function isoDay(day: number): string {
  return new Date(Date.UTC(2021, 0, 1 + day)).toISOString().slice(0, 10);
}
