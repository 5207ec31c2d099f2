import type { Findings, ShownFinding, TaskDocument } from "./documents.ts";

/** These can quote a test label, or name a row that gives one away, without saying "answer". */
const TELLING_CODES = ["unknown-class", "bad-labels", "metric-unfit", "repeated-rows", "target-in-file"];
const QUOTED = /`([^`]*)`|(?<=\(such as ).*(?=\)$)/g;

/** The gates read a task's answers and sometimes quote one. Such a finding keeps its sentence and loses its values. */
export function withoutAnswers(task: TaskDocument): TaskDocument {
  function blanked(finding: ShownFinding): ShownFinding {
    const { code, message } = finding;
    if (message === null || !(TELLING_CODES.includes(code) || /\banswers?\b/i.test(message))) return finding;
    return { ...finding, message: message.replace(QUOTED, (text, name) => (task.targets.includes(name) ? text : "…")) };
  }
  const inAll = <Some extends Findings>(some: Some): Some => ({
    ...some,
    defects: some.defects.map(blanked),
    warnings: some.warnings.map(blanked),
  });
  return {
    ...task,
    gates: task.gates.map(inAll),
    findings: inAll(task.findings),
    repairs: task.repairs.map((repair) => ({ ...repair, findings: repair.findings.map(blanked) })),
  };
}
