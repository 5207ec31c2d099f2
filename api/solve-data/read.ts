import { isMissingMarker } from "../../intake/cells.ts";
import { type Arranger, type ReadOptions, readDataset } from "../../intake/dataset.ts";
import { freeName } from "../../intake/names.ts";
import { sourceOf } from "../../intake/readers/reader.ts";
import { textRows } from "../../intake/staging.ts";
import { columnKey, type Draft, indexIn, type Part } from "../../intake/tables/draft.ts";
import { stack } from "../../intake/tables/stack.ts";
import type { Dataset, Table } from "../../intake/types.ts";
import type { Database } from "../../runtime/sql.ts";
import { findRoles, type Group, type Roles, type Sample, sideOf } from "./roles.ts";
import { isIdName } from "./targets.ts";

/** The training and test rows of a folder. They are one table, so that a column is read in the same way in both. */
export interface TrainAndTest {
  table: Table;
  /** The column that holds each test row's place in its file, from 0, and nothing on a training row. */
  placeColumn: string;
  files: { train: string[]; test: string[] };
  testRows: number;
  /** The columns that the test rows lack, or leave blank. */
  unlabelled: string[];
  /** Those of the test file's columns that may name its rows, cell for cell as they are written. */
  written: Map<string, string[]>;
  sample?: Sample;
}

/** Reads a folder through intake, which by itself would set aside the rows that have no labels. */
export async function readFolder(
  path: string,
  options: ReadOptions,
  isWanted: (name: string) => boolean,
): Promise<{ dataset: Dataset; rows?: TrainAndTest }> {
  let found: Omit<TrainAndTest, "table"> | undefined;
  const arrange: Arranger = async (parts, { staging, collections, name }) => {
    const { database } = staging;
    const roles = await findRoles(parts, { staging, collections }, isWanted);
    if (!roles) return stack(database, parts, name);
    const { train, test, sample } = roles;
    const names = train[0].columns.map((column) => column.name);
    found = {
      placeColumn: freeName("test row", names),
      files: { train: train.map(sourceOf), test: test.map(sourceOf) },
      testRows: test.reduce((sum, { rows }) => sum + rows, 0),
      unlabelled: await blankIn(database, test, names),
      written: await writtenKeys(database, roles),
      sample,
    };
    const others = await stack(database, roles.others, name);
    return { ...others, drafts: [together(roles, found, collections.length > 0), ...others.drafts] };
  };
  const dataset = await readDataset(path, { ...options, arrange });
  return { dataset, rows: found && { ...found, table: dataset.tables[0] as Table } };
}

/** SQL for some columns of a group's rows, in file order, and then each row's place. */
function rowsOf(group: Group, names: string[]): string {
  const selects = group.map((part, at) => {
    const cells = names.map((name, column) => `${cellIn(part, name)} AS c${column}`);
    return `SELECT ${cells}, ${at} AS part, rowid AS position FROM ${part.table}`;
  });
  return `(SELECT *, row_number() OVER (ORDER BY part, position) - 1 AS place FROM (${selects.join(" UNION ALL ")}))`;
}

function cellIn(part: Part, name: string): string {
  const index = indexIn(part, name);
  return index === undefined ? "NULL::VARCHAR" : `c${index}`;
}

async function blankIn(database: Database, test: Group, names: string[]): Promise<string[]> {
  const onlyValues = names.map((_, at) => `if(min(c${at}) < max(c${at}), 'several', trim(min(c${at}))) AS only${at}`);
  const [values = []] = await textRows(database, `SELECT ${onlyValues} FROM ${rowsOf(test, names)}`);
  return names.filter((_, at) => !values[at] || isMissingMarker(values[at]));
}

async function writtenKeys(database: Database, { test, sample }: Roles): Promise<Map<string, string[]>> {
  const inSample = sample?.header.map(columnKey);
  const names = test[0].columns
    .map(({ name }) => name)
    .filter((name) => inSample?.includes(columnKey(name)) ?? isIdName(name));
  if (names.length === 0) return new Map();
  const rows = await textRows(database, `FROM ${rowsOf(test, names)} ORDER BY place`);
  return new Map(names.map((name, at) => [name, rows.map((row) => row[at] ?? "")]));
}

function together(
  { train, test }: Roles,
  found: Pick<TrainAndTest, "placeColumn" | "unlabelled">,
  hasMedia: boolean,
): Draft {
  const names = train[0].columns.map(({ name }) => name);
  const cells = names.map((_, at) => `c${at}`);
  const shown = names.map((name, at) => (found.unlabelled.includes(name) ? "NULL" : `c${at}`));
  const parts = [...train, ...test];
  // Where train/1.png and test/1.png both exist, intake goes by the path of the table that names the file.
  const placed = (side: string) => (part: Part) =>
    hasMedia && !sideOf(part.file) ? { ...part, file: `${side}/${part.file}` } : part;
  return {
    name: "rows",
    header: train[0].header,
    columns: [...names.map((name) => ({ name })), { name: found.placeColumn, type: "text" }],
    from: `(
      SELECT ${cells}, NULL::VARCHAR AS c${names.length}, part, position FROM ${rowsOf(train, names)} UNION ALL
      SELECT ${shown}, place::VARCHAR, part + ${train.length}, position FROM ${rowsOf(test, names)}
      ORDER BY part, position)`,
    parts: [...train.map(placed("train")), ...test.map(placed("test"))],
    sources: parts.map(sourceOf),
    notes: parts.flatMap((part) => part.notes.map((note) => `${sourceOf(part)}: ${note}`)),
  };
}
