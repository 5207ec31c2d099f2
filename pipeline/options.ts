import { z } from "zod";
import type { IntakeOptions } from "../intake/types.ts";
import type { ModelChoice, ModelOptions } from "../runtime/model/choice.ts";
import type { Steering } from "./steering.ts";

const count = z.number().int().positive();

/**
 * The settings that decide which tasks come out, with their ranges and defaults. One that is added here is checked,
 * sent to a cluster's workers and given to the graph's steps with no other change. A run's folder is named after them,
 * in this order, so add a new one as optional: a default would rename the folders of earlier runs.
 */
export const settingsSchema = z.object({
  seed: z.number().int().nonnegative().default(0),
  /** For each dataset. Default: 3. */
  maxTasks: count.max(20).default(3),
  /** For each task. Default: 3. */
  maxRepairs: z.number().int().min(0).max(20).default(3),
  /** Training and test rows together. */
  maxRows: count.optional(),
  /** Of a task's public files. */
  maxBytes: count.optional(),
  /** Reject a task that has warnings. */
  strict: z.boolean().optional(),
});
export type PipelineSettings = z.infer<typeof settingsSchema>;

export const ROLE_NAMES = ["brainstormer", "designer", "refactor", "reviewer", "engineer"] as const;
export type RoleName = (typeof ROLE_NAMES)[number];

/** What is to be done with each dataset. It is plain data, so that it can be sent to another machine. */
export interface PipelineOptions extends Partial<PipelineSettings>, Steering, IntakeOptions, ModelOptions {
  /** The folder that gets the tasks. Default: `generated-tasks`. */
  out?: string;
  /** The most tasks from all the datasets of one publisher or collection, which are taken in the order given. */
  maxTasksPerSource?: number;
  /** The replies that an agent may spend on exploring. Default: 6. */
  agentSteps?: number;
  /** The nodes of the search that calibrates each new task. Default: 8. With 0, only the yardsticks are ranked. */
  calibrationSteps?: number;
  /** Also writes a disguised twin of each table task. It can be added to a run that has ended. */
  twins?: boolean;
  /** A recipe file to build, in place of the agents' own. */
  recipe?: string;
  /** Fills every role. Default: the built-in rules. */
  model?: ModelChoice;
  /** A model, or `builtin`, for one role. */
  roles?: Partial<Record<RoleName, ModelChoice>>;
}

export function modelFor(role: RoleName, options: PipelineOptions): ModelChoice | undefined {
  return options.roles?.[role] ?? options.model;
}
