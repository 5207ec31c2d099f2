import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { readJson, writeJson } from "../../runtime/files.ts";
import { hardwareSchema } from "../../runtime/hardware.ts";
import { usageSchema } from "../../runtime/model/usage.ts";
import type { SearchOptions } from "../options.ts";
import { factsSchema } from "../search/node.ts";

const RESULT_FORMAT = 1;

/** What a finished run folder holds for its user. */
export const RESULT_FILES = {
  submission: "submission.csv",
  solution: "solution.py",
  report: "report.md",
  result: "result.json",
  /** Names the task and its metric, for whoever opens the folder before there is a result. */
  about: "about.json",
} as const;

const solutionSchema = z.object({
  /** On the task's private answers. Null, with a `reason`, where no node gave a valid submission or there are no answers. */
  score: z.number().nullable(),
  reward: z.number().nullable(),
  /** False where there are no answers to grade a submission on. */
  graded: z.literal(false).optional(),
  /** The winner's score on the folds. An ensemble's is from rows that did not choose it. */
  validationScore: z.number().nullable(),
  /** Set where the task has no folds, so that `validationScore` is the script's own word. */
  selfReported: z.literal(true).optional(),
  /** Paths: absolute in memory, and relative to the run folder on disk, so that the folder can be moved. */
  submission: z.string().nullable(),
  solution: z.string().nullable(),
  report: z.string().optional(),
  /** The node that gave the submission, or an ensemble's heaviest, and whether all training rows went into it. */
  winner: z.object({ index: z.number(), refitted: z.boolean() }).nullable(),
  /** Where the submission is a blend. `singleScore` is that of the best node, measured as the blend's was. */
  ensemble: z
    .object({ members: z.array(z.object({ index: z.number(), weight: z.number() })), singleScore: z.number() })
    .optional(),
  validation: z.object({ folds: z.number(), rows: z.number() }).optional(),
  nodes: z.number(),
  modelCalls: z.number(),
  usage: usageSchema,
  /** How many nodes ended in each outcome. */
  outcomes: z.record(z.string(), z.number()),
  executionSeconds: z.number(),
  /** The part of them during which a script held a GPU. */
  gpuSeconds: z.number().optional(),
  hardware: hardwareSchema.optional(),
  /** What the strategy has to report, such as where it searched. */
  findings: factsSchema.optional(),
  /** False if any script ran without a sandbox. */
  confined: z.boolean(),
  reason: z.string().nullable(),
});
export type Solution = z.infer<typeof solutionSchema>;

export const resultSchema = solutionSchema.extend({
  format: z.literal(RESULT_FORMAT),
  steps: z.number(),
  timeLimitSeconds: z.number().nullable(),
  executionLimitSeconds: z.number().optional(),
  /** The `ensemble` option, where one was given. */
  blending: z.boolean().optional(),
});

export async function saveSolution(solution: Solution, options: SearchOptions): Promise<Solution> {
  const { folder, steps, timeLimitSeconds = null, executionLimitSeconds, ensemble: blending } = options;
  const result = { format: RESULT_FORMAT, steps, timeLimitSeconds, executionLimitSeconds, blending, ...solution };
  await writeJson(resolve(folder, RESULT_FILES.result), result);
  return locate(solution, folder);
}

/** The folder's solution, if its files are still there and the options ask for no more steps or time than it had. */
export async function finishedSolution(options: SearchOptions): Promise<Solution | undefined> {
  const path = resolve(options.folder, RESULT_FILES.result);
  if (!existsSync(path)) return undefined;
  const {
    format: _,
    steps,
    timeLimitSeconds,
    executionLimitSeconds,
    blending,
    ...stored
  } = await readJson(path, resultSchema);
  const exceeds = (wanted = Infinity, had: number | null = null) => wanted > (had ?? Infinity);
  const wantsMore =
    exceeds(options.steps, steps) ||
    exceeds(options.timeLimitSeconds, timeLimitSeconds) ||
    exceeds(options.executionLimitSeconds, executionLimitSeconds);
  if (wantsMore || options.ensemble !== blending) return undefined;
  const solution = locate(stored, options.folder);
  return [solution.submission, solution.solution].every((file) => file === null || existsSync(file))
    ? solution
    : undefined;
}

function locate(solution: Solution, folder: string): Solution {
  const absolute = (file: string | null) => (file === null ? null : resolve(folder, file));
  const report = solution.report && { report: resolve(folder, solution.report) };
  return { ...solution, submission: absolute(solution.submission), solution: absolute(solution.solution), ...report };
}
