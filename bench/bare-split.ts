// The peer of the scale benchmark: DuckDB loads a table, splits it by a hash of each row, and writes two files.
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { literal } from "../runtime/sql.ts";

const [table = "", out = ""] = process.argv.slice(2);
const connection = await (await DuckDBInstance.create()).connect();
await connection.run(`CREATE TABLE examples AS FROM read_csv(${literal(table)})`);
await connection.run(
  "CREATE TABLE dealt AS SELECT *, md5_number_lower(examples::VARCHAR) % 5 = 0 AS held FROM examples",
);
for (const [file, side] of Object.entries({ "train.csv": "NOT held", "test.csv": "held" })) {
  await connection.run(`COPY (SELECT * EXCLUDE held FROM dealt WHERE ${side}) TO ${literal(join(out, file))}`);
}
