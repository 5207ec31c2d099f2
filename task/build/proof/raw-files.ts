import { readFile, realpath, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import type { Table } from "../../../intake/types.ts";
import { isWithin, listFiles, writeAtomic } from "../../../runtime/files.ts";
import { linkFile } from "../../split/stage.ts";
import type { Cells } from "./change.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** Reads and writes every byte as it is, whatever the file's encoding. */
const BYTES = "latin1";

interface Delimited {
  delimiter: string;
  header: string[][];
  rows: string[][];
}

/** A copy of a script's `raw/`, in which one table's file at a time holds changed cells. */
export interface RawFiles {
  folder: string;
  /** A file that cannot be changed in step with its table is taken away, so that no script reads the true labels. */
  change(cells: Cells, swaps: { row: number; donor: number }[]): Promise<void>;
}

export async function mirrorRawFiles(original: string, folder: string): Promise<RawFiles> {
  const files = new Set(await listFiles(original));
  const root = await realpath(original);
  const restore = async (file: string) => {
    await rm(join(folder, file), { force: true });
    const path = await realpath(join(original, file)).catch(() => undefined);
    if (path && isWithin(path, root) && (await stat(path)).isFile()) await linkFile(path, join(folder, file));
  };
  for (const file of files) await restore(file);
  let current: { table: Table; sources: string[]; text?: Delimited } | undefined;
  return {
    folder,
    async change({ table, columns }, swaps) {
      if (current?.table !== table) {
        for (const file of current?.sources ?? []) await restore(file);
        const sources = [...files].filter((file) => table.sources.some((name) => `${name}#`.startsWith(`${file}#`)));
        const [only] = sources.length === 1 ? sources : [];
        current = { table, sources, text: only ? await readAsTable(join(original, only), table) : undefined };
      }
      for (const file of current.sources) await rm(join(folder, file), { force: true });
      if (!current.text) return;
      const places = columns.map((name) => table.columns.findIndex((column) => column.name === name));
      const { delimiter, header, rows } = current.text;
      const donors = new Map(swaps.map(({ row, donor }) => [row, rows[donor]]));
      const changed = rows.flatMap((row, at) => {
        const donor = donors.get(at);
        if (!donor) return [row];
        return places.length === 0
          ? [row, row]
          : [row.map((cell, place) => (places.includes(place) ? donor[place] : cell))];
      });
      const text = stringify([...header, ...changed], { delimiter });
      await writeAtomic(join(folder, current.sources[0] as string), Buffer.from(text, BYTES));
    },
  };
}

/** The file's cells, if it is delimited text with the same rows and columns as the table. */
async function readAsTable(path: string, table: Table): Promise<Delimited | undefined> {
  const text = await readFile(path, BYTES);
  const headerRows = table.header === "file" ? 1 : 0;
  for (const delimiter of DELIMITERS) {
    const records = parseIfPossible(text, delimiter);
    if (records.length !== table.rows + headerRows || records[0]?.length !== table.columns.length) continue;
    return { delimiter, header: records.slice(0, headerRows), rows: records.slice(headerRows) };
  }
  return undefined;
}

function parseIfPossible(text: string, delimiter: string): string[][] {
  try {
    return parse(text, { delimiter, skip_empty_lines: true });
  } catch {
    return [];
  }
}
