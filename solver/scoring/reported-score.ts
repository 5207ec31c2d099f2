import { quoted } from "../../intake/wording.ts";
import { isNumeric } from "../../task/grading/spelling.ts";

/** Opens the line on which a script prints its own score. */
export const SCORE_MARK = "validation_score:";

const SCORE_LINE = new RegExp(`^[ \\t]*${SCORE_MARK}(.*)$`, "gim");

/** The score on the last such line of a script's output, or what is wrong, in words for whoever mends the script. */
export function reportedScore(output: string): { score: number } | { problem: string } {
  const text = [...output.matchAll(SCORE_LINE)].at(-1)?.[1]?.trim();
  if (text === undefined) return { problem: `The script printed no line "${SCORE_MARK} <number>".` };
  if (isNumeric(text) && Number.isFinite(Number(text))) return { score: Number(text) };
  return { problem: `"${SCORE_MARK}" must be followed by one finite number, not by ${quoted(text)}.` };
}
