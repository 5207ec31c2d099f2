import { type HeldoutError, inputError } from "../runtime/errors.ts";

const MB = 1_000_000;

export interface Limits {
  /** All of a dataset's files together. */
  datasetBytes: number;
  files: number;
  columns: number;
  /** A workbook, a JSON document or a folder of texts, each of which is held in memory whole. */
  inMemoryBytes: number;
  /** An Arrow or NumPy file, which is held in memory as compactly as it is stored, once decompressed. */
  arrayBytes: number;
  /** All that a dataset's archives unpack to. */
  unpackedBytes: number;
  /** How many times its own size an archive may unpack to, once past `unpackedBytesUnchecked`. */
  expansion: number;
  unpackedBytesUnchecked: number;
  /** Archives within archives. */
  archiveDepth: number;
}

export const LIMITS: Limits = {
  datasetBytes: 20_000 * MB,
  files: 500_000,
  columns: 2_000,
  inMemoryBytes: 250 * MB,
  arrayBytes: 1_000 * MB,
  unpackedBytes: 20_000 * MB,
  expansion: 200,
  unpackedBytesUnchecked: 100 * MB,
  archiveDepth: 3,
};

export const MAX_ROW_BYTES = 4 * MB;

/** `row` says which, as far as that is known. */
export function rowTooLong(row: string, cause?: unknown): HeldoutError {
  return inputError(
    "too-many-bytes",
    `${row} is past the limit of ${MAX_ROW_BYTES / MB} MB for one row.`,
    "Shorten or remove its longest cells. Keep images, audio and long texts in files of their own, and name those in the table.",
    cause,
  );
}

export function pastLimit(
  subject: string,
  limit: number,
  unit: "bytes" | "files" | "columns" | "levels",
): HeldoutError {
  const amount = unit === "bytes" && limit >= MB ? `${Math.round(limit / MB)} MB` : `${limit} ${unit}`;
  return inputError(
    `too-many-${unit}`,
    `${subject} is past the limit of ${amount}.`,
    "Give heldout a smaller part of the data.",
  );
}

export function checkWidth(source: string, width: number, limits: Limits): void {
  if (width > limits.columns) throw pastLimit(`${source}, with ${width} columns,`, limits.columns, "columns");
}
