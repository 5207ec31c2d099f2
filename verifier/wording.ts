import { listed as firstFew } from "../intake/wording.ts";

const LONGEST_VALUE = 60;

/** A name or value from the task, set off from the sentence around it and kept to one short line. */
export function quoted(value: unknown): string {
  const text = String(value ?? "").replace(/\s+/g, " ");
  return `\`${text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text}\``;
}

/** Up to five names, and how many more there are. */
export function listed(values: readonly unknown[]): string {
  return firstFew(values.map(quoted));
}

export function percent(share: number): string {
  return `${Number((100 * share).toFixed(Math.abs(share) < 0.1 ? 1 : 0))}%`;
}

export function rounded(value: number): string {
  return String(Number(value.toPrecision(4)));
}
