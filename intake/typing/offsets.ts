import type { Database } from "../../runtime/sql.ts";
import { freeName } from "../names.ts";
import { quoted } from "../wording.ts";
import type { Attempt } from "./evidence.ts";

/**
 * A column of offsets from UTC for each column of local times that needs one: its times are from several zones, or two
 * of them show the same clock in the hour that autumn repeats.
 */
export async function offsetColumns(database: Database, from: string, attempts: Attempt[]): Promise<Attempt[]> {
  const added: Attempt[] = [];
  for (const { column, parser } of attempts) {
    if (parser.kind !== "typed" || parser.offsetSql === undefined) continue;
    const isNeeded = await database.number(
      `SELECT (max(hours) - min(hours) > 1 OR count(DISTINCT clock) < count(*))::INTEGER
       FROM (SELECT DISTINCT ${parser.sql(column.cell)} AS clock, ${parser.offsetSql(column.cell)} AS hours FROM ${from})
       WHERE clock IS NOT NULL`,
    );
    if (isNeeded !== 1) continue;
    const taken = [...attempts, ...added].map((attempt) => attempt.column.name);
    const name = freeName(`${column.name}_utc_offset`, taken);
    const notes = [`Added ${quoted(name)}, the hours by which each time in ${quoted(column.name)} is ahead of UTC.`];
    added.push({ column: { ...column, name, notes }, parser: { kind: "typed", sql: parser.offsetSql }, leftovers: [] });
  }
  return added;
}
