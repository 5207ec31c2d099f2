import { readTables } from "../../intake/read-tables.ts";
import type { Dataset, Table } from "../../intake/types.ts";
import { identifier } from "../../runtime/sql.ts";

const SAMPLE_ROWS = 50_000;

/** The numbers in a query's first row, with NaN for a null. The dataset's tables are in `source`. */
export async function queryNumbers(dataset: Dataset, expressions: string[], from = ""): Promise<number[]> {
  if (expressions.length === 0) return [];
  const selected = expressions.map((expression, index) => `(${expression})::DOUBLE AS "${index}"`).join(", ");
  const [row] = await readTables(dataset, (database) => database.rows(`SELECT ${selected} ${from}`));
  return expressions.map((_, index) => Number(row?.[index] ?? Number.NaN));
}

/** Evaluates aggregates over the first rows of a table. */
export function measure(dataset: Dataset, table: Table, aggregates: string[]): Promise<number[]> {
  return queryNumbers(dataset, aggregates, `FROM (FROM source.${identifier(table.name)} LIMIT ${SAMPLE_ROWS})`);
}
