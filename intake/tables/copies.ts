import type { Database } from "../../runtime/sql.ts";
import { sum } from "../../runtime/statistics.ts";
import { extensionOf, withoutFormat } from "../names.ts";
import { type Skipped, sourceOf } from "../readers/reader.ts";
import { textRows } from "../staging.ts";
import { indexIn, type Part } from "./draft.ts";
import { unionOf } from "./shelf.ts";

/** Where most rows repeat, a shard's rows can all be found in another without being a copy. */
const LEAST_DISTINCT_SHARE = 0.9;
const OUTPUT_FOLDER = /^(submissions?|predictions?|preds|(system[-_ ]?)?outputs?)$/i;

/** Numbers are compared by value, so that 1.0 in one format matches 1 in another. */
function cellHashes(part: Part, { columns }: Part): string[] {
  return columns
    .map(({ name }) => `c${indexIn(part, name)}`)
    .map(
      (cell) =>
        `CASE WHEN strlen(${cell}) < 16 AND TRY_CAST(${cell} AS DOUBLE) IS NOT NULL THEN hash(TRY_CAST(${cell} AS DOUBLE)) ELSE hash(${cell}) END`,
    );
}

/** Finds the parts whose rows are all in the others: a reshuffled sheet, an extract, a second format. */
async function findSameRows(database: Database, parts: Part[]): Promise<Map<Part, Skipped>> {
  const copies = new Map<Part, Skipped>();
  const [first] = parts;
  if (first === undefined || parts.length < 2) return copies;
  const ranked = parts.toSorted((a, b) => b.rows - a.rows);
  const hashes = ranked.map(
    (part, rank) => `SELECT ${rank} AS rank, hash([${cellHashes(part, first)}]) AS hash FROM ${part.table}`,
  );
  const summaries = await textRows(
    database,
    `SELECT sum(hash) AS total, count(DISTINCT hash) AS different, count(*) FILTER (owner = rank) AS own, min(owner) AS original
     FROM (SELECT *, min(rank) OVER (PARTITION BY hash) AS owner FROM ${await unionOf(database, hashes)}) GROUP BY rank ORDER BY rank`,
  );
  for (const [rank, part] of ranked.entries()) {
    const [total, , own, original] = summaries[rank] ?? [];
    const holder = ranked[Number(original)];
    if (own !== "0" || holder === undefined) continue;
    const twin = ranked.slice(0, rank).find((_, other) => summaries[other]?.[0] === total);
    if (twin) copies.set(part, { file: sourceOf(part), reason: `It holds the same rows as ${sourceOf(twin)}.` });
    else if (Number(summaries[Number(original)]?.[1]) >= LEAST_DISTINCT_SHARE * holder.rows) {
      copies.set(part, { file: sourceOf(part), reason: `All its rows are also in ${sourceOf(holder)}.` });
    }
  }
  return copies;
}

/** For each column, a hash of its values in any order; nothing if they are all the same. */
async function columnHashes(database: Database, shards: Part[], like: Part): Promise<string[]> {
  const rows = shards.map(
    (part) => `SELECT ${cellHashes(part, like).map((hash, at) => `${hash} AS h${at}`)} FROM ${part.table}`,
  );
  const sums = like.columns.map((_, at) => `CASE WHEN min(h${at}) < max(h${at}) THEN sum(h${at}) END AS s${at}`);
  return (await textRows(database, `SELECT ${sums} FROM ${await unionOf(database, rows)}`))[0] ?? [];
}

/**
 * Formats spell booleans, dates, lists and floats each in their own way, so a table's rows may match none of its copy's.
 * The copy still has its name, its number of rows, and some column's very values.
 */
async function findOtherFormats(database: Database, parts: Part[]): Promise<Map<Part, Skipped>> {
  const copies = new Map<Part, Skipped>();
  const rowsIn = (shards: Part[]) => sum(shards.map((part) => part.rows));
  // The endings of reviews.train and reviews.test, which are of one family, are no formats.
  const formatted = parts.filter(({ family }) => family === undefined);
  for (const named of Map.groupBy(formatted, (part) => withoutFormat(part.file)).values()) {
    const formats = Map.groupBy(named, (part) => extensionOf(part.file));
    const [kept = []] = formats.has("parquet") ? [formats.get("parquet")] : formats.values();
    for (const shards of formats.values()) {
      if (shards === kept || kept[0] === undefined || rowsIn(shards) !== rowsIn(kept)) continue;
      const [own, theirs] = [
        await columnHashes(database, shards, kept[0]),
        await columnHashes(database, kept, kept[0]),
      ];
      if (!own.some((hash, at) => hash !== "" && hash === theirs[at])) continue;
      const reason = `It is taken for ${sourceOf(kept[0])} in another format.`;
      for (const part of shards) copies.set(part, { file: sourceOf(part), reason });
    }
  }
  return copies;
}

/** A shared task's repository keeps what each entrant predicted for the test rows, which must not pass for true labels. */
function findPredictions(parts: Part[]): Map<Part, Skipped> {
  const isOutput = ({ file }: Part) =>
    file
      .split("/")
      .slice(0, -1)
      .some((folder) => OUTPUT_FOLDER.test(folder));
  const byRows = Map.groupBy(
    parts.filter((part) => !isOutput(part)),
    ({ rows }) => rows,
  );
  const copies = new Map<Part, Skipped>();
  for (const part of parts.filter(isOutput)) {
    const [original] = byRows.get(part.rows) ?? [];
    const reason = original && `It is taken for somebody's predictions for the rows of ${sourceOf(original)}.`;
    if (reason) copies.set(part, { file: sourceOf(part), reason });
  }
  return copies;
}

/** Finds the parts, of one set of columns, that only repeat the others. */
export async function findCopies(database: Database, parts: Part[]): Promise<Map<Part, Skipped>> {
  const copies = findPredictions(parts);
  for (const find of [findSameRows, findOtherFormats]) {
    const rest = parts.filter((part) => !copies.has(part));
    for (const [part, skipped] of await find(database, rest)) copies.set(part, skipped);
  }
  return copies;
}
