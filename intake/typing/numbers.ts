import { literal } from "../../runtime/sql.ts";
import { quoted } from "../wording.ts";
import { type Clues, type ColumnParser, type FormatDetector, matcher } from "./parser.ts";

type Mark = "." | ",";

const PLAIN_INTEGER = /^(0|-?[1-9]\d*)$/;
const PLAIN_NUMBER = String.raw`[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?`;
/** A plain number that cannot overflow a double, so long as it is written in fewer than 200 characters. */
const MODEST_NUMBER = String.raw`[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE](?:-\d+|\+?\d\d?))?`;
const UNIT = /^[-+−(]?(?<before>[$€£¥₹] ?)|\d(?<after> ?[%$€£¥°]| ?°[CF]| [a-zA-Zµ][a-zA-Z/²³]{0,6})[-)]?$/;
const BIGINT_LIMIT = 2n ** 63n;
/** Below this, a double holds every whole number exactly. */
const EXACT_LIMIT = 9e15;

/** A number without its sign. A leading zero does not match, because it marks a code. */
function digitsPattern(mark: Mark): string {
  const separator = `[${mark === "." ? "," : "."}'’ \u00a0\u202f]`;
  return String.raw`(?:(?:[1-9]\d{0,2}(?:${separator}\d{3})+|[1-9]\d*|0)(?:[${mark}]\d*)?|[${mark}]\d+)(?:[eE][-+]?\d+)?`;
}

function unitOf(values: string[]): { before: string; after: string } {
  const groups = values.map((value) => UNIT.exec(value)?.groups).find(Boolean);
  return { before: groups?.before ?? "", after: groups?.after ?? "" };
}

/** A number with any sign, and perhaps the one unit that the column uses. */
function numberPattern(values: string[], mark: Mark): string {
  const { before, after } = unitOf(values);
  const optional = (text: string) => (text === "" ? "" : `(?:${text.replace("$", "[$]")})?`);
  const amount = `${optional(before)}${digitsPattern(mark)}${optional(after)}`;
  const signed = `[-+−]?${amount}|${optional(before)}[-−]${digitsPattern(mark)}`;
  return values.some((value) => !/[-)]$/.test(value)) ? String.raw`${signed}|\(${amount}\)|${amount}-` : signed;
}

/** The decimal marks under which all the values are numbers. */
export function fittingMarks(values: string[]): Mark[] {
  // Digits in groups with no fraction anywhere are as likely a phone number or a set of labels.
  if (values.some((value) => /\d \d/.test(value)) && !values.some((value) => /[.,]/.test(value))) return [];
  return ([".", ","] as const).filter((mark) => values.every(matcher(numberPattern(values, mark))));
}

function wholeNumberSql(text: string): string {
  const double = `TRY_CAST(${text} AS DOUBLE)`;
  return String.raw`CASE WHEN regexp_full_match(${text}, '[-+]?\d+(\.0*)?') THEN TRY_CAST(${text} AS BIGINT)
    WHEN ${double} = trunc(${double}) AND abs(${double}) < ${EXACT_LIMIT} THEN ${double}::BIGINT END`;
}

function describe(values: string[], mark: Mark): string | undefined {
  const { before, after } = unitOf(values);
  const grouped = new RegExp(String.raw`\d[^\d${mark}eE]\d{3}`);
  const changes = [
    mark === "," && values.some((value) => value.includes(",")) && "a decimal comma",
    values.some((value) => grouped.test(value)) && "thousands separators",
    values.some((value) => /[-)]$|−/.test(value)) && "another way to write a minus",
    before + after !== "" && `the unit ${quoted((before + after).trim())}, which was dropped`,
  ].filter(Boolean);
  return changes.length === 0 ? undefined : `numbers with ${changes.join(" and ")}`;
}

