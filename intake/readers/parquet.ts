import { HeldoutError, inputError, messageOf } from "../../runtime/errors.ts";
import { type Database, identifier } from "../../runtime/sql.ts";
import { pastLimit } from "../limits.ts";
import { fileLiteral } from "../staging.ts";
import { quoted } from "../wording.ts";
import { classesInParquet } from "./parquet-classes.ts";
import type { DataFile, ReadContext, Reader } from "./reader.ts";

interface Field {
  name: string;
  sql: string;
  type: string;
  holds?: "image" | "audio";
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

/** Hugging Face keeps a file as `{bytes, path}`. The path is only the name that it once had, which often tells its label. */
async function extractMedia(file: DataFile, fields: Field[], notes: string[], { staging, media }: ReadContext) {
  const from = `read_parquet(${fileLiteral(file.path)}, hive_partitioning = false, file_row_number = true)`;
  let result = fields;
  const joins: string[] = [];
  for (const field of fields.filter(({ type }) => type === "BLOB")) {
    const found = await media?.extract(file.name, from, field.sql);
    if (found === undefined) continue;
    const { table } = await staging.stageRows(
      found.paths.map((path) => [path, ""]),
      2,
    );
    const [name, sql] = [field.name.replace(/\.bytes$/, ""), `"#media${joins.length}"`];
    joins.push(`POSITIONAL JOIN (SELECT c0 AS ${sql} FROM ${table})`);
    result = result
      .filter((other) => other.name !== `${name}.path`)
      .map((other) => (other === field ? { name, sql, type: "VARCHAR", holds: found.type } : other));
    notes.push(`Made ${found.type} files of the bytes in ${quoted(name)}.`);
  }
  return { fields: result, joins: joins.join(" ") };
}

export const parquetReader: Reader = {
  accepts: (extension, start) => extension === "parquet" || start.toString("latin1", 0, 5) === "PAR1\x15",
  async read(file, context) {
    const [{ name, path }, { staging, limits, options }] = [file, context];
    const refuse = (error: unknown): never => {
      if (error instanceof HeldoutError) throw error;
      const message = `Cannot read ${name} as Parquet: ${messageOf(error).split("\n")[0]}`;
      throw inputError("unreadable-parquet", message, "Download or export the file again.", error);
    };
    const from = `read_parquet(${fileLiteral(path)}, hive_partitioning = false)`;
    const all = await fieldsOf(staging.database, from).catch(refuse);
    if (all.length > limits.columns) throw pastLimit(`${name}, with ${all.length} columns,`, limits.columns, "columns");
    const notes: string[] = [];
    const extracted = await extractMedia(file, all, notes, context).catch(refuse);
    const isRaw = ({ type }: Field) => (options.decode ? /\bBLOB(?=$|[,)[])/.test(type) : type === "BLOB");
    const fields = extracted.fields.filter((field) => !isRaw(field));
    if (fields.length === 0) return [{ file: name, reason: "Its columns hold only raw bytes." }];
    for (const field of extracted.fields.filter(isRaw))
      notes.push(`Left out ${quoted(field.name)}, which holds raw bytes.`);
    const staged = await staging
      .stageQuery(
        `SELECT ${fields.map((field) => `nullif(${asText(field)}, '')`)} FROM ${from} ${extracted.joins}`,
        fields.length,
      )
      .catch(refuse);
    const [names, types] = [fields.map((field) => field.name), fields.map((field) => field.holds)];
    const classes = await classesInParquet(staging.database, path).catch(refuse);
    return [{ ...staged, file: name, names, notes, types, classes }];
  },
};
