import { dirname } from "node:path";
import { HeldoutError } from "../../runtime/errors.ts";
import { sniff } from "../delimited/lines.ts";
import { firstBytes, isBinary, openText } from "../delimited/text.ts";
import { depthOf, extensionOf } from "../names.ts";
import { type ReadRules, readsSince } from "../options.ts";
import { whyNotTable } from "../readers/delimited.ts";
import { hasOwnFormat } from "../readers/index.ts";
import { type DataFile, type Skipped, START_BYTES } from "../readers/reader.ts";
import { findAlteredCopies } from "./altered.ts";
import { kindsReadBy, MEDIA, type MediaKind } from "./kinds.ts";
import type { MediaFile } from "./path-columns.ts";
import { findSets } from "./sets.ts";
import { findSidecars, type Sidecars } from "./sidecars.ts";

/** Files of one kind, each of which is one example. */
export interface Collection {
  kind: MediaKind | "text";
  files: MediaFile[];
  sidecars?: Sidecars[];
  notes?: string[];
  /** Set where the dataset has other collections of its kind. */
  isOneOfSeveral?: boolean;
}

const TEXT_EXTENSIONS = /^(txt|text|eml|\d*)$/;
const ONLY_NUMBERS = /^[\d\s.,;eE+-]+$/;
/** Fewer files than this are illustrations or notes. */
const LEAST_FILES = 4;
const FILES_TRIED = 8;
const ALTERED = "By its name or the card, it is an augmented copy of another example.";

/** The folder that holds all the files, ending in a slash. */
export function folderOf({ files }: { files: DataFile[] }): string {
  let folder = files[0]?.name.replace(/[^/]*$/, "") ?? "";
  while (!files.every((file) => file.name.startsWith(folder))) folder = folder.replace(/[^/]*\/$/, "");
  return folder || "./";
}

/**
 * Drops files that are not examples, such as a plot or a word list: they lie nearer the root, in a folder with few
 * files.
 */
export function withoutStrays(files: DataFile[]): DataFile[] {
  const folders = Map.groupBy(files, (file) => dirname(file.name));
  const usualDepth = files.map(depthOf).sort((a, b) => a - b)[files.length >> 1] ?? 0;
  const isStray = (file: DataFile) =>
    depthOf(file) < usualDepth &&
    (folders.get(dirname(file.name))?.length ?? 0) < Math.max(LEAST_FILES, Math.min(10, files.length / 10));
  return files.filter((file) => !isStray(file));
}

/** Whether text files are documents, rather than shards of a table. */
async function areDocuments(files: DataFile[], options: ReadRules): Promise<boolean> {
  const step = Math.ceil(files.length / FILES_TRIED);
  const verdicts = await Promise.all(
    files
      .filter((_, index) => index % step === 0)
      .map(async ({ name, path }) => {
        const start = await firstBytes(path, START_BYTES);
        if (isBinary(start) || (!options.firstRules && hasOwnFormat(name, start, options))) return false;
        if (readsSince(options, 3) && ONLY_NUMBERS.test(start.toString())) return false;
        try {
          const file = await sniff(await openText(path, name, options.encoding), { header: false });
          return file === undefined || whyNotTable(file) !== undefined;
        } catch (error) {
          if (error instanceof HeldoutError) return true;
          throw error;
        }
      }),
  );
  return verdicts.filter(Boolean).length > verdicts.length / 2;
}

/** Sorts a dataset's files into collections of examples and files that may hold tables. */
export async function collectMedia(
  files: DataFile[],
  options: ReadRules,
  { withSidecars = false, cardText = "" } = {},
): Promise<{ collections: Collection[]; others: DataFile[]; skipped: Skipped[] }> {
  const media = kindsReadBy(options.version);
  const byKind = Map.groupBy(files, ({ name }) => {
    const extension = extensionOf(name);
    return TEXT_EXTENSIONS.test(extension) ? "text" : media.find((kind) => MEDIA[kind].extensions?.test(extension));
  });
  const collections: Collection[] = [];
  const skipped: Skipped[] = [];
  const taken = new Set<DataFile>();
  // Texts come last, since those that belong to an image or a clip are no examples themselves.
  for (const kind of [...media, "text"] as const) {
    const candidates = (byKind.get(kind) ?? []).filter((file) => !taken.has(file));
    const filled = withoutStrays(candidates.filter((file) => file.bytes > 0));
    const altered =
      readsSince(options, 3) && kind !== "text" ? findAlteredCopies(filled, cardText) : new Set<DataFile>();
    const originals = filled.filter((file) => !altered.has(file));
    const { sets, skipped: apart } = readsSince(options, 3)
      ? await findSets(originals)
      : { sets: [originals], skipped: [] };
    for (const examples of sets) {
      if (examples.length < LEAST_FILES || (kind === "text" && !(await areDocuments(examples, options)))) continue;
      const rest = withSidecars && kind !== "text" ? files.filter((file) => !taken.has(file)) : [];
      const found = findSidecars(examples, rest);
      collections.push({ kind, files: examples, sidecars: found.sidecars, isOneOfSeveral: sets.length > 1 });
      for (const file of [...examples, ...found.taken]) taken.add(file);
      for (const orphan of found.skipped) skipped.push(orphan);
    }
    const reasons = new Map(apart.map(({ file, reason }) => [file, reason]));
    for (const file of kind === "text" ? [] : candidates.filter((candidate) => !taken.has(candidate))) {
      taken.add(file);
      const reason = altered.has(file)
        ? ALTERED
        : (reasons.get(file.name) ?? `It is not one of a set of ${kind} files.`);
      skipped.push({ file: file.name, reason: file.bytes === 0 ? "It is empty." : reason });
    }
  }
  const kinds = [...byKind.keys()];
  collections.sort((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind));
  return { collections, others: files.filter((file) => !taken.has(file)), skipped };
}
