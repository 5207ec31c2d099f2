import type { TaskEntry } from "./factory/folder.ts";

const TRAITS = ["modality", "metric", "domain", "difficulty", "source"] as const;

/** How many tasks have each value of each trait, commonest first. A task that has no value counts as `unknown`. */
export type Spread = Record<(typeof TRAITS)[number], Record<string, number>>;

export function spreadOf(tasks: readonly (TaskEntry & { source: string })[]): Spread {
  const counts = TRAITS.map((trait) => [trait, countEach(tasks.map((task) => task[trait] ?? "unknown"))]);
  return Object.fromEntries(counts);
}

/** Commonest first, and then in the order of first appearance. */
export function countEach(values: readonly string[]): Record<string, number> {
  const counts = [...Map.groupBy(values, (value) => value)].map(([value, all]) => [value, all.length] as const);
  return Object.fromEntries(counts.sort(([, a], [, b]) => b - a));
}
