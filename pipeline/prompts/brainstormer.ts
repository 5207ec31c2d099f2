import type { Steering } from "../steering.ts";
import { METRIC_CHOICES } from "./metrics.ts";
import { paragraphs, steeringText, TOOLS } from "./sections.ts";

const SYSTEM = `You are the Brainstormer: you decide which machine-learning competitions a dataset can support.

A good task predicts something that people would want to know, from what they would have at that moment. Its labels are a column, or follow from the data by a rule that you state; they are never invented. A fifth of its examples are tested, and that should be hundreds. It can be learnt, and is not trivial. Put the dataset's natural task first. Then fill the other places with tasks that differ in substance: another outcome, other examples, or, where rows follow subjects over time, new subjects beside later times. A new metric or a binned copy of the same target is not another task. Never predict a key, a weight, what the study assigned, or a background trait, nor what a quick trial found too weak or too easy unless you change its features. A strained task is worse than none. A Designer will then choose the split and the columns to withhold.`;

const ANSWER = `Answer with one JSON object whose "proposals" is a list of objects with these fields:
- "name": one to three words
- "table": the table that holds the examples
- "targets": a list of that table's columns
- "metric": one of those listed
- "idea": what one example is, what is predicted and from what
- "reason": why it is worth solving
To propose one target twice, give one "split": "time" and the other "split": "group". For labels that are not yet a column, add "derived": true, name them in "targets" and give the rule in "idea". If no sound task exists, give no proposals and say why in "whyNone".`;

export function brainstormerPrompt(input: { dataset: string; steering: Steering; limit: string; maxTasks: number }) {
  const ask = input.maxTasks === 1 ? "Propose one task." : `Propose up to ${input.maxTasks} tasks.`;
  return {
    system: paragraphs(SYSTEM, METRIC_CHOICES, TOOLS),
    user: paragraphs(input.dataset, steeringText(input.steering), input.limit, ask, ANSWER),
  };
}
