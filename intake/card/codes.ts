import type { Column } from "../types.ts";

/** A code that a line explains: `1 = yes`, `2: no`, `3 for other`, `(4) unknown`, `5 (never)`, or one of a list in quotes. */
const CODE =
  /(?<![\w.<>-]|== ?)-?\d{1,2}(?=[`"']? ?[=:](?!=|\d)| (?:if|for) | \(\p{L})|(?<=\()\d(?=\) \p{L})|(?<=[`"'])-?\d{1,2}(?=[`"'])|(?<=[\p{L})] ?= ?)-?\d{1,2}(?=[,;)]|$| (?:and|or) )/gu;
const AS_CODE: Record<string, number> = { true: 1, false: 0 };

/**
 * Whether a line explains codes other than those that its column holds, as when a file was recoded after its card was
 * written. A code that is never used, or a value that is not explained, is no such sign alone.
 */
export function hasOtherCodes(line: string, { top, distinct }: Pick<Column, "top" | "distinct">): boolean {
  if (distinct > top.length) return false;
  const codes = (line.match(CODE) ?? []).map(Number);
  // A label such as "1: poor" holds its code.
  const held = top.map(({ value }) => AS_CODE[value.toLowerCase()] ?? Number.parseFloat(value));
  return codes.some((code) => !held.includes(code)) && held.some((value) => !codes.includes(value));
}
