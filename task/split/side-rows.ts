import type { TimeKey } from "./time-key.ts";

/** A side table's rule, with its columns as SQL: `column` over the task's rows, `references` over the side table. */
export type SideRule =
  | { rows: "all" }
  | { rows: "training"; keys: { column: string; references: string }[] }
  | { rows: "past"; sideTime: TimeKey; splitTime: TimeKey };

/** SQL for a key as it is compared in a join, where 7 and 7.0 are the same. */
export function joinKey(column: string): string {
  return `regexp_replace((${column})::VARCHAR, '\\.0$', '')`;
}

/** SQL that is true for a side table's row if it joins, by any one key, to a row of `table`. */
export function joinsTo(table: string, keys: { column: string; references: string }[]): string {
  const joins = keys.map(
    ({ column, references }) => `coalesce(${joinKey(references)} IN (SELECT ${joinKey(column)} FROM ${table}), false)`,
  );
  return `(${joins.join(" OR ") || "false"})`;
}

/** A query for the rows of `side` that may be seen by someone who must predict the rows of `test`. */
export function visibleSideRows(rule: SideRule, tables: { side: string; train: string; test: string }): string {
  const { side, train, test } = tables;
  switch (rule.rows) {
    case "all":
      return `SELECT * FROM ${side}`;
    case "training":
      return `SELECT * FROM ${side} WHERE ${joinsTo(train, rule.keys)} AND NOT ${joinsTo(test, rule.keys)}`;
    case "past": {
      const time = rule.sideTime.sql;
      const start = `(SELECT min(${rule.splitTime.sql}) FROM ${test})`;
      if (rule.sideTime.scale !== "moment") return `SELECT * FROM ${side} WHERE ${time} < ${start}`;
      // A row with a date and no clock time covers its whole day, so the day on which the test starts is not past.
      const daily = `(SELECT bool_and(${time} = (${time})::DATE) FROM ${side})`;
      return `SELECT * FROM ${side} WHERE ${time} < if(${daily}, ${start}::DATE, ${start})`;
    }
  }
}
