import { inputError } from "../../runtime/errors.ts";
import { counted } from "../../runtime/figures.ts";
import { type Database, literal } from "../../runtime/sql.ts";
import { isMissingMarker, shapeOf } from "../cells.ts";
import { type Draft, placeOf } from "../tables/draft.ts";
import { listed, quoted } from "../wording.ts";
import type { Attempt, Evidence } from "./evidence.ts";
import { mayBeDayNumbers } from "./moments.ts";

async function findValue(database: Database, draft: Draft, column: Evidence, value: string): Promise<string> {
  const part = await database.number(`SELECT min(part) FROM ${draft.from} WHERE ${column.cell} = ${literal(value)}`);
  return placeOf(draft, part, column.name, value);
}

/** Says why a column that is nearly all numbers or dates stayed text. */
async function explainText(
  database: Database,
  draft: Draft,
  column: Evidence,
  refuted: string | undefined,
): Promise<string[]> {
  const values = column.sample.filter((value) => !isMissingMarker(value));
  const words = values.filter((value) => shapeOf(value) === "text");
  if (values.length === 0 || words.length > Math.max(values.length / 10, values.length > 3 ? 1 : 0)) return [];
  const kept = `Kept ${quoted(column.name)} as text`;
  const odd = column.seen.find((value) => shapeOf(value) === "text") ?? refuted;
  if (odd !== undefined) {
    const place = await findValue(database, draft, column, odd);
    return [
      `${kept} because of ${quoted(odd)} (${place}). If that means a missing value, pass --missing ${quoted(odd)}.`,
    ];
  }
  const code = column.seen.find((value) => /^(0\d+|\d{19,})$/.test(value));
  return [
    code
      ? `${kept}, because a number would not keep all the digits of ${quoted(code)}.`
      : `${kept}, because no one spelling of numbers or dates fits all its values.`,
  ];
}

/**
 * Notes on how a column was read. Throws if the whole column could be read in two ways. `refuted` is a value that
 * forced it to stay text.
 */
export async function explain(
  database: Database,
  draft: Draft,
  { column, parser, leftovers }: Attempt,
  refuted: string | undefined,
): Promise<string[]> {
  const name = quoted(column.name);
  if (column.type !== undefined) return column.notes;
  if (parser.kind === "text") return [...column.notes, ...(await explainText(database, draft, column, refuted))];
  if (parser.kind === "ambiguous") {
    const place = await findValue(database, draft, column, parser.value);
    throw inputError(
      parser.code,
      `In ${place}, ${quoted(parser.value)} in column ${name} ${parser.problem}.`,
      parser.remedy,
    );
  }
  const notes = [...column.notes];
  if (parser.note) notes.push(`Read ${name} as ${parser.note}.`);
  else if (mayBeDayNumbers(column.name, column.seen)) {
    notes.push(`Read ${name} as numbers. If they are a spreadsheet's day numbers, put "date" in the column's name.`);
  }
  const markers = leftovers.map(({ value, rows }) => `${quoted(value)} (${counted(rows, "row")})`);
  if (markers.length > 0) notes.push(`In ${name}, read ${listed(markers)} as missing.`);
  return notes;
}
