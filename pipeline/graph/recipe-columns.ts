import { openQueries } from "../../intake/query.ts";
import type { Dataset } from "../../intake/types.ts";
import type { Recipe } from "../../task/recipe.ts";

/** The columns that a recipe's rows will have, as far as can be told without running its script. */
export async function recipeColumns({ source }: Recipe, dataset: Dataset): Promise<string[]> {
  if (source.kind === "query") {
    const queries = await openQueries(dataset);
    try {
      const result = await queries.preview(source.sql, 1);
      return result.ok ? result.columns.map(({ name }) => name) : [];
    } finally {
      queries.close();
    }
  }
  const tables = dataset.tables.filter(({ name }) => source.kind === "script" || name === source.table);
  return tables.flatMap((table) => table.columns.map(({ name }) => name));
}
