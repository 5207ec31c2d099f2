import { join } from "node:path";
import { readRecords } from "../intake/delimited/records.ts";
import { type Grader, openGrader } from "../task/grade.ts";
import type { Scoring } from "../task/schema.ts";

/** The rows that a script must predict, and a check of its submission that needs no answers. */
export type TestRows = Pick<Grader, "ids" | "read">;

export function openTestRows(input: string, scoring: Scoring): Promise<TestRows> {
  return openGrader(scoring, join(input, "sample_submission.csv"));
}

export async function countRows(path: string): Promise<number> {
  return (await readRecords(path)).rows.length;
}
