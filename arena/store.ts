import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readJson, sha256, writeJson } from "../runtime/files.ts";
import { usageSchema } from "../runtime/model/usage.ts";
import { directionSchema, modalitySchema } from "../task/schema.ts";

const entrySchema = z.object({
  id: z.string(),
  /** The hash of all that decides a score. */
  version: z.string(),
  dataset: z.string(),
  modality: modalitySchema.nullable(),
  direction: directionSchema,
});
export type TaskEntry = z.infer<typeof entrySchema>;

/** What every contestant is allowed for one match. */
const budgetSchema = z.object({
  strategy: z.string(),
  steps: z.number(),
  timeLimitSeconds: z.number().nullable(),
  scriptSeconds: z.number().nullable(),
  cores: z.number(),
});
export type MatchBudget = z.infer<typeof budgetSchema>;

/** `arena.json`: the matches that the latest command asked for, which are the ones that are rated. */
const lineupSchema = z.object({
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
    confined: z.boolean(),
  }),
  z.object({ status: z.enum(["outage", "broken-task", "budget"]), detail: z.string() }),
]);
export type Outcome = z.infer<typeof outcomeSchema>;

const matchSchema = z.object({
  format: z.literal(1),
  task: entrySchema,
  contestant: z.string(),
  engineer: z.string(),
  seed: z.number(),
  budget: budgetSchema,
  outcome: outcomeSchema,
});
export type Match = z.infer<typeof matchSchema>;

/** A match's place in an arena. */
export type Slot = Pick<Match, "task" | "contestant" | "seed">;

/** Task by task, so that an arena that stops early has whole tasks to rate. */
export function slotsOf({ tasks, seeds, contestants }: Lineup): Slot[] {
  return tasks.flatMap((task) =>
    seeds.flatMap((seed) => contestants.map((contestant) => ({ task, seed, contestant }))),
  );
}

/** The solver's run folder, which also holds `match.json`. A changed task has another version, and so starts afresh. */
export function matchFolder(arena: string, { task, contestant, seed }: Slot): string {
  const named = (name: string, hash: string) => `${name.replace(/[^\w-]+/g, "-").slice(0, 60)}-${hash.slice(0, 12)}`;
  return join(arena, "matches", named(task.id, task.version), named(contestant, sha256(contestant)), `seed-${seed}`);
}

export function readMatch(arena: string, slot: Slot): Promise<Match | undefined> {
  return readIfThere(join(matchFolder(arena, slot), "match.json"), matchSchema);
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

async function readIfThere<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
  return existsSync(path) ? readJson(path, schema) : undefined;
}
