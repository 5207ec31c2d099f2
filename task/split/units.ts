import type { Database } from "../../runtime/sql.ts";
import type { Split } from "../schema.ts";
import { draw, stableHash } from "./hash.ts";

/** What a split needs to know about some rows. Every string is an SQL expression over `source`. */
export interface SplitPlan extends Pick<Split, "horizon" | "gap"> {
  /** A table or view with a unique column `row`. The split does not depend on how the rows are numbered. */
  source: string;
  kind: Split["kind"];
  seed: number;
  /**
   * Lines the units up by this salt and by each one's group, or else its `origin` or its features, whatever the targets.
   * Tasks that agree in those test on the same rows. Their ids still differ.
   */
  shared?: { salt: string; origin?: string };
  /** The published features, normalised so that near copies of a row are equal. */
  features: string[];
  /** Those of the features that are files, named by their content. */
  media?: string[];
  /** With `features`, all that tells two rows apart: targets, keys and texts as they are spelled. */
  details: string[];
  /** The group key, or the time key in a type that sorts by time. */
  keys: string[];
  /** Whether the row is in the publisher's own test set. */
  given?: string;
  /** The ranking query. */
  query?: string;
  /** A list of the row's classes, all of which training must see. */
  labels?: string;
  /** What to keep in proportion when the split is by neither group nor time, or else `ofGroups`. */
  stratum?: { sql: string; numeric: boolean; ofGroups?: true };
}

/** The rows of a plan, gathered into units that a split keeps whole: a group, a time point or a set of repeats. */
export interface Units {
  plan: SplitPlan;
  rows: number;
  count: number;
  /** Seeds the random draws. It hashes every target, so nobody can reproduce a draw by guessing one row's label. */
  salt: string;
  /** Rows that equal an earlier row in every feature. */
  repeats: number;
  /** The features take so few values that rows are equal by chance, so equal rows are not treated as repeats. */
  coarse: boolean;
  /** Equal rows of different groups or times, or of the publisher's two sets, are different examples, and all stay. */
  equalByChance?: true;
}

const QUANTILE_BINS = 10;
/**
 * The grid is every combination of the features' values. Correlated features fill only part of it, so rows can be equal
 * by chance even when it is this many times larger than the table.
 */
const GRID_SLACK = 10;
/** A file that more rows than this share, on average, is a category such as a logo rather than the example itself. */
export const MOST_ROWS_PER_FILE = 10;

export function splitsByKey(kind: Split["kind"]): boolean {
  return kind === "group" || kind === "time";
}

/** How many time points a split's horizon and gap take. */
export function pointsHeldOut({ horizon = 0, gap = 0 }: Pick<Split, "horizon" | "gap">): number {
  return horizon + gap;
}

/** Makes the tables `member` (row, draw, unit, content, query, labels, given) and `unit` (unit, size, stratum, draw). */
export async function gatherUnits(database: Database, given: SplitPlan): Promise<Units> {
  const plan = await repeatingByMedia(database, given);
  const { shared } = plan;
  const origin = shared ? `, ${shared.origin ?? stableHash(plan.features)} AS origin` : "";
  const key = plan.kind === "time" ? compoundKey(plan.keys) : plan.kind === "group" ? groupOf(plan.keys) : "NULL";
  await database.run(`
    CREATE TABLE hashed AS
    SELECT row, content, ${stableHash(["content", ...plan.details])} AS exact, ${key} AS key,
      ${plan.query ?? "NULL"} AS query, ${plan.labels ?? "NULL"} AS labels, ${await stratumSql(database, plan)} AS stratum,
      ${plan.given ?? "false"} AS given ${shared ? ", origin" : ""}
    FROM (SELECT *, ${stableHash(plan.features)} AS content ${origin} FROM ${plan.source})`);
  const [totals] = await database.rows(
    "SELECT count(*) AS rows, count(DISTINCT content) AS contents, sum(exact::HUGEINT) AS digest FROM hashed",
  );
  const rows = Number(totals?.rows);
  const repeats = rows - Number(totals?.contents);
  const salt = `${plan.seed}:${totals?.digest}`;
  const coarse = repeats >= rows / 2 && (await featuresAreCoarse(database, plan, rows));

  // Numbering the rows gives identical ones draws of their own, so that they do not end up side by side.
  const identity = repeats === 0 ? "exact" : "row_number() OVER (ORDER BY exact)";
  const lot = shared ? "lot" : "draw";
  const gathered =
    repeats === 0 && !splitsByKey(plan.kind)
      ? `SELECT unit, 1 AS size, stratum, ${lot} AS first FROM member`
      : `SELECT unit, count(*) AS size, min(stratum) AS stratum, min(${lot}) AS first FROM member GROUP BY unit`;
  await database.run(`
    CREATE TABLE member AS
    SELECT row, draw, ${splitsByKey(plan.kind) ? "key" : coarse ? "draw" : "content"} AS unit,
      content, query, labels, given, stratum ${shared ? `, ${sharedLot(plan)} AS lot` : ""}
    FROM (SELECT *, ${draw(salt, identity)} AS draw FROM hashed);
    DROP TABLE hashed;
    CREATE TABLE unit AS
    SELECT unit, size, stratum, ${draw(`${shared?.salt ?? salt}:unit`, "first")} AS draw FROM (${gathered})`);
  return { plan, rows, count: await database.number("SELECT count(*) FROM unit"), salt, repeats, coarse };
}

