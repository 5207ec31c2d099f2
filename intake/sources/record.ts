import { join } from "node:path";
import { z } from "zod";
import { readJsonIfPresent, writeJson } from "../../runtime/files.ts";
import { originSchema } from "../types.ts";

/** Hidden, so that it is never taken for data. */
const RECORD_FILE = ".heldout-origin.json";

/** What a hub says of a dataset. It counts for more than a card among the files. */
const descriptionSchema = z.object({
  text: z.string(),
  title: z.string().optional(),
  licence: z.string().optional(),
  /** Gets the credit if the text gives it to nobody. */
  publisher: z.string(),
  /** For each column of class numbers, the classes' names. */
  classes: z.array(z.tuple([z.string(), z.array(z.string())])).optional(),
});
export type Description = z.infer<typeof descriptionSchema>;

const recordSchema = z.object({
  format: z.literal(1),
  name: z.string(),
  origin: originSchema,
  description: descriptionSchema.optional(),
  /** The files that were not downloaded. */
  skipped: z.array(z.object({ file: z.string(), reason: z.string() })),
  /** The folder as it was when the download ended. */
  size: z.object({ files: z.number(), bytes: z.number() }),
});

/** Lies in a downloaded dataset's folder, so that the folder's path is all that a rebuild or a worker needs. */
export type DownloadRecord = z.infer<typeof recordSchema>;

export function readRecord(folder: string): Promise<DownloadRecord | undefined> {
  return readJsonIfPresent(join(folder, RECORD_FILE), recordSchema);
}

export function writeRecord(folder: string, record: DownloadRecord): Promise<void> {
  return writeJson(join(folder, RECORD_FILE), record);
}
