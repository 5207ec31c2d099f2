import pLimit from "p-limit";
import { counted } from "../../runtime/figures.ts";
import { sum } from "../../runtime/statistics.ts";
import { openText, readText } from "../delimited/text.ts";
import { pastLimit } from "../limits.ts";
import { freeName } from "../names.ts";
import type { ReadContext } from "../readers/reader.ts";
import { cellColumns, type Staging } from "../staging.ts";
import type { Draft } from "../tables/draft.ts";
import { type Collection, folderOf } from "./collect.ts";
import { pairMasks } from "./masks.ts";
import { type FileColumn, pathColumns } from "./path-columns.ts";

/** A collection as rows, one for each of `paths`. */
export interface Examples {
  paths: string[];
  /** The path of an image or clip, or the text of a document. */
  content: FileColumn;
  mask?: FileColumn;
  /** What the paths say. */
  labels: FileColumn[];
  notes: string[];
}

async function readTexts(collection: Collection, { options, limits }: ReadContext): Promise<string[]> {
  if (sum(collection.files.map((file) => file.bytes)) > limits.inMemoryBytes) {
    throw pastLimit(`The text in ${folderOf(collection)}`, limits.inMemoryBytes, "bytes");
  }
  return pLimit(16).map(collection.files, async ({ name, path }) => {
    const text = await readText(await openText(path, name, options.encoding));
    return text.replaceAll("\r\n", "\n").trimEnd();
  });
}

/** One example for each file. */
export async function examplesOf(collection: Collection, cardText: string, context: ReadContext): Promise<Examples> {
  const { kind, files } = collection;
  const paths = files.map((file) => file.name);
  const values = kind === "text" ? await readTexts(collection, context) : paths;
  return { paths, content: { name: kind, type: kind, values }, labels: pathColumns(paths, cardText), notes: [] };
}

/** One example for each image and its mask, if the collection has masks. */
export function maskedExamplesOf({ kind, files }: Collection, cardText: string): Examples | undefined {
  const pairs = kind === "image" ? pairMasks(files) : undefined;
  if (pairs === undefined) return undefined;
  const paths = [...pairs.keys()].map((image) => image.name);
  const masks = [...pairs.values()].map((mask) => mask?.name ?? "");
  const paired = masks.filter(Boolean).length;
  const spare = files.length - paths.length - paired;
  const notes = [`Paired ${counted(paired, "image")} with masks by name.`];
  if (spare > 0) notes.push(`Left out ${counted(spare, "mask")} with no image.`);
  return {
    paths,
    content: { name: "image", type: "image", values: paths },
    mask: { name: "mask", type: "image", values: masks },
    labels: pathColumns(paths, cardText),
    notes,
  };
}

/** Stages columns of values as a draft's rows. `parts` gives the part that each row came from. */
export async function stageColumns(
  staging: Staging,
  columns: FileColumn[],
  parts: number[],
): Promise<Pick<Draft, "columns" | "from">> {
  const rows = parts.map((part, row) => [...columns.map((column) => column.values[row] ?? ""), String(part)]);
  const { table } = await staging.stageRows(rows, columns.length + 1);
  const names: string[] = [];
  for (const { name } of columns) names.push(freeName(name, names));
  return {
    columns: columns.map(({ origin, type }, index) => ({ name: names[index] ?? "", origin, type })),
    from: `(SELECT ${cellColumns(columns.length)}, c${columns.length}::INTEGER AS part, rowid AS position FROM ${table})`,
  };
}
