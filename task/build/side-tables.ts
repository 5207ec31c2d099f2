import { basename, join } from "node:path";
import { materialize } from "../../intake/query.ts";
import type { Column } from "../../intake/types.ts";
import { quoted } from "../../intake/wording.ts";
import type { Recipe } from "../recipe.ts";
import { TASK_FILES } from "../schema.ts";
import { writeCsv } from "../split/csv.ts";
import { draw, stableHash } from "../split/hash.ts";
import { joinsTo, type SideRule, visibleSideRows } from "../split/side-rows.ts";
import type { TimeKey } from "../split/time-key.ts";
import { writeTrainQuery } from "../split/train-query.ts";
import { attach, datasetTable, type TableContext } from "./context.ts";
import { RecipeDefect, requireNames } from "./defect.ts";
import { namesOf, sqlOf } from "./examples.ts";
import { type Field, fieldsNamed, flattened, isMedia, timeKeyOf, typeOfSql, viewFields } from "./fields.ts";
import * as findings from "./findings.ts";
import { findRenamedMedia, findTable } from "./source.ts";

type Wanted = Recipe["sideTables"][number];

/** A side table's entry in `task.json`. */
type Spec = Pick<Wanted, "keys" | "rows" | "timeColumn" | "trainSql"> & { file: string };

/** A side table whose rows come from the dataset. */
export interface SourceSideTable {
  wanted: Wanted;
  spec: Spec;
  view: string;
  fields: Field[];
  rule: SideRule;
}

/** One with no view is made by its `trainSql`, once the training file has been written. */
export type SideTable = SourceSideTable | { wanted: Wanted; spec: Spec & { trainSql: string } };

export interface WrittenSideTable {
  spec: Spec;
  fields: Pick<Field, "name" | "type">[];
  rows: number;
}

/** Checks the recipe's side tables against the view `example`. `splitTime` is a time split's first key. */
export async function openSideTables(
  context: TableContext,
  features: Field[],
  splitTime?: TimeKey,
): Promise<SideTable[]> {
  const tables: SideTable[] = [];
  for (const [index, wanted] of context.recipe.sideTables.entries()) {
    const view = `side${index}_`;
    const { table, keys, rows, timeColumn, trainSql } = wanted;
    const file = freeFileName(table, tables);
    if (trainSql !== undefined) {
      if (rows !== "all" || wanted.sql !== undefined || wanted.withheld.length > 0) {
        throw new RecipeDefect(findings.trainSqlWithOtherRules({ table }));
      }
      tables.push({ wanted, spec: { file, keys, rows, trainSql } });
      continue;
    }
    const fields = await publishedFields(context, wanted, view);
    const joins = keys.map(({ column, references }) => ({
      column: sqlOf(fieldsNamed(features, [column])).join(),
      references: sqlOf(fieldsNamed(fields, [references])).join(),
    }));
    if (rows === "training" && keys.length === 0) throw new RecipeDefect(findings.sideTableWithoutKey({ table }));
    for (const [place, key] of joins.entries()) {
      const joined = await context.database.rows(`SELECT 1 FROM ${view} WHERE ${joinsTo("example", [key])} LIMIT 1`);
      if (joined.length === 0) throw new RecipeDefect(findings.sideTableUnjoined({ table, key: keys[place] }));
    }

    let rule: SideRule = rows === "all" ? { rows } : { rows: "training", keys: joins };
    if (rows === "past") {
      const [field] = fieldsNamed(fields, [timeColumn ?? []].flat());
      if (!splitTime || !field) throw new RecipeDefect(findings.sideTableWithoutTime({ table }));
      const sideTime = await timeKeyOf(context.database, view, field);
      if (sideTime.scale !== splitTime.scale) {
        throw new RecipeDefect(findings.sideTableOnOtherScale({ table, column: field.name }));
      }
      rule = { rows, sideTime, splitTime };
    }
    tables.push({ wanted, spec: { file, keys, rows, ...(rows === "past" && { timeColumn }) }, view, fields, rule });
  }
  return tables;
}

