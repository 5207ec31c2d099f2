import { stringify } from "csv-stringify/sync";
import { writeAtomic } from "../runtime/files.ts";
import type { Scoring } from "./schema.ts";

/** Writes predictions (row, then submission column) that are aligned to `ids`. */
export function writeSubmission(path: string, scoring: Scoring, ids: string[], predictions: string[][]): Promise<void> {
  const rows = ids.map((id, row) => [id, ...(predictions[row] ?? [])]);
  return writeAtomic(path, stringify([[scoring.idColumn, ...scoring.submissionColumns], ...rows]));
}
