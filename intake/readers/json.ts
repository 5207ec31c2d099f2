import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { HeldoutError, inputError, messageOf } from "../../runtime/errors.ts";
import { literal } from "../../runtime/sql.ts";
import { openText, readText, type TextFile, textChunks } from "../delimited/text.ts";
import { MAX_ROW_BYTES, pastLimit } from "../limits.ts";
import { fileLiteral, refuseLongRow, type Staged, textRows } from "../staging.ts";
import { listed, quoted } from "../wording.ts";
import { isRecord, tablesIn } from "./json-shapes.ts";
import type { RawTable, ReadContext, Reader } from "./reader.ts";

const METADATA = /(^|\/)(dataset[-_](infos?|metadata|dict)|datapackage|croissant|package(-lock)?)\.json$/i;
const RECORD_ARRAY = /^\s*\[\s*\{/;
const RECORD_LINES = /^\s*\{.*\}\s*[\r\n]\s*\{/;

async function scratchCopy(
  chunks: AsyncIterable<string> | Iterable<string>,
  { staging }: ReadContext,
): Promise<string> {
  const path = staging.scratchFile();
  await pipeline(chunks, createWriteStream(path));
  return path;
}

/** Stages each record as one cell of JSON text. */
function stageRecords(path: string, format: "array" | "unstructured", { staging }: ReadContext): Promise<Staged> {
  const options = `format = '${format}', compression = 'uncompressed', hive_partitioning = false, maximum_object_size = ${MAX_ROW_BYTES}`;
  return staging
    .stageQuery(`SELECT json FROM read_json_objects(${fileLiteral(path)}, ${options})`, 1)
    .catch((error) => refuseLongRow(error, "A JSON record"));
}

function leafPaths(structure: unknown, path: string[]): string[][] {
  if (!isRecord(structure)) return [path];
  return Object.entries(structure).flatMap(([key, value]) => leafPaths(value, [...path, key]));
}

/** Makes a column of every key that any record has, and of every key of an object inside one. */
async function flatten(records: Staged, file: string, { staging, limits }: ReadContext): Promise<RawTable> {
  const structures = await textRows(
    staging.database,
    `SELECT json_structure(c0) FROM ${records.table} GROUP BY 1 ORDER BY min(rowid)`,
  );
  const seen = new Map<string, { path: string[]; isEmpty: boolean }>();
  for (const [text = ""] of structures) {
    const structure: unknown = JSON.parse(text);
    if (!isRecord(structure) && text !== '"JSON"') {
      throw inputError("not-records", `${file} mixes records with other values.`, "Make every item a JSON object.");
    }
    for (const path of leafPaths(structure, []).filter((keys) => keys.length > 0)) {
      const pointer = path.map((key) => `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
      const isNull = path.reduce<unknown>((value, key) => (isRecord(value) ? value[key] : value), structure) === "NULL";
      seen.set(pointer, { path, isEmpty: isNull && (seen.get(pointer)?.isEmpty ?? true) });
    }
    if (seen.size > limits.columns) throw pastLimit(`The number of keys in ${file}`, limits.columns, "columns");
  }
  // An object that is null in some records is not a column besides its members.
  const fields = [...seen].filter(
    ([pointer, { isEmpty }]) => !isEmpty || !seen.keys().some((other) => other.startsWith(`${pointer}/`)),
  );
  if (fields.length === 0)
    throw inputError("not-records", `The records in ${file} have no keys.`, "Give a file with data.");
  const cells = fields.map((_, index) => `nullif(cells[${index + 1}], '')`);
  const extracted = `SELECT json_extract_string(c0, [${fields.map(([pointer]) => literal(pointer))}]) AS cells FROM ${records.table}`;
  const staged = await staging.stageQuery(`SELECT ${cells} FROM (${extracted})`, fields.length);
  await staging.database.run(`DROP TABLE ${records.table}`);
  const nested = [...new Set(fields.flatMap(([, { path }]) => (path.length > 1 ? path.slice(0, 1) : [])))];
  const notes = nested.length > 0 ? [`Made a column of each member of ${listed(nested.map(quoted))}.`] : [];
  return { ...staged, file, names: fields.map(([, { path }]) => path.join(".")), notes };
}

export function parseJson(text: string, place: string): unknown {
  // A JavaScript number would round a long id, so it is kept as it was written.
  const keepDigits = (_key: string, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && /^-?\d{16,}$/.test(context?.source ?? "") ? context?.source : value;
  try {
    return JSON.parse(text, /\d{16}/.test(text) ? keepDigits : undefined);
  } catch (error) {
    throw inputError(
      "invalid-json",
      `${place} is not valid JSON: ${messageOf(error)}`,
      "Mend it, or export it again.",
      error,
    );
  }
}

/** The slower way, for a document whose rows must be looked for, or whose fault must be named. */
async function readDocument(file: TextFile, isLines: boolean, context: ReadContext): Promise<RawTable[]> {
  const text = await readText(file);
  const parseLine = (line: string, index: number) =>
    line.trim() === "" ? [] : [parseJson(line, `Line ${index + 1} of ${file.name}`)];
  const found = tablesIn(
    isLines ? text.split(/\r\n?|\n/).flatMap(parseLine) : parseJson(text, file.name),
    context.options,
  );
  const tables: RawTable[] = [];
  for (const { key, records } of found) {
    const path = await scratchCopy(
      records.map((record) => `${JSON.stringify(record)}\n`),
      context,
    );
    const table = await flatten(await stageRecords(path, "unstructured", context), file.name, context);
    if (key !== undefined) table.notes.push(`Read the records under ${quoted(key)}.`);
    tables.push(found.length > 1 ? { ...table, section: key } : table);
  }
  return tables;
}

export const jsonReader: Reader = {
  accepts: (extension, start) =>
    /^(json|jsonl|ndjson)$/.test(extension) || /^\ufeff?\s*(\[\s*)?\{\s*"/.test(start.toString()),
  async read({ name, path, bytes }, context, firstBytes) {
    const isHubState = /(^|\/)state\.json$/.test(name) && firstBytes.includes('"_data_files"');
    if (METADATA.test(name) || isHubState)
      return [{ file: name, reason: "It describes the dataset for another tool." }];
    const file = await openText(path, name, context.options.encoding);
    const start = await readText(file, MAX_ROW_BYTES);
    const isArray = RECORD_ARRAY.test(start);
    const isLines = !isArray && (RECORD_LINES.test(start) || /\.(jsonl|ndjson)$/i.test(name));
    let failure: unknown;
    if (isArray || (isLines && start.trimStart().startsWith("{"))) {
      const utf8 = await scratchCopy(textChunks(file), context);
      const records = await stageRecords(utf8, isArray ? "array" : "unstructured", context).catch((error: unknown) => {
        if (error instanceof HeldoutError) throw error;
        failure = error;
      });
      if (records) return [await flatten(records, name, context)];
    }
    if (bytes > context.limits.inMemoryBytes) {
      if (failure === undefined) throw pastLimit(`The JSON document ${name}`, context.limits.inMemoryBytes, "bytes");
      throw inputError("invalid-json", `${name} is not valid JSON: ${messageOf(failure)}`, "Export it again.", failure);
    }
    const tables = await readDocument(file, isLines, context);
    return tables.length > 0 ? tables : [{ file: name, reason: "It is a list of names or settings, not a table." }];
  },
};
