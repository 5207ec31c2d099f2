import type { Column, Table } from "../../intake/types.ts";
import { type Brainstormer, type Proposal, refusal } from "../roles.ts";
import { hasColumns, type Steering } from "../steering.ts";
import { withoutBlanks } from "./columns.ts";
import { chooseMetric } from "./metrics.ts";
import { rankTargets, STRONG_EVIDENCE } from "./targets.ts";

function propose(table: Table, targets: Column[], steering: Steering, reason: string): Proposal {
  const names = targets.map(({ name }) => name);
  const metric = steering.metric ?? chooseMetric(targets.map(withoutBlanks), table);
  return {
    name: names.join(" "),
    table: table.name,
    targets: names,
    metric,
    idea: `Predict ${names.join(" and ")}.`,
    reason,
  };
}

/** Proposes the likeliest target, and further ones only where the card, the goal or the files point at them too. */
export const builtinBrainstormer: Brainstormer = {
  id: "builtin",
  async brainstorm({ dataset, steering }) {
    const { targets, group, time, drop, goal } = steering;
    const tables = dataset.tables.filter((table) => hasColumns(table, [...(targets ?? []), ...(group ?? time ?? [])]));
    if (targets) {
      const table = tables.reduce((largest, other) => (other.rows > largest.rows ? other : largest));
      const columns = targets.flatMap((target) => table.columns.filter(({ name }) => name === target));
      return { ok: true, value: [propose(table, columns, steering, "It was asked for.")] };
    }
    const taken = [...(drop ?? []), ...(group ?? time ?? [])];
    const ranked = rankTargets(dataset, tables, goal).filter(({ column }) => !taken.includes(column.name));
    const [best] = ranked;
    if (!best || best.weight < 0) {
      return refusal(
        "no-target",
        `No column of ${dataset.name} looks like something to predict: each is a key, a date, free text or a constant.`,
        "Name one with --target, or let a model derive one with --model.",
      );
    }
    const chosen = ranked.filter(
      (candidate) =>
        candidate === best ||
        (candidate.table === best.table && candidate.weight >= Math.max(STRONG_EVIDENCE, best.weight * 0.6)),
    );
    const reasonFor = (reasons: string[]) => `Why: ${reasons.join("; ") || "no other column is likelier"}.`;
    return {
      ok: true,
      value: chosen.map(({ table, column, reasons }) => propose(table, [column], steering, reasonFor(reasons))),
    };
  },
};
