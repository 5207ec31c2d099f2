import { stat } from "node:fs/promises";
import { join } from "node:path";
import { isOwnInputError } from "../../runtime/errors.ts";
import { listFiles, sha256File } from "../../runtime/files.ts";
import type { Finding } from "../../task/finding.ts";
import { answersPath, goldPath } from "../../task/grading/imported.ts";
import { TASK_FILES } from "../../task/schema.ts";
import { type CsvFile, loadCsv, openCsv } from "../../task/split/csv.ts";
import { combine, type GateContext, type GateResult } from "../gate.ts";
import { asCodeList } from "../wording.ts";
import { answersCopied, answersInColumn } from "./findings.ts";

/** Some competitions have a table for each example. */
const MOST_TABLES = 200;
const MOST_COLUMNS = 200;
const MOST_TARGETS = 5;
/** Of all answers, and also of those that are not the commonest one, so that no constant comes near it. */
const LEAKED_SHARE = 0.8;
const FEWEST_ROWS = 10;

/** Are the answers in `public/`, as a file or as a column beside the test ids? */
export async function checkFreeLayout(context: GateContext): Promise<GateResult> {
  const root = join(context.task.path, TASK_FILES.public);
  const files = await listFiles(root);
  const copies = await findCopies(context, root, files);
  const tables = files.filter((file) => /\.csv$/i.test(file) && !copies.includes(file));
  return combine([
    { defects: copies.map((file) => answersCopied({ file })) },
    await findColumns(context, root, tables),
    {
      notChecked: [
        "Only copies of the answers were looked for, and not inside archives or in features, names or order.",
      ],
    },
  ]);
}

async function findCopies({ task, signal }: GateContext, root: string, files: string[]): Promise<string[]> {
  const secrets = [answersPath(task), goldPath(task) ?? []].flat();
  const sizes = await Promise.all(secrets.map(async (path) => (await stat(path)).size));
  const hashes = await Promise.all(secrets.map(sha256File));
  const copies = [];
  for (const file of files) {
    signal?.throwIfAborted();
    const path = join(root, file);
    if (sizes.includes((await stat(path)).size) && hashes.includes(await sha256File(path))) copies.push(file);
  }
  return copies;
}

/** SQL under which `1` and `1.0` are one value. */
const plain = (sql: string) => `coalesce(try_cast(${sql} AS DOUBLE)::VARCHAR, lower(trim(${sql})))`;

async function findColumns(context: GateContext, root: string, tables: string[]): Promise<Partial<GateResult>> {
  const { task, database } = context;
  const path = goldPath(task);
  const gold = path === undefined ? undefined : await openCsv(path, "gold");
  const id = gold?.cells.find(({ name }) => name === task.scoring.idColumn);
  const targets = gold?.cells.filter(({ name }) => task.scoring.targets.includes(name)).slice(0, MOST_TARGETS) ?? [];
  if (!gold || !id || targets.length === 0) {
    return { notChecked: ["The answers have no id and target to compare with the columns of public tables."] };
  }
  const pairs = targets.map(
    ({ sql }, at) => `SELECT ${at} AS target, ${id.sql} AS id, ${plain(sql)} AS answer FROM gold`,
  );
  await loadCsv(
    database,
    `CREATE TABLE gold AS FROM ${gold.scan};
     CREATE TABLE answered AS SELECT DISTINCT *, answer <> mode(answer) OVER (PARTITION BY target) AS telling
     FROM (${pairs.join(" UNION ALL ")}) WHERE answer IS NOT NULL`,
  );

  const depth = (file: string) => file.split("/").length;
  const byDepth = tables.toSorted((a, b) => depth(a) - depth(b));
  const unread = byDepth.splice(MOST_TABLES);
  const defects: Finding[] = [];
  for (const file of byDepth) {
    try {
      const found = await leakedColumn(context, await openCsv(join(root, file), "cell"));
      if (found) defects.push(answersInColumn({ file, column: found.name, share: found.share }));
    } catch (error) {
      if (!isOwnInputError(error)) throw error;
      unread.push(file);
    }
  }
  return { defects, notChecked: unread.length > 0 ? [`These tables were not read: ${asCodeList(unread)}.`] : [] };
}

async function leakedColumn({ task, database }: GateContext, { cells, scan }: CsvFile) {
  const id = cells.find(({ name }) => name.toLowerCase() === task.scoring.idColumn.toLowerCase());
  const columns = cells.filter((cell) => cell !== id).slice(0, MOST_COLUMNS);
  if (!id || columns.length === 0) return undefined;
  // Rows are counted on both sides, since a table with many rows for an id would match some answer by chance.
  const shares = columns.map(({ sql }) => {
    const matches = `(${plain(sql)} = answer)`;
    const rate = `avg(${matches}::INTEGER)`;
    return `least(count(DISTINCT id) FILTER (telling AND ${matches}) / ids, ${rate} FILTER (telling), ${rate})`;
  });
  await loadCsv(
    database,
    `CREATE OR REPLACE TABLE agreement AS SELECT [${shares}] AS shares
     FROM answered JOIN ${scan} ON id = ${id.sql}
     JOIN (SELECT target, count(DISTINCT id) AS ids FROM answered WHERE telling GROUP BY target) USING (target)
     WHERE ids >= ${FEWEST_ROWS} GROUP BY target, ids`,
  );
  const found = (await database.rows("FROM agreement")).flatMap((row) =>
    columns.map(({ name }, at) => ({ name, share: Number((row.shares as unknown[])[at]) })),
  );
  return found.find(({ share }) => share >= LEAKED_SHARE);
}
