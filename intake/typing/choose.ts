import { literal } from "../../runtime/sql.ts";
import { areBooleanLabels, isMissingMarker } from "../cells.ts";
import type { IntakeOptions } from "../types.ts";
import { judgePairs, listSpelling, numberedLabelSpelling } from "./lists.ts";
import { momentSpelling, numberedDateSpelling, provenOrder } from "./moments.ts";
import { fittingMarks, numberSpelling } from "./numbers.ts";
import type { Clues, Reading, Spelling } from "./reading.ts";

/** Keeps its labels. It is a spelling so that NA among true and false counts as missing. */
const booleanSpelling: Spelling = (values) =>
  areBooleanLabels(values)
    ? { kind: "typed", sql: (cell) => `CASE WHEN ${cell} IN (${values.map(literal)}) THEN ${cell} END` }
    : undefined;

/** The first that fits a column reads it. */
const SPELLINGS: Spelling[] = [numberedDateSpelling, numberedLabelSpelling, numberSpelling, momentSpelling];

/** Among words, these are classes and not gaps. */
const CLASS_WORD = /^(none|nil|missing|-+)$/i;

/** Accepts no value, so that the proof brings back whatever the column holds beyond the sample. */
export const NOTHING_SEEN: Reading = { kind: "typed", sql: () => "NULL::VARCHAR" };

function agreed<T>(findings: (T | undefined)[]): T | undefined {
  const distinct = new Set(findings.filter((finding) => finding !== undefined));
  return distinct.size === 1 ? [...distinct][0] : undefined;
}

function provenMark(values: string[]): "." | "," | undefined {
  const [mark, rival] = fittingMarks(values);
  return rival !== undefined || (mark === "," && judgePairs(values) !== "decimals") ? undefined : mark;
}

function chooseReading(seen: string[], values: string[], clues: Clues): Reading {
  if (values.length === 0) return NOTHING_SEEN;
  for (const spelling of SPELLINGS) {
    const reading = spelling(values, clues);
    if (reading) return reading;
  }
  const labels = seen.filter((value) => !isMissingMarker(value) || CLASS_WORD.test(value));
  return booleanSpelling(labels, clues) ?? listSpelling(labels, clues) ?? { kind: "text" };
}

/** Chooses a reading for each column from the values seen in it. A column that is plain settles those that are not. */
export function chooseReadings(
  columns: { name: string; seen: string[] }[],
  delimiter: string | undefined,
  given: IntakeOptions,
): Reading[] {
  const values = columns.map(({ seen }) => seen.filter((value) => !isMissingMarker(value)));
  const shown = { decimal: agreed(values.map(provenMark)), dateOrder: agreed(values.map(provenOrder)) };
  return columns.map(({ name, seen }, index) =>
    chooseReading(seen, values[index] ?? [], { name, delimiter, given, shown }),
  );
}
