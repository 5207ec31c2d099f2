import { join } from "node:path";
import { quoted } from "../../intake/wording.ts";
import type { Recipe } from "../recipe.ts";
import { writeCsv } from "../split/csv.ts";
import { draw, stableHash } from "../split/hash.ts";
import { joinsTo, type SideRule, visibleSideRows } from "../split/side-rows.ts";
import type { TimeKey } from "../split/time-key.ts";
import { datasetTable, type TableContext } from "./context.ts";
import { RecipeDefect, requireNames } from "./defect.ts";
import { namesOf, sqlOf } from "./examples.ts";
import { type Field, fieldsNamed, flattened, isMedia, timeKeyOf, viewFields } from "./fields.ts";
import * as findings from "./findings.ts";
import { findTable } from "./source.ts";

type Wanted = Recipe["sideTables"][number];

export interface SideTable {
  /** Its entry in `task.json`. */
  spec: Pick<Wanted, "keys" | "rows" | "timeColumn"> & { file: string };
  view: string;
  fields: Field[];
  rule: SideRule;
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
    const { table, keys, rows, timeColumn } = wanted;
    const file = freeFileName(table, tables);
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
    tables.push({ spec: { file, keys, rows, ...(rows === "past" && { timeColumn }) }, view, fields, rule });
  }
  return tables;
}

async function publishedFields(
  { database, dataset, notes }: TableContext,
  wanted: Wanted,
  view: string,
): Promise<Field[]> {
  const { name, columns } = findTable(dataset, wanted.table, "sideTables");
  const all = await viewFields(database, view, datasetTable(name), columns);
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

/** Writes the rows that the table's rule allows, and returns how many. A `salt` shuffles them within each time. */
export async function writeSideTable(
  { database }: TableContext,
  table: SideTable,
  folder: string,
  salt?: string,
): Promise<number> {
  const { spec, view, fields, rule } = table;
  const visible = visibleSideRows(rule, { side: view, train: "train", test: "test" });
  const shuffled = salt === undefined ? "row" : draw(salt, stableHash(sqlOf(fields)));
  const order = [...(rule.rows === "past" ? [rule.sideTime.sql] : []), shuffled];
  const rows = await writeCsv(database, join(folder, spec.file), fields, `(${visible}) ORDER BY ${order}`);
  if (rows > 0) return rows;
  throw new RecipeDefect(findings.sideTableLeftEmpty({ file: spec.file, rule: spec.rows }));
}
