// Finds the files that are one table cut by day, sensor, subject or size, and what their paths say about their rows.

import { dirname } from "node:path";
import type { Database } from "../../runtime/sql.ts";
import { shapeOf } from "../cells.ts";
import { isSplitWord, isVerdictWord, singularsOf, stemOf, wordsOf } from "../names.ts";
import { type ReadRules, readsSince } from "../options.ts";
import { sourceOf } from "../readers/reader.ts";
import { textRows } from "../staging.ts";
import { quotedList } from "../wording.ts";
import { findCopies } from "./copies.ts";
import { separateCorpora } from "./corpora.ts";
import { columnKey, indexIn, type Part, shapeKeyOf } from "./draft.ts";
import { addPartitionColumns } from "./partitions.ts";
import { addColumn } from "./shelf.ts";

/** So many files of one shape in one folder are no coincidence. */
const LEAST_SHARDS = 4;
const LEAST_SHARED_COLUMNS = 0.75;
const DATE = /(?<!\d)((?:19|20)\d\d)([-_./]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?!\d)/;
/** What Spark adds to each file's name. */
const JOB_MARK = /-[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}([-.]c\d{3})?(\.(snappy|gz|zstd|lz4))?(?=\.\w+$)/;

const pathOf = (part: Part) => part.alias ?? part.file;
const varies = (values: unknown[]) => new Set(values).size > 1;

/** Marks and mends the parts in place, so that those of one series have the same columns and are stacked. */
export async function findSeries(
  database: Database,
  all: Part[],
  datasetName: string,
  rules: ReadRules,
): Promise<void> {
  const parts = all.filter(({ rows, section }) => rows > 0 && section === undefined);
  for (const part of parts) Object.assign(part, { alias: part.file.replace(JOB_MARK, ""), folder: dirname(part.file) });
  for (const numbered of Map.groupBy(parts, (part) => pathOf(part).replace(/\d+/g, "0")).values()) {
    shareHeader(numbered);
    await shareColumns(database, numbered);
  }
  for (const part of parts) await addPartitionColumns(database, part, datasetName);
  if (readsSince(rules, 3))
    await separateCorpora(
      database,
      all.filter(({ rows }) => rows > 0),
    );
  const kindOf = (part: Part) => `${shapeKeyOf(part)} ${readsSince(rules, 3) ? part.family : ""}`;
  for (const alike of Map.groupBy(parts, kindOf).values()) {
    if (alike.length < 2) continue;
    const areClasses = readsSince(rules, 3) && alike.every(({ file }) => wordsOf(file).some(isVerdictWord));
    if (areClasses || areShards(alike, parts)) for (const part of alike) part.isShard = true;
    await takeDates(database, alike);
    if (alike.length >= LEAST_SHARDS) takeFolders(alike);
  }
}

/** A file that was cut by lines has its header in the first piece only. */
function shareHeader([first, ...later]: Part[]): void {
  if (first?.header !== "file") return;
  if (!later.every(({ header, columns }) => header === "none" && columns.length === first.columns.length)) return;
  for (const part of later) {
    part.columns = part.columns.map((column, at) => ({ ...column, name: first.columns[at]?.name ?? "" }));
    part.header = "file";
    part.notes.push(`There is no header, so the column names come from ${sourceOf(first)}.`);
  }
}

/** An export that runs for long gains and loses columns. Two files may as well be training and test rows, so it takes three. */
async function shareColumns(database: Database, parts: Part[]): Promise<void> {
  const [first] = parts;
  if (!first || parts.length < 3 || !varies(parts.map(shapeKeyOf))) return;
  const names = [
    ...new Map(parts.flatMap(({ columns }) => columns.map(({ name }) => [columnKey(name), name]))).values(),
  ];
  const shared = first.columns.filter(({ name }) => parts.every((part) => indexIn(part, name) !== undefined));
  if (parts.some(({ header }) => header !== "file") || shared.length < LEAST_SHARED_COLUMNS * names.length) return;
  // Versions of one table also differ by a column or two, but hold the same rows.
  if ((await findCopies(database, [{ ...first, columns: shared }, ...parts.slice(1)])).size > 0) return;
  for (const part of parts) {
    const lacking = names.filter((name) => indexIn(part, name) === undefined);
    for (const name of lacking) await addColumn(database, part, name, "NULL");
    if (lacking.length > 0) part.notes.push(`Its rows have no ${quotedList(lacking)}.`);
  }
}

/** Lookup tables, such as brands.csv and colours.csv, share (id, name) too. But another table has columns named after them. */
function areShards(alike: Part[], parts: Part[]): boolean {
  const isCrowded = [...Map.groupBy(alike, ({ folder }) => folder).values()].some(
    (files) => files.length >= LEAST_SHARDS,
  );
  const members = new Set(alike);
  const others = parts.filter((part) => !members.has(part));
  const referred = new Set(others.flatMap(({ columns }) => columns.flatMap(({ name }) => wordsOf(name))));
  const subjects = new Set(alike.map(({ file }) => wordsOf(stemOf(file)).at(-1) ?? ""));
  const isNamed = [...subjects].flatMap(singularsOf).some((word) => /\p{L}{3}/u.test(word) && referred.has(word));
  return isCrowded && (subjects.size === 1 || !isNamed);
}

/** Takes the day from each file's path, unless the rows give it themselves. */
async function takeDates(database: Database, parts: Part[]): Promise<void> {
  const dates = parts
    .map((part) => DATE.exec(pathOf(part)))
    .map((found) => found && `${found[1]}-${found[3]}-${found[4]}`);
  if (dates.includes(null) || !varies(dates)) return;
  const [cells = []] = await textRows(database, `FROM ${parts[0]?.table} LIMIT 1`);
  const year = dates[0]?.slice(0, 4) ?? "";
  const isInRows = cells.some((cell) => cell.includes(year) && shapeOf(cell) !== "number");
  const rest = parts.map((part) => pathOf(part).replace(DATE, ""));
  for (const [at, part] of parts.entries()) {
    if (!isInRows) part.fromPath = [{ name: "file_date", origin: "file-name", value: dates[at] ?? "" }];
    if (varies(rest)) part.alias = rest[at];
  }
}

/** A level of folders that each hold several files sorts them by something, such as a class or a subject. */
function takeFolders(parts: Part[]): void {
  const paths = parts.map((part) => pathOf(part).split("/"));
  if (varies(paths.map(({ length }) => length))) return;
  const isTaken = (paths[0] ?? []).slice(0, -1).map((_, level) => {
    const folders = paths.map((path) => path[level] ?? "");
    const distinct = [...new Set(folders)];
    if (distinct.length < 2 || distinct.length > new Set(paths.map(String)).size / 2) return false;
    if (distinct.some((folder) => wordsOf(folder).some(isSplitWord))) return false;
    // subject01 and subject02 say what they are.
    const stems = distinct.map((folder) => /^(\p{L}{3,})[-_ ]?\d+$/u.exec(folder)?.[1]?.toLowerCase());
    const name = (varies(stems) ? undefined : stems[0]) ?? "folder";
    for (const [at, part] of parts.entries())
      part.fromPath = [...(part.fromPath ?? []), { name, origin: "folder-name", value: folders[at] ?? "" }];
    return true;
  });
  for (const [at, part] of parts.entries()) part.alias = paths[at]?.filter((_, level) => !isTaken[level]).join("/");
}
