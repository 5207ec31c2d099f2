import type { GradeResult, SolveResult } from "../../api/index.ts";
import { counted, figure, spending, typed } from "./text.ts";

function scoreLine({ metric, direction, score, reward }: GradeResult | SolveResult): string {
  return `${metric} ${figure(score ?? Number.NaN)} (${direction} is better)${reward === null ? "" : `, reward ${reward.toFixed(3)}`}`;
}

export function renderGrade(result: GradeResult): string {
  return result.valid ? scoreLine(result) : `Invalid submission: ${result.reason} [${result.code}]`;
}

export function renderSolution(result: SolveResult): string {
  const { score, validationScore, submission, solution, report, ensemble, nodes, outcomes, usage, confined } = result;
  const ends = Object.entries(outcomes).map(([outcome, count]) => `${count} ${outcome}`);
  return [
    score === null ? `No valid submission. ${result.reason}` : `Test score: ${scoreLine(result)}`,
    validationScore !== null && `Validation score: ${figure(validationScore)}`,
    ensemble &&
      `A blend of ${counted(ensemble.members.length, "node")}; the best by itself validated at ${figure(ensemble.singleScore)}`,
    `${counted(nodes, "node")}: ${ends.join(", ") || "none finished"}`,
    usage.calls > 0 && `Spent: ${spending(usage)}`,
    !confined && "Scripts ran without a sandbox.",
    solution && submission
      ? `Solution: ${typed(solution)}\nSubmission: ${typed(submission)}`
      : `The nodes are in ${typed(result.folder)}.`,
    report && `Report: ${typed(report)}`,
  ]
    .filter(Boolean)
    .join("\n");
}
