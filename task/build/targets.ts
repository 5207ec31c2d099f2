import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { HeldoutError } from "../../runtime/errors.ts";
import { type Database, literal } from "../../runtime/sql.ts";
import { findingFromError, type Repair, Secret, withSecretQuotes } from "../finding.ts";
import { kindOf } from "../kinds/index.ts";
import { findMetric } from "../metrics/index.ts";
import type { Recipe } from "../recipe.ts";
import type { Scoring } from "../schema.ts";
import { inOrder, kindNameOf, resolveScoring } from "../scoring.ts";
import { textRows } from "../split/sample.ts";
import type { BuildContext } from "./context.ts";
import { RecipeDefect } from "./defect.ts";
import { type Field, isMedia, isNumeric } from "./fields.ts";
import * as findings from "./findings.ts";

/** Past this, a column holds names or measurements rather than classes. */
const MOST_CLASSES = 20_000;
const MOST_FRACTIONAL_CLASSES = 50;
/** A text is taken as one label, not several, only if its values recur this often on average. */
const ROWS_PER_SPACED_LABEL = 5;

/** Without a query, "map@3" is `map_at_k`. */
function metricOf({ metric, queryColumn }: Recipe) {
  return findMetric(metric.replace(/@\w+$/, queryColumn === undefined ? "_at_k" : ""));
}

const targetFacts = ({ metric }: Recipe, { name }: Field) => ({ metric, column: name });

/** A target of the view `source`, spelled as its metric reads it. */
export async function fitTarget(database: Database, recipe: Recipe, field: Field): Promise<Field> {
  const { sql, type } = field;
  const wanted = metricOf(recipe)?.target;
  if (isMedia(field)) throw new RecipeDefect(findings.targetHoldsFiles(targetFacts(recipe, field)));
  if (field.annotates) return field;
  // A script's file cannot tell an empty annotation from a missing one.
  if (type !== "list" && kindNameOf(recipe.kind, metricOf(recipe)))
    return { ...field, type: "text", sql: `coalesce(${sql}::VARCHAR, '')` };
  if (type === "list") {
    if (wanted !== undefined && wanted !== "labels" && wanted !== "text") {
      throw new RecipeDefect(findings.targetHoldsLists(targetFacts(recipe, field)));
    }
    // Where a row may have no label, an empty list is an answer like any other.
    const joined = `array_to_string(${wanted === "labels" ? labelList(sql) : sql}, ' ')`;
    return { ...field, sql: metricOf(recipe)?.cutOff || wanted === "text" ? `nullif(${joined}, '')` : joined };
  }
  if (wanted === "numbers" || wanted === "relevance") return asNumber(database, recipe, field);
  if (wanted === undefined || wanted === "text") {
    return type === "text" ? { ...field, sql: `if(trim(${sql}) = '', NULL, ${sql})` } : field;
  }
  if (type === "number") return asNumberedClass(database, recipe, field);
  if (type !== "text") return field;
  const trimmed = `nullif(trim(${sql}), '')`;
  const oneLabel = wanted === "labels" && recipe.targets.length === 1 && (await isOneLabel(database, trimmed));
  return { ...field, sql: oneLabel ? withoutSpaces(trimmed) : trimmed };
}

function withoutSpaces(label: string): string {
  return `regexp_replace(trim(${label}), '[\\s\\pZ]+', '_', 'g')`;
}

function labelList(list: string): string {
  return `list_sort(list_distinct(list_transform(${list}, lambda label: nullif(${withoutSpaces("label")}, ''))))`;
}

/** Sets of labels outnumber the labels in them, whereas names such as "New York" have more words than values. */
async function isOneLabel(database: Database, text: string): Promise<boolean> {
  const values = await database.number(`SELECT count(DISTINCT ${text}) FROM source`);
  const words = await database.number(
    `SELECT count(DISTINCT word) FROM (SELECT unnest(regexp_extract_all(${text}, '\\S+')) AS word FROM source)`,
  );
  return values < words && values * ROWS_PER_SPACED_LABEL <= (await database.number("SELECT count(*) FROM source"));
}

async function asNumber(database: Database, recipe: Recipe, field: Field): Promise<Field> {
  const first = async (where: string) =>
    (await textRows(database, [`min(${field.sql})`], `source WHERE ${where}`)).flat()[0];
  const number = isNumeric(field) ? field.sql : `try_cast(${field.sql}::VARCHAR AS DOUBLE)`;
  const text = isNumeric(field) ? "" : await first(`${number} IS NULL`);
  if (text)
    throw new RecipeDefect(findings.targetHoldsText({ ...targetFacts(recipe, field), value: new Secret(text) }));
  const metric = metricOf(recipe);
  const least = metric?.target === "relevance" ? 0 : metric?.range?.min;
  const low = least === undefined ? "" : await first(`isfinite(${number}) AND ${number} < ${least}`);
  if (low)
    throw new RecipeDefect(findings.targetTooLow({ ...targetFacts(recipe, field), value: new Secret(low), least }));
  return isNumeric(field) ? field : { ...field, type: "number", sql: `if(isfinite(${number}), ${number}, NULL)` };
}

