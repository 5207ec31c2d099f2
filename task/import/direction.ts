import { inputError } from "../../runtime/errors.ts";
import { isBetter } from "../reward.ts";
import type { Direction } from "../schema.ts";
import type { Definition } from "./format.ts";
import type { Survey } from "./survey.ts";

/**
 * Which way is better: as the competition's definition says, or else as the user does. The scores seen are used only to
 * catch a wrong `--direction`, never to guess one.
 */
export function settleDirection(
  name: string,
  { direction: defined, boards: [board], grader }: Definition,
  given: Direction | undefined,
  { sampleScore, perfectScore }: Survey,
): Direction {
  const contradicted = (evidence: string) =>
    inputError("wrong-direction", `--direction says ${given}, but ${evidence}.`, "Mend the flag, or leave it out.");
  if (defined && given && defined !== given) throw contradicted(`for ${name} ${defined} is better by its definition`);
  if (defined) return defined;

  const measured = sampleScore !== undefined && perfectScore !== undefined;
  const scores = `the answers of ${name} score ${perfectScore} and its sample submission ${sampleScore}`;
  if (given && measured && isBetter(sampleScore, perfectScore, given)) throw contradicted(scores);
  if (given) return given;
  const fromBoard = board && "missing" in board ? board.missing : "its leaderboard's first and last scores are equal";
  const why = grader.harness === "mle-bench" ? fromBoard : "its metric has no higher_is_better";
  throw inputError(
    "unknown-direction",
    `The definition of ${name} does not say whether a higher or lower score is better: ${why}.`,
    `Give --direction higher or --direction lower${measured ? `; ${scores}` : ""}.`,
  );
}
