const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const PLAIN_DECIMAL = /^\+?(-?)(\d+)(?:\.(\d*))?$/;

/** Whether text is a number in decimal or scientific notation. `Number` alone also takes "", "0x1f" and "Infinity". */
export function isNumeric(text: string): boolean {
  return NUMBER.test(text.trim());
}

/** A value's spelling, reduced to what survives being read and written back by pandas or a spreadsheet. */
export function looseSpelling(value: string): string {
  const text = value.trim().normalize().toLowerCase();
  if (text === "true" || text === "false") return text === "true" ? "1" : "0";
  const [, sign, whole, fraction = ""] = PLAIN_DECIMAL.exec(text) ?? [];
  if (whole === undefined) return isNumeric(text) ? String(Number(text)) : text.replace(/[ t]00:00:00$/, "");
  // Whole numbers stay text, because long ids that differ would round to the same float.
  if (/[1-9]/.test(fraction)) return String(Number(text));
  const digits = whole.replace(/^0+/, "");
  return digits === "" ? "0" : sign + digits;
}

/** Gives the place of a value among the known ones. */
export type Matcher = (value: string) => number | undefined;

/** An exact spelling wins. Another (`True` for `TRUE`, `7.0` for `007`) counts if it fits just one known value. */
export function matcherOf(known: readonly string[]): Matcher {
  const exact = new Map(known.map((value, place) => [value, place]));
  let loose: Map<string, number[]> | undefined;
  return (value) => {
    const place = exact.get(value) ?? exact.get(value.trim());
    if (place !== undefined) return place;
    loose ??= Map.groupBy(known.keys(), (index) => looseSpelling(known[index] as string));
    const places = loose.get(looseSpelling(value));
    return places?.length === 1 ? places[0] : undefined;
  };
}
