import { literal } from "../../runtime/sql.ts";
import { wordCount } from "../word-count.ts";
import { quoted } from "../wording.ts";
import { ambiguousNumber, fittingMarks } from "./numbers.ts";
import { type ColumnParser, type FormatDetector, matcher } from "./parser.ts";

type TypedParser = Extract<ColumnParser, { kind: "typed" }>;

const SCALAR = String.raw`\s*(?:"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*|true|false|null)\s*`;
const JSON_LIST = String.raw`\[(?:${SCALAR}(?:,${SCALAR})*|\s*)\]`;
const PYTHON_ITEM = String.raw`\s*(?:'[^'\\]*'|"[^"\\]*")\s*`;
const PYTHON_LIST = String.raw`\[(?:${PYTHON_ITEM}(?:,${PYTHON_ITEM})*|\s*)\]`;
const ANY_NUMBER = String.raw`(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|nan|NaN|None|NULL|null)`;
/** Numbers as NumPy prints an array, Python a list with NaN in it, or PostgreSQL an array. */
const NUMBER_LIST = String.raw`[\[{]\s*(?:${ANY_NUMBER}(?:(?:\s*,\s*|\s+)${ANY_NUMBER})*\s*)?[\]}]`;
const NUMBERED_LABELS = String.raw`\d+(?:, ?\d+)*`;

function listParser(pattern: string, split: (cell: string) => string, note?: string): TypedParser {
  return {
    kind: "typed",
    sql: (cell) => `CASE WHEN regexp_full_match(${cell}, ${literal(pattern)}) THEN ${split(cell)} END`,
    note,
  };
}

function joinedList(pattern: string, separator: string): TypedParser {
  const split = (cell: string) => `regexp_split_to_array(${cell}, ${literal(` *[${separator}] *`)})`;
  return listParser(pattern, split, `lists of labels joined by ${quoted(separator)}`);
}

/** The share of the items found after a separator that are also found first or alone, as labels are. */
function overlap(lists: string[][]): number {
  const first = new Set(lists.map(([item]) => item));
  const later = new Set(lists.flatMap((items) => items.slice(1)));
  return later.intersection(first).size / Math.max(1, later.size);
}

/** What values such as "4,27" and "27" are, where none has a second comma to tell. */
export function judgePairs(values: string[]): "labels" | "decimals" | "unclear" {
  const lists = values.map((value) => value.split(","));
  const pairs = lists.filter((items) => items.length === 2);
  const bare = lists.length - pairs.length;
  if (!values.every(matcher(NUMBERED_LABELS)) || bare === 0) return "decimals";
  if (pairs.some(([whole, part = ""]) => whole === part || /^0\d/.test(part)) || overlap(lists) < 0.3)
    return "decimals";
  const parts = new Set(pairs.map(([, part]) => part));
  const isVaried = pairs.length >= 6 && parts.size >= 3;
  // Labels are written in order, which the two halves of a decimal are not.
  const isSorted = pairs.every(([whole, part]) => Number(whole) < Number(part));
  const isWide = pairs.some(([, part = ""]) => part.length > 1);
  // Most labels are at some time one of two, whereas round prices are many and their fractions few.
  const isShared = new Set(pairs.flat()).size >= new Set(lists.flat()).size / 2;
  return overlap(lists) >= 0.8 && isSorted && isShared && (isVaried || isWide) ? "labels" : "unclear";
}

/** Refuses any pair that is not in order, so that one such value anywhere in the column reopens the question. */
function sortedPairs(list: TypedParser): TypedParser {
  const half = (cell: string, at: number) => `TRY_CAST(split_part(${cell}, ',', ${at}) AS DOUBLE)`;
  const isDecimal = (cell: string) =>
    String.raw`regexp_full_match(${cell}, '\d+,\d+') AND (contains(${cell}, ',0') OR ${half(cell, 1)} >= ${half(cell, 2)})`;
  return { ...list, sql: (cell) => `CASE WHEN NOT (${isDecimal(cell)}) THEN ${list.sql(cell)} END` };
}

/** Comes before numbers, because "4,27" is one too. */
export const numberedLabelFormat: FormatDetector = (values, { delimiter, given, shown }) => {
  const joined = values.find((value) => value.includes(","));
  if (joined === undefined || !values.every(matcher(NUMBERED_LABELS))) return undefined;
  const marks = fittingMarks(values);
  const list = joinedList(NUMBERED_LABELS, ",");
  if (marks.includes(".")) return undefined;
  if (marks.length === 0) return values.some((value) => /(^|,)0\d/.test(value)) ? undefined : list;
  if (given.decimal) return given.decimal === "." ? list : undefined;
  const verdict = judgePairs(values);
  // Files are separated by semicolons because their numbers have commas.
  if (verdict === "decimals" || shown.decimal === "," || (delimiter === ";" && shown.decimal === undefined))
    return undefined;
  if (verdict === "labels") return sortedPairs(list);
  return ambiguousNumber(
    joined,
    "could be a number with a decimal comma or a list of two labels",
    String.raw`\d+(?:,\d+)?`,
  );
};

export const listFormat: FormatDetector = (values, { given }) => {
  if (values.every(matcher(JSON_LIST))) {
    return listParser(JSON_LIST, (cell) => `CASE WHEN json_valid(${cell}) THEN from_json(${cell}, '["VARCHAR"]') END`);
  }
  if (values.every(matcher(PYTHON_LIST))) {
    const items = (cell: string) => `regexp_extract_all(${cell}, ${literal(`'[^']*'|"[^"]*"`)})`;
    return listParser(PYTHON_LIST, (cell) => `[item[2:-2] FOR item IN ${items(cell)}]`, "lists in Python's notation");
  }
  if (!given.firstRules && values.every(matcher(NUMBER_LIST)) && values.some((value) => /\d/.test(value))) {
    const items = (cell: string) => `regexp_extract_all(${cell}, ${literal(ANY_NUMBER)})`;
    const numbers = (cell: string) => `[if(regexp_matches(item, '[0-9]'), item, NULL) FOR item IN ${items(cell)}]`;
    return listParser(NUMBER_LIST, numbers, "lists of numbers");
  }
  for (const separator of ["|", ";", ","]) {
    const lists = values.map((value) => value.split(separator).map((item) => item.trim()));
    const labels = new Set(lists.flat());
    const joined = lists.filter((items) => items.length > 1);
    const isLabel = (item: string) => /\p{L}/u.test(item) && wordCount(item) <= 4;
    // Labels recur in many combinations and positions. "Surname, Name" and "City, State" do not.
    if (
      joined.length < 3 ||
      labels.size > joined.flat().length / 1.5 ||
      overlap(lists) < 0.8 ||
      ![...labels].every(isLabel)
    )
      continue;
    return joinedList(`[^${separator}]+(?:[${separator}][^${separator}]+)*`, separator);
  }
  return undefined;
};
