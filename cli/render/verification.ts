import type { Rebuilt, Verification } from "../../api/index.ts";
import { findingLines, sections, typed } from "./text.ts";

function verdictLines({ path, verdict, defects, warnings }: Rebuilt | Verification): string[] {
  return [`${typed(path)}: ${verdict}`, ...findingLines("defect", defects), ...findingLines("warning", warnings)];
}

function renderVerification(result: Verification): string {
  return [
    ...verdictLines(result),
    ...result.notChecked.map(({ gate, reason }) => `  not checked (${gate}): ${reason}`),
  ].join("\n");
}

export function renderVerifications({ results }: { results: Verification[] }): string {
  const passed = results.filter(({ verdict }) => verdict === "verified").length;
  return sections(
    ...results.map(renderVerification),
    results.length > 1 && `${passed} of ${results.length} tasks verified.`,
  );
}

export function renderRebuilt({ results }: { results: Rebuilt[] }): string {
  const outcome = ({ previous }: Rebuilt) =>
    previous ? `The earlier task is kept in ${typed(previous)}.` : "The task is unchanged.";
  return sections(...results.map((result) => [...verdictLines(result), `  ${outcome(result)}`].join("\n")));
}
