import type { Finding } from "../../task/finding.ts";
import type { Steering } from "../steering.ts";
import { METRIC_CHOICES } from "./metrics.ts";
import { DESIGN_FIELDS, findingsText, paragraphs, steeringText, TOOLS } from "./sections.ts";

const SYSTEM = `You are the Refactor: you repair the design of a machine-learning competition that failed its checks. Remove the cause of every defect, and anything else of the same kind, and change nothing more. Never weaken the split or publish a leak to pass.`;

const ANSWER = `Answer with one JSON object:
{"summary": "what you changed and why", "changes": {only the design's fields that change}}
In "changes", entries of "withheld" and "columns" are added to those already there; any other field is replaced whole. To stop withholding columns, add "publishAgain": [names] beside "changes". If no honest repair exists, answer {"summary": "why", "giveUp": true}.`;

export function refactorPrompt(input: {
  dataset: string;
  steering: Steering;
  design: object;
  defects: Finding[];
  warnings: Finding[];
}) {
  return {
    system: paragraphs(SYSTEM, DESIGN_FIELDS, METRIC_CHOICES, TOOLS),
    user: paragraphs(
      input.dataset,
      `The design: ${JSON.stringify(input.design)}`,
      steeringText(input.steering),
      `Defects:\n${findingsText(input.defects)}`,
      input.warnings.length > 0 && `Warnings, which need no repair unless you agree:\n${findingsText(input.warnings)}`,
      ANSWER,
    ),
  };
}
