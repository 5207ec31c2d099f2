import type { Repair } from "../../task/finding.ts";
import type { GateContext, GateResult } from "../gate.ts";
import { chanceOfExcess } from "../statistics.ts";
import { counted, listed, percent, quoted } from "../wording.ts";
import { contentColumns, normalised, type SplitColumn } from "./rows.ts";

/** Fewer repeats than this cannot move a score by more than its noise. */
const LEAST_SHARE = 0.005;
/** Under a fair split, test rows have twins in training as often as training rows do. */
const LEAST_RATIO = 3;
const CHANCE = 0.002;
/** Rows that are equal by chance often differ in their labels; copies do not. */
const LEAST_AGREEMENT = 0.8;

export const REPEATS_FIX = "Remove the repeats, or keep each row and its copies on one side of the split.";

/** A builder keeps equal rows together, so it only needs to lose the serials that make them unequal. */
export function withholdSerials(columns: SplitColumn[]): { repair?: Repair } {
  const serials = columns.filter(({ kind, key }) => kind === "serial" && !key).map(({ name }) => name);
  return serials.length > 0 ? { repair: { kind: "withhold", columns: serials } } : {};
}

/** Looks up every test row among all training rows. */
export async function checkRepeats({ database }: GateContext, columns: SplitColumn[]): Promise<Partial<GateResult>> {
  const content = contentColumns(columns);
  if (content.length === 0) return {};
  const [found] = await database.rows(`
    WITH sets AS (
      SELECT hash(${content.map(normalised)}) AS content, count(*) FILTER (test) AS tests, count(*) - tests AS trains,
        min(id) FILTER (test) AS testId, min(id) FILTER (NOT test) AS trainId
      FROM split_rows GROUP BY content, label)
    SELECT sum(tests) AS tests, sum(trains) AS trains,
      coalesce(sum(tests) FILTER (trains > 0), 0) AS repeats, coalesce(sum(trains) FILTER (trains > 1), 0) AS natural,
      sum(tests) FILTER (content IN (SELECT content FROM sets WHERE trains > 0)) AS twins,
      min([testId, trainId]) FILTER (tests > 0 AND trains > 0) AS example
    FROM sets`);
  const test = { hits: Number(found?.repeats), rows: Number(found?.tests) };
  const control = { hits: Number(found?.natural), rows: Number(found?.trains) };
  const [share, natural] = [test.hits / test.rows, control.hits / control.rows];
  const fact =
    `${counted(test.hits, "test row")} (${percent(share)}) repeat a training row, label included; ` +
    `${percent(natural)} of training rows repeat each other`;
  const excessive =
    share >= Math.max(LEAST_SHARE, LEAST_RATIO * natural) &&
    test.hits >= LEAST_AGREEMENT * Number(found?.twins) &&
    chanceOfExcess(test, control) < CHANCE;
  if (!excessive) return { evidence: [`${fact}.`] };

  const [testId, trainId] = (found?.example ?? []) as string[];
  const ignored = columns.filter((column) => !column.hidden && !content.includes(column)).map(({ name }) => name);
  const apart = ignored.length > 0 ? `, apart from ${listed(ignored)}` : "";
  const message = `${fact}. Test row ${quoted(testId)} equals training row ${quoted(trainId)}${apart}.`;
  return { defects: [{ code: "repeated-rows", message, fix: REPEATS_FIX, ...withholdSerials(columns) }] };
}
