import type { Steering } from "../../pipeline/steering.ts";
import { type HeldoutError, inputError } from "../../runtime/errors.ts";
import type { FinishOptions } from "../../solver/finish/solution.ts";
import type { Direction, Split } from "../../task/schema.ts";

/** What the user says about a folder. */
export interface DataRequest extends Steering {
  /** Whether higher or lower is better, for a metric that heldout does not know. Scripts then score themselves. */
  direction?: Direction;
  /** Gives scripts the folder as it is, and takes their word for their scores. */
  selfReport?: boolean;
}

/** A task that has been written from a folder, and how its submission goes back to the user. */
export interface Staged extends Required<Pick<FinishOptions, "graded" | "notes">>, Pick<FinishOptions, "reformat"> {
  /** `train-test`: the user's own test rows. `held-out`: some cut from their labelled rows. `free`: files as they are. */
  layout: "train-test" | "held-out" | "free";
  /** As the user's files name them. */
  targets: string[];
  /** Its name in the metric library or, for a free layout, in the user's words. */
  metric: string;
  split?: Split;
  /** Every way in which the tables differ from the files' literal text, and the files that were passed over. */
  details?: string[];
}

/** A choice that code made, and what it went by, as in "from the goal". */
export interface Chosen<Value> {
  value: Value;
  why: string;
}

export const CANNOT_SHAPE = "cannot-shape";

/** The folder is sound, but is not rows and labels that folds can be cut from. */
export function cannotShape(message: string): HeldoutError {
  return inputError(
    CANNOT_SHAPE,
    message,
    "Give --self-report and --model, so that scripts read the files as they are.",
  );
}
