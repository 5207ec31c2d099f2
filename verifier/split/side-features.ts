import { join } from "node:path";
import { TASK_FILES } from "../../task/schema.ts";
import { loadCsv, openCsv } from "../../task/split/csv.ts";
import { joinKey } from "../../task/split/side-rows.ts";
import type { GateContext } from "../gate.ts";
import type { SplitColumn } from "./rows.ts";

const MOST_COLUMNS = 12;

/**
 * SQL for what the side tables say about a row's keys, as numbers. A contestant joins them honestly, so what they
 * explain of an entity is no gain from recognising it.
 */
export async function sideFeatures({ task, database }: GateContext, keys: SplitColumn[]): Promise<string[]> {
  const features: string[] = [];
  for (const table of (task.spec.sideTables ?? []).filter(({ rows, trainSql }) => rows === "all" && !trainSql)) {
    for (const { column, references } of table.keys) {
      const key = keys.find(({ name }) => name === column);
      if (!key) continue;
      const side = await openCsv(join(task.path, TASK_FILES.public, table.file), "side");
      const cells = side.cells.filter(({ name }) => name !== references).slice(0, MOST_COLUMNS);
      const values = cells.map(
        ({ sql }) => `, coalesce(favg(try_cast(${sql} AS DOUBLE)), hash(min(${sql})) % 1000) AS ${sql}`,
      );
      const name = `split_side${features.length}`;
      await loadCsv(
        database,
        `CREATE OR REPLACE TABLE ${name} AS
         SELECT ${joinKey(side.cell(references).sql)} AS key ${values.join("")} FROM ${side.scan} GROUP BY key`,
      );
      features.push(...cells.map(({ sql }) => `(SELECT ${sql} FROM ${name} WHERE key = ${joinKey(key.alias)})`));
    }
  }
  return features;
}
