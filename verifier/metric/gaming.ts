import { HeldoutError } from "../../runtime/errors.ts";
import { constantPrediction } from "../../task/blind.ts";
import type { Finding } from "../../task/finding.ts";
import type { GateResult } from "../gate.ts";
import { listed, rounded } from "../wording.ts";
import { asFile, type Trial } from "./trial.ts";

/** Of the way from scrambled answers to perfect ones. A good constant can honestly get much of the way. */
const GAMED_PROGRESS = 0.97;
const MOST_LISTED_WORDS = 2000;

/** Tries a task's own metric on submissions that know nothing. The library's metrics refuse or punish them all. */
export async function checkGaming(trial: Trial): Promise<Partial<GateResult>> {
  const { grader, perfect, scrambled, scoring } = trial;
  const everywhere = (cell: string) => perfect.map((row) => row.map(() => cell));
  const vocabulary = [...new Set(perfect.flat().flatMap((cell) => cell.match(/\S+/g) ?? []))].slice(
    0,
    MOST_LISTED_WORDS,
  );
  const commonest = constantPrediction(scoring, perfect);
  const attempts: [string, string[][]][] = [
    ...["", "0", "1", "-1", "1e12", "-1e12", "nan", "inf"].map((cell): [string, string[][]] => [
      `"${cell}" on every row`,
      everywhere(cell),
    ]),
    ["every known value listed on every row", everywhere(vocabulary.join(" "))],
    ["the commonest answer on every row", perfect.map(() => commonest)],
    ...["", "nan"].map((cell): [string, string[][]] => [
      `"${cell}" on all but a tenth of the rows`,
      perfect.map((row, at) => (at % 10 === 0 ? row : row.map(() => cell))),
    ]),
  ];
  const [best = 0, worst = 0] = await grader.scoreMany([{ predictions: perfect }, { predictions: scrambled }]);
  const gamed: string[] = [];
  const crashed: string[] = [];
  for (const [name, predictions] of attempts) {
    try {
      const grade = await trial.gradeFile(asFile(trial, predictions));
      if (grade.valid && (grade.score - worst) / (best - worst) >= GAMED_PROGRESS)
        gamed.push(`${name} scores ${rounded(grade.score)}`);
    } catch (error) {
      if (!(error instanceof HeldoutError) || error.code !== "grader-fault") throw error;
      crashed.push(name);
    }
  }
  const gameable: Finding = {
    code: "metric-gameable",
    message: `Perfect answers score ${rounded(best)}, and ${gamed.join("; ")}.`,
    fix: "Make wrong, surplus and missing predictions cost something, or refuse them with a ValueError.",
  };
  const fragile: Finding = {
    code: "metric-fragile",
    message: `The metric fails, rather than refusing the submission, on ${listed(crashed)}.`,
    fix: "Raise ValueError for predictions that cannot be scored.",
  };
  return { defects: gamed.length > 0 ? [gameable] : [], warnings: crashed.length > 0 ? [fragile] : [] };
}
