import type { Finding } from "../finding.ts";
import { unknownColumn, unknownTable } from "./findings.ts";

/** Stops a build at a mistake in its recipe. It never leaves the builder, which returns the findings. */
export class RecipeDefect extends Error {
  readonly findings: Finding[];

  constructor(...findings: Finding[]) {
    super(findings.map(({ message }) => message).join(" "));
    this.findings = findings;
  }
}

/** Reports every name that is not known at once, each with the nearest known ones, so that one repair mends them all. */
export function requireNames(
  what: "column" | "table",
  place: string,
  wanted: Record<string, string[]>,
  known: string[],
): void {
  const findings = Object.entries(wanted).flatMap(([field, names]) =>
    names
      .filter((name) => !known.includes(name))
      .map((name) => {
        const facts = { field, place, nearest: nearest(name, known) };
        return what === "column" ? unknownColumn({ ...facts, column: name }) : unknownTable({ ...facts, table: name });
      }),
  );
  if (findings.length > 0) throw new RecipeDefect(...findings);
}

const SUGGESTIONS = 3;

/** Ranks names by the share of letter pairs that they have in common with `name`. */
function nearest(name: string, known: string[]): string[] {
  const pairsOf = (text: string) => {
    const padded = ` ${text.toLowerCase()} `;
    return new Set(Array.from({ length: padded.length - 1 }, (_, start) => padded.slice(start, start + 2)));
  };
  const pairs = pairsOf(name);
  const likeness = (other: string) => pairs.intersection(pairsOf(other)).size / pairs.union(pairsOf(other)).size;
  return known.toSorted((a, b) => likeness(b) - likeness(a)).slice(0, SUGGESTIONS);
}
