import type { Database } from "../../runtime/sql.ts";
import { isNumeric } from "../grading/spelling.ts";
import type { Scoring } from "../schema.ts";
import type { Cell } from "./csv.ts";
import { MOST_TEST_ROWS, type Sizes } from "./cut.ts";
import type { TrainingRows } from "./fold-rows.ts";
import { normalisedText } from "./hash.ts";
import { labelsOf, predictsClasses, stratumOf } from "./labels.ts";
import { textRows } from "./sample.ts";
import type { SplitPlan, Units } from "./units.ts";

/** Validation takes a fifth of the rows, or up to the larger share if a fifth is fewer than the wanted rows. */
const VALIDATION = { share: 0.2, largerShare: 0.3, wantedRows: 1000 };
const ENOUGH = { shuffled: { rowsInAll: 4000, most: 5 }, rolling: { rowsInAll: 12_000, most: 3 } };
/** The share of a time series that rolling folds validate on between them. */
const ROLLING_SHARE = 0.6;
/** How many rows are read to tell columns of numbers, whose signs and points matter, from columns of text. */
const TYPING_ROWS = 100;

/** `shown` are the columns that a validation row will show. */
export async function planFold(
  database: Database,
  scoring: Scoring,
  { file, kind, keys, horizon, gap }: TrainingRows,
  shown: Cell[],
  seed: number,
): Promise<SplitPlan> {
  const id = file.cell(scoring.idColumn).sql;
  const targets = scoring.targets.map((name) => file.cell(name).sql);
  const others = shown.map(({ sql }) => sql).filter((sql) => sql !== id);
  // If the id is the only column shown, it stands for the features, which are then in the side tables.
  const features = others.length > 0 ? others : [id];
  const head = await textRows(database, features, `example ORDER BY row LIMIT ${TYPING_ROWS}`);
  const holdsNumbers = (column: number) => {
    const values = head.flatMap((row) => row[column] || []);
    return values.length > 0 && values.every(isNumeric);
  };
  return {
    source: "example",
    kind,
    seed,
    features: features.map((sql, column) => (holdsNumbers(column) ? sql : normalisedText(sql))),
    details: [id, ...targets],
    keys,
    horizon,
    gap,
    query: scoring.queryColumn && file.cell(scoring.queryColumn).sql,
    labels: labelsOf(scoring, targets),
    // A small fold that lacked a rare class could not be scored.
    stratum: kind === "stratified" || predictsClasses(scoring) ? stratumOf(scoring, targets) : undefined,
  };
}

/** With several folds, each takes an equal share, and those of a time split leave the earliest rows to train on. */
export function foldSizes(
  { rows, plan }: Units,
  { maxRows = rows, count }: { maxRows?: number; count: number },
): Sizes {
  const total = Math.min(rows, maxRows);
  const alone = Math.max(VALIDATION.share * total, Math.min(VALIDATION.largerShare * total, VALIDATION.wantedRows));
  const amongOthers = total * Math.min(VALIDATION.share, (plan.kind === "time" ? ROLLING_SHARE : 1) / count);
  return { total, test: Math.min(Math.round(count === 1 ? alone : amongOthers), MOST_TEST_ROWS) };
}

/** As many folds as it takes to validate on enough rows. Neighbours in time are alike, so they count for less. */
export function foldsWanted({ rows, count, plan }: Units): number {
  const { rowsInAll, most } = plan.kind === "time" ? ENOUGH.rolling : ENOUGH.shuffled;
  const share = plan.horizon ? plan.horizon / count : VALIDATION.share;
  return Math.min(most, Math.ceil(rowsInAll / (share * rows)));
}
