// What code has found in a table, in the few lines that an agent's first message can spare.
import { listWithin } from "../../runtime/excerpt.ts";
import { splitColumns } from "../../task/schema.ts";
import { type Idea, trialText } from "../builtin/ideas.ts";
import { fairSplits } from "../builtin/splits.ts";
import { withheldFor } from "../builtin/withheld.ts";
import type { Proposal } from "../roles.ts";
import { hasColumns, type Steering } from "../steering.ts";
import type { Study } from "../study/index.ts";
import type { Meaning } from "../study/meanings.ts";

const LONGEST_LIST = 300;
const SHOWN_ROLES = ["outcome", "key", "entity", "time", "weight", "design"] as const;

function lineOf(label: string, items: string[], length = LONGEST_LIST): string[] {
  return items.length > 0 ? [`- ${label}: ${listWithin(items, length, "; ")}`] : [];
}

function studyLines({ table, meanings, structure }: Study): string[] {
  const namesWhere = (holds: (meaning: Meaning) => boolean) =>
    [...meanings].filter(([, each]) => holds(each)).map(([name]) => name);
  const entities = structure.entities.map(({ column, kind, occasions }) => {
    const key = { column, prefix: `the start of ${column}`, runs: `a run of rows with one ${column}` }[kind];
    return occasions.length > 0 ? `${key}, once for each ${occasions[0]}` : key;
  });
  return [
    `What code found in ${table.name}. Roles are a small classifier's guesses, so trust the card over them; the rest is measured.`,
    ...SHOWN_ROLES.flatMap((shown) =>
      lineOf(
        `Role ${shown}`,
        namesWhere(({ role }) => role === shown),
      ),
    ),
    ...lineOf(
      "Perhaps known only after the outcome",
      namesWhere(({ flags }) => flags.after >= 0.4),
    ),
    ...lineOf("Several rows for each", entities),
    ...lineOf("Smooth from row to row", structure.smooth),
    ...lineOf(
      "Computed",
      structure.derived.map(({ column, from, how }) => `${column} from ${from.join(", ")} (${how})`),
      2 * LONGEST_LIST,
    ),
  ];
}

export function findingsForIdeas(study: Study, ideas: Idea[]): string {
  const tried = ideas.filter(({ trial }) => trial).map(trialText);
  return [...studyLines(study), ...lineOf("Quick trials", tried, 2 * LONGEST_LIST)].join("\n");
}

export function findingsForDesign(study: Study, { targets, split: wanted }: Proposal, steering: Steering): string {
  if (!hasColumns(study.table, targets)) return studyLines(study).join("\n");
  const fair = fairSplits(study, targets, steering);
  const splits = fair.map(({ split, made }) =>
    `${split.kind} ${made ? `by ${made.sql}` : splitColumns(split).join(", ")}`.trim(),
  );
  const { split } = fair.find((each) => each.split.kind === wanted) ?? fair[0];
  const reasons = Map.groupBy(withheldFor(study, targets, split, steering), ({ reason }) => reason);
  const withheld = [...reasons].map(
    ([reason, all]) =>
      `${listWithin(
        all.map(({ column }) => column),
        LONGEST_LIST,
      )} (${reason})`,
  );
  return [
    ...studyLines(study),
    ...lineOf("Fair splits, best first", splits),
    ...lineOf("Rules would withhold", withheld, 3 * LONGEST_LIST),
  ].join("\n");
}
