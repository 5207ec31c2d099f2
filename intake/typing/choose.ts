import { literal } from "../../runtime/sql.ts";
import { areBooleanLabels, isMissingMarker, mixedTruths } from "../cells.ts";
import type { ReadRules } from "../options.ts";
import { judgePairs, listFormat, numberedLabelFormat } from "./lists.ts";
import { momentFormat, numberedDateFormat, provenOrder } from "./moments.ts";
import { fittingMarks, numberFormat } from "./numbers.ts";
import type { Clues, ColumnParser, FormatDetector } from "./parser.ts";

/** A true/false column stays text. It still has a parser, so that NA among true and false counts as missing. */
const booleanFormat: FormatDetector = (values, { given }) =>
  areBooleanLabels(values) || (!given.firstRules && mixedTruths(values))
    ? { kind: "typed", sql: (cell) => `CASE WHEN ${cell} IN (${values.map(literal)}) THEN ${cell} END` }
    : undefined;

/** Tried in order. The first to recognise all of a column's values supplies its parser. */
const FORMATS: FormatDetector[] = [numberedDateFormat, numberedLabelFormat, numberFormat, momentFormat];

/** In a column of words, these are class names rather than markers of a missing value. */
const CLASS_WORD = /^(none|nil|missing|-+)$/i;

/** For a column whose sample is empty. It parses nothing, so any value outside the sample comes back as a leftover. */
export const NOTHING_SEEN: ColumnParser = { kind: "typed", sql: () => "NULL::VARCHAR" };

function agreed<T>(findings: (T | undefined)[]): T | undefined {
  const distinct = new Set(findings.filter((finding) => finding !== undefined));
  return distinct.size === 1 ? [...distinct][0] : undefined;
}

function provenMark(values: string[]): "." | "," | undefined {
  const [mark, rival] = fittingMarks(values);
  return rival !== undefined || (mark === "," && judgePairs(values) !== "decimals") ? undefined : mark;
}

function chooseParser(seen: string[], values: string[], clues: Clues): ColumnParser {
  if (values.length === 0) return NOTHING_SEEN;
  for (const detect of FORMATS) {
    const parser = detect(values, clues);
    if (parser) return parser;
  }
  const labels = seen.filter((value) => !isMissingMarker(value) || CLASS_WORD.test(value));
  return booleanFormat(labels, clues) ?? listFormat(labels, clues) ?? { kind: "text" };
}

/**
 * Chooses a parser for each column from the values seen in it. A decimal mark or date order that one column proves is
 * applied to the ambiguous ones.
 */
export function chooseParsers(
  columns: { name: string; seen: string[] }[],
  delimiter: string | undefined,
  given: ReadRules,
): ColumnParser[] {
  const values = columns.map(({ seen }) => seen.filter((value) => !isMissingMarker(value)));
  const shown = { decimal: agreed(values.map(provenMark)), dateOrder: agreed(values.map(provenOrder)) };
  return columns.map(({ name, seen }, index) =>
    chooseParser(seen, values[index] ?? [], { name, delimiter, given, shown }),
  );
}
