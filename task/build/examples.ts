import { ANNOTATIONS } from "../../intake/tables/annotations.ts";
import { quoted } from "../../intake/wording.ts";
import { counted, whole } from "../../runtime/figures.ts";
import { type Database, literal } from "../../runtime/sql.ts";
import { findMetric } from "../metrics/index.ts";
import { DROPPING_FORMAT, type Recipe } from "../recipe.ts";
import { type Scoring, type Split, splitColumns } from "../schema.ts";
import { draw, stableHash } from "../split/hash.ts";
import { textRows } from "../split/sample.ts";
import { groupOf, pointsHeldOut, splitsByKey } from "../split/units.ts";
import type { BuildContext, TableContext } from "./context.ts";
import { RecipeDefect, requireNames } from "./defect.ts";
import { type Field, fieldsNamed, flattened, isMedia } from "./fields.ts";
import * as findings from "./findings.ts";
import { reencodeMedia } from "./media.ts";
import { openSource } from "./source.ts";
import { fitTarget, requireVariedTargets, scoringOf } from "./targets.ts";

/** Fewer rows than this cannot be split twice, for a test set and then for a fold. */
export const FEWEST_ROWS = 20;
const WIDE_COLUMNS = 60;
const LEAST_ROWS_PER_CLASS = 4;
/** Of the rows that a task may have. Some turn out to be damaged files or copies. */
const SPARE_ROWS = 1.2;

/** The view `example`: the source's usable rows, with every value as it will be published. */
export interface Examples {
  features: Field[];
  targets: Field[];
  /** The split's group or time key, withheld or not. */
  keys: Field[];
  split: Split;
  /** SQL for whether a row is in the publisher's test set, where the split keeps that. */
  given?: string;
  /** SQL for a hash of the source's whole row, if that is a table's and so the same in the dataset's other tasks. */
  origin?: string;
  /** How many rows the source has, usable or not. */
  sourceRows: number;
  /** Resolved on all rows. A smaller task may have fewer classes. */
  scoring: Scoring;
}

/** Checks the recipe against the view `source`, and makes the view `spelled`: every row, with its values as published. */
export async function spellSource(
  context: TableContext,
  source: Field[],
): Promise<Omit<Examples, "scoring" | "sourceRows"> & { fields: Field[] }> {
  const { database, recipe } = context;
  const split = splitOf(context, source);
  // The marker of the publisher's test rows says nothing that the two files do not.
  const withheld = [...recipe.withheld, ...(split.given ? [split.given] : [])].map(({ column }) => column);
  withheld.push(...tellingOfAnnotations(recipe, source));
  checkColumns(recipe, split, source);
  checkAnnotations(context, source);

  // With statistics, DuckDB plans joins of this view that take gigabytes for 200 columns of text and 2,000 rows.
  if (source.length >= WIDE_COLUMNS) await database.run("SET disabled_optimizers = 'statistics_propagation'");
  const blanks = (recipe.unlabelled ?? []).map(literal).join(", ");
  const labelled = (field: Field) =>
    blanks ? { ...field, sql: `if(${field.sql}::VARCHAR IN (${blanks}), NULL, ${field.sql})` } : field;
  const spelled: Field[] = [];
  for (const field of source) {
    spelled.push(
      recipe.targets.includes(field.name) ? await fitTarget(database, recipe, labelled(field)) : flattened(field),
    );
  }
  const fields = spelled.map((field, index) => ({ ...field, sql: `cell${index}` }));
  await database.run(`CREATE VIEW spelled (row, ${sqlOf(fields)}) AS SELECT row, ${sqlOf(spelled)} FROM source`);
  const [marker] = fieldsNamed(fields, split.given ? [split.given.column] : []);
  return {
    fields,
    given: marker && `coalesce(${marker.sql}::VARCHAR IN (${split.given?.test.map(literal)}), false)`,
    features: fields.filter(({ name }) => !recipe.targets.includes(name) && !withheld.includes(name)),
    targets: fieldsNamed(fields, recipe.targets),
    keys: fieldsNamed(fields, splitColumns(split)),
    split,
  };
}

