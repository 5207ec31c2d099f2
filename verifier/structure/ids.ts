import { counted } from "../../runtime/figures.ts";
import { identifier } from "../../runtime/sql.ts";
import type { Finding } from "../../task/finding.ts";
import { TASK_FILES } from "../../task/schema.ts";
import { columnsOf } from "../context.ts";
import type { GateContext } from "../gate.ts";
import { quoted } from "../wording.ts";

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
  const id = identifier(task.scoring.idColumn);
  const hasKeys = (await columnsOf(database, "split_keys")).length > 0;
  const tables = (Object.keys(FILES) as Table[]).filter((table) => hasKeys || table !== "split_keys");
  const defects: Finding[] = [];
  const report = async (code: string, ids: string, say: (count: number) => string, fix: string) => {
    const [found] = await database.rows(`SELECT count(*)::INTEGER AS count, min(${id}) AS example FROM (${ids})`);
    const example = found?.example?.toString().trim() ? `, such as ${quoted(found.example)}` : "";
    if (found?.count) defects.push({ code, message: `${say(Number(found.count))}${example}.`, fix });
  };

  for (const table of tables) {
    if ((await database.number(`SELECT count(*) FROM ${table}`)) === 0) {
      defects.push({ code: "no-rows", message: `${FILES[table]} has a header but no rows.`, fix: "Add its rows." });
    }
    await report(
      "empty-ids",
      `SELECT ${id} FROM ${table} WHERE CASE WHEN ${id} BETWEEN '!' AND '~' THEN false ELSE coalesce(trim(${id}), '') = '' END`,
      (count) => `${FILES[table]} has ${counted(count, "row")} with no id`,
      "Give every row an id.",
    );
    await report(
      "repeated-ids",
      `SELECT ${id} FROM ${table} GROUP BY ALL HAVING CASE WHEN count(*) > 1 THEN trim(${id}) <> '' END`,
      (count) => `${FILES[table]} repeats ${counted(count, "id")}`,
      "Give every row an id of its own.",
    );
  }
  await report(
    "shared-ids",
    `SELECT ${id} FROM test SEMI JOIN train USING (${id})`,
    (count) => `The training and test rows share ${counted(count, "id")}`,
    "If they are the same rows, remove them from one side. Otherwise number the test rows apart.",
  );
  const covers: [Table, Table][] = [
    ["answers", "test"],
    ["test", "answers"],
    ["sample", "test"],
    ["test", "sample"],
    ["split_keys", "train"],
    ["split_keys", "test"],
  ];
  for (const [table, other] of covers.filter(([table]) => tables.includes(table))) {
    await report(
      "ids-differ",
      `SELECT ${id} FROM ${other} ANTI JOIN ${table} USING (${id}) WHERE ${id} IS NOT NULL`,
      (count) => `${FILES[table]} lacks ${counted(count, "id")} of ${FILES[other]}`,
      "List the same ids, spelled the same way, in both.",
    );
  }
  return defects;
}
