const MISSING_MARKER =
  /^(na|n\/a|n\.a\.?|<na>|[+-]?nan|nat|null|none|nil|missing|\\n|\?+|[-–—]+|\.+|[+-]?inf(inity)?|#(n\/a|div\/0!|value!|ref!|name\?|num!|null!))$/i;
const NUMBER = /^[-+−(]?[$€£¥]? ?[-−]?[.,]?\d[\d.,'\u00a0\u202f]*(e[-+]?\d+)?[-)]? ?[%$€£¥]?$/i;
const MOMENT =
  /^(\d{1,4}([-/.])\d{1,2}\2\d{1,4}([T ]+\d.*)?|\d{1,2}:\d\d.{0,12}|\d{1,2}[- ][a-z]{3,9}[- ]\d{2,4}|[a-z]{3,9} \d{1,2}, \d{4})$/i;

/** Whether a cell is one of the usual ways to write that a number or date is absent. */
export function isMissingMarker(cell: string): boolean {
  return MISSING_MARKER.test(cell);
}

type Shape = "blank" | "marker" | "number" | "moment" | "text";

/** What a cell looks like at a glance. Enough to tell a header from data, not to give a column its type. */
export function shapeOf(cell: string | undefined): Shape {
  const text = cell?.trim() ?? "";
  if (text === "") return "blank";
  if (isMissingMarker(text)) return "marker";
  if (MOMENT.test(text)) return "moment";
  return NUMBER.test(text) ? "number" : "text";
}

/** The shape of nearly all of a column's values, or "text" if they have none in common. */
export function columnShape(rows: readonly string[][], column: number): Shape {
  const shapes = rows.map((row) => shapeOf(row[column])).filter((shape) => shape !== "blank" && shape !== "marker");
  if (shapes.length === 0) return "blank";
  const commonest = commonestOf(shapes) ?? "text";
  return shapes.filter((shape) => shape === commonest).length >= 0.6 * shapes.length ? commonest : "text";
}

export function filledCells(cells: readonly string[]): string[] {
  return cells.map((cell) => cell.trim()).filter((cell) => cell !== "");
}

/** The most frequent item; of equals, the one seen first. */
export function commonestOf<T>(items: readonly T[]): T | undefined {
  const groups = [...Map.groupBy(items, (item) => item)];
  return groups.sort((a, b) => b[1].length - a[1].length)[0]?.[0];
}

const BOOLEAN_PAIRS = [/^(true|false)$/i, /^(yes|no)$/i];
/** One letter alone could stand for anything, so both must be present. */
const BOOLEAN_LETTERS = ["f,t", "n,y"];

export function areBooleanLabels(labels: readonly string[]): boolean {
  if (labels.length === 0) return false;
  if (BOOLEAN_PAIRS.some((pair) => labels.every((label) => pair.test(label)))) return true;
  return BOOLEAN_LETTERS.includes([...new Set(labels.map((label) => label.toLowerCase()))].sort().join());
}

/** The ways to spell false and true, in that order. */
const TRUTH_SPELLINGS = [
  ["false", "true"],
  ["no", "yes"],
  ["f", "t"],
  ["n", "y"],
  ["0", "1"],
  ["0.0", "1.0"],
];

/**
 * If the labels are true and false in several spellings, the spellings of false and of true. Each spelling must show
 * both, since a lone 0 or N beside yes and no may be a third answer.
 */
export function mixedTruths(labels: readonly string[]): [string[], string[]] | undefined {
  const written = new Set(labels.map((label) => label.toLowerCase()));
  const pairs = TRUTH_SPELLINGS.filter((pair) => pair.every((word) => written.has(word)));
  if (pairs.length < 2 || written.size !== 2 * pairs.length || /\d/.test(pairs[0]?.[0] ?? "")) return undefined;
  const side = (truth: number) =>
    pairs.flatMap((pair) => labels.filter((label) => label.toLowerCase() === pair[truth]));
  return [side(0), side(1)];
}
