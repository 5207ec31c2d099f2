// Reads the files that may hold tables, less those that turn out to be recordings, one for each example.

import pLimit from "p-limit";
import { isOwnInputError } from "../runtime/errors.ts";
import { areNamedIn, findRecordings } from "./arrays/files.ts";
import type { IntakeEvent } from "./events.ts";
import type { Collection } from "./media/collect.ts";
import { pathColumns } from "./media/path-columns.ts";
import { extensionOf } from "./names.ts";
import { readsSince } from "./options.ts";
import { isConll } from "./readers/conll.ts";
import { readTables } from "./readers/index.ts";
import { type DataFile, type ReadContext, readsArrays, type Skipped } from "./readers/reader.ts";
import { withoutOtherFormats } from "./readers/series.ts";
import type { Part } from "./tables/draft.ts";
import { shelve } from "./tables/shelf.ts";
import { tidy } from "./tables/tidy.ts";
import { someHoldTexts } from "./texts/prose.ts";

const MOST_TABLES_BESIDE_EXAMPLES = 200;
const COMPANION = "It is one of very many beside examples in class folders. To read them, name their own folder.";

interface Settings {
  cardText: string;
  /** The examples that have been found among the dataset's other files. */
  collections: Collection[];
  signal?: AbortSignal;
  onEvent?: (event: IntakeEvent) => void;
}

export async function readParts(
  all: DataFile[],
  context: ReadContext,
  { cardText, collections, signal, onEvent }: Settings,
): Promise<{ parts: Part[]; skipped: Skipped[]; recordings: Collection[] }> {
  const { files, skipped } = readsArrays(context) ? withoutOtherFormats(all) : { files: all, skipped: [] };
  const found = readsArrays(context) ? await findRecordings(files, cardText, context) : undefined;
  // Examples in class folders need no table, so a log or a list beside them that cannot be read is no reason to stop.
  const areLabelled =
    readsSince(context.options, 3) &&
    collections.some(({ files }) => pathColumns(files, cardText).some(({ origin }) => origin === "folder-name"));
  const areNamed =
    readsSince(context.options, 3) &&
    !files.some(({ name }) => /\.(csv|tsv|jsonl?|xlsx?)$/i.test(name)) &&
    collections.some(({ files }) =>
      pathColumns(files, cardText, context.options).some(({ origin }) => origin === "file-name"),
    );
  // Nor is it beside tagged sentences, whose publishers add the bare tokens and the raw texts under like names.
  let hasTagged: boolean | undefined;
  async function isAside(file: DataFile): Promise<boolean> {
    hasTagged ??= readsSince(context.options, 3) && (await pLimit(16).map(files, isConll)).includes(true);
    return hasTagged && !(await isConll(file));
  }
  const { database } = context.staging;
  const reading = { ...context, files };
  const parts: Part[] = [];
  const faults = new Map<DataFile, unknown>();
  async function read(some: Iterable<DataFile>): Promise<void> {
    for (const file of some) {
      signal?.throwIfAborted();
      onEvent?.({ type: "file-reading", file: file.name, bytes: file.bytes });
      const tables = await readTables(file, reading).catch(async (error) => {
        if (!isOwnInputError(error)) throw error;
        const isHarmless = areLabelled || areNamed || found?.areLabelled || (await isAside(file));
        if (!isHarmless && !(readsSince(context.options, 3) && files.some(({ bytes }) => bytes > file.bytes)))
          throw error;
        if (!isHarmless) faults.set(file, error);
        return [{ file: file.name, reason: `${error.message} ${error.remedy}` }];
      });
      for (const table of tables) {
        if ("reason" in table) skipped.push(table);
        else parts.push(await shelve(database, await tidy(database, table, cardText), table, parts.length));
      }
    }
    // Nor is it beside a larger table of texts, where it is mostly a word list, a log or a small part of the data.
    const sizes = new Map(files.map(({ name, bytes }) => [name, bytes]));
    for (const [{ bytes }, fault] of faults) {
      const larger = parts.filter(({ file }) => (sizes.get(file) ?? 0) > bytes);
      if (!(await someHoldTexts(database, larger))) throw fault;
    }
  }

  const rest = files.filter((file) => !found?.files.has(file));
  const alike = [...Map.groupBy(areLabelled ? rest : [], ({ name }) => extensionOf(name)).values()];
  const companions = new Set(alike.filter(({ length }) => length > MOST_TABLES_BESIDE_EXAMPLES).flat());
  for (const { name } of companions) skipped.push({ file: name, reason: COMPANION });
  await read(rest.filter((file) => !companions.has(file)));
  if (!found) return { parts, skipped, recordings: [] };
  if (found.areLabelled || (await areNamedIn(parts, found.collection, context)))
    return { parts, skipped, recordings: [found.collection] };
  await read(found.files);
  const places = new Map(files.map(({ name }, at) => [name, at]));
  return {
    parts: parts.sort((a, b) => (places.get(a.file) ?? 0) - (places.get(b.file) ?? 0)),
    skipped,
    recordings: [],
  };
}
