import type { Dataset, Table } from "../../intake/types.ts";
import { noTargetByRule } from "../findings.ts";
import type { Brainstormer, Proposal } from "../roles.ts";
import type { Steering } from "../steering.ts";
import { columnsNamed, withoutBlanks } from "./columns.ts";
import { outputsOf } from "./competition.ts";
import { canScore, chooseMetric } from "./metrics.ts";
import { chooseTargets, STRONG_EVIDENCE } from "./targets.ts";

/** A card's metric and a sample's cells are about a competition's own task, so they count only if `isFolderTask`. */
function propose(
  { card, layout }: Dataset,
  steering: Steering,
  { table, names, reason, isFolderTask }: { table: Table; names: string[]; reason: string; isFolderTask: boolean },
): Proposal {
  const targets = columnsNamed(table, names).map(withoutBlanks);
  const sample = layout?.sample;
  const metric = chooseMetric(
    { table, targets, steering, ...(isFolderTask && { card, sample, outputs: sample && outputsOf(sample, names) }) },
    ({ value, doubt }) => steering.metric !== undefined || (!doubt && canScore(value, targets, table)),
  );
  const idea = `Predict ${names.join(" and ")}.`;
  return { name: names.join(" "), table: table.name, targets: names, metric: metric.value, idea, reason };
}

/**
 * Proposes what a competition's files ask for, or else the likeliest target. Further ones follow only where the card,
 * the goal or the files point at them too.
 */
export const builtinBrainstormer: Brainstormer = {
  id: "builtin",
  async brainstorm({ dataset, steering }) {
    const { value, reason, doubt, table, isFolderTask, ranked } = chooseTargets(dataset, steering);
    if (steering.targets) {
      const asked = { table, names: value, reason: "It was asked for.", isFolderTask };
      return { ok: true, value: [propose(dataset, steering, asked)] };
    }
    const taken = [...(steering.drop ?? []), ...(steering.group ?? steering.time ?? [])];
    const rivals = ranked.filter((each) => each.table === table && value.includes(each.column.name));
    const folderTasks = (!isFolderTask ? [] : doubt ? rivals.map(({ column }) => [column.name]) : [value])
      .filter((names) => !names.some((name) => taken.includes(name)))
      .map((names) => ({ table, names, reason: `Why: the folder asks for it, judging ${reason}.`, isFolderTask }));

    const [best] = ranked;
    const first = folderTasks[0] ?? (best && best.weight >= 0 ? best : undefined);
    if (!first) return { ok: false, defect: noTargetByRule({ dataset: dataset.name }) };
    const leastWeight = Math.max(STRONG_EVIDENCE, 0.6 * (best?.weight ?? 0));
    const further = ranked
      .filter((each) => each === first || (each.table === first.table && each.weight >= leastWeight))
      .filter(({ column }) => !folderTasks.some(({ names }) => names.includes(column.name)))
      .map((each) => ({
        table: each.table,
        names: [each.column.name],
        reason: `Why: ${each.reasons.join("; ") || "no other column is likelier"}.`,
        isFolderTask: false,
      }));
    return { ok: true, value: [...folderTasks, ...further].map((idea) => propose(dataset, steering, idea)) };
  },
};
