import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { readRecords } from "../../intake/delimited/records.ts";
import { isOwnInputError } from "../../runtime/errors.ts";
import { writeAtomic } from "../../runtime/files.ts";
import { seededRandom, shuffled } from "../../runtime/random.ts";
import type { Finding } from "../../task/finding.ts";
import { fileGraderFor } from "../../task/grade.ts";
import { samplePath } from "../../task/grading/against-sample.ts";
import { goldPath } from "../../task/grading/imported.ts";
import { isBetter } from "../../task/reward.ts";
import type { Direction } from "../../task/schema.ts";
import { combine, type Gate, type GateResult } from "../gate.ts";
import { differ } from "../metric/behaviour.ts";
import { rounded } from "../wording.ts";

/** Scores some rows as a file. Undefined if the grader will not have them. */
type Score = (rows: string[][]) => Promise<number | undefined>;

const MEND = "Mend the grader or the direction, so that only the answers score best.";

/** Does the grader take the sample, and prefer the answers to all else that can be made from whole files? */
export const freeMetricGate: Gate = {
  name: "metric",
  async run({ task, executor, workFolder, signal }) {
    const grader = await fileGraderFor(task, { executor, signal });
    let files = 0;
    const scoreUnder =
      (header: string[]): Score =>
      async (rows) => {
        const path = join(workFolder, "metric", `submission-${files++}.csv`);
        await writeAtomic(path, stringify([header, ...rows]));
        // Rows that are mixed up may well crash a grader of masks or boxes.
        const grade = await grader.grade(path).catch((error: unknown) => {
          if (!isOwnInputError(error)) throw error;
        });
        return grade?.valid ? grade.score : undefined;
      };

    const sample = await grader.grade(samplePath(task));
    const gold = goldPath(task);
    const { header = [], rows = [] } = gold === undefined ? {} : await readRecords(gold);
    const score = scoreUnder(header);
    const perfect = gold === undefined ? undefined : await score(rows);
    const unchecked = "No submission that holds the answers could be scored, so nothing showed that they score best.";
    if (!sample.valid) {
      const finding = {
        code: "sample-invalid",
        message: `The grader refuses the sample submission. ${sample.reason}`,
        fix: "Fill it with a valid constant prediction.",
      };
      const { rows: cells } = await readRecords(samplePath(task));
      const placeholder = cells.every(([, ...predictions]) => predictions.every((cell) => Number(cell) === 0));
      if (perfect === undefined || !placeholder) return combine([{ defects: [finding], notChecked: [unchecked] }]);
      return combine([{ warnings: [finding] }, await checkAltered(score, rows, perfect, task.scoring.direction)]);
    }
    if (perfect === undefined) return combine([{ notChecked: [unchecked] }]);

    const facts = `The answers score ${rounded(perfect)} and the sample submission ${rounded(sample.score)}.`;
    const defect = (code: string, more: string, fix: string) =>
      combine([{ defects: [{ code, message: `${facts} ${more}`, fix }] }]);
    const { direction } = task.scoring;
    if (!differ(perfect, sample.score)) {
      return defect("metric-constant", "Either the sample holds the answers or the grader ignores them.", MEND);
    }
    if (isBetter(sample.score, perfect, direction)) {
      return defect("metric-direction", `Yet ${direction} is said to be better.`, MEND);
    }
    return combine([{ evidence: [facts] }, await checkAltered(score, rows, perfect, direction)]);
  },
};

async function checkAltered(
  score: Score,
  rows: string[][],
  perfect: number,
  direction: Direction,
): Promise<Partial<GateResult>> {
  const keyed = (rows[0]?.length ?? 0) > 1 && new Set(rows.map(([id]) => id)).size === rows.length;
  const others = shuffled(rows, seededRandom("scrambled"));
  const scrambled = keyed ? rows.map(([id = ""], at) => [id, ...(others[at]?.slice(1) ?? [])]) : others;
  const worst = await score(scrambled);
  const again = await score(scrambled);
  const reversed = keyed ? await score(scrambled.toReversed()) : undefined;
  const half = keyed && rows.length > 1 ? await score(rows.slice(0, Math.floor(rows.length / 2))) : undefined;

  const defects: Finding[] = [];
  const report = (code: string, message: string) => defects.push({ code, message, fix: MEND });
  if (half !== undefined && !isBetter(perfect, half, direction)) {
    report("malformed-accepted", `Half of the answers, with the other rows left out, score ${rounded(half)}.`);
  }
  if (worst === undefined) return { defects, notChecked: ["The grader gives no score to answers that are mixed up."] };
  if (again !== undefined && differ(worst, again)) {
    report("metric-unstable", `One submission scored ${rounded(worst)} and then ${rounded(again)}.`);
  } else if (reversed !== undefined && differ(worst, reversed)) {
    report(
      "metric-order-dependent",
      `The same rows scored ${rounded(worst)}, and ${rounded(reversed)} in another order.`,
    );
  }
  if (differ(worst, perfect) && isBetter(worst, perfect, direction)) {
    report("perfect-not-best", `The answers score ${rounded(perfect)}, and ${rounded(worst)} when they are mixed up.`);
  }
  return { defects };
}
