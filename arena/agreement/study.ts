import { listed } from "../../intake/wording.ts";
import { inputError } from "../../runtime/errors.ts";
import {
  blandAltman,
  type Column,
  concordance,
  cronbachAlpha,
  icc21,
  isConstant,
  kendallTauB,
  MIN_CONTESTANTS,
  pearson,
  spearman,
  topOverlap,
} from "./statistics.ts";

const DEFAULT_TOP = [3, 5];
/** The work and the report grow with the squares of these. */
const MAX_SETS = 100;
const MAX_CONTESTANTS = 1000;

export interface RatingSet {
  name: string;
  /** By contestant. Higher is better. */
  ratings: ReadonlyMap<string, number>;
}

/** Two sets, over the contestants that both rate. */
interface PairAgreement {
  a: string;
  b: string;
  contestants: number;
  pearson: number | null;
  r2: number | null;
  spearman: number | null;
  kendallTauB: number | null;
  /** Lin's concordance. */
  ccc: number | null;
  /** The mean of a − b, and its 95% limits of agreement. */
  blandAltman: { bias: number; low: number; high: number } | null;
  /** The share of the top k that the two have in common. */
  topK: { k: number; overlap: number | null }[];
  /** Why any of these is null. */
  reasons: string[];
}

export interface Agreement {
  sets: { name: string; contestants: number }[];
  pairs: PairAgreement[];
  /** Those in every set, over whom alpha and the ICC are taken. */
  contestants: number;
  cronbachAlpha: number | null;
  icc21: number | null;
  /** Why either is null. */
  reasons: string[];
  warnings: string[];
}

/** How far sets of ratings of the same contestants agree, two by two and all together. */
export function studyAgreement(sets: readonly RatingSet[], top: readonly number[] = DEFAULT_TOP): Agreement {
  checkStudy(sets, top);
  const { columns, contestants, obstacle } = alignSets(sets);
  const alpha = obstacle ? null : cronbachAlpha(columns);
  const cancelled = "The sets cancel out, so that every contestant has the same total and alpha is undefined.";
  return {
    sets: sets.map(({ name, ratings }) => ({ name, contestants: ratings.size })),
    pairs: sets.flatMap((a, index) => sets.slice(index + 1).map((b) => comparePair(a, b, top))),
    contestants,
    cronbachAlpha: alpha,
    icc21: obstacle ? null : icc21(columns),
    reasons: alpha === null ? [obstacle ?? cancelled] : [],
    warnings: absenceWarnings(sets),
  };
}

function checkStudy(sets: readonly RatingSet[], top: readonly number[]): void {
  const bad = top.find((k) => !Number.isInteger(k) || k < 1);
  if (bad !== undefined) throw inputError("bad-setting", `top cannot be ${bad}.`, "Give a whole number from 1 up.");
  if (sets.length < 2) {
    const message = `Agreement needs two sets of ratings, and there is ${sets[0] ? `only ${sets[0].name}` : "none"}.`;
    throw inputError("too-few-sets", message, "Give a table with a column for each set, or several files or folders.");
  }
  if (sets.length > MAX_SETS || sets.some(({ ratings }) => ratings.size > MAX_CONTESTANTS)) {
    const message = `At most ${MAX_SETS} sets of ${MAX_CONTESTANTS} contestants can be compared.`;
    throw inputError("too-many-ratings", message, "Check that the table has one row for each contestant.");
  }
}

function comparePair(first: RatingSet, second: RatingSet, top: readonly number[]): PairAgreement {
  const { columns, contestants, obstacle } = alignSets([first, second]);
  const [a = [], b = []] = columns;
  const measured = (statistic: typeof pearson) => (obstacle ? null : statistic(a, b));
  const tooLarge = top.filter((k) => k >= contestants);
  const everyone = tooLarge.map((k) => `The top ${k} of ${contestants} contestants is all of them.`);
  return {
    a: first.name,
    b: second.name,
    contestants,
    pearson: measured(pearson),
    r2: measured(() => pearson(a, b) ** 2),
    spearman: measured(spearman),
    kendallTauB: measured(kendallTauB),
    ccc: measured(concordance),
    blandAltman: contestants < MIN_CONTESTANTS ? null : blandAltman(a, b),
    topK: top.map((k) => ({ k, overlap: tooLarge.includes(k) ? null : measured(() => topOverlap(a, b, k)) })),
    reasons: obstacle ? [obstacle] : everyone,
  };
}

/** The ratings of those who are in every set, and what stops them from being compared, if anything does. */
function alignSets(sets: readonly RatingSet[]): { columns: Column[]; contestants: number; obstacle?: string } {
  const candidates = [...(sets[0]?.ratings.keys() ?? [])].sort();
  const shared = candidates.filter((name) => sets.every(({ ratings }) => ratings.has(name)));
  const columns = sets.map(({ ratings }) => shared.map((name) => ratings.get(name) ?? 0));
  const aligned = { columns, contestants: shared.length };
  if (shared.length < MIN_CONTESTANTS) {
    const names = listed(sets.map(({ name }) => name));
    return {
      ...aligned,
      obstacle: `${MIN_CONTESTANTS} contestants are needed, and ${names} share ${shared.length}.`,
    };
  }
  const flat = sets[columns.findIndex(isConstant)];
  return { ...aligned, obstacle: flat && `${flat.name} rates all the shared contestants alike.` };
}

function absenceWarnings(sets: readonly RatingSet[]): string[] {
  const everyone = [...new Set(sets.flatMap(({ ratings }) => [...ratings.keys()]))].sort();
  const absences = sets.flatMap(({ name, ratings }) => {
    const absent = everyone.filter((contestant) => !ratings.has(contestant));
    return absent.length === 0 ? [] : `${name} has no rating for ${listed(absent)}.`;
  });
  const levels =
    "Elo around the mean of different contestants is at different levels, which the bias, CCC and ICC count as disagreement.";
  return absences.length === 0 ? [] : [...absences, levels];
}
