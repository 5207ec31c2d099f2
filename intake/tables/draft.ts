import type { MediaKind } from "../media/kinds.ts";
import { type RawTable, sourceOf } from "../readers/reader.ts";
import type { Column, Table } from "../types.ts";

export interface DraftColumn {
  name: string;
  origin?: Column["origin"];
  /** Set where the type is known, and the text is to be kept exactly. */
  type?: "text" | MediaKind;
  channels?: Column["channels"];
}

/** A table whose rows and names are settled, and whose cells are still text. */
export interface Draft extends Pick<Table, "name" | "header" | "sources" | "notes"> {
  columns: DraftColumn[];
  /** SQL for the rows: `c0`, `c1` and so on, then `part` (an index into `parts`) and `position` within the part. */
  from: string;
  parts: Part[];
}

/** One file's or sheet's table, tidied and with its columns named. Several parts may be stacked into one draft. */
export interface Part
  extends Pick<RawTable, "file" | "section" | "table" | "delimiter" | "notes" | "classes" | "lineOf" | "family"> {
  header: Table["header"];
  rows: number;
  /** A second file, whose columns were put beside these. */
  companion?: string;
  /** The side that its rows are on, where its path does not say. It decides between train/1.png and test/1.png. */
  side?: "train" | "test";
  /** Its path without what has become columns, or tells nothing. It gives the table's name and the partition. */
  alias?: string;
  /** Where it lies. Where each folder has its own training and test files, as a repository's configs do, only those pair up. */
  folder?: string;
  /** What its path says about all its rows. */
  fromPath?: { name: string; origin: Column["origin"]; value: string }[];
  /** Set where it is one of many files that make a table, whatever they are called. */
  isShard?: boolean;
  /** `index` is the column's place in the staged table. */
  columns: { name: string; index: number; type?: DraftColumn["type"] }[];
}

/** Header spellings that differ only in case or spacing name the same column. */
export function columnKey(name: string): string {
  return name.toLowerCase().replace(/[\s_]+/g, " ");
}

/** The same for parts with the same columns, in any order. */
export function shapeKeyOf(part: Part): string {
  return JSON.stringify(part.columns.map(({ name }) => columnKey(name)).sort());
}

/** Where a part keeps the column of this name. */
export function indexIn(part: Part, name: string): number | undefined {
  const same = part.columns.find((column) => column.name === name);
  return (same ?? part.columns.find((column) => columnKey(column.name) === columnKey(name)))?.index;
}

/** Where a user will find a value: the line of a text file or sheet, or else the file. */
export async function placeOf(draft: Draft, partIndex: number, column: string, value: string): Promise<string> {
  const part = draft.parts[partIndex];
  if (part === undefined) return draft.sources.join(", ");
  const line = await part.lineOf?.(indexIn(part, column) ?? -1, value);
  return line === undefined ? sourceOf(part) : `${sourceOf(part)}, line ${line}`;
}
