import pLimit from "p-limit";
import { openText, readText } from "../delimited/text.ts";
import { pastLimit } from "../limits.ts";
import { freeName } from "../names.ts";
import type { ReadContext } from "../readers/reader.ts";
import { cellColumns, type Staging, textRows } from "../staging.ts";
import type { Draft } from "../tables/draft.ts";
import { counted, listed, quoted } from "../wording.ts";
import type { Collection } from "./collect.ts";
import { pairMasks } from "./masks.ts";
import { type FileColumn, pathColumns, saySame } from "./path-columns.ts";
import { type Resolver, referenceScore, resolverFor } from "./references.ts";

/** A collection as rows: the path of each example, its content, and what its path says. */
interface Examples {
  paths: string[];
  content: FileColumn[];
  labels: FileColumn[];
  notes: string[];
}

const ROWS_TRIED = 500;
const TABLE_NAMES = { image: "images", audio: "clips", text: "texts" };

/** The folder that holds all the files, ending in a slash. */
export function folderOf({ files }: Collection): string {
  let folder = files[0]?.name.replace(/[^/]*$/, "") ?? "";
  while (!files.every((file) => file.name.startsWith(folder))) folder = folder.replace(/[^/]*\/$/, "");
  return folder || "./";
}

async function readTexts(collection: Collection, { options, limits }: ReadContext): Promise<string[]> {
  if (collection.files.reduce((bytes, file) => bytes + file.bytes, 0) > limits.inMemoryBytes) {
    throw pastLimit(`The text in ${folderOf(collection)}`, limits.inMemoryBytes, "bytes");
  }
  return pLimit(16).map(collection.files, async ({ name, path }) =>
    (await readText(await openText(path, name, options.encoding))).replace(/\r\n/g, "\n").trimEnd(),
  );
}

async function examplesOf(collection: Collection, cardText: string, context: ReadContext): Promise<Examples> {
  const { kind, files } = collection;
  const pairs = kind === "image" ? pairMasks(files) : undefined;
  const paths = (pairs ? [...pairs.keys()] : files).map((file) => file.name);
  const content: FileColumn[] = [
    { name: kind, type: kind, values: kind === "text" ? await readTexts(collection, context) : paths },
  ];
  const notes: string[] = [];
  if (pairs) {
    const masks = [...pairs.values()].map((mask) => mask?.name ?? "");
    content.push({ name: "mask", type: "image", values: masks });
    const paired = masks.filter(Boolean).length;
    const spare = files.length - paths.length - paired;
    notes.push(
      `Paired ${counted(paired, "image")} with masks by name.${spare > 0 ? ` Left out ${counted(spare, "mask")} with no image.` : ""}`,
    );
  }
  return { paths, content, labels: pathColumns(paths, cardText), notes };
}

/** Stages columns of values as a draft's rows. */
async function restage(
  staging: Staging,
  columns: FileColumn[],
  parts: string[],
): Promise<Pick<Draft, "columns" | "from">> {
  const rows = parts.map((part, row) => [...columns.map((column) => column.values[row] ?? ""), part]);
  const { table } = await staging.stageRows(rows, columns.length + 1);
  const names: string[] = [];
  for (const { name } of columns) names.push(freeName(name, names));
  return {
    columns: columns.map(({ origin, type }, index) => ({ name: names[index] ?? "", origin, type })),
    from: `(SELECT ${cellColumns(columns.length)}, c${columns.length}::INTEGER AS part, rowid AS position FROM ${table})`,
  };
}

function sourcesOf(draft: Draft, rows: string[][]): string[] {
  return rows.map((row) => draft.parts[Number(row.at(-1))]?.file ?? "");
}

