import type { GradeResult } from "../../api/grade.ts";
import type { BatchReport, CompetitionReport } from "../../api/grade-batch.ts";
import type { ImportResult } from "../../api/import.ts";
import { table } from "../../runtime/text-table.ts";
import { renderGrade } from "./scores.ts";
import { counted, figure, findingLines, sections, shellPath, whole } from "./text.ts";

export function renderGradeAndPlacing(result: GradeResult): string {
  if (!result.valid || !result.placing) return renderGrade(result);
  const { entries, medal, aboveMedian, humanRank = 0 } = result.placing;
  const facts = [`${medal ?? "no"} medal`, `${aboveMedian ? "above" : "not above"} the median`];
  return `${renderGrade(result)}\nAmong ${counted(entries, "team")}: ${facts.join(", ")}, HumanRank ${humanRank.toFixed(3)}`;
}

function batchRow(report: CompetitionReport): string[] {
  const { competition_id, score, human_rank } = report;
  const medal = (["gold", "silver", "bronze"] as const).find((name) => report[`${name}_medal`]);
  const unscored = report.task_fault ? "task fault" : report.submission_exists ? "invalid" : "missing";
  return [competition_id, score === null ? unscored : figure(score), medal ?? "", human_rank?.toFixed(3) ?? ""];
}

export function renderBatch(batch: BatchReport): string {
  const reports = batch.competition_reports;
  const problems = reports.flatMap(({ competition_id, task_fault, reason }) =>
    (task_fault ?? reason) ? `${competition_id}: ${task_fault ?? reason}` : [],
  );
  return sections(
    table(["competition", "score", "medal", "HumanRank"], reports.map(batchRow)),
    problems.join("\n"),
    `${counted(batch.total_runs, "run")}: ${whole(batch.total_valid_submissions)} valid, ${whole(batch.total_above_median)} above the median, ${counted(batch.total_medals, "medal")}.`,
  );
}

export function renderImport({ tasks, rejected }: ImportResult): string {
  const imported = tasks.flatMap(({ path, metric, direction, notes }) => [
    `${shellPath(path)}: ${metric === "custom" ? "its own metric" : metric}, ${direction} is better`,
    ...notes.map((note) => `  ${note}`),
  ]);
  const failed = rejected.flatMap(({ competition, defects }) => [
    `${competition}: not imported`,
    ...findingLines("error", defects),
  ]);
  const total = tasks.length + rejected.length;
  return sections(
    imported.join("\n"),
    failed.join("\n"),
    total > 1 && `${tasks.length} of ${total} competitions imported.`,
  );
}
