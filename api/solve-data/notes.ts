import { quoted } from "../../intake/wording.ts";
import { quotedList } from "../../task/grading/refusal.ts";
import { type Split, splitColumns } from "../../task/schema.ts";
import type { Chosen, Staged } from "./request.ts";

interface Choices {
  targets: Chosen<string[]>;
  metric: Chosen<string>;
  split: Chosen<Split>;
}

/** The choices as a result holds them, and as sentences that let the user see a wrong one at once. */
export function decided(
  { targets, metric, split }: Choices,
  opening: string,
  further: string[],
): Pick<Staged, "targets" | "metric" | "split" | "notes"> {
  const { kind } = split.value;
  const keys = splitColumns(split.value).map(quoted).join(" and ");
  const how = { random: kind, stratified: kind, group: `by groups of ${keys}`, time: `by time in ${keys}` }[kind];
  const notes = [
    opening,
    `Target: ${quotedList(targets.value)}, ${targets.why}.`,
    `Metric: ${metric.value}, ${metric.why}.`,
    `Split: ${how}, ${split.why}.`,
    ...further,
  ];
  return { targets: targets.value, metric: metric.value, split: split.value, notes };
}