async function asNumberedClass(database: Database, recipe: Recipe, field: Field): Promise<Field> {
  const whole = `try_cast(${field.sql} AS BIGINT)`;
  const fractions = await database.number(
    `SELECT count(DISTINCT ${field.sql}) FROM source WHERE ${field.sql} IS DISTINCT FROM ${whole}`,
  );
  if (fractions === 0) return { ...field, type: "integer", sql: whole };
  if (fractions <= MOST_FRACTIONAL_CLASSES) return field;
  throw new RecipeDefect(findings.targetHoldsMeasurements(targetFacts(recipe, field)));
}

export async function requireVariedTargets(
  database: Database,
  targets: Field[],
  table: string,
  rows: string,
  repair?: Repair,
): Promise<void> {
  const onlyValues = targets.map(({ sql }) => `if(min(${sql}) = max(${sql}), to_json(min(${sql})::VARCHAR), NULL)`);
  const found = (await textRows(database, onlyValues, table)).flat();
  for (const [index, { name }] of targets.entries()) {
    const value = found[index];
    if (value)
      throw new RecipeDefect(findings.constantTarget({ column: name, value: new Secret(value), among: rows, repair }));
  }
}

/** For a target of annotations: its kind, the feature that it annotates, and the classes that it names in `table`. */
async function annotationSpec(database: Database, recipe: Recipe, target: Field, table: string, features: Field[]) {
  const { annotates, sql } = target;
  const kind = kindOf({ kind: kindNameOf(recipe.kind ?? annotates?.kind, metricOf(recipe)) });
  if (!kind || recipe.customMetric) return {};
  const input =
    features.find(({ name }) => name === (recipe.inputColumn ?? annotates?.input)) ??
    features.find(isMedia) ??
    features.find(({ type }) => type === "text");
  const classes = new Set<string>();
  for await (const [cell = ""] of database.stream(`SELECT ${sql} FROM ${table}`))
    for (const name of kind.classesIn(cell)) classes.add(name);
  return { kind: kind.name, inputColumn: input?.name, classes: inOrder(classes) };
}

/** SQL over `example` for the list of classes that a row's annotation names. Undefined if the target is none. */
export async function annotatedClasses(
  { database, scratch }: BuildContext,
  scoring: Scoring,
  [target]: Field[],
): Promise<string | undefined> {
  const kind = kindOf(scoring);
  if (!kind || !target || !scoring.classes?.length) return undefined;
  const file = join(scratch, "annotated-classes.jsonl");
  await pipeline(async function* () {
    for await (const [owner, cell = ""] of database.stream(`SELECT row, ${target.sql} FROM example`))
      yield `${JSON.stringify({ owner, classes: [...new Set(kind.classesIn(cell))].sort() })}\n`;
  }, createWriteStream(file));
  await database.run(`
    CREATE TABLE annotated AS
    FROM read_json(${literal(file)}, format = 'newline_delimited', columns = {owner: 'BIGINT', classes: 'VARCHAR[]'})`);
  return "(SELECT classes FROM annotated WHERE owner = row)";
}

/** Resolves the recipe's metric against the targets in `table`. */
export async function scoringOf(
  database: Database,
  recipe: Recipe,
  idColumn: string,
  targets: Field[],
  table: string,
  features: Field[] = [],
): Promise<Scoring> {
  const isLabelList = metricOf(recipe)?.target === "labels" && targets.length === 1;
  const spelled = (name: string) => (isLabelList ? name.trim().replace(/\s+/g, "_") : name);
  const cells = targets.map(({ sql }) => `${sql}::VARCHAR`);
  const list = isLabelList ? `regexp_extract_all(${cells}, '\\S+')` : `[${cells}]`;
  const values = `(SELECT DISTINCT unnest(${list}) AS value FROM ${table})`;
  const distinctValues = async () => {
    const found = (await textRows(database, ["value"], `${values} LIMIT ${MOST_CLASSES + 1}`)).flat();
    if (found.length <= MOST_CLASSES) return found;
    throw new RecipeDefect(
      findings.tooManyClasses({ ...targetFacts(recipe, targets[0] as Field), mostClasses: MOST_CLASSES }),
    );
  };

  const spec = {
    ...recipe,
    idColumn,
    classes: recipe.classes?.map(spelled),
    direction: recipe.customMetric?.direction,
    ...(await annotationSpec(database, recipe, targets[0] as Field, table, features)),
  };
  const scoring = await resolveScoring(spec, distinctValues).catch((error: unknown) => {
    if (!(error instanceof HeldoutError && error.kind === "input")) throw error;
    const { code, message, remedy } = error;
    if (code === "unknown-metric") throw new RecipeDefect(findingFromError(error));
    throw new RecipeDefect(findingFromError({ code: "unfit-target", message: withSecretQuotes(message), remedy }));
  });
  if (recipe.classes && scoring.classes && scoring.kind === undefined) {
    const unlisted = `${values} WHERE value NOT IN (${scoring.classes.map(literal)})`;
    const [value] = (await textRows(database, ["min(value)"], unlisted)).flat();
    if (value) throw new RecipeDefect(findings.unlistedClass({ columns: recipe.targets, value: new Secret(value) }));
  }
  return scoring;
}
