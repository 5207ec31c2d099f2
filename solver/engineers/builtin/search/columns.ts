import type { TaskBrief } from "../../brief.ts";
import { type Parameters, rowsUsed, steps, type Variant } from "./family.ts";

/** Past this many rows, boosting is nearly always better and quicker than models that compare rows. */
export const MANY_ROWS = 20_000;
/** As in `parts/submit.py`. */
const MOST_LABELS = 200;
/** As in `parts/targets.py`, which fits their logarithm anyway. */
const RELATIVE_METRICS = ["rmsle", "mape", "smape"];
const FEW_COLUMNS = 3;
const FEW_OUTPUTS = 12;

export function predictsNumbers({ scoring }: TaskBrief): boolean {
  return scoring.prediction === "number" || scoring.prediction === "rank-score";
}

export function isForecast({ split }: TaskBrief): boolean {
  return split?.kind === "time";
}

/** Whether test rows come from groups or queries that no training row is in. */
export function isGrouped({ split, scoring }: TaskBrief): boolean {
  return split?.kind === "group" || scoring.queryColumn !== undefined;
}

export function hasColumns({ featureColumns, media, sideTables }: TaskBrief): boolean {
  return featureColumns > media.length || sideTables.length > 0;
}

export function isMostlyText({ textCharacters, featureColumns }: TaskBrief): boolean {
  return textCharacters > 0 && featureColumns <= FEW_COLUMNS;
}

/** How many times a model is fitted, and how many numbers each fit gives for a row. */
export function outputs({ scoring }: TaskBrief): { fits: number; each: number } {
  const { prediction, targets, classes = [] } = scoring;
  if (prediction === "label-set" || prediction === "ranked-labels") {
    return { fits: Math.min(classes.length || MOST_LABELS, MOST_LABELS), each: 1 };
  }
  return { fits: targets.length, each: prediction.startsWith("class") && classes.length > 2 ? classes.length : 1 };
}

/** Whether a model that reads no vocabulary has enough to go on. Texts reach it only as a score for each class. */
export function suitsDenseModels(brief: TaskBrief): boolean {
  const { fits, each } = outputs(brief);
  if (!hasColumns(brief) || brief.scoring.prediction === "text") return false;
  return !isMostlyText(brief) || fits * each <= FEW_OUTPUTS;
}

/** A guess at the columns that a model sees, derived ones included. */
export function width({ encode, history, levels, peers }: Parameters, brief: TaskBrief): number {
  const own = brief.featureColumns + 15 * brief.sideTables.length + (isForecast(brief) ? 4 : 0);
  const encoded = encode ? Math.min(own, 40) * (encode === "values" ? 1 : 0.3) : 0;
  const perEncoded = (1 + Math.min(outputs(brief).each, 6)) / 2;
  const past = (history ? 7 * Math.min(own, 10) : 0) + (levels ? own + 4 : 0);
  return own + encoded * perEncoded + past + (peers ? 2 * Math.min(own, 40) : 0);
}

/** For reading the files and making the columns. */
export function preparingSeconds(parameters: Parameters, brief: TaskBrief): number {
  const rows = rowsUsed(parameters, brief) + brief.testRows;
  const { fits, each } = outputs(brief);
  const skipping = brief.trainRows * (brief.featureColumns * 1e-8 + 1e-7);
  const columns = width(parameters, brief) * (0.003 + rows * 4e-7);
  const words = rows * brief.textCharacters * (parameters.letters ? 1.4e-6 : 5e-7);
  return 0.05 + skipping + columns + words + brief.testRows * fits * each * 1e-6;
}

/** For a dense model, which first scores any texts. */
export function densePreparingSeconds(parameters: Parameters, brief: TaskBrief): number {
  const { fits, each } = outputs(brief);
  const scores = fits * Math.min(each, FEW_OUTPUTS) * (parameters.letters ? 5 : 1);
  return preparingSeconds(parameters, brief) + rowsUsed(parameters, brief) * brief.textCharacters * scores * 1e-7;
}

export function columnParts(parameters: Parameters, brief: TaskBrief): string[] {
  const breaks = isForecast(brief) && predictsNumbers(brief) ? ["breaks"] : [];
  return [...["history", "levels", "peers"].filter((name) => parameters[name]), ...breaks];
}

export function denseParts(parameters: Parameters, brief: TaskBrief): string[] {
  const learned = [parameters.encode ? ["target_encoding"] : [], brief.textCharacters > 0 ? ["word_scores"] : []];
  return [...columnParts(parameters, brief), ...learned.flat()];
}

/** Switches a setting on, or off by leaving it out, so that each model has one spelling. */
export function toggle(parent: Parameters, name: string, value: Parameters[string], what: string): Variant {
  const { [name]: held, ...rest } = parent;
  if (held === value) return { plan: `Do without ${what}.`, parameters: rest };
  return { plan: `Use ${what}.`, parameters: { ...parent, [name]: value } };
}

/** Changes to the columns and the target, which suit every model for tables. */
export function dataMutations(parent: Parameters, brief: TaskBrief): Variant[] {
  const [forecast, numbers] = [isForecast(brief), predictsNumbers(brief)];
  const reshaped = numbers && !RELATIVE_METRICS.includes(brief.scoring.metric);
  const changes = [
    forecast && toggle(parent, "levels", true, "where each series last stood"),
    forecast && toggle(parent, "history", true, "the features' recent past"),
    forecast && numbers && toggle(parent, "trend", true, "a trend in the target"),
    forecast && toggle(parent, "dropCounters", true, "only columns that do not count time"),
    isGrouped(brief) && toggle(parent, "peers", true, "comparisons with the rest of a row's group"),
    reshaped && toggle(parent, "target", "log", "the target's logarithm"),
    brief.scoring.metric === "spearman" && toggle(parent, "target", "rank", "the target's ranks"),
    brief.textCharacters > 0 && toggle(parent, "letters", true, "runs of letters"),
  ];
  return changes.filter((change) => change !== false);
}

export function encodingMutation(parent: Parameters): Variant {
  return toggle(parent, "encode", "values", "the target's mean for each category and repeated number");
}

/** For models that can weigh their rows. */
export function recencyMutations(parent: Parameters, brief: TaskBrief): Variant[] {
  return isForecast(brief) ? steps(parent, "halfLife", [0.4, 0.15, 0.05]) : [];
}

/** Doubles a setting that buys accuracy with time. */
export function doubled(parent: Parameters, name: string, most: number): Variant[] {
  const value = 2 * Number(parent[name]);
  return value > most ? [] : [{ plan: `Raise ${name} to ${value}.`, parameters: { ...parent, [name]: value } }];
}
