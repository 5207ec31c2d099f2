// Writes a twin's tables: the original's rows under other names, ids and values, in another order.
import { join } from "node:path";
import { seededRandom, shuffled } from "../../runtime/random.ts";
import { type Database, literal } from "../../runtime/sql.ts";
import { constantPrediction } from "../blind.ts";
import type { WrittenSideTable } from "../build/side-tables.ts";
import { requireMetric } from "../metrics/index.ts";
import { type Scoring, type Split, splitColumns, TASK_FILES, type Task } from "../schema.ts";
import { inOrder, resolveScoring } from "../scoring.ts";
import { writeCsv } from "../split/csv.ts";
import { requireTime } from "../split/fold-rows.ts";
import { draw } from "../split/hash.ts";
import { MOST_ROWS_FOR_CONSTANT, textRows, writeSample } from "../split/sample.ts";
import type { TwinColumn, Written } from "./describe.ts";
import type { Tables, TextTable } from "./tables.ts";
import type { Disguise } from "./values.ts";

const ID = { name: "id", sql: "new_id" };
const EXAMPLE_ROWS = 3;
/** Ids start from a multiple of this, since the order of a single time series cannot be shuffled. */
const ID_BLOCK = 100_000;

export interface TwinContext {
  database: Database;
  original: Task;
  tables: Tables;
  /** By the SQL name of each cell. */
  disguises: Map<string, Disguise>;
  key: string;
}

/** The twin's name for each column of the files that have a row for each example, in the twin's order. */
type Names = Map<string, string>;

function newNames({ original: { scoring }, tables, key }: TwinContext): Names {
  const namesIn = (table?: TextTable) =>
    table?.cells.map(({ name }) => name).filter((name) => name !== scoring.idColumn) ?? [];
  const numbered = (names: string[], stem: string) => names.map((name, at) => [name, `${stem}${at + 1}`] as const);
  const { targets } = scoring;
  return new Map([
    ...numbered(shuffled(namesIn(tables.test), seededRandom(key, "columns")), "x"),
    ...(targets.length === 1 ? targets.map((name) => [name, "y"] as const) : numbered(targets, "y")),
    ...numbered(namesIn(tables.splitKeys), "key"),
  ]);
}

function columnsOf({ disguises }: TwinContext, { table, cells }: TextTable, names: Names): TwinColumn[] {
  const byName = new Map(cells.map((cell) => [cell.name, cell]));
  return [...names].flatMap(([before, name]) => {
    const original = byName.get(before);
    const disguise = original && disguises.get(original.sql);
    return disguise ? { name, table, original, type: disguise.type, sql: disguise.apply(original.sql) } : [];
  });
}

/** Makes the table `numbering` (old_id, new_id). As in any task, ids follow time under a time split and are otherwise random. */
async function numberRows({ database, original: { spec, scoring }, tables, key }: TwinContext): Promise<void> {
  const { train, test, splitKeys } = tables;
  const timeKeys = spec.split?.kind === "time" ? splitColumns(spec.split) : [];
  const idIn = (table: TextTable) => table.cell(scoring.idColumn).sql;
  const selects = [train, test].map((table) => {
    const keyIn = (name: string) =>
      (splitKeys?.cells.some((cell) => cell.name === name) ? splitKeys : table).cell(name);
    const keys = timeKeys.map((name, at) => `, ${keyIn(name).sql} AS time${at}`);
    const hidden = splitKeys ? `JOIN keys ON ${idIn(splitKeys)} = ${idIn(table)}` : "";
    return `SELECT ${idIn(table)} AS old_id, try_cast(old_id AS BIGINT) AS row ${keys.join("")} FROM ${table.table} ${hidden}`;
  });
  await database.run(`CREATE TABLE keyed AS ${selects.join(" UNION ALL ")}`);
  const order = [];
  for (const [at, name] of timeKeys.entries())
    order.push((await requireTime(database, "keyed", `time${at}`, name)).sql);
  const start = ID_BLOCK * (1 + Math.floor(9 * seededRandom(key, "ids")()));
  await database.run(`
    CREATE TABLE numbering AS
    SELECT old_id, ${start} + row_number() OVER (ORDER BY ${[...order, draw(key, "old_id"), "old_id"]}) AS new_id FROM keyed`);
}

