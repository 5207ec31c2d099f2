import { HeldoutError } from "../../runtime/errors.ts";
import type { GateResult } from "../gate.ts";
import { listed, percent, rounded } from "../wording.ts";
import { type Attempt, alteredAttempts, blindAttempts } from "./attempts.ts";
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

  const crashed: string[] = [];
  async function winners(batches: Attempt[][], progress: number): Promise<string[]> {
    const found: string[] = [];
    for (const batch of batches) {
      try {
        const grades = await trial.gradeMany(batch.map(([, predictions]) => predictions));
        for (const [at, grade] of grades.entries()) {
          if (grade.valid && progressOf(grade.score) >= progress)
            found.push(`${batch[at]?.[0]} scores ${rounded(grade.score)}`);
        }
      } catch (error) {
        if (!(error instanceof HeldoutError) || error.code !== "grader-fault") throw error;
        crashed.push(batch.length === 1 ? String(batch[0]?.[0]) : "altered answers");
      }
    }
    return found;
  }
  // Junk may well crash a metric, so each has a job of its own.
  const singly = (attempts: Attempt[]) => attempts.map((attempt) => [attempt]);
  const gamed = await winners(singly(blindAttempts(trial)), GAMED_PROGRESS);
  // A robust metric, such as a median, overlooks a few wrong rows too.
  if (progressOf(fewWrong) < 1 - ROUNDING) gamed.push(...(await winners(singly(skipping), 1 - ROUNDING)));

  const defect = (code: string, found: string[], fix: string) =>
    found.length > 0
      ? [{ code, message: `Perfect answers score ${rounded(best)}, and ${found.slice(0, 3).join("; ")}.`, fix }]
      : [];
  const defects = [
    ...defect(
      "metric-gameable",
      gamed,
      "Make wrong, surplus and missing predictions cost something, or refuse them with a ValueError.",
    ),
    ...defect(
      "perfect-not-best",
      await winners(alteredAttempts(trial), 1 + ROUNDING),
      "Mend the metric, so that nothing scores better than the answers.",
    ),
  ];
  const message = `The metric fails, rather than refusing the submission, on ${listed([...new Set(crashed)])}.`;
  const fragile = { code: "metric-fragile", message, fix: "Raise ValueError for predictions that cannot be scored." };
  return { defects, warnings: crashed.length > 0 ? [fragile] : [] };
}