/** The columns of a table that refer to the files. Several may name files outright, but only one by stem. */
async function referringColumns(draft: Draft, resolve: Resolver, staging: Staging): Promise<number[]> {
  const rows = await textRows(staging.database, `SELECT * EXCLUDE (position) FROM ${draft.from} LIMIT ${ROWS_TRIED}`);
  const sources = sourcesOf(draft, rows);
  const scored = draft.columns
    .map((column, index) => {
      const cells = rows.map((row, at) => ({ cell: row[index] ?? "", source: sources[at] ?? "" }));
      return {
        index,
        score: column.type ? 0 : referenceScore(cells, resolve),
        isName: cells.some(({ cell }) => /\.[a-z]\w{1,3}$/i.test(cell)),
      };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);
  const names = scored.filter(({ isName }) => isName);
  return (names.length > 0 ? names : scored.slice(0, 1)).map(({ index }) => index).sort((a, b) => a - b);
}

async function join(
  draft: Draft,
  referring: number[],
  examples: Examples,
  resolve: Resolver,
  staging: Staging,
): Promise<Draft> {
  const rows = await textRows(staging.database, `SELECT * EXCLUDE (position) FROM ${draft.from}`);
  const sources = sourcesOf(draft, rows);
  const columns: FileColumn[] = draft.columns.map((column, index) => ({
    ...column,
    values: rows.map((row) => row[index] ?? ""),
  }));
  const notes = [...draft.notes, ...examples.notes];
  const used = new Set<number | undefined>();
  for (const [turn, index] of referring.entries()) {
    const { name, values: cells } = columns[index] ?? { name: "", values: [] };
    const files = cells.map((cell, row) => resolve(cell, sources[row] ?? ""));
    const pick = (column: FileColumn) => ({ ...column, values: files.map((file) => column.values[file ?? -1] ?? "") });
    const [main, ...masks] = examples.content.map(pick);
    if (main === undefined) continue;
    // A file's name gives way to its path. An id may be a key of other tables, so it stays.
    const isReplaced = main.type !== "text" && cells.some((cell) => /\.[a-z]\w{1,3}$/i.test(cell));
    if (isReplaced) columns[index] = { ...main, name };
    else columns.push(main);
    notes.push(
      isReplaced
        ? `Replaced each name in ${quoted(name)} with the file's path.`
        : `Added the ${main.name} file that ${quoted(name)} names.`,
    );
    const lost = cells.filter((cell, row) => cell !== "" && files[row] === undefined);
    if (lost.length > 0)
      notes.push(
        `No single file matches ${counted(lost.length, "value")} of ${quoted(name)}: ${listed(lost.map(quoted), 3)}.`,
      );
    for (const file of files) used.add(file);
    if (turn > 0) continue;
    const isNews = (label: FileColumn) =>
      label.origin === "folder-name" &&
      new Set(label.values.filter(Boolean)).size > 1 &&
      !columns.some((column) =>
        saySame(
          column.values.filter((_, row) => label.values[row]),
          label.values.filter(Boolean),
        ),
      );
    columns.push(
      ...masks,
      ...(referring.length > 1
        ? []
        : examples.labels
            .map(pick)
            .filter(isNews)
            .map((label) => ({ ...label, name: label.name.replace(/^label$/, "folder") }))),
    );
  }
  const unused = examples.paths.filter((_, file) => !used.has(file));
  if (unused.length > 0) notes.push(`No row refers to ${counted(unused.length, "file")}: ${listed(unused, 3)}.`);
  return {
    ...draft,
    ...(await restage(
      staging,
      columns,
      rows.map((row) => row.at(-1) ?? "0"),
    )),
    notes,
  };
}

/** Joins a collection to the tables that refer to its files or, if none does, makes it a table of its own. */
export async function attachMedia(
  drafts: Draft[],
  collection: Collection,
  cardText: string,
  context: ReadContext,
): Promise<Draft[]> {
  const { staging } = context;
  const examples = await examplesOf(collection, cardText, context);
  const resolve = resolverFor(examples.paths);
  const folder = folderOf(collection);
  const result: Draft[] = [];
  for (const draft of drafts) {
    const referring = await referringColumns(draft, resolve, staging);
    result.push(
      referring.length === 0
        ? draft
        : { ...(await join(draft, referring, examples, resolve, staging)), sources: [...draft.sources, folder] },
    );
  }
  if (result.some((draft) => !drafts.includes(draft))) return result;
  const staged = await restage(
    staging,
    [...examples.content, ...examples.labels],
    examples.paths.map(() => "0"),
  );
  const notes = [`Made one row for each ${collection.kind} file.`, ...examples.notes];
  return [
    ...result,
    { ...staged, name: TABLE_NAMES[collection.kind], header: "file", sources: [folder], parts: [], notes },
  ];
}