async function scoringOf(context: TwinContext, names: Names): Promise<Scoring> {
  const { database, original, tables, disguises } = context;
  const { targets, metric, classes = [], positiveClass, queryColumn, k } = original.scoring;
  const { apply } = disguises.get(tables.train.cell(targets[0] as string).sql) as Disguise;
  const listed = `(SELECT unnest(${textList(classes)}) AS text, generate_subscripts(${textList(classes)}, 1) AS place)`;
  const renamed = (await textRows(database, [apply("text")], `${listed} ORDER BY place`)).flat();
  const spec = {
    idColumn: ID.name,
    targets: targets.map((name) => names.get(name) as string),
    metric,
    classes: requireMetric(metric).target === "ordered-classes" ? renamed : inOrder(renamed),
    positiveClass: positiveClass && renamed[classes.indexOf(positiveClass)],
    queryColumn: queryColumn && names.get(queryColumn),
    k,
  };
  return resolveScoring(spec, async () => renamed);
}

const textList = (values: string[]) => `[${values.map(literal)}]::VARCHAR[]`;

function splitOf({ kind, column, horizon, gap, given }: Split, names: Names): Split {
  const renamed = (name: string) => names.get(name) as string;
  return {
    kind,
    column: Array.isArray(column) ? column.map(renamed) : column && renamed(column),
    horizon,
    gap,
    given: given && { column: "part", test: ["test"] },
  };
}

async function writeSideTables(context: TwinContext, names: Names, folder: string) {
  const { database, original, tables, key } = context;
  const written: (WrittenSideTable & { fields: TwinColumn[] })[] = [];
  for (const [at, { keys, rows, timeColumn }] of (original.spec.sideTables ?? []).entries()) {
    const side = tables.sides[at] as TextTable;
    const stem = `table${at + 1}`;
    const cells = shuffled(side.cells, seededRandom(key, stem));
    const own: Names = new Map(cells.map(({ name }, place) => [name, `${stem}_${place + 1}`]));
    const spec = {
      file: `${stem}.csv`,
      keys: keys.map(({ column, references }) => ({
        column: names.get(column) as string,
        references: own.get(references) as string,
      })),
      rows,
      timeColumn: timeColumn && own.get(timeColumn),
    };
    const numbered = `(SELECT rowid AS row, * FROM ${side.table})`;
    const time = timeColumn && (await requireTime(database, numbered, side.cell(timeColumn).sql, timeColumn));
    const order = [...(time ? [time.sql] : []), draw(key, "row"), "row"];
    const fields = columnsOf(context, side, own);
    const file = join(folder, TASK_FILES.public, spec.file);
    written.push({ spec, fields, rows: await writeCsv(database, file, fields, `${numbered} ORDER BY ${order}`) });
  }
  return written;
}

export async function writeTables(context: TwinContext, folder: string): Promise<Written> {
  const { database, original, tables } = context;
  const names = newNames(context);
  const scoring = await scoringOf(context, names);
  await numberRows(context);
  const inNewOrder = (table: TextTable) =>
    `${table.table} JOIN numbering ON old_id = ${table.cell(original.scoring.idColumn).sql} ORDER BY new_id`;
  const write = (file: string, table: TextTable, columns = columnsOf(context, table, names)) =>
    writeCsv(database, join(folder, file), [ID, ...columns], inNewOrder(table));

  const { train, test, answers, splitKeys } = tables;
  const rows = { train: await write(TASK_FILES.train, train), test: await write(TASK_FILES.test, test) };
  const isTarget = ({ name }: TwinColumn) => scoring.targets.includes(name);
  const targetsFirst = columnsOf(context, answers, names).sort((a, b) => Number(isTarget(b)) - Number(isTarget(a)));
  await write(TASK_FILES.answers, answers, targetsFirst);
  if (splitKeys) await write(TASK_FILES.splitKeys, splitKeys);

  const columns = columnsOf(context, train, names);
  const targets = columns.filter(isTarget);
  const drawn = `train ORDER BY ${draw(context.key, "rowid")} LIMIT ${MOST_ROWS_FOR_CONSTANT}`;
  const cells = targets.map(({ sql }) => sql);
  const constant = constantPrediction(scoring, await textRows(database, cells, drawn));
  const ids = (await textRows(database, [ID.sql], inNewOrder(test))).flat();
  await writeSample(join(folder, TASK_FILES.sample), scoring, ids, constant);

  const sideTables = await writeSideTables(context, names, folder);
  return {
    scoring,
    split: splitOf(original.spec.split ?? { kind: "random" }, names),
    knownColumns: original.spec.knownColumns?.flatMap((name) => names.get(name) ?? []),
    rows,
    features: columns.filter((column) => !isTarget(column)),
    targets,
    others: [...(splitKeys ? columnsOf(context, splitKeys, names) : []), ...sideTables.flatMap(({ fields }) => fields)],
    separatedRepeats: false,
    mediaFiles: 0,
    sideTables,
    sample: ids.slice(0, EXAMPLE_ROWS).map((id) => [id, ...constant]),
  };
}
