/**
 * The first release stored findings as sentences alone, and gates without a status or a summary. This file
 * supplies what it left out. Its lists describe that release, so a new gate or finding never joins them.
 */

/** These can quote a test label, or name a row that gives one away, without saying "answer". */
const QUOTING_CODES = /^(unknown-class|bad-labels|metric-unfit|unfit-target|target-in-file)$|repeated-(rows|media)$/;
/** Its gates quoted with backticks, and its grader and builder as JSON does. */
const QUOTATION = /`([^`]*)`|"((?:\\.|[^"\\])*)"|(?<=\(such as ).*(?=\)\.?$)/g;
/** These did all of their work or none, so anything left unchecked means that they did not run. */
const ALL_OR_NOTHING_GATES = ["rebuild", "review"];

/** What each of its gates checked. */
export const FIRST_PASS_CONDITIONS: Record<string, string> = {
  structure: "The tables agree on columns, ids and classes",
  description: "What it says is true of the files",
  provenance: "The hashes match, and custom code is there",
  references: "Every row has its files and joins",
  size: "The test set is large enough to rank on",
  metric: "It pays for good predictions and nothing else",
  leaks: "Nobody can score without learning",
  split: "No rows, groups or times are on both sides",
  rebuild: "The recipe still gives this task",
  review: "Each column is known at prediction time",
  worth: "It can be learned, and the answers belong to the rows",
};

/** The sentences with `…` for every quotation but a target's name. Undefined for a finding that can quote no answer. */
export function guessWithoutAnswers(
  { code, message, fix }: { code: string; message: string; fix: string },
  targets: string[],
): { message: string; fix: string } | undefined {
  if (!QUOTING_CODES.test(code) && !/\banswers?\b/i.test(message)) return undefined;
  const unlessTarget = (text: string, inTicks?: string, inQuotes?: string) =>
    targets.some((name) => name === (inTicks ?? inQuotes)) ? text : "…";
  return { message: message.replace(QUOTATION, unlessTarget), fix };
}

export function guessGateStatus(gate: { name: string; passed: boolean; defects: unknown[]; notChecked: unknown[] }) {
  if (gate.defects.length > 0) return "failed";
  const didNothing = ALL_OR_NOTHING_GATES.includes(gate.name) && gate.notChecked.length > 0;
  return gate.passed && !didNothing ? "passed" : "skipped";
}
