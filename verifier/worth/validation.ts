import { join } from "node:path";
import type { Usage } from "../../runtime/model/types.ts";
import type { Engineer } from "../../solver/engineers/engineer.ts";
import type { OpenFold } from "../../solver/scoring/rows.ts";
import { search } from "../../solver/search/validation-search.ts";
import type { Grader } from "../../task/grade.ts";
import type { Task } from "../../task/schema.ts";
import type { GateContext } from "../gate.ts";
import type { BlindScorer, Scored } from "./blind.ts";
import { blocksOf, type Resampling, resample } from "./noise.ts";

export const FOLD_ROWS = 50_000;
/** Fixed, since by default it would follow the steps, and a longer search could not continue a shorter one. */
const DRAFTS = 2;

/** A script that scored on the validation fold. The ladder is the list of these, which the task's report shows. */
export interface Solution extends Scored {
  name: string;
  script: { code: string; trusted: boolean };
}

export interface Validation {
  grader: Grader;
  resampling: Resampling;
  blind: Scored;
  perfect: number;
  solutions: Solution[];
  /** Why each of the other scripts got no score. */
  failures: string[];
  usage: Usage;
}

/** One script's result on one fold. */
export interface SolutionOnFold {
  validation: Validation;
  solution: Solution;
}

export interface ValidationOptions {
  engineer: Engineer;
  seed: number;
  steps: number;
  scriptSeconds?: number;
  /** A solution's name for each node. Without them, the best node is the only solution, under the engineer's id. */
  names?: string[];
}

/** Runs an engineer on a fold of the training rows. The answers play no part. */
export async function validate(
  context: GateContext,
  scoreBlind: BlindScorer,
  options: ValidationOptions,
): Promise<Validation> {
  const { task, executor, signal } = context;
  const { engineer, seed, steps, scriptSeconds, names } = options;
  const folder = join(context.workFolder, "worth", `${encodeURIComponent(engineer.id)}-${seed}`);
  const workers = names?.length ?? 1;
  const result = await search(task, {
    engineer,
    executor,
    folder,
    steps,
    seed,
    workers,
    scriptSeconds,
    maxRows: FOLD_ROWS,
    signal,
    strategySettings: { drafts: names?.length ?? DRAFTS },
  });
  const { grader } = result.fold;

  const solutions: Solution[] = [];
  for (const node of names ? result.ranked.toSorted((a, b) => a.index - b.index) : result.ranked.slice(0, 1)) {
    const parsed = await grader.read(result.validationPredictions(node));
    if (!parsed.valid) continue;
    const script = { code: node.code, trusted: engineer.trusted };
    solutions.push({
      name: names?.[node.index] ?? engineer.id,
      script,
      predictions: parsed.predictions,
      score: node.validationScore,
    });
  }
  return {
    grader,
    resampling: resampleFold(task, result.fold),
    blind: await scoreBlind(grader),
    perfect: await grader.score(grader.perfect()),
    solutions,
    failures: result.nodes
      .filter(({ outcome }) => outcome !== "scored")
      .map(({ outcome, detail }) => `${outcome}: ${detail}`),
    usage: result.usage,
  };
}

export function resampleFold({ spec }: Task, { grader, groups = grader.queries }: OpenFold): Resampling {
  const rows = grader.ids.length;
  return resample(rows, groups ? (row) => groups[row] : spec.split?.kind === "time" ? blocksOf(rows) : undefined);
}
