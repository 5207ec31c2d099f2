import type { Dataset } from "../intake/types.ts";
import type { ChatModel } from "../runtime/model/types.ts";
import type { Executor } from "../runtime/sandbox/types.ts";
import type { Finding } from "../task/finding.ts";
import type { Recipe } from "../task/recipe.ts";
import type { Split } from "../task/schema.ts";
import type { Steering } from "./steering.ts";

/** An idea for a task, before anyone has worked out its recipe. */
export interface Proposal {
  /** A few words that tell it from the dataset's other tasks; they end the task's id. */
  name: string;
  /** The whole id, where a person has chosen it. */
  id?: string;
  /** The table whose rows are the examples. */
  table: string;
  /** Columns of that table, or names for labels that `idea` derives by rule. */
  targets: string[];
  metric: string;
  /** Which of several fair splits it is to have. */
  split?: Split["kind"];
  idea: string;
  reason: string;
  /** The design that the built-in Brainstormer tried it under, which the built-in Designer keeps. */
  design?: Design;
  /** Set where the dataset has other proposals: the columns that would give their labels away, and its half of a panel. */
  siblings?: Pick<Recipe, "withheld" | "half">;
}

/** A role's work, or its reason for having none. A model's failure is such a reason, never an exception. */
export type Answer<T> = { ok: true; value: T } | { ok: false; defect: Finding };

export interface RoleRequest {
  dataset: Dataset;
  steering: Steering;
  /** The limits that the builder cuts each task to. */
  maxRows?: number;
  maxBytes?: number;
  /** Names this piece of work in the journal of model calls. */
  node: string;
  journalFolder: string;
  signal?: AbortSignal;
}

export interface Design {
  recipe: Recipe;
  /** Doubts that the gates cannot see from the task's files. */
  warnings: Finding[];
}

export interface Revision {
  recipe: Recipe;
  /** What changed and why, in a sentence or two. */
  summary: string;
  /** The codes of defects to be measured further. The recipe is then unchanged. */
  disputed?: string[];
}

interface Role {
  /** A model's id, or `builtin`. */
  readonly id: string;
}

/** It has what the builder is given, so that an idea can be tried on the very rows that its task would train on. */
export interface BrainstormRequest extends RoleRequest {
  maxTasks: number;
  seed?: number;
  executor: Executor;
}

export interface Brainstormer extends Role {
  brainstorm(request: BrainstormRequest): Promise<Answer<Proposal[]>>;
}

export interface Designer extends Role {
  /** With `rejected`, the gates found fault with the idea of an earlier design. */
  design(
    request: RoleRequest & { proposal: Proposal; rejected?: { recipe: Recipe; defects: Finding[] } },
  ): Promise<Answer<Design>>;
}

export interface Refactor extends Role {
  /** `disputable` holds the codes of the defects that a further measurement could still settle. */
  repair(
    request: RoleRequest & { recipe: Recipe; defects: Finding[]; warnings: Finding[]; disputable?: string[] },
  ): Promise<Answer<Revision>>;
}

export interface Roles {
  brainstormer: Brainstormer;
  designer: Designer;
  refactor: Refactor;
  reviewer?: Role & { journalled(folder: string): ChatModel };
  /** Set where a person's recipe stands in for the three agents. */
  recipe?: Recipe;
}
