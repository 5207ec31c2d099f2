import type { Rebuilt, Verification } from "../../api/index.ts";
import { table } from "../../runtime/text-table.ts";
import { figure, findingLines, sections, shellPath } from "./text.ts";

const EARLIER_REWARDS = {
  kept: "Its rewards still hold.",
  replaced: "Its data or metric has changed, so the rewards that it had do not hold, and storing it gives it new ones.",
};

function verdictLines({ path, verdict, defects, warnings, earlierRewards }: Rebuilt | Verification): string[] {
  return [
    `${shellPath(path)}: ${verdict}`,
    ...findingLines("defect", defects),
    ...findingLines("warning", warnings),
    ...(earlierRewards ? [`  ${EARLIER_REWARDS[earlierRewards]}`] : []),
  ];
}

function ladderLines({ ladder: measured = [], calibration, noise, provedBy }: Verification): string[] {
  const searched = calibration?.ladder.filter(({ name }) => measured.every((rung) => rung.name !== name)) ?? [];
  const ladder = [...measured, ...searched];
  if (ladder.length === 0) return [];
  const rows = ladder.map(({ name, validation, test }) => [
    name,
    figure(validation),
    test === null ? "" : figure(test),
  ]);
  const proof =
    provedBy && noise !== undefined ? [`Proved by ${provedBy}; the test set's noise is ±${figure(noise)}.`] : [];
  return [...table(["ladder", "validation", "test"], rows).split("\n"), ...proof].map((line) => `  ${line}`);
}

function renderVerification(result: Verification): string {
  const unchecked = [...Map.groupBy(result.notChecked, ({ reason }) => reason)].map(
    ([reason, same]) => `  not checked (${same.map(({ gate }) => gate).join(", ")}): ${reason}`,
  );
  const strict =
    result.verdict === "rejected" && result.defects.length === 0
      ? ["  --strict rejects a task that has warnings."]
      : [];
  return [...verdictLines(result), ...strict, ...ladderLines(result), ...unchecked].join("\n");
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
    previous ? `The earlier task is kept in ${shellPath(previous)}.` : "The task is unchanged.";
  return sections(...results.map((result) => [...verdictLines(result), `  ${outcome(result)}`].join("\n")));
}
