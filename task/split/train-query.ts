import { join } from "node:path";
import { materialize } from "../../intake/query.ts";
import { identifier, literal } from "../../runtime/sql.ts";
import { type Cell, loadCsv, openCsv, writeCsv } from "./csv.ts";
import { openWorkspace } from "./workspace.ts";

/** The types that leave a cell spelled as it is in the file, so that a key still joins. A cell with none is text. */
const EXACT_TYPES = ["BIGINT", "DOUBLE", "DATE", "TIMESTAMP"];

export type TrainQueryResult = { rows: number; columns: { name: string; sqlType: string }[] } | { error: string };

/**
 * Writes the side table that a `trainSql` makes of a training file. The query sees that file and nothing else, so it
 * cannot read a test label, nor in a fold a validation label.
 */
export async function writeTrainQuery(
  sql: string,
  files: { train: string; into: string; scratch: string },
): Promise<TrainQueryResult> {
  await using workspace = await openWorkspace(files.scratch);
  const { database, folder } = workspace;
  const [given, result] = [join(folder, "given.duckdb"), join(folder, "result.duckdb")];
  const { cells, scan } = await openCsv(files.train, "cell");
  await loadCsv(database, `CREATE TABLE written AS FROM ${scan}`);
  const typeOf = ({ sql }: Cell) => {
    const cases = EXACT_TYPES.map(
      (type) => `WHEN bool_and(${sql} IS NOT DISTINCT FROM try_cast(${sql} AS ${type})::VARCHAR) THEN '${type}'`,
    );
    return `CASE ${cases.join(" ")} ELSE 'VARCHAR' END`;
  };
  const [found] = await database.rows(`SELECT [${cells.map(typeOf)}] AS types FROM written`);
  const types = found?.types as string[];
  const typed = cells.map(({ name, sql }, at) => `${sql}::${types[at]} AS ${identifier(name)}`);
  await database.run(`
    ATTACH ${literal(given)} AS given; CREATE TABLE given.train AS SELECT ${typed} FROM written; DETACH given`);

  const outcome = await materialize({ database: given }, sql, result);
  if (!outcome.ok) return outcome;
  await database.run(`ATTACH ${literal(result)} AS result (READ_ONLY)`);
  const columns = (await database.rows("DESCRIBE result.rows")).map((column) => ({
    name: String(column.column_name),
    sqlType: String(column.column_type),
  }));
  const selected = columns.map(({ name }) => ({ name, sql: identifier(name) }));
  return { columns, rows: await writeCsv(database, files.into, selected, "result.rows ORDER BY ALL") };
}
