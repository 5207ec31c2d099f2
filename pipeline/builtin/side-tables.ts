import type { Dataset, Table } from "../../intake/types.ts";
import type { Recipe } from "../../task/recipe.ts";
import type { Split } from "../../task/schema.ts";
import { isMedia, isMoment, isRowKey } from "./columns.ts";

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
