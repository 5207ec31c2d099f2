import { counted } from "../../runtime/figures.ts";
import { sha256 } from "../../runtime/files.ts";
import type { Database } from "../../runtime/sql.ts";
import type { Repair } from "../finding.ts";
import { DROPPING_FORMAT } from "../recipe.ts";
import { type Cut, cutUnits, FEWEST_TRAINING_UNITS, MOST_TEST_ROWS } from "../split/cut.ts";
import { normalisedText } from "../split/hash.ts";
import { labelsOf, predictsClasses, stratumOf } from "../split/labels.ts";
import type { TimeKey } from "../split/time-key.ts";
import { gatherUnits, pointsHeldOut, type Units } from "../split/units.ts";
import type { BuildContext } from "./context.ts";
import { RecipeDefect } from "./defect.ts";
import { type Examples, namesOf, sqlOf } from "./examples.ts";
import { type Field, fieldsNamed, isMedia, timeKeyOf } from "./fields.ts";
import * as findings from "./findings.ts";
import { dropNearTexts } from "./near-texts.ts";
import { annotatedClasses, requireVariedTargets } from "./targets.ts";

const TEST_FRACTION = 0.2;
/** A limit on rows takes a sample of this many groups rather than a few whole ones, if each then keeps so many rows. */
const SAMPLED_GROUPS = { count: 100, rowsEach: 50 };
const FEWEST_UNITS = FEWEST_TRAINING_UNITS + 1;
const TOO_FEW_UNITS = {
  group: findings.tooFewGroups,
  time: findings.tooFewTimePoints,
  random: findings.tooFewDistinctRows,
  stratified: findings.tooFewDistinctRows,
};

export interface PlannedSplit {
  units: Units;
  /** Under a time split, its keys. */
  times: TimeKey[];
}

/** Hashes the examples, which is the costly half of a split and does not depend on the task's size. */
export async function planSplit(
  context: BuildContext,
  { features, targets, keys, split, given, origin, scoring }: Examples,
  options: { seed: number; maxRows?: number; maxBytes?: number },
): Promise<PlannedSplit> {
  const { database, dataset, recipe, notes } = context;
  const times: TimeKey[] = [];
  if (split.kind === "time") for (const key of keys) times.push(await timeKeyOf(database, "example", key));
  const texts = features.filter(({ type }) => type === "text");
  const formulas = recipe.format > DROPPING_FORMAT ? await formulasAmong(database, texts) : [];
  const comparable = (field: Field) =>
    texts.includes(field) && !formulas.includes(field) ? normalisedText(field.sql) : field.sql;
  const labels = labelsOf(scoring, sqlOf(targets));
  // The pictures, clips or texts of one source are mostly of one class, so a plain draw of sources may miss a class.
  const areGroupsOfClasses =
    split.kind === "group" &&
    predictsClasses(scoring) &&
    targets.length === 1 &&
    recipe.format > DROPPING_FORMAT &&
    !recipe.sharedDraw &&
    features.every((field) => isMedia(field) || texts.includes(field));
  const stratum = stratumOf(scoring, sqlOf(targets));
  const limited = options.maxRows !== undefined || options.maxBytes !== undefined;
  const units = await gatherUnits(database, {
    source: "example",
    kind: split.kind,
    seed: options.seed,
    shared: recipe.sharedDraw && {
      salt: sha256(JSON.stringify([options.seed, dataset.files.map((file) => file.sha256)])),
      origin,
    },
    features: features.map(comparable),
    media: sqlOf(features.filter(isMedia)),
    details: sqlOf([...targets, ...keys, ...texts]),
    keys: split.kind === "time" ? times.map(({ sql }) => sql) : sqlOf(keys),
    given,
    horizon: split.horizon,
    gap: split.gap,
    query: fieldsNamed(features, [scoring.queryColumn ?? []].flat())[0]?.sql,
    labels: labels ?? (await annotatedClasses(context, scoring, targets)),
    stratum: areGroupsOfClasses
      ? stratum && { ...stratum, ofGroups: true }
      : split.kind === "stratified" || (limited && labels)
        ? stratum
        : undefined,
  });

  if (units.count < FEWEST_UNITS) {
    const columns = namesOf(keys.length > 0 ? keys : features);
    throw new RecipeDefect(TOO_FEW_UNITS[split.kind]({ columns, count: units.count, needed: FEWEST_UNITS }));
  }
  // A fold holds out as many time points again.
  const needed = 2 * pointsHeldOut(split) + FEWEST_TRAINING_UNITS;
  if (units.count < needed) {
    throw new RecipeDefect(findings.horizonTooLong({ columns: namesOf(keys), count: units.count, needed }));
  }
  if (split.gap) notes.push(`Left out the ${counted(split.gap, "time point")} before the test rows, as a gap.`);
  if (units.coarse) {
    notes.push(
      "The features take so few values that most rows have an equal by chance; equal rows may be on both sides.",
    );
  } else if (units.repeats > 0 && keys.length === 0 && !given) {
    notes.push(`Kept ${counted(units.repeats, "repeated row")} on the same side as the rows that they repeat.`);
  }
  // A published key alone makes every test row differ from the training rows.
  const mayRepeat = units.repeats > 0 && (given !== undefined || keys.some((key) => !features.includes(key)));
  const isByChance = recipe.format > DROPPING_FORMAT && mayRepeat && !(await namesRows(database, features, units.rows));
  return { units: isByChance ? { ...units, equalByChance: true } : units, times };
}

