import { basename, dirname } from "node:path";
import { stemOf, wordsOf } from "../names.ts";
import type { ReadRules } from "../options.ts";
import type { DataFile } from "../readers/reader.ts";
import { hashAll } from "./hashes.ts";

/** Finds the file that a cell refers to, as an index. `source` is the table file that the cell was read from. */
export type Resolver = (cell: string, source: string) => number | undefined;

/** For each file that has the name and the content of an earlier one, the path of that one. */
export async function findCopiedFiles(files: DataFile[]): Promise<Map<string, string>> {
  const alike = [...Map.groupBy(files, ({ name, bytes }) => `${bytes} ${basename(name)}`).values()];
  const copies = new Map<string, string>();
  const namesakes = alike.filter(({ length }) => length > 1).flat();
  await hashAll(namesakes);
  for (const [first, ...later] of Map.groupBy(namesakes, ({ name, sha256 }) => `${sha256} ${basename(name)}`).values())
    for (const { name } of later) copies.set(name, first?.name ?? "");
  return copies;
}

/**
 * Looks files up by path, by any tail of it, by name or by stem, in any letter case. Failing those, 7 is 0007.jpg, since
 * spreadsheets drop such zeros. A name that fits only a file and its `copies` means that file.
 */
export function resolverFor(paths: string[], { firstRules }: ReadRules = {}, copies?: Map<string, string>): Resolver {
  const index = new Map<string, number[]>();
  for (const [at, path] of paths.entries()) {
    const segments = path.normalize("NFC").toLowerCase().split("/");
    const tails = segments.map((_, start) => segments.slice(start).join("/"));
    const stems = tails.map((tail) => tail.replace(/\.\w+$/, ""));
    const unpadded = firstRules ? undefined : /^0+(\d+)$/.exec(stems.at(-1) ?? "")?.[1];
    // No cell's tail starts with a slash, so these keys hide no others.
    for (const key of new Set([...tails, ...stems, ...(unpadded ? [`/${unpadded}`] : [])])) {
      const known = index.get(key);
      if (known) known.push(at);
      else index.set(key, [at]);
    }
  }
  return (cell, source) => {
    const segments = cell
      .trim()
      .normalize("NFC")
      .toLowerCase()
      .split(/[\\/]+/);
    const keys = [...segments.map((_, start) => segments.slice(start).join("/")), `/${segments.join("/")}`];
    const matches = keys.map((key) => index.get(key)).find(Boolean) ?? [];
    if (matches.length <= 1) return matches[0];
    // train/metadata.jsonl means the 1.png beside it.
    const beside = `${dirname(source).replace(/^\.$/, "")}/${segments.join("/")}`.toLowerCase();
    const own = matches.filter(
      (at) => beside.endsWith(`/${paths[at]?.toLowerCase()}`) || beside === paths[at]?.toLowerCase(),
    );
    if (own.length === 1) return own[0];
    // train.csv and test.csv may both list 1.png, each meaning the one in its own folder.
    const hints = [...wordsOf(dirname(source)), ...wordsOf(stemOf(source))];
    const near = matches.filter((at) => wordsOf(dirname(paths[at] ?? "")).some((word) => hints.includes(word)));
    if (near.length === 1) return near[0];
    const left = near.length > 0 ? near : matches;
    const originals = new Set(left.map((at) => copies?.get(paths[at] ?? "") ?? paths[at]));
    return originals.size === 1 ? left[0] : undefined;
  };
}

/** How well a column's cells refer to files, from 0 (not at all) to 1. */
export function referenceScore(values: string[], sources: string[], resolve: Resolver): number {
  const cells = values.filter(Boolean);
  const found = values.map((cell, row) => resolve(cell, sources[row] ?? "")).filter((file) => file !== undefined);
  if (found.length === 0) return 0;
  // A column of classes 0 to 9 matches 0.png to 9.png by accident, so bare numbers must each name a file of their own.
  if (cells.every((cell) => /^\d+$/.test(cell))) {
    const share = new Set(found).size / cells.length;
    return share >= 0.8 ? 0.9 * share : 0;
  }
  return found.length >= cells.length / 2 || cells.every((cell) => /\.\w{2,4}$/.test(cell))
    ? found.length / cells.length
    : 0;
}
