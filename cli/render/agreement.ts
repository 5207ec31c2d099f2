import type { Agreement } from "../../api/index.ts";
import { table } from "../../runtime/text-table.ts";
import { counted, sections } from "./text.ts";

const statistic = (value: number | null) => value?.toFixed(3).replace("-0.000", "0.000") ?? "-";

export function renderAgreement({ sets, pairs, contestants, cronbachAlpha, icc21, ...notes }: Agreement): string {
  const tops = pairs[0]?.topK.map(({ k }) => `top ${k}`) ?? [];
  const header = ["a", "b", "n", "Pearson", "R²", "Spearman", "tau-b", "CCC", ...tops, "a − b", "95% limits"];
  const rows = pairs.map(({ a, b, contestants, pearson, r2, spearman, kendallTauB, ccc, topK, blandAltman }) => [
    a,
    b,
    String(contestants),
    ...[pearson, r2, spearman, kendallTauB, ccc, ...topK.map(({ overlap }) => overlap)].map(statistic),
    statistic(blandAltman?.bias ?? null),
    blandAltman ? `${statistic(blandAltman.low)} to ${statistic(blandAltman.high)}` : "-",
  ]);
  const extent = `${counted(sets.length, "set")} of ${counted(contestants, "contestant")}`;
  const together =
    icc21 === null
      ? []
      : [`Over ${extent}: Cronbach's alpha ${statistic(cronbachAlpha)}, ICC(2,1) ${statistic(icc21)}.`];
  const reasons = new Set([...pairs.flatMap(({ reasons }) => reasons), ...notes.reasons]);
  return sections(table(header, rows), [...together, ...reasons, ...notes.warnings].join("\n"));
}
