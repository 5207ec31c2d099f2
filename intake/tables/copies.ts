import type { Database } from "../../runtime/sql.ts";
import { type Skipped, sourceOf } from "../readers/reader.ts";
import { textRows } from "../staging.ts";
import { indexIn, type Part } from "./draft.ts";

/** Where most rows repeat, a shard's rows can all be found in another without being a copy. */
const LEAST_DISTINCT_SHARE = 0.9;

/** Finds the parts, of one set of columns, whose rows are all in the others: a reshuffled sheet, an extract, a second format. */
export async function findCopies(database: Database, parts: Part[]): Promise<Map<Part, Skipped>> {
  const copies = new Map<Part, Skipped>();
  const [first] = parts;
  if (first === undefined || parts.length < 2) return copies;
  const ranked = parts.toSorted((a, b) => b.rows - a.rows);
  const hashes = ranked.map((part, rank) => {
    // Numbers are compared by value, so that 1.0 in one format matches 1 in another.
    const values = first.columns
      .map(({ name }) => `c${indexIn(part, name)}`)
      .map(
        (cell) =>
          `CASE WHEN strlen(${cell}) < 16 AND TRY_CAST(${cell} AS DOUBLE) IS NOT NULL THEN hash(TRY_CAST(${cell} AS DOUBLE)) ELSE hash(${cell}) END`,
      );
    return `SELECT ${rank} AS rank, hash([${values}]) AS hash FROM ${part.table}`;
  });
  const summaries = await textRows(
    database,
    `SELECT sum(hash) AS total, count(DISTINCT hash) AS different, count(*) FILTER (owner = rank) AS own, min(owner) AS original
     FROM (SELECT *, min(rank) OVER (PARTITION BY hash) AS owner FROM (${hashes.join(" UNION ALL ")})) GROUP BY rank ORDER BY rank`,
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
