import { existsSync } from "node:fs";
import { glob } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { z } from "zod";
import { inputError } from "../../runtime/errors.ts";
import { readJson, sha256, writeJson } from "../../runtime/files.ts";
import { hardwareSchema } from "../../runtime/hardware.ts";
import { usageSchema } from "../../runtime/model/usage.ts";
import { placingSchema } from "../../task/leaderboard.ts";
import { directionSchema, modalitySchema } from "../../task/schema.ts";

const OPEN_FILES = 32;

const entrySchema = z.object({
  id: z.string(),
  /** The hash of all that decides a score. */
  version: z.string(),
  dataset: z.string(),
  modality: modalitySchema.nullable(),
  direction: directionSchema,
});
export type TaskEntry = z.infer<typeof entrySchema>;

/** What one script gets of its machine. */
export const shareSchema = z.object({
  cores: z.number(),
  gpu: z.object({ name: z.string(), memoryMb: z.number() }).optional(),
  /** A hash of the names of the pretrained weights that it sees. */
  weights: z.string().optional(),
});
export type Share = z.infer<typeof shareSchema>;

/** What every contestant is allowed for one match. A setting that was not given is absent. */
const budgetSchema = z.object({
  /** For contestants that have none of their own. */
  strategy: z.string(),
  steps: z.number(),
  timeLimitSeconds: z.number().nullable(),
  scriptSeconds: z.number().nullable(),
  executionLimitSeconds: z.number().optional(),
  folds: z.number().optional(),
  ensemble: z.boolean().optional(),
  blind: z.literal(true).optional(),
  ...shareSchema.shape,
});
export type MatchBudget = z.infer<typeof budgetSchema>;

/** `arena.json`: the matches that the latest command asked for, which are the ones that are rated. */
export const lineupSchema = z.object({
  format: z.literal(1),
  tasks: z.array(entrySchema),
  contestants: z.array(z.string()),
  seeds: z.array(z.number()),
  budget: budgetSchema,
});
export type Lineup = z.infer<typeof lineupSchema>;

const outcomeSchema = z.discriminatedUnion("status", [
  z.object({
    status: z.literal("finished"),
    /** Null, with a reason, for a run that gave no valid submission. */
    score: z.number().nullable(),
    reason: z.string().nullable(),
    /** Null for a task without anchors. */
    reward: z.number().nullable(),
    nodes: z.number(),
    usage: usageSchema,
    executionSeconds: z.number(),
    /** From start to grade, waiting included. Absent for a match that was interrupted and resumed. */
    wallSeconds: z.number().optional(),
    gpuSeconds: z.number().optional(),
    /** The models that the server said answered. */
    servedModels: z.array(z.string()).optional(),
    confined: z.boolean(),
  }),
  z.object({ status: z.enum(["outage", "broken-task", "budget"]), detail: z.string() }),
]);
export type Outcome = z.infer<typeof outcomeSchema>;

const environmentSchema = z.object({
  heldout: z.string(),
  python: z.string(),
  packages: z.record(z.string(), z.string()),
  hardware: hardwareSchema,
});

export const matchSchema = z.object({
  format: z.literal(1),
  task: entrySchema,
  contestant: z.string(),
  engineer: z.string(),
  /** Where this is absent, it is the budget's. */
  strategy: z.string().optional(),
  /** Of the search and prompts that played. Null for a fixed script, and absent where it was not recorded. */
  version: z.string().nullable().optional(),
  /** True if the contestant's model had a hand in making the task. */
  designedTask: z.boolean().optional(),
  seed: z.number(),
  budget: budgetSchema,
  environment: environmentSchema.optional(),
  outcome: outcomeSchema,
  /** Its place on the task's human leaderboard, if there is one. */
  placing: placingSchema.optional(),
});
export type Match = z.infer<typeof matchSchema>;

/** A match's place in an arena. */
export type Slot = Pick<Match, "task" | "contestant" | "seed">;

/** A slot with its stored match, if it has one. */
export type Played = Slot & { match: Match | undefined };

/** Task by task, so that an arena that stops early has whole tasks to rate. */
export function slotsOf({ tasks, seeds, contestants }: Pick<Lineup, "tasks" | "seeds" | "contestants">): Slot[] {
  return tasks.flatMap((task) =>
    seeds.flatMap((seed) => contestants.map((contestant) => ({ task, seed, contestant }))),
  );
}

/** The solver's run folder, which also holds `match.json`. A changed task has another version, and so starts afresh. */
export function matchFolder(arena: string, { task, contestant, seed }: Slot): string {
  return join(arena, "matches", folderName(task.id, task.version), folderName(contestant), `seed-${seed}`);
}

export function folderName(name: string, hash = sha256(name)): string {
  return `${name.replace(/[^\w-]+/g, "-").slice(0, 60)}-${hash.slice(0, 12)}`;
}

/** Whether a match's folder has a finished node, a reply that was paid for or a submission. */
export async function holdsWork(folder: string): Promise<boolean> {
  const work = ["nodes/*/node.json", "journal/*.json", "result.json", "submission.csv"];
  for await (const _ of glob(work, { cwd: folder })) return true;
  return false;
}

export function readMatch(arena: string, slot: Slot): Promise<Match | undefined> {
  return readIfThere(join(matchFolder(arena, slot), "match.json"), matchSchema);
}

/** Without its undefined settings, so that it can be compared with one that was read back. */
export function asStored(budget: MatchBudget): MatchBudget {
  return JSON.parse(JSON.stringify(budget));
}

/** Every slot of a lineup. Refuses a match that was played on other terms. */
export function readMatches(arena: string, lineup: Lineup): Promise<Played[]> {
  return pLimit(OPEN_FILES).map(slotsOf(lineup), async (slot) => {
    const match = await readMatch(arena, slot);
    const terms = ({ task, contestant, seed }: Slot, budget: MatchBudget) => [task.version, contestant, seed, budget];
    if (!match || isDeepStrictEqual(terms(match, match.budget), terms(slot, lineup.budget))) return { ...slot, match };
    throw inputError(
      "unequal-terms",
      `${matchFolder(arena, slot)} was not played with this arena's task, contestant, seed and budget.`,
      "Remove that folder, and repeat the arena to play the match again.",
    );
  });
}

/** A lineup less the tasks with these ids or from these datasets. Nothing stored changes. */
export function withoutTasks(lineup: Lineup, excluded: readonly string[]): Lineup {
  const unknown = excluded.find((name) => !lineup.tasks.some(({ id, dataset }) => name === id || name === dataset));
  if (unknown !== undefined) {
    throw inputError("unknown-task", `This arena has no task or dataset "${unknown}".`, "Give an id from arena.json.");
  }
  const tasks = lineup.tasks.filter(({ id, dataset }) => !excluded.includes(id) && !excluded.includes(dataset));
  return { ...lineup, tasks };
}

export function writeMatch(arena: string, match: Match): Promise<void> {
  return writeJson(join(matchFolder(arena, match), "match.json"), match);
}

export function readLineup(arena: string): Promise<Lineup | undefined> {
  return readIfThere(join(arena, "arena.json"), lineupSchema);
}

export function writeLineup(arena: string, lineup: Lineup): Promise<void> {
  return writeJson(join(arena, "arena.json"), lineup);
}

export async function readIfThere<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
  return existsSync(path) ? readJson(path, schema) : undefined;
}
