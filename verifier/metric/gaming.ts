import { HeldoutError } from "../../runtime/errors.ts";
import type { GateResult } from "../gate.ts";
import { percent } from "../wording.ts";
import { type Attempt, alteredAttempts, blindAttempts } from "./attempts.ts";
import * as findings from "./findings.ts";
import type { Trial } from "./trial.ts";

/** Of the way from scrambled answers to perfect ones. A good constant can honestly get much of the way. */
const GAMED_PROGRESS = 0.97;
const ROUNDING = 1e-6;
/** A metric may refuse a file of junk and yet pass over a few such rows. */
const SKIPPED_SHARE = 0.03;
const JUNK = ["", "nan", "inf", "unreadable"];

/** Tries a task's own metric on submissions that should not win. The library's metrics refuse or punish them all. */
export async function checkGaming(trial: Trial): Promise<Partial<GateResult>> {
  const { grader, perfect, scrambled } = trial;
  const wrong = [...perfect.keys()].filter((row) => String(perfect[row]) !== String(scrambled[row]));
  const few = new Set(wrong.slice(0, Math.ceil(SKIPPED_SHARE * perfect.length)));
  const onFewRows = (cells: (row: number) => string[]) => perfect.map((row, at) => (few.has(at) ? cells(at) : row));
  const [best = 0, worst = 0, fewWrong = 0] = await grader.scoreMany(
    [perfect, scrambled, onFewRows((row) => scrambled[row] as string[])].map((predictions) => ({ predictions })),
  );
  const progressOf = (score: number) => (score - worst) / (best - worst);
  const skipping = JUNK.map(
    (junk): Attempt => [
      `"${junk}" on ${percent(SKIPPED_SHARE)} of the rows`,
      onFewRows(() => trial.scoring.submissionColumns.map(() => junk)),
    ],
  );

  const crashed: Attempt[0][] = [];
  async function winners(batches: Attempt[][], progress: number) {
    const found: { name: Attempt[0]; score: number }[] = [];
    for (const batch of batches) {
      try {
        const grades = await trial.gradeMany(batch.map(([, predictions]) => predictions));
        for (const [at, [name]] of batch.entries()) {
          const grade = grades[at];
          if (grade?.valid && progressOf(grade.score) >= progress) found.push({ name, score: grade.score });
        }
      } catch (error) {
        if (!(error instanceof HeldoutError) || error.code !== "grader-fault") throw error;
        crashed.push(batch.length === 1 && batch[0] ? batch[0][0] : "altered answers");
      }
    }
    return found;
  }
  // Junk may well crash a metric, so each has a job of its own.
  const singly = (attempts: Attempt[]) => attempts.map((attempt) => [attempt]);
  const gamed = await winners(singly(blindAttempts(trial)), GAMED_PROGRESS);
  // A robust metric, such as a median, overlooks a few wrong rows too.
  if (progressOf(fewWrong) < 1 - ROUNDING) gamed.push(...(await winners(singly(skipping), 1 - ROUNDING)));

  const better = await winners(alteredAttempts(trial), 1 + ROUNDING);
  return {
    defects: [
      ...(gamed.length > 0 ? [findings.gameable({ perfect: best, winners: gamed })] : []),
      ...(better.length > 0 ? [findings.perfectNotBest({ perfect: best, winners: better })] : []),
    ],
    warnings: crashed.length > 0 ? [findings.fragile({ attempts: crashed })] : [],
  };
}
