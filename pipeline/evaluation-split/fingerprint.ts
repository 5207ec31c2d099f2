import { join } from "node:path";
import { isMediaKind } from "../../intake/media/kinds.ts";
import { readTables } from "../../intake/read-tables.ts";
import type { Column, Dataset, Table } from "../../intake/types.ts";
import { sha256, sha256File } from "../../runtime/files.ts";
import { type Database, identifier } from "../../runtime/sql.ts";
import type { Fingerprint } from "../factory/folder.ts";

const SKETCH_SIZE = 256;
/** Hashing more rows would slow a huge table down, and a copy still overlaps with this many. */
const MAX_HASHED_ROWS = 500_000;
const MAX_HASHED_FILES = 20_000;
/** Columns with fewer values look alike in unrelated tables. */
const LEAST_DISTINCT = 20;
/** One shared row can be chance; this share of the rows that both sketches cover cannot. */
const SHARED_ROW_SHARE = 0.02;

type TableFingerprint = Fingerprint["tables"][number];

const shortHash = (hex: string) => hex.slice(0, 16);

function isCounter({ type, distinct, min, max }: Column, rows: number): boolean {
  return type === "integer" && distinct === rows && Number(max) - Number(min) + 1 === rows;
}

async function rowHashes(database: Database, dataset: Dataset, table: Table, columns: Column[]): Promise<string[]> {
  const from = `source.${identifier(table.name)}`;
  const media = columns.find(({ type }) => isMediaKind(type));
  if (media) {
    const path = identifier(media.name);
    const files = await database.rows(
      `SELECT ${path} AS path FROM ${from} WHERE ${path} IS NOT NULL LIMIT ${MAX_HASHED_FILES}`,
    );
    const hashes = new Set<string>();
    for (const file of files) hashes.add(shortHash(await sha256File(join(dataset.root, String(file.path)))));
    return [...hashes].sort().slice(0, SKETCH_SIZE);
  }
  if (columns.length === 0) return [];
  const cells = columns.map(({ name }) => `coalesce(${identifier(name)}::VARCHAR, '')`).join(", ");
  const rows = await database.rows(`
    WITH head AS MATERIALIZED (FROM ${from} LIMIT ${MAX_HASHED_ROWS})
    SELECT DISTINCT md5(array_to_string(list_sort([${cells}]), chr(31)))[:16] AS hash
    FROM head ORDER BY hash LIMIT ${SKETCH_SIZE}`);
  return rows.map(({ hash }) => String(hash));
}

export function fingerprintOf(dataset: Dataset): Promise<Fingerprint> {
  return readTables(dataset, async (database) => {
    const tables: TableFingerprint[] = [];
    for (const table of dataset.tables) {
      const cells = table.columns.filter(({ origin }) => !origin);
      const content = cells.filter((column) => !isCounter(column, table.rows));
      const varied = content.filter(({ distinct, min }) => distinct >= LEAST_DISTINCT && min !== null);
      const profile = ({ missing, distinct, min, max, top }: Column) => [table.rows, missing, distinct, min, max, top];
      const columns = varied.map((column) => shortHash(sha256(JSON.stringify(profile(column)))));
      tables.push({ rows: await rowHashes(database, dataset, table, content), columns });
      // A copy may keep the row numbers, so that they no longer count its rows, or may lose or renumber them.
      if (content.length < cells.length)
        tables.push({ rows: await rowHashes(database, dataset, table, cells), columns: [] });
    }
    return { format: 1, files: dataset.files.map((file) => file.sha256), tables };
  });
}

function sharesRows(first: string[], second: string[]): boolean {
  // A full sketch says nothing about hashes past its last, so both are cut where the first full one ends.
  const [end = "~"] = [first, second].flatMap((rows) => (rows.length === SKETCH_SIZE ? rows.slice(-1) : [])).sort();
  const [a, b] = [new Set(first.filter((hash) => hash <= end)), new Set(second.filter((hash) => hash <= end))];
  const shared = a.intersection(b).size;
  const fewer = Math.min(a.size, b.size);
  return shared > 0 && shared >= Math.min(fewer, Math.max(2, fewer * SHARED_ROW_SHARE));
}

function sharesColumns(first: string[], second: string[]): boolean {
  const shared = new Set(first).intersection(new Set(second)).size;
  return shared > 0 && shared * 2 >= Math.min(first.length, second.length);
}

export function sharesData(first: Fingerprint, second: Fingerprint): boolean {
  return (
    first.files.some((file) => second.files.includes(file)) ||
    first.tables.some((a) =>
      second.tables.some((b) => sharesRows(a.rows, b.rows) || sharesColumns(a.columns, b.columns)),
    )
  );
}
