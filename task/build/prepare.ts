import { mkdir } from "node:fs/promises";
import { join, sep } from "node:path";
import { readDataset } from "../../intake/dataset.ts";
import type { Table } from "../../intake/types.ts";
import { HeldoutError } from "../../runtime/errors.ts";
import type { Execution } from "../../runtime/sandbox/types.ts";
import { identifier } from "../../runtime/sql.ts";
import { findMetric } from "../metrics/index.ts";
import { loadCsv, openCsv, writeCsv } from "../split/csv.ts";
import { attach, type BuildContext } from "./context.ts";
import { RecipeDefect } from "./defect.ts";
import * as findings from "./findings.ts";
import { stageDataset } from "./stage-dataset.ts";

const PREPARE_SECONDS = 600;
const OUTPUT_TAIL_CHARACTERS = 2000;

/** Where a build keeps what `prepare.py` wrote. */
export function preparedFolder(scratch: string): string {
  return join(scratch, "prepared");
}

export function executePrepare(
  { executor, signal }: BuildContext,
  code: string,
  mounts: { tables: string; raw: string },
  outFolder: string,
): Promise<Execution> {
  const limits = { seconds: PREPARE_SECONDS };
  return executor.run({ code, trusted: false, mounts, outputs: ["rows.csv", "files"], outFolder, limits, signal });
}

/** Runs `prepare.py` in the sandbox, and attaches the rows that it wrote, typed as any dataset is. */
export async function runPrepare(context: BuildContext, code: string): Promise<{ table: string; madeFiles: string }> {
  const { dataset, scratch } = context;
  const outFolder = preparedFolder(scratch);
  const madeFiles = join(outFolder, "files");
  const execution = await executePrepare(
    context,
    code,
    await stageDataset(dataset, join(scratch, "staged")),
    outFolder,
  );
  if (execution.outcome !== "finished" || !execution.collected.includes("rows.csv")) {
    const { outcome, refused, output } = execution;
    throw new RecipeDefect(findings.scriptFailed({ outcome, refused, output: output.slice(-OUTPUT_TAIL_CHARACTERS) }));
  }
  await mkdir(madeFiles, { recursive: true });

  try {
    return { table: await typeRows(context, join(outFolder, "rows.csv")), madeFiles };
  } catch (error) {
    if (!(error instanceof HeldoutError && error.kind === "input")) throw error;
    throw new RecipeDefect(findings.scriptRowsUnreadable({ error: error.message.replaceAll(outFolder + sep, "") }));
  }
}

/**
 * Intake would read `[1, 2]` as a list and `1 100` as a number, and spell them anew. So a target that is scored as
 * text passes through intake as a row number, and is put back afterwards.
 */
async function typeRows({ database, dataset, recipe, scratch, signal }: BuildContext, path: string): Promise<string> {
  const written = await openCsv(path, "cell");
  const asText = recipe.customMetric !== undefined || findMetric(recipe.metric)?.target === "text";
  const verbatim = written.cells.filter(({ name }) => asText && recipe.targets.includes(name));
  const cells = written.cells.map((cell) => (verbatim.includes(cell) ? { ...cell, sql: "rowid" } : cell));
  const numbered = join(scratch, "numbered", "rows.csv");
  await loadCsv(database, `CREATE TABLE written AS FROM ${written.scan}`);
  await writeCsv(database, numbered, cells, "written");

  const dialect = { header: true, delimiter: ",", decimal: ".", skipRows: 0 } as const;
  const { intakeVersion } = dataset;
  const typed = await readDataset(numbered, { ...dialect, intakeVersion, workFolder: join(scratch, "typed"), signal });
  await attach(database, typed.database, "typed");
  const [{ name, columns }] = typed.tables as [Table];
  const selected = columns.map(({ name }) => {
    const column = `typed_row.${identifier(name)}`;
    const original = verbatim.find((cell) => cell.name === name);
    if (original === undefined) return column;
    return `(SELECT ${original.sql} FROM written WHERE written.rowid = ${column}::BIGINT) AS ${identifier(name)}`;
  });
  // The proof finds a row by its place in the file, which the lookups would otherwise disturb.
  const numbering = columns.find(({ name }) => verbatim.some((cell) => cell.name === name));
  const order = numbering ? `ORDER BY typed_row.${identifier(numbering.name)}::BIGINT` : "";
  await database.run(
    `CREATE TABLE prepared AS SELECT ${selected} FROM typed.main.${identifier(name)} AS typed_row ${order}`,
  );
  return "prepared";
}
