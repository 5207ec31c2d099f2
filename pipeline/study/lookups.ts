// Small questions about a study's columns.
import { ratio } from "../../runtime/statistics.ts";
import { dot, probabilityOf } from "./classifier.ts";
import { pairFigures } from "./figures.ts";
import type { Study } from "./index.ts";
import { isNameless, type Meaning } from "./meanings.ts";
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

/** The chances that a column would give a target away or be known too late, and that the task would be pointless without it. */
export function chancesBeside(study: Study, cells: Cells, target: Cells): { risk: number; need: number } {
  const [own, wanted] = [meaningIn(study, cells.name), meaningIn(study, target.name)];
  if (own.isSaidLate) return { risk: 1, need: 0 };
  const figures = pairFigures({ cells, line: own.line }, { cells: target, line: wanted.line }, study.structure);
  const chanceBy = (weights: number[]) => probabilityOf(dot(weights, [...figures, wanted.flags.natural]));
  return { risk: isNameless(cells.name, own) ? 0 : chanceBy(own.beside.leak), need: chanceBy(own.beside.need) };
}

/** Whether a column is likely to follow from a target. Rows that are split by it are then split by their answers. */
export function followsFrom(study: Study, name: string, targets: Cells[]): boolean {
  return cellsNamed(study, [name]).some((cells) =>
    targets.some((target) => chancesBeside(study, cells, target).risk >= LIKELY),
  );
}
