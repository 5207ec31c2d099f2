import { Annotation } from "@langchain/langgraph";
import type { Finding } from "../../task/finding.ts";
import type { Recipe } from "../../task/recipe.ts";
import type { Outcome, RepairRecord } from "../outcome.ts";
import type { Proposal } from "../roles.ts";

const outcomes = Annotation<Outcome[]>({ reducer: (all, added) => [...all, ...added], default: () => [] });

/** What the checkpoint holds for a dataset. */
export const DatasetState = Annotation.Root({ proposals: Annotation<Proposal[]>, outcomes });

/** What it holds for one proposal on its way to a verdict. */
export const BranchState = Annotation.Root({
  order: Annotation<number>,
  id: Annotation<string>,
  proposal: Annotation<Proposal>,
  recipe: Annotation<Recipe | null>,
  /** The Designer's own warnings. */
  doubts: Annotation<Finding[]>,
  /** From the latest build or verification. */
  defects: Annotation<Finding[]>,
  warnings: Annotation<Finding[]>,
  /** What the builder changed on the way, such as rows dropped. */
  notes: Annotation<string[]>,
  repairs: Annotation<RepairRecord[]>,
  /** Set once a role has refused, or has returned the recipe unchanged, so that no more repairs are tried. */
  stuck: Annotation<boolean>,
  outcomes,
});

export type DatasetValues = typeof DatasetState.State;
export type Branch = typeof BranchState.State;
export type BranchUpdate = Partial<Branch>;
