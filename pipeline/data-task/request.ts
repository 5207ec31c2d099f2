import { quoted, quotedList } from "../../intake/wording.ts";
import { inputError } from "../../runtime/errors.ts";
import { METRICS } from "../../task/metrics/index.ts";
import { type Direction, type Split, splitColumns } from "../../task/schema.ts";
import { type Choice, refuseDoubt } from "../builtin/choice.ts";
import { metricNamed } from "../builtin/metrics.ts";
import { type Steering, steeredSplit } from "../steering.ts";

/** What the user says about a folder. */
export interface DataRequest extends Steering {
  /** Whether higher or lower is better, for a metric that heldout does not know. Scripts then score themselves. */
  direction?: Direction;
  /** Gives scripts the folder as it is, and takes their word for their scores. */
  selfReport?: boolean;
}

/** A task that has been written from a folder, and how its submission goes back to the user. */
export interface Staged {
  /** `train-test`: the user's own test rows. `held-out`: some cut from their labelled rows. `free`: files as they are. */
  layout: "train-test" | "held-out" | "free";
  /** As the user's files name them. */
  targets: string[];
  /** Its name in the metric library or, for a free layout, in the user's words. */
  metric: string;
  split?: Split;
  /** What was chosen and why, so that the user sees a wrong choice at once. */
  notes: string[];
  /** Every way in which the tables differ from the files' literal text, and the files that were passed over. */
  details?: string[];
  /** False for a task that has no answers. */
  graded: boolean;
  /** Rewrites a valid submission in the user's form. */
  reformat?(submission: string): Promise<void>;
}

/** Refuses a doubtful metric, one that the library lacks, and a direction that contradicts one that it has. */
export function requireKnown(metric: Choice<string>, { direction }: DataRequest): Choice<string> {
  const known = metricNamed(refuseDoubt(metric).value);
  if (!known) {
    throw inputError(
      "unknown-metric",
      `There is no metric ${quoted(metric.value)} (${metric.reason}). The metrics are ${METRICS.map(({ name }) => name).join(", ")}.`,
      "Give one of them to --metric; or add --direction and --model, and scripts will work it out themselves.",
    );
  }
  if (direction === undefined || direction === known.direction) return metric;
  const message = `--direction is ${direction}, but for ${known.name} ${known.direction} is better.`;
  throw inputError("wrong-direction", message, "Leave out --direction.");
}

/** Why a split was taken, where no test rows of the user's show which is right. */
export function reasonFor({ kind, given }: Split, steering: Steering): string {
  if (steeredSplit(steering)) return `from --${kind}`;
  return `${given ? "with the publisher's test rows, " : ""}by default; --group or --time asks for another`;
}

/** The choices as a result holds them, and as notes between `opening` and `further`. */
export function reportChoices(
  { targets, metric, split }: { targets: Choice<string[]>; metric: Choice<string>; split: Choice<Split> },
  opening: string,
  further: (string | false)[],
): Pick<Staged, "targets" | "metric" | "split" | "notes"> {
  const { kind } = split.value;
  const keys = splitColumns(split.value).map(quoted).join(" and ");
  const how = { random: kind, stratified: kind, group: `by groups of ${keys}`, time: `by time in ${keys}` }[kind];
  const notes = [
    opening,
    `Target: ${quotedList(targets.value)}, ${targets.reason}.`,
    `Metric: ${metric.value}, ${metric.reason}.`,
    `Split: ${how}, ${split.reason}.`,
    ...further.filter((note) => note !== false),
  ];
  return { targets: targets.value, metric: metric.value, split: split.value, notes };
}