export async function gatherExamples(
  context: BuildContext,
  size?: { seed: number; maxRows?: number },
): Promise<Examples> {
  const { database, recipe } = context;
  checkSettings(recipe);
  const source = await openSource(context);
  const { fields, features, targets, keys, split, given } = await spellSource(context, source.fields);
  if (features.length === 0) throw new RecipeDefect(findings.noFeatures({}));
  const query = fieldsNamed(fields, [recipe.queryColumn ?? []].flat());
  const media = features.filter(isMedia);
  await dropIncompleteRows(context, [...new Set([...targets, ...keys, ...query, ...media])], inHalf(context, fields));

  if (media.length > 0) {
    await thinForEncoding(context, { media, targets, split, given }, size);
    await reencodeMedia(context, media, source.madeFiles);
  } else await database.run("CREATE VIEW example AS FROM labelled");
  const rows = await database.number("SELECT count(*) FROM example");
  if (rows < FEWEST_ROWS)
    throw new RecipeDefect(findings.tooFewRows({ rows, needed: FEWEST_ROWS, notes: context.notes }));
  await requireVariedTargets(database, targets, "example", "rows");

  // The id's name must also be free of the classes, which may be the submission's columns.
  const unnamed = await scoringOf(database, recipe, "", targets, "example", features);
  const idColumn = freeIdName([...namesOf([...features, ...targets, ...keys]), ...unnamed.submissionColumns]);
  const sourceRows = await database.number("SELECT count(*) FROM source");
  const whole = `(SELECT ${stableHash(sqlOf(source.fields))} FROM source WHERE source.row = example.row)`;
  const origin = recipe.source.kind === "table" ? whole : undefined;
  return { features, targets, keys, split, given, origin, sourceRows, scoring: { ...unnamed, idColumn } };
}

/** SQL for a row's class, or for one text on all the rows of `table` if the targets seldom repeat. */
export async function classOf(database: Database, targets: Field[], table: string): Promise<string> {
  const label = `concat_ws(chr(31), ${sqlOf(targets)})`;
  const rowsPerClass = await database.number(`SELECT count(*) / count(DISTINCT ${label}) FROM ${table}`);
  return rowsPerClass >= LEAST_ROWS_PER_CLASS && !targets[0]?.annotates ? label : "''";
}

/** Encoding is the slow part of a build, so `labelled` is cut to a few more rows than the task may have, from each class alike. */
async function thinForEncoding(
  { database, recipe, notes }: BuildContext,
  { media, targets, split, given = "false" }: Pick<Examples, "targets" | "split" | "given"> & { media: Field[] },
  { seed = 0, maxRows = Infinity }: { seed?: number; maxRows?: number } = {},
): Promise<void> {
  const rows = await database.number("SELECT count(*) FROM labelled");
  // Siblings must draw from the same rows, and a query or a period be whole.
  const mustBeWhole = recipe.sharedDraw || recipe.queryColumn !== undefined || split.kind === "time";
  if (rows <= SPARE_ROWS * maxRows || mustBeWhole || recipe.format <= DROPPING_FORMAT) return;
  const stratum = `PARTITION BY ${given}, ${await classOf(database, targets, "labelled")}`;
  const wanted = `${maxRows} * if(${given}, 0.5, ${SPARE_ROWS}) / count(*) OVER (PARTITION BY ${given})`;
  await database.run(`
    CREATE TABLE thinned AS FROM labelled
    QUALIFY row_number() OVER (${stratum} ORDER BY ${draw(String(seed), String(sqlOf(media)))}, row)
      <= greatest(${LEAST_ROWS_PER_CLASS}, ceil(count(*) OVER (${stratum}) * ${wanted})) ORDER BY row;
    CREATE OR REPLACE VIEW labelled AS FROM thinned`);
  const kept = await database.number("SELECT count(*) FROM thinned");
  if (kept < rows)
    notes.push(`Drew ${whole(kept)} of ${counted(rows, "row")}, to prepare no more files than are needed.`);
}

export function sqlOf(fields: Field[]): string[] {
  return fields.map(({ sql }) => sql);
}

export function namesOf(fields: Field[]): string[] {
  return fields.map(({ name }) => name);
}

function checkSettings({ metric, customMetric, split }: Recipe): void {
  if ((metric.toLowerCase() === "custom") !== (customMetric !== undefined)) {
    throw new RecipeDefect(findings.customMetricMismatch({ metric, hasCode: customMetric !== undefined }));
  }
  if (splitsByKey(split.kind) && split.column === undefined) {
    throw new RecipeDefect(findings.splitWithoutColumn({ kind: split.kind }));
  }
  if (split.kind !== "time" && pointsHeldOut(split) > 0) {
    throw new RecipeDefect(findings.horizonWithoutTime({ kind: split.kind }));
  }
}

/** Boxes give away a mask, and either gives away an image's class, so no annotation is a feature of an image's task. */
function tellingOfAnnotations({ targets }: Recipe, fields: Field[]): string[] {
  const annotated = fields.flatMap(({ name, annotates }) => (annotates ? { name, ...annotates } : []));
  const inputs = annotated.flatMap(({ input, given = [] }) => [input, ...given]);
  const isAnnotated = annotated.some(({ name }) => targets.includes(name));
  const ofMedia = annotated.filter(({ input }) => isAnnotated || fieldsNamed(fields, [input]).some(isMedia));
  return ofMedia
    .flatMap(({ name, group }) => [name, group ?? []].flat())
    .filter((name) => !inputs.includes(name) && !targets.includes(name) && namesOf(fields).includes(name));
}

