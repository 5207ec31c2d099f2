// Small questions about a study's columns.
import { ratio } from "../../runtime/statistics.ts";
import type { Study } from "./index.ts";
import type { Meaning } from "./meanings.ts";
import type { Cells } from "./sample.ts";

/** The probability from which a role or a flag is acted on. */
export const LIKELY = 0.5;

/** For a name that is one of the table's. */
export function meaningIn({ meanings }: Study, name: string): Meaning {
  return meanings.get(name) as Meaning;
}

export function cellsNamed({ structure }: Study, names: string[]): Cells[] {
  return names.flatMap((name) => structure.sample.columns.filter((cells) => cells.name === name));
}

/** The share of the rows with targets that have a value in a column. */
export function coverage({ codes }: Cells, targets: Cells[]): number {
  const labelled = codes.filter((_, row) => targets.every((target) => target.codes[row] !== -1));
  return ratio(labelled.filter((code) => code >= 0).length, labelled.length);
}
