import type { Column, Table } from "../../intake/types.ts";
import { isNumeric, isProse, named } from "./columns.ts";

const ORDER_WORDS = ["rating", "quality", "grade", "score", "stars", "level", "severity", "rank", "stage"];
const CLASS_WORDS = ["class", "label", "type", "category", "code", "id", "cluster", "species", "kind"];
const MAX_GRADES = 12;
/** Past this ratio between the commonest class and a rare one, accuracy is mostly earned by ignoring the rare one. */
const IMBALANCE = 5;

function classMetric({ top, distinct }: Column, rows: number): string {
  const [commonest = 0] = top.map(({ count }) => count);
  const rare = distinct <= top.length ? (top.at(-1)?.count ?? 0) : rows / distinct;
  return commonest > IMBALANCE * rare ? "f1_macro" : "accuracy";
}

function numberMetric(column: Column): string {
  const typical =
    column.top.map(({ value }) => Number(value)).sort((a, b) => a - b)[Math.floor(column.top.length / 2)] ?? 0;
  // Where a few values dwarf the rest, squared error would rank contestants on those few rows alone.
  return Number(column.min) > 0 && column.top[0]?.count !== 1 && Number(column.max) > 1000 * typical ? "rmsle" : "rmse";
}

/** Counts that rise to one peak and fall again, as grades and tallies do and arbitrary codes do not. */
function singlePeaked({ top }: Column): boolean {
  const counts = top.toSorted((a, b) => Number(a.value) - Number(b.value)).map(({ count }) => count);
  const peak = counts.indexOf(Math.max(...counts));
  const falls = (run: number[]) => run.every((count, index) => count <= 1.1 * (run[index - 1] ?? count));
  return (
    Math.max(...counts) > 2 * Math.min(...counts) &&
    falls(counts.slice(peak)) &&
    falls(counts.slice(0, peak + 1).reverse())
  );
}

/** The metric that a competition would most likely use for these targets. */
export function chooseMetric(targets: Column[], table: Table): string {
  const [column] = targets;
  if (!column || targets.every(({ distinct, type }) => distinct === 2 && type !== "list")) return "roc_auc";
  if (targets.length > 1) return targets.every(isNumeric) ? "rmse" : "accuracy";
  if (column.type === "list") return "f1_micro";
  if (!isNumeric(column))
    return isProse(column) && column.distinct > table.rows / 5 ? "chrf" : classMetric(column, table.rows);
  if (column.type === "number") return numberMetric(column);
  const coded = column.origin !== undefined || named(column, CLASS_WORDS);
  if (coded && column.distinct <= table.rows / 10) return classMetric(column, table.rows);
  if (column.distinct > MAX_GRADES) return numberMetric(column);
  if (named(column, ORDER_WORDS)) return "qwk";
  return column.distinct > 4 && singlePeaked(column) ? "rmse" : classMetric(column, table.rows);
}
