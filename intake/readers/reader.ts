import type { Limits } from "../limits.ts";
import type { MediaStore } from "../media/embedded.ts";
import { kindsReadBy, type MediaKind } from "../media/kinds.ts";
import type { ReadRules } from "../options.ts";
import type { Staged, Staging } from "../staging.ts";

export interface DataFile {
  /** Relative to the dataset's root. */
  name: string;
  path: string;
  bytes: number;
  /** Set once `hashAll` has read it. */
  sha256?: string;
}

export interface Skipped {
  file: string;
  reason: string;
}

/** One table of a file, as text. */
export interface RawTable extends Staged {
  file: string;
  /** The sheet, JSON key or table, where a file holds several tables. */
  section?: string;
  names: string[] | undefined;
  /** Set for delimited text. In other formats numbers are stored as numbers, so a point is a decimal point. */
  delimiter?: string;
  notes: string[];
  /** For a format that gives every file the same columns: only the files of one family are parts of one table. */
  family?: string;
  /** By column, where the format tells that it holds media, or labels to keep as they are. */
  types?: ("text" | MediaKind | undefined)[];
  /** For each column of class numbers, the classes' names. */
  classes?: Map<string, string[]>;
  /** The line of the file where a column first holds a value, for formats that have lines. */
  lineOf?(column: number, value: string): Promise<number | undefined>;
}

export interface ReadContext {
  staging: Staging;
  options: ReadRules;
  /** All the files that are being read for tables. */
  files?: DataFile[];
  limits: Limits;
  /** Without it, media inside a table are left out, and numbers are never read as arrays. */
  media?: MediaStore;
}

/** How many of a file's first bytes are shown to the readers. */
export const START_BYTES = 16_384;

export interface Reader {
  /** Judges by the lower-case extension and the first bytes, and seldom by the whole name. */
  accepts(extension: string, start: Buffer, name?: string): boolean;
  read(file: DataFile, context: ReadContext, start: Buffer): Promise<(RawTable | Skipped)[]>;
}

export function sourceOf({ file, section }: Pick<RawTable, "file" | "section">): string {
  return section === undefined ? file : `${file}#${section}`;
}

/** Whether signals and other arrays become files, one for each example. */
export function readsArrays<Context extends ReadContext>(context: Context): context is Context & { media: MediaStore } {
  return context.media !== undefined && kindsReadBy(context.options.version).includes("array");
}