/** Texts without spaces that seldom repeat, such as SMILES. There, case and punctuation tell one thing from another. */
async function formulasAmong(database: Database, texts: Field[]): Promise<Field[]> {
  const found: Field[] = [];
  for (const field of texts) {
    const isFormula = `approx_count_distinct(${field.sql}) > count(*) / 2 AND bool_and(regexp_full_match(${field.sql}, '[!-~]+'))`;
    if (await database.number(`SELECT coalesce(${isFormula}, false)::INT FROM example`)) found.push(field);
  }
  return found;
}

/**
 * Whether some feature is particular to a row, as a picture, a sentence or a fine measurement is. Without one, two people
 * of different groups or days may well be alike in all. The split gate still finds such rows where they are copies.
 */
async function namesRows(database: Database, features: Field[], rows: number): Promise<boolean> {
  for (const feature of features) {
    if (isMedia(feature)) return true;
    if ((await database.number(`SELECT count(DISTINCT ${feature.sql}) FROM example`)) >= rows / 2) return true;
  }
  return false;
}

/** Makes the view `task_row`: at most `maxRows` examples, each with `is_test` and its `position`, which is its id. */
export async function cutTask(context: BuildContext, examples: Examples, units: Units, maxRows: number): Promise<Cut> {
  const { database, recipe } = context;
  const fullTest = Math.min(Math.round((recipe.testFraction ?? TEST_FRACTION) * units.rows), MOST_TEST_ROWS);
  // Training rows go first; the test side shrinks only once it would be the larger.
  const sizesFor = (rows: number) => {
    const total = Math.min(units.rows, rows);
    return { total, test: Math.min(fullTest, Math.floor(total / 2)) };
  };
  // A ranking's lists must stay whole.
  const isSampled = units.plan.kind === "group" && !units.plan.query && recipe.format > DROPPING_FORMAT;
  const groups = isSampled ? Math.min(SAMPLED_GROUPS.count, maxRows / SAMPLED_GROUPS.rowsEach) : 0;
  const pool = Math.max(maxRows, Math.floor((groups * units.rows) / units.count));
  const cut = await cutUnits(database, units, sizesFor(maxRows), sizesFor(pool));
  if (cut.test === 0) throw new RecipeDefect(findings.emptyTestSet({ notes: notesOnCut(cut) }));
  // Leaving the few test rows out is far quicker than looking up each training row's place.
  const unplaced = cut.train + cut.test === units.rows ? "example ANTI JOIN test USING (row)" : "train";
  await database.run(`
    CREATE OR REPLACE VIEW task_row AS FROM example JOIN placed USING (row);
    CREATE OR REPLACE VIEW train AS FROM task_row WHERE NOT is_test;
    CREATE OR REPLACE TABLE test AS FROM task_row WHERE is_test;
    CREATE OR REPLACE VIEW train_values AS FROM ${unplaced}`);
  cut.dropped.nearTexts = await dropNearTexts(context, examples.features);
  cut.test -= cut.dropped.nearTexts;
  await requireVariedTargets(database, examples.targets, "train_values", "training rows");
  const repair: Repair | undefined =
    examples.split.kind === "random" ? { kind: "split", split: { kind: "stratified" } } : undefined;
  // One rare label among several may be absent from the test rows.
  if (examples.targets.length === 1)
    await requireVariedTargets(database, examples.targets, "test", "test rows", repair);
  return cut;
}

export function notesOnCut({ dropped }: Cut): string[] {
  const reasons: [number, string][] = [
    [dropped.repeats, "with the same features as a training row"],
    [dropped.nearTexts ?? 0, "with nearly the words of a training row"],
    [dropped.queries, "whose query is also in training"],
    [dropped.classes, "with a class that training lacks"],
  ];
  return reasons
    .filter(([rows]) => rows > 0)
    .map(([rows, reason]) => `Dropped ${counted(rows, "test row")} ${reason}.`);
}
