import { join } from "node:path";
import { materialize } from "../../intake/query.ts";
import type { Dataset } from "../../intake/types.ts";
import { identifier } from "../../runtime/sql.ts";
import { attach, type BuildContext, datasetTable, type TableContext } from "./context.ts";
import { RecipeDefect, requireNames } from "./defect.ts";
import { type Field, isMedia, viewFields } from "./fields.ts";
import * as findings from "./findings.ts";
import { runPrepare } from "./prepare.ts";

/** The recipe's rows, as the view `source`. */
export interface Source {
  fields: Field[];
  /** The folder of the media that a script made. */
  madeFiles?: string;
}

export async function openSource(context: BuildContext): Promise<Source> {
  const { database, dataset, recipe, scratch, signal } = context;
  const { source } = recipe;
  await attach(database, dataset.database, "dataset");
  const declared = recipe.media.map(({ column, kind }) => ({ name: column, type: kind }));
  const known = [...declared, ...dataset.tables.flatMap(({ columns }) => columns)];

  switch (source.kind) {
    case "table": {
      const { columns } = findTable(dataset, source.table, "source");
      return { fields: await viewFields(database, "source", datasetTable(source.table), [...declared, ...columns]) };
    }
    case "query": {
      const file = join(scratch, "query.duckdb");
      const result = await materialize(dataset, source.sql, file, signal);
      if (!result.ok) throw new RecipeDefect(findings.queryFailed({ error: result.error }));
      await attach(database, file, "selected");
      const fields = await viewFields(database, "source", "selected.main.rows", known);
      return { fields: await findRenamedMedia(context, fields, "source") };
    }
    case "script": {
      const { table, madeFiles } = await runPrepare(context, source.code);
      return { fields: await viewFields(database, "source", table, known), madeFiles };
    }
  }
}

/** A media column that a query renames is still media. Published as text, its paths would be useless and could leak. */
export async function findRenamedMedia(
  { database, dataset }: TableContext,
  fields: Field[],
  view: string,
): Promise<Field[]> {
  let found = fields;
  for (const table of dataset.tables) {
    for (const { name, type } of table.columns.filter(isMedia)) {
      const paths = `(SELECT ${identifier(name)} FROM ${datasetTable(table.name)})`;
      for (const text of found.filter((field) => field.type === "text")) {
        const holdsPaths = await database.number(`SELECT bool_and(${text.sql} IN ${paths})::INTEGER FROM ${view}`);
        if (holdsPaths === 1) found = found.map((field) => (field === text ? { ...field, type } : field));
      }
    }
  }
  return found;
}

export function findTable({ tables }: Dataset, name: string, field: string): Dataset["tables"][number] {
  const names = tables.map((table) => table.name);
  requireNames("table", "the dataset", { [field]: [name] }, names);
  return tables[names.indexOf(name)] as Dataset["tables"][number];
}
