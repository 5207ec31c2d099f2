import { stat } from "node:fs/promises";
import { join, posix } from "node:path";
import { mapUntilFailure } from "../../runtime/abort.ts";
import { HeldoutError } from "../../runtime/errors.ts";
import { listFiles } from "../../runtime/files.ts";
import { identifier } from "../../runtime/sql.ts";
import { type Finding, findingFromError } from "../../task/finding.ts";
import { counts } from "../../task/measurement.ts";
import { TASK_FILES } from "../../task/schema.ts";
import { loadCsv, openCsv } from "../../task/split/csv.ts";
import { joinKey } from "../../task/split/side-rows.ts";
import { columnsOf } from "../context.ts";
import { combine, type Gate, type GateContext, type GateResult } from "../gate.ts";
import { chanceOfExcess } from "../statistics.ts";
import * as findings from "./findings.ts";
import { checkSideRows, type SideTable } from "./side-rows.ts";

const OPEN_FILES = 16;
/** A side table may lack some keys, as long as it fails the test rows not much more often than the training rows. */
const JOIN_SHORTFALL = 0.1;
const JOIN_CHANCE = 0.001;
/** A feature that the test file leaves empty this much more often than training has been blanked. */
const BLANKED = { test: 0.99, train: 0.5 };

/** Does every row have its media files, its features and its rows in side tables, which hold only what they declare? */
export const referencesGate: Gate = {
  name: "references",
  async run(context) {
    const { path, spec } = context.task;
    const files = new Set(await listFiles(join(path, TASK_FILES.public)));
    const results: Partial<GateResult>[] = [await checkBlanks(context)];
    for (const { column } of spec.media ?? []) results.push({ defects: await checkMedia(context, column, files) });
    for (const table of spec.sideTables ?? []) results.push(await checkSideTable(context, table, files));
    const followed = counts({
      "Public files": files.size,
      "Columns of files followed": spec.media?.length ?? 0,
      "Side tables joined": spec.sideTables?.length ?? 0,
    });
    return combine([...results, { measurements: followed.filter(({ value }) => value > 0) }]);
  },
};

async function checkMedia({ task, database }: GateContext, column: string, files: Set<string>): Promise<Finding[]> {
  const cell = identifier(column);
  const rows = await database.rows(
    `SELECT coalesce(${cell}, '') AS path FROM train UNION SELECT coalesce(${cell}, '') FROM test ORDER BY 1`,
  );
  const paths = rows.map(({ path }) => String(path));
  // Only listed files are opened, so no path can lead out of public/.
  const usable = await mapUntilFailure(
    paths,
    OPEN_FILES,
    async (path) => files.has(posix.normalize(path)) && (await stat(join(task.path, TASK_FILES.public, path))).size > 0,
  );
  const missing = paths.filter((_, at) => !usable[at]);
  return missing.length > 0 ? [findings.missingMedia({ column, count: missing.length, files: missing })] : [];
}

async function checkSideTable(
  context: GateContext,
  table: SideTable,
  files: Set<string>,
): Promise<Partial<GateResult>> {
  const { task, database } = context;
  const { file, keys } = table;
  if (!files.has(posix.normalize(file))) return { defects: [findings.missingSideTable({ file })] };
  const defects: Finding[] = [];
  try {
    const side = await openCsv(join(task.path, TASK_FILES.public, file), "side");
    await loadCsv(database, `CREATE OR REPLACE TABLE references_side AS FROM ${side.scan}`);
    if (table.timeColumn !== undefined) side.cell(table.timeColumn);
    const shown = await columnsOf(database, "test");
    for (const { column, references } of keys) {
      if (!shown.includes(column)) {
        defects.push(findings.missingJoinColumn({ file, column, references }));
        continue;
      }
      const unjoined = async (rows: string) => {
        const [found] = await database.rows(`
          SELECT count(*) AS rows, count(*) FILTER (key NOT IN (
            SELECT ${joinKey(side.cell(references).sql)} AS side FROM references_side WHERE side IS NOT NULL)) AS hits
          FROM (SELECT ${joinKey(identifier(column))} AS key FROM ${rows}) WHERE key IS NOT NULL`);
        return { hits: Number(found?.hits), rows: Number(found?.rows) };
      };
      const [train, test] = [await unjoined("train"), await unjoined("test")];
      const [trainShare, testShare] = [train.hits / train.rows, test.hits / test.rows];
      const shortfall = testShare > trainShare + (train.hits === 0 ? 0 : JOIN_SHORTFALL);
      // A table of training rows, of the past or made from the training file leaves out the test rows on purpose.
      const omitsTest =
        table.rows === "all" &&
        table.trainSql === undefined &&
        shortfall &&
        (train.hits === 0 || chanceOfExcess(test, train) < JOIN_CHANCE);
      if (!omitsTest && !(trainShare === 1 && testShare === 1)) continue;
      defects.push(findings.brokenJoin({ file, column, references, testShare, trainShare }));
    }
    if (defects.length === 0) return await checkSideRows(context, table, side);
  } catch (error) {
    if (!(error instanceof HeldoutError) || error.kind !== "input") throw error;
    defects.push(findingFromError(error, { kind: "drop-side-table", file }));
  }
  return { defects };
}

async function checkBlanks({ task, database }: GateContext): Promise<Partial<GateResult>> {
  const features = (await columnsOf(database, "test")).filter((name) => name !== task.scoring.idColumn);
  if (features.length === 0) return {};
  const emptiness = async (table: string) => {
    const [found] = await database.rows(
      `SELECT [${features.map((name) => `1 - count(${identifier(name)}) / count(*)`)}] AS shares FROM ${table}`,
    );
    return found?.shares as number[];
  };
  const [train, test] = [await emptiness("train"), await emptiness("test")];
  const columns = features.filter((_, at) => Number(test[at]) >= BLANKED.test && Number(train[at]) <= BLANKED.train);
  return columns.length > 0 ? { defects: [findings.emptyInTest({ columns })] } : {};
}
