import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { readRecords } from "../../intake/delimited/records.ts";
import { isOwnInputError } from "../../runtime/errors.ts";
import { writeAtomic } from "../../runtime/files.ts";
import { seededRandom, shuffled } from "../../runtime/random.ts";
import type { Finding } from "../../task/finding.ts";
import { fileGraderFor } from "../../task/grade.ts";
import { hasIds, type Pattern, samplePath } from "../../task/grading/against-sample.ts";
import { goldPath } from "../../task/grading/imported.ts";
import type { Grade } from "../../task/grading/judge.ts";
import { isBetter } from "../../task/reward.ts";
import type { Direction, Task } from "../../task/schema.ts";
import { combine, type Gate, type GateResult } from "../gate.ts";
import { differ } from "../metric/behaviour.ts";
import { invalidSample } from "../metric/index.ts";
import { rounded } from "../wording.ts";

/** The answers as a submission, and a way to try altered ones. */
interface Trial {
  gold: Pattern;
  perfect: number;
  direction: Direction;
  /** Undefined if the grader gives the rows no score. */
  score(rows: string[][]): Promise<number | undefined>;
}

const FIX = "Mend the grader, the sample or the direction, so that only the answers score best.";
const NO_GOLD = "No submission that holds the answers could be scored, so nothing showed that they score best.";

/** Does the grader take the sample, and prefer the answers to all else that can be made from whole files? */
export const freeMetricGate: Gate = {
  name: "metric",
  async run({ task, executor, workFolder, signal }) {
    const grader = await fileGraderFor(task, { executor, signal });
    const sample = await grader.grade(samplePath(task));
    const refused = sample.valid ? {} : invalidSample(sample, await holdsOnlyZeros(task));
    const trial = await openTrial(task, grader.grade, join(workFolder, "metric"));
    if (!trial) return combine([refused, { notChecked: [NO_GOLD] }]);
    const compared = sample.valid ? checkSample(trial, sample.score) : {};
    return combine([refused, compared, compared.defects ? {} : await checkAltered(trial)]);
  },
};

async function holdsOnlyZeros(task: Task): Promise<boolean> {
  const { rows } = await readRecords(samplePath(task));
  return rows.every(([, ...predictions]) => predictions.every((cell) => Number(cell) === 0));
}

async function openTrial(
  task: Task,
  grade: (path: string) => Promise<Grade>,
  folder: string,
): Promise<Trial | undefined> {
  const path = goldPath(task);
  if (path === undefined) return undefined;
  const gold = await readRecords(path);
  async function score(rows: string[][]) {
    const file = join(folder, "submission.csv");
    await writeAtomic(file, stringify([gold.header, ...rows]));
    // Rows that are mixed up may well crash a grader of masks or boxes.
    const graded = await grade(file).catch((error: unknown) => {
      if (!isOwnInputError(error)) throw error;
    });
    return graded?.valid ? graded.score : undefined;
  }
  const perfect = await score(gold.rows);
  return perfect === undefined ? undefined : { gold, perfect, direction: task.scoring.direction, score };
}

function checkSample({ perfect, direction }: Trial, sample: number): Partial<GateResult> {
  const facts = `The answers score ${rounded(perfect)} and the sample submission ${rounded(sample)}.`;
  const defect = (code: string, more: string) => ({ defects: [{ code, message: `${facts} ${more}`, fix: FIX }] });
  if (!differ(perfect, sample)) return defect("metric-constant", "The sample holds them, or the grader ignores them.");
  if (isBetter(sample, perfect, direction)) return defect("metric-direction", `Yet ${direction} is said to be better.`);
  return { evidence: [facts] };
}

async function checkAltered({ gold, perfect, direction, score }: Trial): Promise<Partial<GateResult>> {
  const { rows } = gold;
  const keyed = hasIds(gold) && rows.length > 1;
  const defects: Finding[] = [];
  const report = (code: string, message: string) => defects.push({ code, message, fix: FIX });

  const half = keyed ? await score(rows.slice(0, Math.floor(rows.length / 2))) : undefined;
  if (half !== undefined && !isBetter(perfect, half, direction)) {
    report("malformed-accepted", `Half of the answers, with the other rows left out, score ${rounded(half)}.`);
  }
  const others = shuffled(rows, seededRandom("scrambled"));
  const mixed = keyed ? rows.map(([id = ""], at) => [id, ...(others[at]?.slice(1) ?? [])]) : others;
  const worst = await score(mixed);
  if (worst === undefined) return { defects, notChecked: ["The grader gives no score to answers that are mixed up."] };
  if (differ(worst, perfect) && isBetter(worst, perfect, direction)) {
    report("perfect-not-best", `The answers score ${rounded(perfect)}, and ${rounded(worst)} when they are mixed up.`);
  }
  const again = (await score(mixed)) ?? worst;
  const reversed = (keyed ? await score(mixed.toReversed()) : undefined) ?? worst;
  if (differ(worst, again)) {
    report("metric-unstable", `One submission scored ${rounded(worst)} and then ${rounded(again)}.`);
  } else if (differ(worst, reversed)) {
    report("metric-order-dependent", `The same rows scored ${rounded(worst)}, and ${rounded(reversed)} in reverse.`);
  }
  return { defects };
}
