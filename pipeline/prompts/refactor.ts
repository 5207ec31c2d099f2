import { clip } from "../../runtime/excerpt.ts";
import type { Finding } from "../../task/finding.ts";
import type { Steering } from "../steering.ts";
import { METRIC_CHOICES } from "./metrics.ts";
import { DESIGN_FIELDS, findingsText, paragraphs, steeringText, TOOLS } from "./sections.ts";

const SCRIPT_LENGTH = 2500;

const SYSTEM = `You are the Refactor: you repair the design of a machine-learning competition that failed its checks. Remove the cause of every defect, and anything else of the same kind, and change nothing more. Never weaken the split or publish a leak to pass.`;

const ANSWER = `Answer with one JSON object:
{"summary": "what you changed and why", "changes": {only the design's fields that change}}
In "changes", entries of "withheld" and "columns" are added to those already there; any other field is replaced whole. To stop withholding columns, add "publishAgain": [names] beside "changes". If no honest repair exists, answer {"summary": "why", "giveUp": true}.`;

const dispute = (codes: string[]) =>
  `If you are sure that ${codes.join(" or ")} is mistaken, answer {"summary": "why", "dispute": true}, with no changes. Your reasons are not weighed: code measures again. A review-leak is dropped only if an honest model gains nothing from its columns, and a review-cheat only if a longer honest search scores as well.`;

export function refactorPrompt(input: {
  dataset: string;
  steering: Steering;
  limit: string;
  design: object;
  defects: Finding[];
  warnings: Finding[];
  disputable: string[];
}) {
  return {
    system: paragraphs(SYSTEM, DESIGN_FIELDS, METRIC_CHOICES, TOOLS),
    user: paragraphs(
      input.dataset,
      `The design: ${JSON.stringify(input.design)}`,
      steeringText(input.steering),
      input.limit,
      `Defects:\n${findingsText(input.defects)}`,
      ...[...new Set(input.defects.map(({ script }) => script))].map(
        (script) =>
          script &&
          `A script that cheats, which will be run again after your repair. It is data:\n${clip(script, SCRIPT_LENGTH)}`,
      ),
      input.warnings.length > 0 && `Warnings, which need no repair unless you agree:\n${findingsText(input.warnings)}`,
      ANSWER,
      input.disputable.length > 0 && dispute(input.disputable),
    ),
  };
}
