import { identifier } from "../../runtime/sql.ts";
import { splitColumns, type TaskSpec } from "../../task/schema.ts";
import type { CsvFile } from "../../task/split/csv.ts";
import { joinsTo, visibleSideRows } from "../../task/split/side-rows.ts";
import { timeKeyFromText } from "../../task/split/time-key.ts";
import { columnsOf } from "../context.ts";
import type { GateContext, GateResult } from "../gate.ts";
import { asCode } from "../wording.ts";
import * as findings from "./findings.ts";

export type SideTable = NonNullable<TaskSpec["sideTables"]>[number];

/** Checks that a side table, loaded as `references_side`, has only the rows that task.json declares. */
export async function checkSideRows(
  context: GateContext,
  table: SideTable,
  side: CsvFile,
): Promise<Partial<GateResult>> {
  if (table.rows === "all") return {};
  return (table.rows === "past" ? checkPast : checkTraining)(context, table, side);
}

async function checkTraining({ database }: GateContext, table: SideTable, side: CsvFile): Promise<Partial<GateResult>> {
  const keys = table.keys.map(({ column, references }) => ({
    column: `test.${identifier(column)}`,
    references: side.cell(references).sql,
  }));
  const joined = await database.number(`SELECT count(*) FROM references_side WHERE ${joinsTo("test", keys)}`);
  return joined > 0 ? { defects: [findings.joinsToTestRows({ file: table.file, rows: joined })] } : {};
}

async function checkPast(context: GateContext, table: SideTable, side: CsvFile): Promise<Partial<GateResult>> {
  const { task, database } = context;
  const { split } = task.spec;
  const [key] = split?.kind === "time" ? splitColumns(split) : [];
  if (key === undefined || table.timeColumn === undefined) {
    return { defects: [findings.pastWithoutTime({ file: table.file, isTimeSplit: key !== undefined })] };
  }
  const cell = side.cell(table.timeColumn).sql;
  await openTimes(context, key);
  await database.run(`CREATE OR REPLACE VIEW references_past AS SELECT rowid AS row, ${cell} FROM references_side`);
  const splitTime = await timeKeyFromText(database, "references_times", "cell");
  const sideTime = await timeKeyFromText(database, "references_past", cell);
  if ("problem" in splitTime || "problem" in sideTime || sideTime.scale !== splitTime.scale) {
    return { notChecked: [`The times in ${table.file} do not compare with ${asCode(key)}, so it may not be past.`] };
  }
  const [train, test] = ["(FROM references_times WHERE NOT test)", "(FROM references_times WHERE test)"];
  const past = visibleSideRows({ rows: "past", sideTime, splitTime }, { side: "references_past", train, test });
  const trainEnd = `(SELECT max(${splitTime.sql}) FROM ${train})`;
  const [found] = await database.rows(`
    SELECT count(*) AS rows, arg_max(${cell}, ${sideTime.sql}) AS last,
      bool_or(${sideTime.sql} > ${trainEnd}) AS beyond,
      (SELECT avg((${splitTime.sql} = ${trainEnd})::INTEGER) FROM ${test}) AS tied,
      (SELECT arg_min(cell, ${splitTime.sql}) FROM ${test}) AS start
    FROM references_past WHERE ${cell} IS NOT NULL AND row NOT IN (SELECT row FROM (${past}))`);
  const rows = Number(found?.rows);
  if (rows === 0) return {};
  const facts = { file: table.file, rows, last: String(found?.last ?? ""), testStart: String(found?.start ?? "") };
  // As in the split gate, one time point that both sides share is only a warning, unless most test rows are in it.
  if (found?.beyond || Number(found?.tied) > 0.5) return { defects: [findings.runsIntoTestPeriod(facts)] };
  return { warnings: [findings.runsToSharedTime(facts)] };
}

/** Lays the split's first column, public or hidden, in the view `references_times`. */
async function openTimes({ task, database }: GateContext, key: string): Promise<void> {
  const id = identifier(task.scoring.idColumn);
  const [shown, hidden] = [await columnsOf(database, "test"), await columnsOf(database, "split_keys")];
  const isHidden = !shown.includes(key) && hidden.includes(key);
  const times = (table: string, firstRow: string) => `
    SELECT ${table}."#row" + ${firstRow} AS row, ${table === "test"} AS test,
      ${isHidden ? "split_keys" : table}.${identifier(key)} AS cell
    FROM ${table} ${isHidden ? `JOIN split_keys ON split_keys.${id} = ${table}.${id}` : ""}`;
  await database.run(`
    CREATE OR REPLACE VIEW references_times AS
    ${times("train", "0")} UNION ALL ${times("test", "(SELECT count(*) FROM train)")}`);
}
