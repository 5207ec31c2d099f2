import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { readJson, writeJson } from "../runtime/files.ts";
import { usageSchema } from "../runtime/model/usage.ts";
import type { SearchOptions } from "./options.ts";

const RESULT_FORMAT = 1;

/** What a finished run folder holds for its user. */
export const RESULT_FILES = { submission: "submission.csv", solution: "solution.py", result: "result.json" } as const;

const solutionSchema = z.object({
  /** On the task's private answers. Null, with a `reason`, where no node gave a valid submission. */
  score: z.number().nullable(),
  reward: z.number().nullable(),
  /** The winner's score on the fold. */
  validationScore: z.number().nullable(),
  /** Paths: absolute in memory, and relative to the run folder on disk, so that the folder can be moved. */
  submission: z.string().nullable(),
  solution: z.string().nullable(),
  /** The node that gave the submission, and whether it had all the training rows when it did. */
  winner: z.object({ index: z.number(), refitted: z.boolean() }).nullable(),
  nodes: z.number(),
  modelCalls: z.number(),
  usage: usageSchema,
  /** How many nodes ended in each outcome. */
  outcomes: z.record(z.string(), z.number()),
  executionSeconds: z.number(),
  /** False if any script ran without a sandbox. */
  confined: z.boolean(),
  reason: z.string().nullable(),
});
export type Solution = z.infer<typeof solutionSchema>;

const resultSchema = solutionSchema.extend({
  format: z.literal(RESULT_FORMAT),
  steps: z.number(),
  timeLimitSeconds: z.number().nullable(),
});

export async function saveSolution(solution: Solution, options: SearchOptions): Promise<Solution> {
  const { folder, steps, timeLimitSeconds = null } = options;
  const result = { format: RESULT_FORMAT, steps, timeLimitSeconds, ...solution };
  await writeJson(resolve(folder, RESULT_FILES.result), result);
  return locate(solution, folder);
}

/** The folder's solution, if its files are still there and the options ask for no more steps or time than it had. */
export async function finishedSolution(options: SearchOptions): Promise<Solution | undefined> {
  const path = resolve(options.folder, RESULT_FILES.result);
  if (!existsSync(path)) return undefined;
  const { format: _, steps, timeLimitSeconds, ...stored } = await readJson(path, resultSchema);
  if (options.steps > steps || (options.timeLimitSeconds ?? Infinity) > (timeLimitSeconds ?? Infinity))
    return undefined;
  const solution = locate(stored, options.folder);
  return [solution.submission, solution.solution].every((file) => file === null || existsSync(file))
    ? solution
    : undefined;
}

function locate(solution: Solution, folder: string): Solution {
  const absolute = (file: string | null) => (file === null ? null : resolve(folder, file));
  return { ...solution, submission: absolute(solution.submission), solution: absolute(solution.solution) };
}
