import type { ChatReply } from "../runtime/model/types.ts";
import { defineFinding, type Public, type Secret } from "../task/finding.ts";

const listed = (columns: Public[]) => columns.map((name) => `\`${name}\``).join(", ");
const likeliest = (columns: Public[]) => (columns.length > 0 ? ` The likeliest columns are ${listed(columns)}.` : "");

export const noTargetByRule = defineFinding("no-target", (f: { dataset: Public; columns: Public[] }) => ({
  message: `No column of ${f.dataset} is likely enough to give a sound task, by its name, its values and the card.${likeliest(f.columns)}`,
  fix: "Name one with --target, or let a model choose or derive one with --model.",
}));

export const noTargetPassedTrial = defineFinding(
  "no-target",
  (f: { dataset: Public; trials: Public[]; columns: Public[] }) => ({
    message: `No likely target of ${f.dataset} passed a quick trial: ${f.trials.join("; ")}.${likeliest(f.columns)}`,
    fix: "Name one with --target to have the gates judge it, or give a --model.",
  }),
);

export const targetIsSequence = defineFinding("sequence-target", (f: { column: Public }) => ({
  message: `The lists in \`${f.column}\` repeat their items, so each is a sequence, which no built-in design scores in order.`,
  fix: "Give a --model, or a --recipe with a row for each item.",
}));

export const noTargetFromModel = defineFinding("no-target", (f: { model: Public; dataset: Public; why?: Public }) => ({
  message: `${f.model} proposed no task for ${f.dataset}: ${f.why || "it gave no reason"}`,
  fix: "Steer it with --target or --goal.",
}));

export const derivedTarget = defineFinding("derived-target", (f: { columns: Public[] }) => ({
  message: `The built-in Designer cannot derive ${f.columns.join(", ")}, which the table does not hold.`,
  fix: "Give the Designer a model too.",
}));

export const tooFewGroupsToSplit = defineFinding(
  "too-few-groups-to-split",
  (f: { column: Public; groups: number }) => ({
    message: `Rows belong to ${f.groups} values of \`${f.column}\`, too few to hold some out, so each is on both sides of the split.`,
    fix: `Scores say nothing about a new \`${f.column}\`. To measure that, add more of them.`,
  }),
);

export const noOtherDesign = defineFinding("no-repair", () => ({
  message: "Rules have only one design for a target.",
  fix: "Try another target.",
}));

export const noRepairByRule = defineFinding("no-repair", () => ({
  message: "No rule repairs these defects.",
  fix: "Edit the recipe, or give a --model.",
}));

export const hollowTask = defineFinding("no-repair", (f: { columns: Public[] }) => ({
  message: `The repair would withhold ${listed(f.columns)}, and with that most of what predicts a guessed target.`,
  fix: "Name the target with --target to have the task all the same.",
}));

export const recipeIsGiven = defineFinding("no-repair", () => ({
  message: "A given recipe is never changed.",
  fix: "Edit the recipe.",
}));

export const refactorGaveUp = defineFinding("refactor-gave-up", (f: { summary: Public | Secret }, show) => ({
  message: show(f.summary),
  fix: "Try another target, or steer with --goal.",
}));

export type AgentRole = "brainstormer" | "designer" | "refactor";
type Failure = "malformed" | Exclude<ChatReply["finish"], "complete">;

const noAnswer = (code: string) =>
  defineFinding(code, (f: { model: Public; role: AgentRole; detail: Public }) => ({
    message: `${f.model} gave no usable answer as ${f.role}: ${f.detail}`,
    fix: `Give the ${f.role} a stronger model, a longer context, or builtin.`,
  }));

export const NO_USABLE_ANSWER: Record<AgentRole, Record<Failure, ReturnType<typeof noAnswer>>> = {
  brainstormer: {
    malformed: noAnswer("brainstormer-malformed"),
    "cut-off": noAnswer("brainstormer-cut-off"),
    filtered: noAnswer("brainstormer-filtered"),
    "prompt-too-long": noAnswer("brainstormer-prompt-too-long"),
  },
  designer: {
    malformed: noAnswer("designer-malformed"),
    "cut-off": noAnswer("designer-cut-off"),
    filtered: noAnswer("designer-filtered"),
    "prompt-too-long": noAnswer("designer-prompt-too-long"),
  },
  refactor: {
    malformed: noAnswer("refactor-malformed"),
    "cut-off": noAnswer("refactor-cut-off"),
    filtered: noAnswer("refactor-filtered"),
    "prompt-too-long": noAnswer("refactor-prompt-too-long"),
  },
};
