import { identifier } from "../../runtime/sql.ts";
import { type Finding, Secret } from "../../task/finding.ts";
import { TASK_FILES } from "../../task/schema.ts";
import { columnsOf } from "../context.ts";
import type { GateContext } from "../gate.ts";
import * as findings from "./findings.ts";

const FILES = {
  train: TASK_FILES.train,
  test: TASK_FILES.test,
  answers: TASK_FILES.answers,
  sample: TASK_FILES.sample,
  split_keys: TASK_FILES.splitKeys,
};
type Table = keyof typeof FILES;

/** Every row has an id of its own, and the files that are about the test rows have the same ones. */
export async function checkIds({ task, database }: GateContext): Promise<Finding[]> {
  const column = task.scoring.idColumn;
  const id = identifier(column);
  const hasKeys = (await columnsOf(database, "split_keys")).length > 0;
  const tables = (Object.keys(FILES) as Table[]).filter((table) => hasKeys || table !== "split_keys");
  const defects: Finding[] = [];
  async function faultyIds(table: Table, condition: string): Promise<findings.FaultyIds | undefined> {
    const [found] = await database.rows(
      `SELECT count(*)::INTEGER AS count, min(${id}) AS example FROM (SELECT ${id} FROM ${table} ${condition})`,
    );
    if (!found?.count) return undefined;
    const text = String(found.example ?? "");
    const example = table === "answers" ? new Secret(text) : text;
    return { column, count: Number(found.count), example: text.trim() ? example : undefined };
  }

  for (const table of tables) {
    const file = FILES[table];
    if ((await database.number(`SELECT count(*) FROM ${table}`)) === 0) defects.push(findings.noRows({ file }));
    const empty = await faultyIds(
      table,
      `WHERE CASE WHEN ${id} BETWEEN '!' AND '~' THEN false ELSE coalesce(trim(${id}), '') = '' END`,
    );
    if (empty) defects.push(findings.emptyIds({ ...empty, file }));
    const repeated = await faultyIds(table, `GROUP BY ALL HAVING CASE WHEN count(*) > 1 THEN trim(${id}) <> '' END`);
    if (repeated) defects.push(findings.repeatedIds({ ...repeated, file }));
  }
  const shared = await faultyIds("test", `SEMI JOIN train USING (${id})`);
  if (shared) defects.push(findings.sharedIds(shared));

  // The first table of each pair must hold every id of the second.
  const covers: [Table, Table][] = [
    ["answers", "test"],
    ["test", "answers"],
    ["sample", "test"],
    ["test", "sample"],
    ["split_keys", "train"],
    ["split_keys", "test"],
  ];
  for (const [table, other] of covers.filter(([table]) => tables.includes(table))) {
    const lacking = await faultyIds(other, `ANTI JOIN ${table} USING (${id}) WHERE ${id} IS NOT NULL`);
    if (lacking) defects.push(findings.idsDiffer({ ...lacking, file: FILES[table], other: FILES[other] }));
  }
  return defects;
}
