import { type Database, literal } from "../../runtime/sql.ts";

/**
 * SQL for a TIMESTAMP in UTC as its local clock and offset, which is how text formats write it. Arrow and Parquet keep
 * the zone apart, as a name or an offset.
 */
export async function localTimeSql(database: Database, utc: string, zone: string | null | undefined): Promise<string> {
  const [, sign, hours, minutes = "0"] = /^([-+])(\d\d):?(\d\d)?$/.exec(zone ?? "") ?? [];
  const isNamed =
    zone &&
    zone !== "UTC" &&
    (await database.number(`SELECT count(*) FROM pg_timezone_names() WHERE name = ${literal(zone)}`)) > 0;
  if (!sign && !isNamed) return `(${utc})::VARCHAR`;
  const local = isNamed
    ? `timezone(${literal(zone)}, timezone('UTC', ${utc}))`
    : `(${utc} ${sign} to_minutes(${Number(hours) * 60 + Number(minutes)}))`;
  const offset = `round((epoch(${local}) - epoch(${utc})) / 60)::INTEGER`;
  return `${local}::VARCHAR || printf('%s%02d:%02d', if(${offset} < 0, '-', '+'), abs(${offset}) // 60, abs(${offset}) % 60)`;
}
