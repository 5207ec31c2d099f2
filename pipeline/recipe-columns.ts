import { openQueries } from "../intake/query.ts";
import type { Dataset } from "../intake/types.ts";
import type { Recipe } from "../task/recipe.ts";

export interface RecipeColumns {
  rows: string[];
  /** In the recipe's order. One that is made from the training rows has only what those publish, and lists nothing. */
  sideTables: string[][];
}

/** The columns that a recipe's tables will have, as far as can be told without running its script. */
export async function recipeColumns({ source, sideTables }: Recipe, dataset: Dataset): Promise<RecipeColumns> {
  const ofTables = (wanted?: string) =>
    dataset.tables
      .filter(({ name }) => wanted === undefined || name === wanted)
      .flatMap((table) => table.columns.map(({ name }) => name));
  async function ofQuery(sql: string): Promise<string[]> {
    const queries = await openQueries(dataset);
    try {
      const result = await queries.preview(sql, 1);
      return result.ok ? result.columns.map(({ name }) => name) : [];
    } finally {
      queries.close();
    }
  }

  const rows =
    source.kind === "query" ? await ofQuery(source.sql) : ofTables(source.kind === "table" ? source.table : undefined);
  const sides = [];
  for (const { table, sql, trainSql } of sideTables)
    sides.push(trainSql ? [] : sql ? await ofQuery(sql) : ofTables(table));
  return { rows, sideTables: sides };
}