/** SQL for the table that holds a side table's rows, and the columns whose types intake knows. */
async function openRows(
  { database, dataset, scratch, signal }: TableContext,
  { table, sql }: Wanted,
  view: string,
): Promise<{ from: string; columns: Column[] }> {
  if (sql === undefined) return { from: datasetTable(table), columns: findTable(dataset, table, "sideTables").columns };
  const file = join(scratch, `${view}.duckdb`);
  const result = await materialize(dataset, sql, file, signal);
  if (!result.ok) throw new RecipeDefect(findings.sideQueryFailed({ table, error: result.error }));
  await attach(database, file, `${view}selected`);
  return { from: `${view}selected.main.rows`, columns: dataset.tables.flatMap(({ columns }) => columns) };
}

async function publishedFields(context: TableContext, wanted: Wanted, view: string): Promise<Field[]> {
  const { database, notes } = context;
  const name = wanted.table;
  const { from, columns } = await openRows(context, wanted, view);
  const viewed = await viewFields(database, view, from, columns);
  const all = wanted.sql === undefined ? viewed : await findRenamedMedia(context, viewed, view);
  const withheld = wanted.withheld.map(({ column }) => column);
  const needed = {
    references: wanted.keys.map(({ references }) => references),
    timeColumn: wanted.rows === "past" ? [wanted.timeColumn ?? []].flat() : [],
  };
  requireNames("column", `the table ${quoted(name)}`, { withheld, ...needed }, namesOf(all));

  const kept = all.filter((field) => !withheld.includes(field.name));
  for (const field of kept.filter(isMedia)) {
    notes.push(`Left ${quoted(field.name)} out of the side table ${quoted(name)}: its paths could reveal labels.`);
  }
  const fields = kept.filter((field) => !isMedia(field)).map(flattened);
  const lost = Object.values(needed)
    .flat()
    .find((column) => !namesOf(fields).includes(column));
  if (lost === undefined && fields.length > 0) return fields;
  throw new RecipeDefect(findings.sideTableWithholdsTooMuch({ table: name, column: lost }));
}

function freeFileName(table: string, others: SideTable[]): string {
  const taken = [
    "train.csv",
    "test.csv",
    "sample_submission.csv",
    ...others.map(({ spec }) => spec.file.toLowerCase()),
  ];
  let file = `${table.replace(/[^\p{L}\p{N}_-]+/gu, "_")}.csv`;
  while (taken.includes(file.toLowerCase())) file = `side_${file}`;
  return file;
}

/** Writes a side table into `folder`, which already has the training file. A `salt` shuffles rows within each time. */
export async function writeSideTable(
  context: TableContext,
  table: SideTable,
  folder: string,
  salt?: string,
): Promise<WrittenSideTable> {
  const { spec } = table;
  const written =
    "view" in table
      ? await writeVisibleRows(context, table, folder, salt)
      : await writeFromTraining(context, table.wanted.table, table.spec, folder);
  if (written.rows > 0) return { ...written, spec };
  throw new RecipeDefect(findings.sideTableLeftEmpty({ file: spec.file, rule: spec.rows }));
}

async function writeFromTraining(
  context: TableContext,
  table: string,
  spec: Spec & { trainSql: string },
  folder: string,
) {
  const [train, into] = [join(folder, basename(TASK_FILES.train)), join(folder, spec.file)];
  const made = await writeTrainQuery(spec.trainSql, { train, into, scratch: join(context.scratch, "train-query") });
  if ("error" in made) throw new RecipeDefect(findings.sideQueryFailed({ table, error: made.error }));
  const fields = made.columns.map(({ name, sqlType }) => ({ name, type: typeOfSql(sqlType) }));
  const references = spec.keys.map(({ references }) => references);
  requireNames(
    "column",
    `the table ${quoted(table)}`,
    { references },
    fields.map(({ name }) => name),
  );
  return { fields, rows: made.rows };
}

async function writeVisibleRows({ database }: TableContext, table: SourceSideTable, folder: string, salt?: string) {
  const { spec, view, fields, rule } = table;
  const visible = visibleSideRows(rule, { side: view, train: "train", test: "test" });
  const shuffled = salt === undefined ? "row" : draw(salt, stableHash(sqlOf(fields)));
  const order = [...(rule.rows === "past" ? [rule.sideTime.sql] : []), shuffled];
  const rows = await writeCsv(database, join(folder, spec.file), fields, `(${visible}) ORDER BY ${order}`);
  return { fields, rows };
}
