import type { Findings, ShownFinding, ShownRepair, TaskDocument } from "../../documents.ts";

/** These can quote a test label, or name a row that gives one away, without saying "answer". */
const TELLING_CODE = /^(unknown-class|bad-labels|metric-unfit|unfit-target|target-in-file)$|repeated-(rows|media)$/;
/** The gates quote with backticks, and the grader and the builder as JSON does. */
const QUOTED = /`([^`]*)`|"((?:\\.|[^"\\])*)"|(?<=\(such as ).*(?=\)\.?$)/g;

function isTelling({ code, message }: ShownFinding): boolean {
  return TELLING_CODE.test(code) || /\banswers?\b/i.test(message ?? "");
}

/** The gates read a task's answers and sometimes quote one. Such a finding keeps its sentence and loses its values. */
export function withoutAnswers(task: TaskDocument): TaskDocument {
  function blanked(finding: ShownFinding): ShownFinding {
    if (finding.message === null || !isTelling(finding)) return finding;
    const unlessTarget = (text: string, inTicks?: string, inQuotes?: string) =>
      task.targets.some((name) => name === (inTicks ?? inQuotes)) ? text : "…";
    return { ...finding, message: finding.message.replace(QUOTED, unlessTarget) };
  }
  function inAll<Some extends Findings>(some: Some): Some {
    return { ...some, defects: some.defects.map(blanked), warnings: some.warnings.map(blanked) };
  }
  /** A model that was shown such a finding may repeat its values in any form. */
  function inRepair({ by, findings, summary }: ShownRepair): ShownRepair {
    const mayTell = findings.some(isTelling) && task.authors[by] !== "builtin";
    return { by, findings: findings.map(blanked), summary: mayTell ? null : summary };
  }
  return { ...task, gates: task.gates.map(inAll), findings: inAll(task.findings), repairs: task.repairs.map(inRepair) };
}