function readWith(values: string[], mark: Mark): ColumnParser {
  const isPlain = mark === "." && values.every(matcher(PLAIN_NUMBER));
  const [digits, others] = [new RegExp(digitsPattern(mark)), new RegExp(`[^-+0-9eE${mark}]`, "g")];
  const magnitudes = values.map((value) => (digits.exec(value)?.[0] ?? "").replace(others, "").replace(",", "."));
  const isDigits = (text: string) => /^\d+(\.0*)?$/.test(text);
  if (magnitudes.every(isDigits) && magnitudes.some((text) => BigInt(text.split(".")[0] ?? "") >= BIGINT_LIMIT))
    return { kind: "text" };
  if (values.every((value) => PLAIN_INTEGER.test(value))) {
    // The round trip is quicker than a pattern, and refuses the 2.7 and 007 that a bare cast would accept.
    return {
      kind: "typed",
      sql: (cell) => `CASE WHEN TRY_CAST(${cell} AS BIGINT)::VARCHAR = ${cell} THEN TRY_CAST(${cell} AS BIGINT) END`,
    };
  }
  const isWhole = magnitudes.every(
    (text) => isDigits(text) || (Number.isInteger(Number(text)) && Number(text) < EXACT_LIMIT),
  );
  if (isPlain && !isWhole && values.every((value) => value.length < 200) && values.every(matcher(MODEST_NUMBER))) {
    const isModest = (cell: string) =>
      `strlen(${cell}) < 200 AND regexp_full_match(${cell}, ${literal(MODEST_NUMBER)})`;
    return { kind: "typed", sql: (cell) => `CASE WHEN ${isModest(cell)} THEN TRY_CAST(${cell} AS DOUBLE) END` };
  }
  const pattern = isPlain ? PLAIN_NUMBER : numberPattern(values, mark);
  const sql = (cell: string) => {
    const sign = String.raw`CASE WHEN regexp_matches(${cell}, '^\D*[-−(]|-$') THEN '-' ELSE '' END`;
    const magnitude = `regexp_replace(regexp_extract(${cell}, ${literal(digits.source)}), ${literal(others.source)}, '', 'g')`;
    const text = isPlain ? cell : `(${sign} || replace(${magnitude}, ',', '.'))`;
    const value = isWhole ? wholeNumberSql(text) : `nullif(nullif(TRY_CAST(${text} AS DOUBLE), 'inf'), '-inf')`;
    return `CASE WHEN regexp_full_match(${cell}, ${literal(pattern)}) THEN ${value} END`;
  };
  return { kind: "typed", sql, note: describe(values, mark) };
}

/** Chooses for values such as 1.234 or 1,234, which are numbers under either mark. */
function settle(values: string[], written: Mark, { delimiter, given, shown }: Clues): Mark | undefined {
  if (written === "." && delimiter === undefined) return ".";
  if (given.decimal) return given.decimal;
  if (written === ".") {
    if (shown.decimal === ",") return delimiter === ";" ? "," : undefined;
    return shown.decimal === "." || delimiter !== ";" ? "." : undefined;
  }
  // If the comma were a decimal mark, a program that wrote three decimals twenty times would have written them on every
  // value. So when some values have none, it separates thousands.
  const grouped = values.filter((value) => value.includes(",")).length;
  const isThousands = (grouped >= 20 && grouped < values.length) || values.some((value) => /^\W*[$£]/.test(value));
  return shown.decimal ?? (isThousands ? "." : undefined);
}

export function ambiguousNumber(value: string, problem: string, pattern: string): ColumnParser {
  return {
    kind: "ambiguous",
    sql: (cell) => `CASE WHEN regexp_full_match(${cell}, ${literal(pattern)}) THEN ${cell} END`,
    code: "ambiguous-number",
    value,
    problem,
    remedy: 'Pass --decimal "," if the file writes one and a half as 1,5, or --decimal "." if as 1.5.',
  };
}

export const numberFormat: FormatDetector = (values, clues) => {
  const [mark, rival] = fittingMarks(values);
  const marked = values.find((value) => /[.,]/.test(value));
  if (mark === undefined) {
    const either = `${numberPattern(values, ".")}|${numberPattern(values, ",")}`;
    const odd = values.find((value) => /^\d+,\d{1,2}$/.test(value));
    if (clues.given.decimal || odd === undefined || !values.every(matcher(either))) return undefined;
    return ambiguousNumber(odd, "has a decimal comma, where other values have a decimal point", either);
  }
  if (rival === undefined) return mark === "," && clues.given.decimal === "." ? undefined : readWith(values, mark);
  if (marked === undefined) return readWith(values, ".");
  const chosen = settle(values, marked.includes(".") ? "." : ",", clues);
  if (chosen) return readWith(values, chosen);
  return ambiguousNumber(
    marked,
    "could have a decimal mark or a thousands separator",
    String.raw`[^\d.,]*(?:\d+|[1-9]\d{0,2}[.,]\d{3})[^\d.,]*`,
  );
};
