import { isMissingMarker } from "../../intake/cells.ts";
import type { Line, Sheet } from "../../intake/delimited/sheet.ts";
import { inputError } from "../../runtime/errors.ts";
import type { RatingSet } from "./study.ts";

const CONTESTANT_COLUMNS = ["contestant", "model", "model_name", "agent", "llm", "name"];
const SET_COLUMNS = ["set", "rating_set", "benchmark", "modality", "source", "dataset"];
const RATING_COLUMNS = ["elo", "rating", "score", "value"];
/** Numeric columns that describe a row or a rating, and are not rating sets. */
const IGNORED_COLUMNS = /^(|#|id|index|rank|low|high|unnamed:_\d+)$/;
/** Squares of products of these must stay finite. */
const MAX_RATING = 1e50;

const LAYOUTS = "Give a contestant column and one column for each set, or the columns set, contestant and elo.";

interface SheetSets {
  /** A table of `rate` names its overall set "". */
  sets: RatingSet[];
  /** Columns that were not read. */
  unread: string[];
}

/** A wide table has a row for each contestant and a column for each set. A long one has a row for each rating. */
export function readRatingSheet(sheet: Sheet): SheetSets {
  const { path, header, titles, lines } = sheet;
  if (lines.length === 0) throw inputError("no-results", `${path} has no rows.`, "Add the ratings below the header.");
  const named = (names: string[]) => names.find((name) => header.includes(name));
  // One number is enough, so that a mistyped rating is an error and does not hide its column.
  const holdsNumbers = (column: string) => lines.some((line) => /^[-+−]?[.,]?\d[\d.,e+-]*$/i.test(line.cell(column)));
  const words = header.filter((column) => !holdsNumbers(column) && lines.some((line) => isFilled(line, column)));
  const contestant = named(CONTESTANT_COLUMNS) ?? words.find((column) => !SET_COLUMNS.includes(column));
  if (contestant === undefined) {
    throw inputError("unknown-ratings", `${path} has no column of contestants, only ${titles.join(", ")}.`, LAYOUTS);
  }
  const labels = words.filter((column) => column !== contestant);
  const numbers = header.filter(
    (column) => column !== contestant && !labels.includes(column) && !IGNORED_COLUMNS.test(column),
  );
  const rating = named(RATING_COLUMNS) ?? only(numbers);
  const set = named(SET_COLUMNS) ?? only(labels);
  const titleOf = (column: string) => titles[header.indexOf(column)] ?? column;

  const repeats = new Set(lines.map((line) => line.cell(contestant).toLowerCase())).size < lines.length;
  if (repeats && rating !== undefined && set !== undefined && set !== rating) {
    const nameless = set === "modality" ? undefined : lines.find((line) => line.cell(set) === "");
    if (nameless) throw nameless.error("empty-cell", `${set} is empty.`, "Fill it in, or remove the line.");
    const groups = [...Map.groupBy(lines, (line) => line.cell(set).toLowerCase()).values()];
    const sets = groups.map((own) => ({ name: own[0]?.cell(set) ?? "", ratings: ratingsIn(own, contestant, rating) }));
    return { sets, unread: [] };
  }
  // A rating with `low` and `high` marks a table from `rate`, whose other numbers are counts and costs.
  const isOneTable = rating !== undefined && header.includes("low") && header.includes("high");
  const columns = isOneTable ? [rating] : numbers;
  if (columns.length === 0) throw inputError("unknown-ratings", `${path} has no column of ratings.`, LAYOUTS);
  return {
    sets: columns.map((column) => ({ name: titleOf(column), ratings: ratingsIn(lines, contestant, column) })),
    unread: isOneTable
      ? []
      : header.filter((name) => name && name !== contestant && !columns.includes(name)).map(titleOf),
  };
}

function ratingsIn(lines: Line[], contestant: string, column: string): Map<string, number> {
  const ratings = new Map<string, number>();
  const seen = new Map<string, number>();
  for (const line of lines) {
    // Our CSV writer puts an apostrophe before a name that a spreadsheet would take for a formula.
    const name = line.cell(contestant).replace(/^'(?=[-=+@])/, "");
    if (name === "") throw line.error("empty-cell", "the contestant is empty.", "Fill it in, or remove the line.");
    const earlier = seen.get(name.toLowerCase());
    if (earlier !== undefined) throw line.error("repeated-row", `line ${earlier} already rates ${name}.`, LAYOUTS);
    seen.set(name.toLowerCase(), line.number);
    const rating = isFilled(line, column) ? line.figure(column, "rating") : null;
    if (rating === null) continue;
    if (Math.abs(rating) > MAX_RATING) throw line.error("bad-rating", `${rating} is too large.`, "Rescale the set.");
    ratings.set(name, rating);
  }
  return ratings;
}

function isFilled(line: Line, column: string): boolean {
  return line.cell(column) !== "" && !isMissingMarker(line.cell(column));
}

function only(columns: string[]): string | undefined {
  return columns.length === 1 ? columns[0] : undefined;
}
