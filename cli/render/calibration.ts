import type { CalibrateResult } from "../../api/index.ts";
import { table } from "../../runtime/text-table.ts";
import { counted, figure, leftOutLines, sections, spending } from "./text.ts";

export function renderCalibration({ results, leftOut, usage }: CalibrateResult): string {
  const rows = results.map(({ id, reward: { test }, best, headroom, difficulty, changed }) => [
    ...[id, figure(test.blind), figure(test.baseline), figure(test.best), best],
    ...[headroom?.toFixed(2) ?? "", difficulty ?? "", changed ? "new" : "kept"],
  ]);
  const changed = results.filter((result) => result.changed).length;
  return sections(
    leftOutLines(leftOut),
    table(["task", "blind", "baseline", "best", "by", "headroom", "difficulty", "rewards"], rows),
    changed > 0
      ? `The rewards of ${counted(changed, "task")} have changed. Repeat an arena or an export to bring it up to date.`
      : "No search beat the best score known, so no reward has changed.",
    usage.calls > 0 && `Spent: ${spending(usage)}.`,
  );
}
