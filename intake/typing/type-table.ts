import { inputError } from "../../runtime/errors.ts";
import { type Database, identifier, literal } from "../../runtime/sql.ts";
import { areBooleanLabels, isMissingMarker, shapeOf } from "../cells.ts";
import { textRows } from "../staging.ts";
import { type Draft, placeOf } from "../tables/draft.ts";
import type { IntakeOptions } from "../types.ts";
import { counted, listed, quoted } from "../wording.ts";
import { chooseReadings, NOTHING_SEEN } from "./choose.ts";
import { type Evidence, gatherEvidence } from "./evidence.ts";
import { reconcileLabels } from "./labels.ts";
import type { Reading } from "./reading.ts";

interface Attempt {
  column: Evidence;
  reading: Reading;
  /** The values that the reading turned into NULL, commonest first. */
  leftovers: { value: string; rows: number }[];
}

const MOST_LEFTOVERS = 500;
/** A column that keeps showing new spellings is text. */
const MOST_ROUNDS = 8;

function valueSql({ column, reading }: Attempt): string {
  return reading.kind === "text" ? column.cell : reading.sql(column.cell);
}

/** Writes the table under these readings, and collects what each of them failed to read. */
async function prove(database: Database, table: string, from: string, attempts: Attempt[]): Promise<void> {
  // The inner query keeps a user's column called c1 from hiding the staged one.
  const unnamed = attempts.map((attempt, index) => `${valueSql(attempt)} AS v${index}`);
  const names = attempts.map(({ column }, index) => `cells.v${index} AS ${identifier(column.name)}`);
  await database.run(
    `DROP TABLE IF EXISTS ${table}; CREATE TABLE ${table} AS SELECT ${names} FROM (SELECT ${unnamed} FROM ${from}) AS cells`,
  );
  const [counts = []] = await textRows(
    database,
    `SELECT ${attempts.map(({ column }, index) => `count(typed.${identifier(column.name)}) AS n${index}`)} FROM ${table} AS typed`,
  );
  for (const [index, attempt] of attempts.entries()) {
    const { cell, filled } = attempt.column;
    if (Number(counts[index]) === filled) continue;
    const rows = await textRows(
      database,
      `SELECT ${cell} AS value, count(*) AS n FROM ${from} WHERE ${cell} IS NOT NULL AND (${valueSql(attempt)}) IS NULL
       GROUP BY 1 ORDER BY n DESC, value LIMIT ${MOST_LEFTOVERS}`,
    );
    attempt.leftovers = rows.map(([value = "", count]) => ({ value, rows: Number(count) }));
  }
}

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
  const others = values.filter((value) => shapeOf(value) === "text");
  if (values.length === 0 || others.length > Math.max(values.length / 10, values.length > 3 ? 1 : 0)) return [];
  const odd = others[0] ?? column.seen.find((value) => shapeOf(value) === "text") ?? refuted;
  if (odd === undefined)
    return [
      `Kept ${quoted(column.name)} as text, because reading values such as ${quoted(column.seen.find((value) => /^0\d|\d{19}/.test(value)) ?? values[0] ?? "")} as numbers or dates would change them.`,
    ];
  const place = await findValue(database, draft, column, odd);
  return [
    `Kept ${quoted(column.name)} as text because of ${quoted(odd)} (${place}). If that means a missing value, pass --missing ${quoted(odd)}.`,
  ];
}

async function describe(
  database: Database,
  draft: Draft,
  table: string,
  attempt: Attempt,
  refuted: string | undefined,
): Promise<string[]> {
  const { column, reading, leftovers } = attempt;
  const notes = [...column.notes];
  if (column.type !== undefined) return notes;
  if (reading.kind === "ambiguous") {
    const place = await findValue(database, draft, column, reading.value);
    throw inputError(
      reading.code,
      `In ${place}, ${quoted(reading.value)} in column ${quoted(column.name)} ${reading.problem}.`,
      reading.remedy,
    );
  }
  if (reading.kind === "typed" && reading.note) notes.push(`Read ${quoted(column.name)} as ${reading.note}.`);
  if (leftovers.length > 0) {
    notes.push(
      `In ${quoted(column.name)}, read ${listed(leftovers.map(({ value, rows }) => `${quoted(value)} (${counted(rows, "row")})`))} as missing.`,
    );
  }
  if (reading.kind === "text") notes.push(...(await explainText(database, draft, column, refuted)));
  const holdsLabels = reading.kind === "text" && new Set(column.sample).size <= Math.max(10, column.sample.length / 2);
  if (holdsLabels || areBooleanLabels(column.seen.filter((value) => !isMissingMarker(value)))) {
    notes.push(...(await reconcileLabels(database, { table, name: column.name, cell: column.cell, from: draft.from })));
  }
  return notes;
}

/**
 * Writes a draft as a typed table, and returns notes on what changed. Readings are chosen from a sample and proved on
 * every row; whatever refutes one joins the evidence for the next round. A regular file takes one round.
 */
export async function typeTable(
  database: Database,
  draft: Draft,
  table: string,
  options: IntakeOptions & { signal?: AbortSignal },
): Promise<string[]> {
  const columns = await gatherEvidence(database, draft, options.missing ?? []);
  const delimiter = draft.parts.find((part) => part.delimiter !== undefined)?.delimiter;
  /** Columns that are known to stay text, with the value that showed it. */
  const textColumns = new Map<Evidence, string | undefined>(
    columns.filter((column) => column.type).map((column) => [column, undefined]),
  );
  for (let round = 1; ; round++) {
    options.signal?.throwIfAborted();
    const readings = chooseReadings(columns, delimiter, options);
    const attempts = columns.map((column, index): Attempt => {
      const reading = textColumns.has(column) ? undefined : readings[index];
      return { column, reading: reading ?? { kind: "text" }, leftovers: [] };
    });
    await prove(database, table, draft.from, attempts);

    let isProved = true;
    for (const { column, reading, leftovers } of attempts) {
      const values = leftovers.map(({ value }) => value);
      // Markers are gaps only among values. A column of nothing else keeps them.
      const misfit =
        values.find((value) => !isMissingMarker(value)) ?? (reading === NOTHING_SEEN ? values[0] : undefined);
      if (misfit === undefined) continue;
      isProved = false;
      const fresh = values.filter((value) => !column.seen.includes(value));
      column.seen.push(...fresh);
      if (fresh.every(isMissingMarker) || round >= MOST_ROUNDS) textColumns.set(column, misfit);
    }
    if (!isProved) continue;

    const notes: string[] = [];
    for (const attempt of attempts)
      notes.push(...(await describe(database, draft, table, attempt, textColumns.get(attempt.column))));
    return notes;
  }
}