/** SQL over `hashed` for what a shared draw goes by. Rows of one origin are numbered, since they may be units of their own. */
function sharedLot({ kind }: SplitPlan): string {
  return kind === "group" ? "key" : stableHash(["origin", "row_number() OVER (PARTITION BY origin ORDER BY draw)"]);
}

/** Where each row describes one media file, rows that share a file are repeats, whatever their other features. */
async function repeatingByMedia(database: Database, plan: SplitPlan): Promise<SplitPlan> {
  const { source, kind, features, details, media = [] } = plan;
  if (media.length !== 1 || splitsByKey(kind)) return plan;
  const rowsPerFile = await database.number(
    `SELECT if(count(${media}) = count(*), count(*) / count(DISTINCT ${media}), NULL) FROM ${source}`,
  );
  return rowsPerFile <= MOST_ROWS_PER_FILE ? { ...plan, features: media, details: [...details, ...features] } : plan;
}

/** SQL that names a row's group. `Ann` and `ann ` are one group, as are `007` and `7.0`: parting them would leak. */
export function groupOf(keys: string[]): string {
  return stableHash(keys.map((key) => `regexp_replace(lower(trim((${key})::VARCHAR)), '^0+|\\.0$', '', 'g')`));
}

/** SQL for several keys as one value, which sorts by each in turn. */
export function compoundKey(keys: string[]): string {
  return `struct_pack(${keys.map((key, index) => `part${index} := ${key}`).join(", ")})`;
}

async function stratumSql(database: Database, { source, stratum, kind }: SplitPlan): Promise<string> {
  if (stratum === undefined || (splitsByKey(kind) && !stratum.ofGroups)) return "NULL";
  if (!stratum.numeric) return stratum.sql;
  const shares = Array.from({ length: QUANTILE_BINS - 1 }, (_, index) => (index + 1) / QUANTILE_BINS);
  const edges = await database.rows(
    `SELECT unnest(quantile_disc(${stratum.sql}, [${shares}]))::VARCHAR AS edge FROM ${source}`,
  );
  return edges.map(({ edge }) => `(${stratum.sql} > '${edge}'::DOUBLE)::TINYINT`).join(" + ") || "NULL";
}

/**
 * For a table in which most rows are repeats: whether that is only because its features take few values, as in a census
 * by age and region, rather than because rows were copied. Such rows are different examples, and keeping equal ones on
 * one side would test on combinations that training never shows.
 */
async function featuresAreCoarse(database: Database, { source, features }: SplitPlan, rows: number): Promise<boolean> {
  let grid = 1;
  for (const feature of features) {
    const values = await database.number(`SELECT count(*) FROM (SELECT DISTINCT ${feature} FROM ${source})`);
    grid *= values;
    if (values > 2 * Math.sqrt(rows) || grid > GRID_SLACK * rows) return false;
  }
  return true;
}
