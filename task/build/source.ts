import { join } from "node:path";
import { materialize } from "../../intake/query.ts";
import type { Dataset } from "../../intake/types.ts";
import { attach, type BuildContext, datasetTable } from "./context.ts";
import { defect, requireNames } from "./defect.ts";
import { type Field, viewFields } from "./fields.ts";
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
      if (!result.ok) {
        const fix = "Write one DuckDB SELECT over the dataset's tables.";
        throw defect("query-failed", `The recipe's query failed: ${result.error}`, fix);
      }
      await attach(database, file, "selected");
      return { fields: await viewFields(database, "source", "selected.main.rows", known) };
    }
    case "script": {
      const { table, madeFiles } = await runPrepare(context, source.code);
      return { fields: await viewFields(database, "source", table, known), madeFiles };
    }
  }
}

export function findTable({ tables }: Dataset, name: string, field: string): Dataset["tables"][number] {
  const names = tables.map((table) => table.name);
  requireNames("table", "the dataset", { [field]: [name] }, names);
  return tables[names.indexOf(name)] as Dataset["tables"][number];
}
