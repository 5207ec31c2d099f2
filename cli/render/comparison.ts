import type { Comparison } from "../../api/compare.ts";
import type { Usage } from "../../api/index.ts";
import { table } from "../../runtime/text-table.ts";
import { figure, sections, shellPath, whole } from "./text.ts";

const EFFORT = ["Calls", "Tokens", "Cost", "Seconds"];

function effort({ usage, searchSeconds }: { usage: Usage; searchSeconds: number }): string[] {
  const cost = usage.costUsd ? `$${usage.costUsd.toFixed(2)}` : "";
  return [whole(usage.calls), whole(usage.inputTokens + usage.outputTokens), cost, whole(searchSeconds)];
}

export function renderComparison({ model, strategies, runs, folder }: Comparison): string {
  const seeded = new Set(runs.map(({ seed }) => seed)).size > 1;
  const each = runs.map((run) => [
    ...[run.task, `${run.metric} (${run.direction} is better)`, run.strategy, seeded ? String(run.seed) : ""],
    ...[run.score === null ? "-" : figure(run.score), run.reward?.toFixed(3) ?? "", whole(run.nodes), ...effort(run)],
  ]);
  const totals = strategies.map((sums) => [
    ...[sums.strategy, `${sums.solved} of ${sums.runs}`, sums.meanReward?.toFixed(3) ?? ""],
    ...effort(sums),
  ]);
  return sections(
    table(["Task", "Metric", "Strategy", "Seed", "Score", "Reward", "Nodes", ...EFFORT], each),
    runs.length > strategies.length && table(["Strategy", "Solved", "Mean reward", ...EFFORT], totals),
    !seeded && "With one seed, a small difference may be chance. --seeds repeats each search.",
    `The searches by ${model} are in ${shellPath(folder)}.`,
  );
}
