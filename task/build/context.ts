import type { Dataset } from "../../intake/types.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";
import { type Database, identifier, literal } from "../../runtime/sql.ts";
import type { Recipe } from "../recipe.ts";

/** What every step of a build works with. */
export interface BuildContext {
  dataset: Dataset;
  recipe: Recipe;
  /** The dataset's own database is attached to it as `dataset`. */
  database: Database;
  /** A folder that is removed when the build ends. */
  scratch: string;
  executor: Executor;
  signal?: AbortSignal;
  /** Each step adds a sentence for whatever it dropped or changed. */
  notes: string[];
}

/** Enough for the steps that only query tables, and so run no script. */
export type TableContext = Omit<BuildContext, "executor">;

export function attach(database: Database, file: string, name: string): Promise<void> {
  return database.run(`ATTACH ${literal(file)} AS ${name} (READ_ONLY)`);
}

export function datasetTable(name: string): string {
  return `dataset.main.${identifier(name)}`;
}
