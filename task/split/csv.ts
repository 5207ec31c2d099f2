import { createReadStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { parse } from "csv-parse";
import { stringify } from "csv-stringify/sync";
import { inputError, messageOf } from "../../runtime/errors.ts";
import { type Database, literal } from "../../runtime/sql.ts";
import { TASK_FILES, type Task } from "../schema.ts";

/** A column of a file, and the SQL for its cells. SQL never holds a user's name, so no name can clash with ours. */
export interface Cell {
  name: string;
  sql: string;
}

/** One of a task's CSV files, with every cell as text. */
export interface CsvFile {
  cells: Cell[];
  /** A table function whose columns are the cells' `sql`. */
  scan: string;
  /** Throws an input error if the file lacks the column. */
  cell(name: string): Cell;
}

/** DuckDB's default batch of wide rows is more memory than there is, and its bound in bytes fails on a large table. */
const WRITE_BATCH_ROWS = 2048;
const FORMAT_REMEDY = "Save it as comma-separated UTF-8 with one header row; `heldout verify` names what is wrong.";

/** The files that hold a task's rows. The answers, the sample and the split keys are no longer than these. */
export function tableFiles({ path, spec }: Task): string[] {
  const sideTables = (spec.sideTables ?? []).map(({ file }) => join(TASK_FILES.public, file));
  return [TASK_FILES.train, TASK_FILES.test, ...sideTables].map((file) => join(path, file));
}

export async function openCsv(path: string, prefix: string): Promise<CsvFile> {
  const cells = (await readHeader(path)).map((name, index) => ({ name, sql: `${prefix}${index}` }));
  const columns = cells.map(({ sql }) => `${sql}: 'VARCHAR'`).join(", ");
  const dialect = `auto_detect = false, header = true, delim = ',', quote = '"', escape = '"', max_line_size = 16000000, hive_partitioning = false`;
  return {
    cells,
    scan: `read_csv(${literal(path.replace(/[*?[]/g, "[$&]"))}, columns = {${columns}}, ${dialect})`,
    cell(name) {
      const found = cells.find((cell) => cell.name === name);
      if (found !== undefined) return found;
      throw inputError("missing-column", `${path} has no column "${name}".`, "Mend the file or task.json.");
    },
  };
}

async function readHeader(path: string): Promise<string[]> {
  const file = createReadStream(path);
  try {
    const records = file.pipe(parse({ bom: true, to: 1 }));
    file.on("error", (error) => records.destroy(error));
    for await (const header of records) return header;
    throw new Error("it is empty");
  } catch (error) {
    throw inputError("unreadable-csv", `Cannot read ${path}: ${messageOf(error)}`, FORMAT_REMEDY, error);
  } finally {
    file.destroy();
  }
}

/** Runs SQL that scans a task's CSV file, whose faults are the user's to mend. */
export async function loadCsv(database: Database, sql: string): Promise<void> {
  try {
    await database.run(sql);
  } catch (error) {
    if (!messageOf(error).includes("CSV")) throw error;
    const cause = messageOf(error).replace(
      /Possible (fixes|Solution)[\s\S]*?(?=file = )|\n {2}delimiter = [\s\S]*/g,
      "",
    );
    throw inputError("unreadable-csv", cause, FORMAT_REMEDY, error);
  }
}

/** Writes `SELECT cells FROM from` and returns how many rows it had. */
export async function writeCsv(database: Database, path: string, cells: Cell[], from: string): Promise<number> {
  await mkdir(dirname(path), { recursive: true });
  // DuckDB's own header would rename one of two columns that differ only in letter case.
  const header = stringify([cells.map(({ name }) => name)]);
  return database.number(`
    COPY (SELECT ${cells.map(({ sql }) => sql).join(", ")} FROM ${from}) TO ${literal(path)}
    (FORMAT csv, HEADER false, PREFIX ${literal(header)}, SUFFIX ${literal("\n")}, ROW_GROUP_SIZE ${WRITE_BATCH_ROWS})`);
}
