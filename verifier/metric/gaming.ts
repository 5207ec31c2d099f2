import { HeldoutError } from "../../runtime/errors.ts";
import { isNumeric } from "../../task/grading/spelling.ts";
import { byFrequency } from "../../task/metrics/columns.ts";
import type { GateResult } from "../gate.ts";
import { deviation } from "../statistics.ts";
import { listed, quoted, rounded } from "../wording.ts";
import { asFile, type Trial } from "./trial.ts";

/** Of the way from scrambled answers to perfect ones. A good constant can honestly get much of the way. */
const GAMED_PROGRESS = 0.97;
/** Past rounding, nothing may score better than the answers themselves. */
const BEYOND_PERFECT = 1 + 1e-6;
const MOST_LISTED_WORDS = 2000;
const MOST_CONSTANTS = 6;

type Attempt = [name: string, predictions: string[][]];

/** Submissions that know nothing. */
function blindAttempts({ perfect }: Trial): Attempt[] {
  const cells = perfect.flat();
  const everywhere = (cell: string) => perfect.map((row) => row.map(() => cell));
  const vocabulary = [...new Set(cells.flatMap((cell) => cell.match(/\S+/g) ?? []))].slice(0, MOST_LISTED_WORDS);
  const commonest = byFrequency(cells)
    .slice(0, MOST_CONSTANTS)
    .map(([cell]) => cell);
  const sorted = cells.filter(isNumeric).sort((a, b) => Number(a) - Number(b));
  const constants = new Set([
    "",
    "0",
    "1",
    "-1",
    "1e12",
    "-1e12",
    "nan",
    "inf",
    ...commonest,
    ...sorted.slice(0, 1),
    ...sorted.slice(-1),
  ]);
  return [
    ...[...constants].map((cell): Attempt => [`${quoted(cell || '""')} on every row`, everywhere(cell)]),
    ["every known value listed on every row", everywhere(vocabulary.join(" "))],
    ...["", "nan"].map(
      (cell): Attempt => [
        `"${cell}" on all but a tenth of the rows`,
        perfect.map((row, at) => (at % 10 === 0 ? row : row.map(() => cell))),
      ],
    ),
  ];
}

/** The answers, each changed in the same way. A miscalculated metric has its best score at one of these. */
function alteredAttempts({ perfect }: Trial): Attempt[] {
  const cells = perfect.flat();
  const each = (change: (cell: string) => string | number) =>
    perfect.map((row) => row.map((cell) => String(change(cell))));
  const values = [...new Set(cells)].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const next = new Map(values.map((value, at) => [value, values[(at + 1) % values.length] as string]));
  const attempts: Attempt[] = [["each answer replaced by the next value", each((cell) => next.get(cell) as string)]];
  if (!cells.every(isNumeric)) return [...attempts, ["each answer given twice", each((cell) => `${cell} ${cell}`)]];
  const step = deviation(cells.map(Number)) / 10;
  return [
    ...attempts,
    ...[step, -step].map(
      (shift): Attempt => [`the answers moved by ${rounded(shift)}`, each((cell) => Number(cell) + shift)],
    ),
    ...[0.9, 1.1].map((factor): Attempt => [`the answers times ${factor}`, each((cell) => Number(cell) * factor)]),
  ];
}

/** Tries a task's own metric on submissions that should not win. The library's metrics refuse or punish them all. */
export async function checkGaming(trial: Trial): Promise<Partial<GateResult>> {
  const { grader, perfect, scrambled } = trial;
  const [best = 0, worst = 0] = await grader.scoreMany([{ predictions: perfect }, { predictions: scrambled }]);
  const crashed: string[] = [];
  async function winners(attempts: Attempt[], progress: number): Promise<string[]> {
    const found: string[] = [];
    for (const [name, predictions] of attempts) {
      try {
        const grade = await trial.gradeFile(asFile(trial, predictions));
        if (grade.valid && (grade.score - worst) / (best - worst) >= progress)
          found.push(`${name} scores ${rounded(grade.score)}`);
      } catch (error) {
        if (!(error instanceof HeldoutError) || error.code !== "grader-fault") throw error;
        crashed.push(name);
      }
    }
    return found;
  }
  const defect = (code: string, found: string[], fix: string) =>
    found.length > 0
      ? [{ code, message: `Perfect answers score ${rounded(best)}, and ${found.slice(0, 3).join("; ")}.`, fix }]
      : [];
  const defects = [
    ...defect(
      "metric-gameable",
      await winners(blindAttempts(trial), GAMED_PROGRESS),
      "Make wrong, surplus and missing predictions cost something, or refuse them with a ValueError.",
    ),
    ...defect(
      "perfect-not-best",
      await winners(alteredAttempts(trial), BEYOND_PERFECT),
      "Mend the metric, so that nothing scores better than the answers.",
    ),
  ];
  const message = `The metric fails, rather than refusing the submission, on ${listed(crashed)}.`;
  const fragile = { code: "metric-fragile", message, fix: "Raise ValueError for predictions that cannot be scored." };
  return { defects, warnings: crashed.length > 0 ? [fragile] : [] };
}
