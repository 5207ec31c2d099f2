import type { Limits } from "../limits.ts";
import type { MediaStore } from "../media/embedded.ts";
import type { Staged, Staging } from "../staging.ts";
import type { IntakeOptions } from "../types.ts";

export interface DataFile {
  /** Relative to the dataset's root. */
  name: string;
  path: string;
  bytes: number;
}

export interface Skipped {
  file: string;
  reason: string;
}

/** One table of a file, as text. */
export interface RawTable extends Staged {
  file: string;
  /** The sheet or JSON key, where a file holds several tables. */
  section?: string;
  names: string[] | undefined;
  /** Set for delimited text. In other formats numbers are stored as numbers, so a point is a decimal point. */
  delimiter?: string;
  notes: string[];
  /** By column, where the format tells that it holds images or audio. */
  types?: ("image" | "audio" | undefined)[];
  /** For each column of class numbers, the classes' names. */
  classes?: Map<string, string[]>;
  /** The line of the file where a column first holds a value, for formats that have lines. */
  lineOf?(column: number, value: string): Promise<number | undefined>;
}

export interface ReadContext {
  staging: Staging;
  options: IntakeOptions;
  limits: Limits;
  /** Without it, images and audio inside a table are left out. */
  media?: MediaStore;
}

export interface Reader {
  /** Judges by the lower-case extension and the first bytes. */
  accepts(extension: string, start: Buffer): boolean;
  read(file: DataFile, context: ReadContext): Promise<(RawTable | Skipped)[]>;
}

export function sourceOf({ file, section }: Pick<RawTable, "file" | "section">): string {
  return section === undefined ? file : `${file}#${section}`;
}
