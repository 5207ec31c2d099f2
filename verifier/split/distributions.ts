import type { GateContext, GateResult } from "../gate.ts";
import { columnsCrossed, columnsUnlike } from "./findings.ts";
import { asNumber, type SplitColumn } from "./rows.ts";

const COMPARED = { rows: 500, columns: 200, displaced: 40, fewestCells: 30 };
/** Two samples of one distribution are this many standard errors apart about once in a million. */
const CHANCE = 2.7;
/** Up to this many values are compared one by one, and more by their order. */
const FEW_VALUES = 30;
/** From this distance a column holds other values. Where the split allows drift, only such columns count as crossed. */
const LARGE_DISTANCE = 0.8;
/** Flags and short scales can trade places by drift alone, as `is_2023` and `is_2024` do. */
const DRIFT_PROOF_VALUES = 10;

type Value = number | string;

interface Feature {
  name: string;
  /** Filled cells, in file order. */
  train: Value[];
  test: Value[];
  /** Between its training and its test cells, less what chance explains. */
  moved: number;
}

/** Does each column of test.csv hold what the same column of train.csv does? */
export async function checkDistributions(context: GateContext, columns: SplitColumn[]): Promise<Partial<GateResult>> {
  const kind = context.task.spec.split?.kind;
  const isRandom = kind === "random" || kind === "stratified";
  const features = await sampleFeatures(context, columns);
  const displaced = features.filter(({ moved, train, test }) =>
    isRandom
      ? moved > 0
      : moved > 0 && distance(train, test) >= LARGE_DISTANCE && new Set(train).size >= DRIFT_PROOF_VALUES,
  );
  const crossed = crossings(displaced.slice(0, COMPARED.displaced));
  if (crossed.length > 0) {
    const resembled = crossed.map(([, other]) => other.name);
    return { defects: [columnsCrossed({ columns: crossed.map(([own]) => own.name), resembled })] };
  }
  if (!isRandom) return {};
  const changed = displaced.filter(hasOtherValues);
  const [first] = changed;
  if (first === undefined) return {};
  const names = changed.map(({ name }) => name);
  const medians = { testMedian: median(first.test), trainMedian: median(first.train) };
  return { defects: [columnsUnlike({ kind, columns: names, ...medians })] };
}

async function sampleFeatures({ database }: GateContext, columns: SplitColumn[]): Promise<Feature[]> {
  const compared = columns
    .filter(({ kind, key, hidden }) => ["number", "category", "text"].includes(kind) && !key && !hidden)
    .slice(0, COMPARED.columns);
  if (compared.length === 0) return [];
  const sample = async (side: string) => {
    const rows = await database.rows(`
      SELECT list_transform([${compared.map(({ alias }) => alias)}],
        lambda cell: if(isfinite(${asNumber("cell")}), '#' || ${asNumber("cell")}, '"' || left(trim(cell), 40))) AS cells
      FROM (FROM split_sample WHERE ${side} ORDER BY hash(row) LIMIT ${COMPARED.rows}) ORDER BY row`);
    return (at: number) =>
      rows.flatMap(({ cells }): Value[] => {
        const cell = (cells as (string | null)[])[at];
        return cell ? [cell.startsWith("#") ? Number(cell.slice(1)) : cell.slice(1)] : [];
      });
  };
  const [trainCells, testCells] = [await sample("NOT test"), await sample("test")];
  return compared.flatMap(({ name }, at) => {
    const [train, test] = [trainCells(at), testCells(at)];
    if (Math.min(train.length, test.length) < COMPARED.fewestCells) return [];
    const chance = CHANCE * Math.sqrt(1 / train.length + 1 / test.length);
    return [{ name, train, test, moved: distance(train, test) - chance }];
  });
}

/** Pairs each test column with the training column that it resembles, where such pairs form a ring. */
function crossings(displaced: Feature[]): [Feature, Feature][] {
  const resembles = new Map<Feature, Feature>();
  for (const own of displaced) {
    const distances = displaced.map((other) => distance(other.train, own.test));
    const least = Math.min(...distances);
    if (least <= distance(own.train, own.test) / 3) resembles.set(own, displaced[distances.indexOf(least)] as Feature);
  }
  return [...resembles].filter(([own, other]) => {
    let reached: Feature | undefined = other;
    for (let step = 0; reached && reached !== own && step < resembles.size; step++) reached = resembles.get(reached);
    return reached === own;
  });
}

/** Codes that never repeat, counters, and a file's own name or number differ between the files by nature. */
function hasOtherValues({ train, test }: Feature): boolean {
  const values = new Set(train).size;
  const isCounter = train.every((value, at) => at === 0 || compare(train[at - 1] as Value, value) <= 0);
  const isComparable = values <= FEW_VALUES || typeof median(train) === "number";
  return isComparable && !isCounter && new Set(test).size > 1 && distance(train, test) >= LARGE_DISTANCE;
}

/** From 0 to 1: the total variation between few values, or else the Kolmogorov-Smirnov distance. */
function distance(first: Value[], second: Value[]): number {
  const excess = new Map<Value, number>();
  for (const value of first) excess.set(value, (excess.get(value) ?? 0) + 1 / first.length);
  for (const value of second) excess.set(value, (excess.get(value) ?? 0) - 1 / second.length);
  if (excess.size <= FEW_VALUES) return [...excess.values()].reduce((sum, share) => sum + Math.max(share, 0), 0);
  let [running, widest] = [0, 0];
  for (const value of [...excess.keys()].sort(compare)) {
    running += excess.get(value) ?? 0;
    widest = Math.max(widest, Math.abs(running));
  }
  return widest;
}

/** Numbers come before words. */
function compare(a: Value, b: Value): number {
  if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
  return a < b ? -1 : Number(a > b);
}

function median(values: Value[]): Value | undefined {
  return values.toSorted(compare)[values.length >> 1];
}
