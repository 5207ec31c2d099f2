import { type Database, identifier } from "../../runtime/sql.ts";
import { isMissingMarker } from "../cells.ts";
import type { ReadRules } from "../options.ts";
import { textRows } from "../staging.ts";
import type { Draft } from "../tables/draft.ts";
import { chooseParsers, NOTHING_SEEN } from "./choose.ts";
import { type Attempt, type Evidence, gatherEvidence } from "./evidence.ts";
import { explain } from "./explain.ts";
import { reconcileLabels } from "./labels.ts";
import { offsetColumns } from "./offsets.ts";

const MOST_LEFTOVERS = 500;
/** A column that keeps showing new spellings is text. */
const MOST_ROUNDS = 8;

function valueSql({ column, parser }: Attempt): string {
  return parser.kind === "text" ? column.cell : parser.sql(column.cell);
}

/** Writes the table under these parsers, and collects what each of them failed to read. */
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

/**
 * Writes a draft as a typed table, and returns notes on what changed. Parsers are chosen from a sample and then run on
 * every row. Values that one fails on are added to the sample, and parsers are chosen again. A regular file takes one
 * round.
 */
export async function typeTable(
  database: Database,
  draft: Draft,
  table: string,
  options: ReadRules & { signal?: AbortSignal },
): Promise<string[]> {
  const columns = await gatherEvidence(database, draft, options);
  const delimiter = draft.parts.find((part) => part.delimiter !== undefined)?.delimiter;
  /** Columns that are known to stay text, with the value that showed it. */
  const textColumns = new Map<Evidence, string | undefined>(
    columns.filter((column) => column.type).map((column) => [column, undefined]),
  );
  for (let round = 1; ; round++) {
    options.signal?.throwIfAborted();
    const parsers = chooseParsers(columns, delimiter, options);
    const attempts = columns.map((column, index): Attempt => {
      const parser = textColumns.has(column) ? undefined : parsers[index];
      return { column, parser: parser ?? { kind: "text" }, leftovers: [] };
    });
    await prove(database, table, draft.from, attempts);

    let isProved = true;
    for (const { column, parser, leftovers } of attempts) {
      const values = leftovers.map(({ value }) => value);
      // Markers such as NA mean a missing value only beside real values. A column that holds nothing else keeps them as
      // text.
      const misfit =
        values.find((value) => !isMissingMarker(value)) ?? (parser === NOTHING_SEEN ? values[0] : undefined);
      if (misfit === undefined) continue;
      isProved = false;
      const fresh = values.filter((value) => !column.seen.includes(value));
      column.seen.push(...fresh);
      if (fresh.every(isMissingMarker) || round >= MOST_ROUNDS) textColumns.set(column, misfit);
    }
    if (!isProved) continue;

    const offsets = await offsetColumns(database, draft.from, attempts);
    if (offsets.length > 0) await prove(database, table, draft.from, [...attempts, ...offsets]);
    const notes: string[] = [];
    for (const attempt of attempts) {
      notes.push(...(await explain(database, draft, attempt, textColumns.get(attempt.column))));
      if (attempt.column.type === undefined)
        notes.push(...(await reconcileLabels(database, table, draft.from, attempt, options)));
    }
    return [...notes, ...offsets.flatMap(({ column }) => column.notes)];
  }
}
