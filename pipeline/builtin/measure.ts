import type { Dataset, Table } from "../../intake/types.ts";
import { identifier, literal, openDatabase } from "../../runtime/sql.ts";

const SAMPLE_ROWS = 50_000;

/** Evaluates aggregates over the first rows of a table. One that is undefined there comes back as NaN. */
export async function measure(dataset: Dataset, table: Table, aggregates: string[]): Promise<number[]> {
  if (aggregates.length === 0) return [];
  const database = await openDatabase(":memory:");
  try {
    await database.run(`ATTACH ${literal(dataset.database)} AS source (READ_ONLY)`);
    const selected = aggregates.map((aggregate, index) => `(${aggregate})::DOUBLE AS "${index}"`).join(", ");
    const [row] = await database.rows(
      `SELECT ${selected} FROM (FROM source.${identifier(table.name)} LIMIT ${SAMPLE_ROWS})`,
    );
    return aggregates.map((_, index) => Number(row?.[index] ?? Number.NaN));
  } finally {
    database.close();
  }
}
