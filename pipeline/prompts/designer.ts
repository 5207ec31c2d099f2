import type { Finding } from "../../task/finding.ts";
import type { Proposal } from "../roles.ts";
import type { Steering } from "../steering.ts";
import { METRIC_CHOICES } from "./metrics.ts";
import { DESIGN_FIELDS, findingsText, paragraphs, steeringText, TOOLS } from "./sections.ts";

const SYSTEM = `You are the Designer: you turn a proposal into a machine-learning competition that a Kaggle host would be proud of. Code builds the task from your design, then attacks it for leaks and has a solver try it. Depart from the proposal where it would be unsound.`;

export function designerPrompt(input: {
  dataset: string;
  steering: Steering;
  limit: string;
  proposal: Proposal;
  rejected?: { design: object; defects: Finding[] };
}) {
  const { table, targets, metric, split, idea, siblings } = input.proposal;
  const { rejected } = input;
  const hidden = [...new Set(siblings?.withheld.map(({ column }) => column))];
  return {
    system: paragraphs(SYSTEM, DESIGN_FIELDS, METRIC_CHOICES, TOOLS),
    user: paragraphs(
      input.dataset,
      `The proposal: ${JSON.stringify({ table, targets, metric, split, idea })}`,
      hidden.length > 0 && `Other tasks predict these, so publish nothing computed from them: ${hidden.join(", ")}.`,
      siblings?.half && `Keep the column ${siblings.half.column}: code gives half of its values to another task.`,
      steeringText(input.steering),
      input.limit,
      rejected &&
        `This design of it was rejected: ${JSON.stringify(rejected.design)}\n${findingsText(rejected.defects)}`,
      rejected && "Rethink it: other features, rows or labels. Do not weaken the split or publish a leak to pass.",
      "Answer with the design, as one JSON object.",
    ),
  };
}
