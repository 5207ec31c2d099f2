import type { Dataset, Table } from "../../intake/types.ts";
import { identifier } from "../../runtime/sql.ts";
import type { Recipe } from "../../task/recipe.ts";
import { type Split, splitColumns } from "../../task/schema.ts";
import { holdsYears } from "../study/entities.ts";
import type { Study } from "../study/index.ts";
import { cellsNamed, LIKELY } from "../study/lookups.ts";
import { meaningsOf } from "../study/meanings.ts";
import { isMedia, isMoment, isRowKey } from "./columns.ts";
import { queryNumbers } from "./measure.ts";
import { isDated } from "./times.ts";

/**
 * The tables one join away. In a forecast, another table's dated rows or rows about an example may tell how it ended,
 * and rules cannot know which do: the first are left out, and the second are given for training rows only.
 */
export function chooseSideTables(dataset: Dataset, main: Table, split: Split): Recipe["sideTables"] {
  return dataset.tables.flatMap((table) => {
    if (table === main || table.columns.some(isMedia)) return [];
    const joins = (child: Table, parent: Table) =>
      dataset.relations.filter((relation) => relation.table === child.name && relation.parentTable === parent.name);
    const lookups = joins(main, table).map(({ column, parentColumn }) => ({ column, references: parentColumn }));
    const details = joins(table, main).map(({ column, parentColumn }) => ({
      column: parentColumn,
      references: column,
    }));
    const keys = lookups.length > 0 ? lookups : details.slice(0, 1);
    const forecast = split.kind === "time";
    if (keys.length === 0 || (forecast && lookups.length > 0 && table.columns.some(isMoment))) return [];
    const withheld = table.columns
      .filter(
        (column) =>
          column.type === "integer" &&
          isRowKey(column, table) &&
          !keys.some(({ references }) => references === column.name),
      )
      .map(({ name }) => ({ column: name, reason: "It identifies a row of the source." }));
    return [{ table: table.name, keys, rows: forecast && lookups.length === 0 ? "training" : "all", withheld }];
  });
}

type SideTable = Recipe["sideTables"][number];

/** In a forecast, the years in a lookup that mostly lie ahead of the rows that join to it, as a year of death does. */
async function yearsAhead(study: Study, table: Table, { keys: [key] }: SideTable, split: Split): Promise<string[]> {
  const [time] = split.kind === "time" ? cellsNamed(study, splitColumns(split)) : [];
  if (!key || !time || !isDated(time)) return [];
  const own = `main.${identifier(time.name)}`;
  const year = isMoment(time.column) ? `year(${own})` : own;
  const years = table.columns.filter(holdsYears);
  const lateness = await queryNumbers(
    study.dataset,
    years.map(({ name }) => `avg(sign(side.${identifier(name)} - ${year}))`),
    `FROM source.${identifier(study.table.name)} AS main JOIN source.${identifier(table.name)} AS side
      ON main.${identifier(key.column)}::VARCHAR = side.${identifier(key.references)}::VARCHAR`,
  );
  return years.filter((_, at) => (lateness[at] ?? 0) > 0.5).map(({ name }) => name);
}

/** The side tables, without what those that cover the test rows know only in hindsight. */
export async function safeSideTables(study: Study, split: Split): Promise<SideTable[]> {
  const { dataset } = study;
  const sides = chooseSideTables(dataset, study.table, split);
  for (const side of sides.filter(({ rows }) => rows === "all")) {
    const table = dataset.tables.find(({ name }) => name === side.table) as Table;
    const ahead = await yearsAhead(study, table, side, split);
    for (const [column, { flags, roles, line }] of meaningsOf(dataset, table)) {
      const isTaken = [...side.keys.map(({ references }) => references), ...side.withheld.map((each) => each.column)];
      const doubt = flags.after + (split.kind === "time" && line !== undefined ? roles.outcome : 0);
      if (!isTaken.includes(column) && (doubt >= LIKELY || ahead.includes(column)))
        side.withheld.push({ column, reason: "It is known only afterwards." });
    }
  }
  return sides;
}
