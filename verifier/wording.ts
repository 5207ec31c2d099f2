import { listed } from "../intake/wording.ts";

const LONGEST_VALUE = 60;

/** A name or value from the task, as a Markdown code span, kept to one short line. */
export function asCode(value: unknown): string {
  const text = String(value ?? "").replace(/\s+/g, " ");
  return `\`${text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text}\``;
}

/** Up to five code spans, and how many more there are. */
export function asCodeList(values: readonly unknown[]): string {
  return listed(values.map(asCode));
}

export function percent(share: number): string {
  // One row among thousands is evidence, and must not read as none.
  if (share > 0 && share < 0.0005) return "under 0.1%";
  return `${Number((100 * share).toFixed(Math.abs(share) < 0.1 ? 1 : 0))}%`;
}

export function rounded(value: number): string {
  return String(Number(value.toPrecision(4)));
}