function splitOf({ recipe: { split, queryColumn }, notes }: TableContext, fields: Field[]): Split {
  if (splitsByKey(split.kind)) return split;
  const given = split.given && { given: split.given };
  const [group] = fieldsNamed(
    fields,
    fields.flatMap(({ annotates }) => annotates?.group ?? []),
  );
  if (group && queryColumn === undefined) {
    notes.push(`Split by the groups of ${quoted(group.name)}, so that the pieces of each stay on one side.`);
    return { kind: "group", column: group.name, ...given };
  }
  if (queryColumn === undefined) return { kind: split.kind, ...given };
  notes.push(`Split by the groups of ${quoted(queryColumn)}, so that each query stays on one side.`);
  return { kind: "group", column: queryColumn, ...given };
}

function checkColumns(recipe: Recipe, split: Split, fields: Field[]): void {
  const { targets } = recipe;
  const withheld = recipe.withheld.map(({ column }) => column);
  const queryColumn = [recipe.queryColumn ?? []].flat();
  const media = recipe.media.map(({ column }) => column);
  const joined = recipe.sideTables.flatMap(({ keys }) => keys.map(({ column }) => column));
  const keys = splitColumns(split);
  const marker = split.given ? [split.given.column] : [];
  const wanted = { targets, withheld, queryColumn, media, split: [...keys, ...marker], "side table key": joined };
  requireNames("column", "the source", wanted, namesOf(fields));

  const targetKeys = targets.filter((name) => keys.includes(name));
  if (targetKeys.length > 0) throw new RecipeDefect(findings.targetIsSplitKey({ columns: targetKeys }));
  const hiddenKeys = [...joined, ...queryColumn].filter((name) => withheld.includes(name) || targets.includes(name));
  if (hiddenKeys.length > 0) throw new RecipeDefect(findings.keyIsHidden({ columns: hiddenKeys }));
}

/** As a set of labels or as prose, tags, boxes and spans would be another task. Only an exact match keeps their order. */
function checkAnnotations({ dataset, recipe }: TableContext, fields: Field[]): void {
  const { source, targets, metric, customMetric } = recipe;
  if (customMetric || findMetric(metric)?.name === "exact_match") return;
  const tables = dataset.tables.filter(({ name }) => source.kind !== "table" || name === source.table);
  for (const { name, type, holds } of tables.flatMap(({ columns }) => columns)) {
    // A query may keep a column's name for its single items, so only a list is known to be whole.
    const isWhole = source.kind === "table" || (type === "list" && fieldsNamed(fields, [name])[0]?.type === "list");
    if (holds && isWhole && targets.includes(name))
      throw new RecipeDefect(findings.targetHoldsAnnotations({ metric, column: name, holds: ANNOTATIONS[holds] }));
  }
}

/** SQL for whether a row is in the recipe's half of the source. */
function inHalf({ recipe: { half }, notes }: BuildContext, fields: Field[]): string {
  if (!half) return "true";
  requireNames("column", "the source", { half: [half.column] }, namesOf(fields));
  notes.push(`Kept the rows of about half of the values of ${quoted(half.column)}, since another task has the rest.`);
  return `${groupOf(sqlOf(fieldsNamed(fields, [half.column])))} % 2 = ${half.which - 1}`;
}

/** Makes the view `labelled` of the `wanted` rows that have every required field. */
async function dropIncompleteRows({ database, notes }: BuildContext, required: Field[], wanted: string): Promise<void> {
  const lacks = required.map(({ name, sql }) => `WHEN ${sql} IS NULL THEN ${literal(name)}`).join(" ");
  const present = required.map(({ sql }) => `${sql} IS NOT NULL`).join(" AND ");
  await database.run(`CREATE VIEW labelled AS FROM spelled WHERE ${present} AND ${wanted}`);
  const incomplete = `(SELECT CASE ${lacks} END AS name FROM spelled WHERE ${wanted}) WHERE name IS NOT NULL GROUP BY name ORDER BY name`;
  for (const [name = "", rows] of await textRows(database, ["name", "count(*)"], incomplete)) {
    notes.push(`Dropped ${counted(Number(rows), "row")} with no ${quoted(name)}.`);
  }
}

function freeIdName(taken: string[]): string {
  const lowered = new Set(taken.map((name) => name.trim().toLowerCase()));
  for (let attempt = 0; ; attempt++) {
    const name = ["id", "row_id"][attempt] ?? `row_id_${attempt}`;
    if (!lowered.has(name)) return name;
  }
}
