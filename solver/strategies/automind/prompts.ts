import { z } from "zod";
import { summariseAttempts } from "../../engineers/llm/memory.ts";
import { failureSection, scriptSection, section } from "../../engineers/llm/operator-prompts.ts";
import type { SearchNode } from "../../search/node.ts";
import type { Entry } from "../knowledge/index.ts";
import { questionPrompt } from "../question-prompt.ts";
import type { Turn } from "../strategy.ts";

const PLAN_ONLY = "Reply with the plan alone, in three to five plain sentences. Write no code yet.";

export const TUNING =
  "Tune the two or three hyperparameters that matter most, keeping the features and the kind of model. Try at most ten settings, on training rows held back in the way that the test rows were, then refit on all rows.";

export function draftPlan(turn: Turn, methods: Entry[]) {
  return {
    role: "plan-draft",
    prompt: questionPrompt(
      [advice(methods), memory(turn)],
      `Plan a solution that differs from any earlier attempt: the features, a current model that suits the data and the hardware, and how it is trained. Use early stopping, regularisation and, for media, augmentation; no hyperparameter search or ensemble. If the task is hard, plan a simple version that will work. ${PLAN_ONLY}`,
    ),
  };
}

export function debugPlan(parent: SearchNode) {
  return {
    role: roleFor("plan-debug", parent),
    prompt: questionPrompt(
      [failureSection(parent, 1)],
      `Check the script against the data described above, say what caused the failure, and plan the smallest fix. Keep the approach, unless it cannot work within the limits. ${PLAN_ONLY}`,
    ),
  };
}

export function vetting(parent: SearchNode, trick: Entry) {
  return {
    role: roleFor(`vet-${trick.id}`, parent),
    schema: z.object({ reason: z.string(), fits: z.boolean() }),
    prompt: questionPrompt(
      [scriptSection("Current script", parent), section(`Trick: ${trick.title}`, trick.text)],
      'Say whether the trick "fits": it suits this data and script, can run within the limits, and is not in the script already. Give your "reason" first, in one sentence.',
    ),
  };
}

export function improvePlan(turn: Turn, parent: SearchNode, tricks: Entry[]) {
  const change =
    tricks.length > 0
      ? "Plan how to apply the advice above to this script, as one change."
      : "Plan one change that has not been tried above: better features, a better model or loss, regularisation or early stopping.";
  return {
    role: roleFor("plan-improve", parent),
    prompt: questionPrompt(
      [advice(tricks), memory(turn), scriptSection("Current script", parent)],
      `${change} Name the columns and settings. No hyperparameter search. ${PLAN_ONLY}`,
    ),
  };
}

export function tuningPlan(turn: Turn, parent: SearchNode) {
  return {
    role: roleFor("plan-tuning", parent),
    prompt: questionPrompt(
      [memory(turn), scriptSection("Current script", parent)],
      `${TUNING} Name the values. ${PLAN_ONLY}`,
    ),
  };
}

/** Every draft, failed or not, and the nodes that worked. */
function memory({ nodes, brief }: Turn): string {
  const remembered = nodes.filter((node) => node.operator === "draft" || node.outcome === "scored");
  return section("Earlier attempts", summariseAttempts(remembered, brief.scoring.direction, 1));
}

export function advice(entries: Entry[]): string {
  return section(
    "Advice, to use only where it fits",
    entries.map(({ title, text }) => `## ${title}\n${text}`).join("\n\n"),
  );
}

/** A resumed run may choose another parent, and must not get the answer that was meant for the old one. */
export function roleFor(name: string, parent: SearchNode | undefined): string {
  return parent ? `${name}-${parent.index}` : name;
}
