import { columnShape, filledCells, shapeOf } from "../cells.ts";
import { type ReadRules, readsSince } from "../options.ts";
import { wordCount } from "../word-count.ts";

/** "likely" and "unlikely" rest on the row's wording alone, because every column holds text. */
type HeaderVerdict = "yes" | "likely" | "unclear" | "unlikely" | "no";

const UNIT = /^([[(].*[\])]|[^\p{L}\p{N}]{1,3}|°?[\p{L}µ%]{1,3}([/^·]\S{1,4})?[²³]?)$/u;

const LEAST_VALUES = 20;
const MOST_CHANCE = 0.03;

function isYear(cell: string | undefined): boolean {
  return /^(1[89]|20)\d\d$/.test(cell?.trim() ?? "");
}

/** Numbers can be names too: years, evenly spaced wavelengths, or the 0, 1, 2 that pandas writes. */
function numbersAreNames(row: string[], below: string[][]): boolean {
  const columns = [...row.keys()].filter((column) => shapeOf(row[column]) === "number");
  const values = below.flatMap((cells) => columns.map((column) => cells[column] ?? ""));
  if (columns.length >= 2 && columns.every((column) => isYear(row[column]))) {
    return values.filter(isYear).length < values.length / 2;
  }
  const isSeries = (cells: string[]) => {
    const steps = columns.slice(1).map((column, index) => Number(cells[column]) - Number(cells[columns[index] ?? 0]));
    return steps.every((step) => step > 0 && Math.abs(step - (steps[0] ?? 0)) < 1e-9);
  };
  if (columns.length < 3 || !isSeries(row) || below.some(isSeries)) return false;
  const isCount = columns.every((column) => /^\d$/.test(row[column] ?? ""));
  return columns.length > 5 || (isCount && values.filter((value) => /\d[.,]\d/.test(value)).length > values.length / 2);
}

function readsAsNames(row: string[]): boolean {
  const names = filledCells(row);
  return names.every(
    (name) => name.split(/\s+/).length <= 5 && wordCount(name) <= 10 && !/[.!。！]$|^https?:|\.\w{3,4}$/.test(name),
  );
}

/** Whether a cell would hardly be a value of its column: a new word among a few classes, or one word among sentences. */
function standsOut(cell: string, column: string[]): boolean {
  const values = filledCells(column);
  if (values.length < LEAST_VALUES || values.includes(cell.trim())) return false;
  const isRare = (count: number) => count <= MOST_CHANCE * values.length;
  const isWord = (text: string) => /^[\w.-]+$/.test(text.trim());
  const seenOnce = [...Map.groupBy(values, (value) => value).values()].filter(({ length }) => length === 1);
  const sentences = values.filter((value) => wordCount(value) > 2);
  return (
    isRare(seenOnce.length) ||
    (isWord(cell) && isRare(values.filter(isWord).length) && sentences.length > values.length / 2)
  );
}

/** Where a row may have several numbered labels, a list such as "4, 7" is as much a value as a single number is. */
function isAmongCodes(cell: string, below: string[][], column: number): boolean {
  const isList = (text = "") => /^\d+([,; ]+\d+)+$/.test(text.trim());
  return isList(cell) && below.some((cells) => isList(cells[column]));
}

/** Whether a row names the columns of the rows below it. Without `rules`, a cell that recurs below always means no. */
export function judgeHeader(row: string[], below: string[][], rules?: ReadRules): HeaderVerdict {
  if (numbersAreNames(row, below)) return "yes";
  let unlike = 0;
  let alike = 0;
  let recurring = 0;
  let mixed = 0;
  for (const [column, cell] of row.entries()) {
    const shape = shapeOf(cell);
    if (shape === "blank" || shape === "marker") continue;
    const rest = columnShape(below, column);
    if (rest === "number" || rest === "moment") {
      if (shape === rest || (rules && readsSince(rules, 3) && isAmongCodes(cell, below, column))) alike++;
      else if (below.filter((cells) => shapeOf(cells[column]) === "text").length > 1) mixed++;
      else unlike++;
    } else if (shape !== "text") alike++;
    else if (below.some((cells) => cells[column] === cell && cells.join() !== row.join())) recurring++;
  }
  if (unlike > alike) return "yes";
  if (unlike > 0) return "unclear";
  // A column may be named after one of its classes, as "spam" is.
  if (alike === 0 && recurring > 0 && rules && readsSince(rules, 3) && readsAsNames(row)) {
    const columnAt = (column: number) => below.map((cells) => cells[column] ?? "");
    const names = row.filter((cell, column) => shapeOf(cell) === "text" && standsOut(cell, columnAt(column)));
    if (names.length >= recurring) return "likely";
  }
  if (alike + recurring > 0) return "no";
  return mixed > 0 || readsAsNames(row) ? "likely" : "unlikely";
}

/** Whether the row under a header gives units, such as `,kg,m/s`, and no data. */
export function isUnitsRow(row: string[], below: string[][]): boolean {
  let units = 0;
  let words = 0;
  let labels = 0;
  for (const [column, cell] of row.entries()) {
    const shape = shapeOf(cell);
    if (shape === "number" || shape === "moment") return false;
    if (shape !== "text") continue;
    if (columnShape(below, column) === "text") labels += /^[[(]/.test(cell.trim()) ? 0 : 1;
    else if (UNIT.test(cell.trim())) units++;
    else words++;
  }
  // A row of nothing but dashes says that no column has a unit.
  if (filledCells(row).every((cell) => /^[-–—]+$/.test(cell))) return true;
  return labels === 0 ? units + words > 0 : units >= 2 && new Set(filledCells(row)).size > 2;
}
