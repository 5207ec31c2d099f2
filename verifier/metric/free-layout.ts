import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { isOwnInputError } from "../../runtime/errors.ts";
import { writeAtomic } from "../../runtime/files.ts";
import { seededRandom, shuffled } from "../../runtime/random.ts";
import type { Finding } from "../../task/finding.ts";
import { fileGraderFor } from "../../task/grade.ts";
import { hasIds, type Pattern, samplePath } from "../../task/grading/against-sample.ts";
import { goldPath } from "../../task/grading/imported.ts";
import type { Grade } from "../../task/grading/judge.ts";
import { readTaskTable } from "../../task/grading/read-table.ts";
import { isBetter } from "../../task/reward.ts";
import type { Direction, Task } from "../../task/schema.ts";
import { combine, type GateContext, type GateResult } from "../gate.ts";
import { differ } from "./behaviour.ts";
import { answersAndSample, freeLayout, sampleInvalid } from "./findings.ts";

/** The answers as a submission, and a way to try altered ones. */
interface FileTrial {
  gold: Pattern;
  perfect: number;
  direction: Direction;
  /** Undefined if the grader gives the rows no score. */
  score(rows: string[][]): Promise<number | undefined>;
}

const NO_GOLD = "No submission that holds the answers could be scored, so nothing showed that they score best.";

/** Does the grader take the sample, and prefer the answers to all else that can be made from whole files? */
export async function checkFreeLayout({ task, executor, workFolder, signal }: GateContext): Promise<GateResult> {
  const grader = await fileGraderFor(task, { executor, signal });
  const sample = await grader.grade(samplePath(task));
  // As for a task with tables, a sample of placeholder zeros is only a warning.
  const refused = sample.valid
    ? {}
    : { [(await holdsOnlyZeros(task)) ? "warnings" : "defects"]: [sampleInvalid(sample)] };
  const trial = await openFileTrial(task, grader.grade, join(workFolder, "metric"));
  if (!trial) return combine([refused, { notChecked: [NO_GOLD] }]);
  const compared = sample.valid ? checkSample(trial, sample.score) : {};
  return combine([refused, compared, compared.defects ? {} : await checkAltered(trial)]);
}

async function holdsOnlyZeros(task: Task): Promise<boolean> {
  const { rows } = await readTaskTable(samplePath(task), [task.scoring.idColumn]);
  return rows.every(([, ...predictions]) => predictions.every((cell) => Number(cell) === 0));
}

async function openFileTrial(
  task: Task,
  grade: (path: string) => Promise<Grade>,
  folder: string,
): Promise<FileTrial | undefined> {
  const path = goldPath(task);
  if (path === undefined) return undefined;
  const gold = await readTaskTable(path, [task.scoring.idColumn]);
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

function checkSample({ perfect, direction }: FileTrial, sample: number): Partial<GateResult> {
  const facts = { perfect, sample, direction };
  if (!differ(perfect, sample)) return { defects: [freeLayout.constant(facts)] };
  if (isBetter(sample, perfect, direction)) return { defects: [freeLayout.wrongDirection(facts)] };
  return { evidence: [answersAndSample(facts)] };
}

async function checkAltered({ gold, perfect, direction, score }: FileTrial): Promise<Partial<GateResult>> {
  const { rows } = gold;
  const keyed = hasIds(gold) && rows.length > 1;
  const defects: Finding[] = [];

  const half = keyed ? await score(rows.slice(0, Math.floor(rows.length / 2))) : undefined;
  if (half !== undefined && !isBetter(perfect, half, direction)) {
    defects.push(freeLayout.halfAccepted({ score: half }));
  }
  const others = shuffled(rows, seededRandom("scrambled"));
  const mixed = keyed ? rows.map(([id = ""], at) => [id, ...(others[at]?.slice(1) ?? [])]) : others;
  const worst = await score(mixed);
  if (worst === undefined) return { defects, notChecked: ["The grader gives no score to answers that are mixed up."] };
  if (differ(worst, perfect) && isBetter(worst, perfect, direction)) {
    defects.push(freeLayout.perfectNotBest({ perfect, scrambled: worst }));
  }
  const again = (await score(mixed)) ?? worst;
  const reversed = (keyed ? await score(mixed.toReversed()) : undefined) ?? worst;
  if (differ(worst, again)) {
    defects.push(freeLayout.unstable({ first: worst, second: again }));
  } else if (differ(worst, reversed)) {
    defects.push(freeLayout.orderDependent({ score: worst, reordered: reversed }));
  }
  return { defects };
}
