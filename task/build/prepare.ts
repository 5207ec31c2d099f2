import { mkdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { readDataset } from "../../intake/dataset.ts";
import { HeldoutError } from "../../runtime/errors.ts";
import { identifier } from "../../runtime/sql.ts";
import { writeCsv } from "../split/csv.ts";
import { textRows } from "../split/sample.ts";
import { linkFile } from "../split/stage.ts";
import { attach, type BuildContext, datasetTable } from "./context.ts";
import { defect } from "./defect.ts";
import { isMedia } from "./fields.ts";

const PREPARE_SECONDS = 600;
const OUTPUT_TAIL_CHARACTERS = 2000;
const CONTRACT =
  "It reads tables/<name>.csv and raw/, and writes rows.csv with a header, and any new media under files/.";

/** Runs `prepare.py` in the sandbox, and attaches the rows that it wrote, typed as any dataset is. */
export async function runPrepare(context: BuildContext, code: string): Promise<{ table: string; madeFiles: string }> {
  const { database, executor, scratch, signal } = context;
  const outFolder = join(scratch, "prepared");
  const madeFiles = join(outFolder, "files");
  const execution = await executor.run({
    code,
    trusted: false,
    mounts: { tables: await exportTables(context), raw: await rawFolder(context) },
    outputs: ["rows.csv", "files"],
    outFolder,
    limits: { seconds: PREPARE_SECONDS },
    signal,
  });
  if (execution.outcome !== "finished" || !execution.collected.includes("rows.csv")) {
    const what = execution.outcome === "finished" ? "wrote no rows.csv" : `ended with the outcome ${execution.outcome}`;
    const refusals = execution.refused.map(({ name, reason }) => `\n${name}: ${reason}`).join("");
    const output = execution.output.slice(-OUTPUT_TAIL_CHARACTERS);
    throw defect("script-failed", `prepare.py ${what}.${refusals}\n${output}`.trim(), `Mend the script. ${CONTRACT}`);
  }
  await mkdir(madeFiles, { recursive: true });

  const settings = { header: true, delimiter: ",", decimal: ".", skipRows: 0, signal } as const;
  const rows = await readDataset(join(outFolder, "rows.csv"), {
    ...settings,
    workFolder: join(scratch, "typed"),
  }).catch((error: unknown) => {
    if (!(error instanceof HeldoutError && error.kind === "input")) throw error;
    throw defect("script-failed", `The rows.csv of prepare.py cannot be read: ${error.message}`, CONTRACT);
  });
  await attach(database, rows.database, "prepared");
  return { table: `prepared.main.${identifier(rows.tables[0]?.name ?? "rows")}`, madeFiles };
}

/** A list is written as JSON, which a script can read back exactly. */
async function exportTables({ database, dataset, scratch }: BuildContext): Promise<string> {
  const folder = join(scratch, "tables");
  for (const table of dataset.tables) {
    const cells = table.columns.map(({ name, type }) => ({
      name,
      sql: type === "list" ? `to_json(${identifier(name)})` : identifier(name),
    }));
    await writeCsv(database, join(folder, `${table.name}.csv`), cells, datasetTable(table.name));
  }
  return folder;
}

/** The root of a one-file dataset is whatever folder the file is in, so a script gets only the file and its media. */
async function rawFolder({ database, dataset, scratch }: BuildContext): Promise<string> {
  const isFile = (path: string) =>
    stat(path).then(
      (entry) => entry.isFile(),
      () => false,
    );
  const alone = dataset.files.some(({ path }) => join(dataset.root, path) === dataset.path);
  if (!alone || !(await isFile(dataset.path))) return dataset.root;

  const paths = new Set(dataset.files.map(({ path }) => path));
  for (const table of dataset.tables) {
    const media = table.columns.filter(isMedia).map(({ name }) => identifier(name));
    if (media.length === 0) continue;
    for (const path of (await textRows(database, media, datasetTable(table.name))).flat()) paths.add(path);
  }
  const folder = join(scratch, "raw");
  for (const path of paths) {
    const file = join(dataset.root, path);
    if (!path.split("/").includes("..") && (await isFile(file)))
      await linkFile(await realpath(file), join(folder, path));
  }
  return folder;
}
