import { inputError, messageOf } from "../../runtime/errors.ts";
import { type Database, identifier } from "../../runtime/sql.ts";
import { pastLimit } from "../limits.ts";
import { fileLiteral } from "../staging.ts";
import { quoted } from "../wording.ts";
import type { Reader } from "./reader.ts";

interface Field {
  name: string;
  sql: string;
  type: string;
}

/** A file's columns, with the members of each struct as columns of their own. */
async function fieldsOf(database: Database, from: string, parent?: Field): Promise<Field[]> {
  const fields: Field[] = [];
  for (const row of await database.rows(`DESCRIBE SELECT ${parent ? `unnest(${parent.sql})` : "*"} FROM ${from}`)) {
    const name = String(row.column_name);
    const type = String(row.column_type);
    const field = parent
      ? { name: `${parent.name}.${name}`, sql: `(${parent.sql}).${identifier(name)}`, type }
      : { name, sql: identifier(name), type };
    fields.push(...(/^STRUCT\(.*\)$/s.test(type) ? await fieldsOf(database, from, field) : [field]));
  }
  return fields;
}

function asText({ sql, type }: Field): string {
  if (/^MAP|\]$/.test(type)) return `to_json(${sql})::VARCHAR`;
  return type === "TIMESTAMP WITH TIME ZONE" ? `${sql}::TIMESTAMP::VARCHAR` : `${sql}::VARCHAR`;
}

export const parquetReader: Reader = {
  accepts: (extension, start) => extension === "parquet" || start.toString("latin1", 0, 5) === "PAR1\x15",
  async read({ name, path }, { staging, limits }) {
    const refuse = (error: unknown): never => {
      const message = `Cannot read ${name} as Parquet: ${messageOf(error).split("\n")[0]}`;
      throw inputError("unreadable-parquet", message, "Download or export the file again.", error);
    };
    const from = `read_parquet(${fileLiteral(path)}, hive_partitioning = false)`;
    const all = await fieldsOf(staging.database, from).catch(refuse);
    if (all.length > limits.columns) throw pastLimit(`${name}, with ${all.length} columns,`, limits.columns, "columns");
    const fields = all.filter((field) => field.type !== "BLOB");
    if (fields.length === 0) return [{ file: name, reason: "Its columns hold only raw bytes." }];
    const notes = all
      .filter((field) => field.type === "BLOB")
      .map((field) => `Left out ${quoted(field.name)}, which holds raw bytes.`);
    const staged = await staging
      .stageQuery(`SELECT ${fields.map((field) => `nullif(${asText(field)}, '')`)} FROM ${from}`, fields.length)
      .catch(refuse);
    return [{ ...staged, file: name, names: fields.map((field) => field.name), notes }];
  },
};
