import { words } from "../parts/format.ts";

/** What each kind of finding means. A finding's own message can quote the data, and these cannot. */
const MEANINGS: [codes: string, meaning: string][] = [
  ["no-target", "No column is clearly worth predicting"],
  ["derived-target sequence-target", "The target needs a design that only a model can write"],
  ["no-repair refactor-gave-up", "The defects could not be repaired"],
  ["unknown-column unknown-table column-in-two-roles", "The recipe does not fit the dataset's tables and columns"],
  ["query-failed script-failed", "The recipe's code fails"],
  ["no-features", "No column is left to predict from"],
  ["too-few-rows too-few-distinct-rows no-rows empty-test-set", "There are too few rows for a task"],
  ["too-few-groups too-few-time-points", "There are too few groups or times to hold some out"],
  ["too-few-groups-to-split", "The same few subjects are on both sides of the split"],
  ["too-large too-many-bytes download-too-large", "The data is larger than the limit"],
  ["split-without-column bad-horizon split-key-missing", "The split cannot be made as it is declared"],
  ["unreadable-time time-unreadable", "The split's times cannot be put in order"],
  ["unfit-target metric-unfit custom-metric-mismatch review-metric", "The metric does not suit the target"],
  ["constant-target", "The target has only one value"],
  ["unlisted-class unknown-class", "A label names a class that the task does not list"],
  ["class-untested", "A common class is missing from the test rows"],
  ["missing-labels bad-labels", "Some labels cannot be scored"],
  ["bad-side-table broken-join", "A side table does not join to the rows"],
  ["side-rows-overlap side-table-time", "A side table reaches into the test rows"],
  ["missing-file not-a-file missing-media media-outside", "A file that the task needs is not there"],
  ["missing-column columns-differ columns-crossed repeated-column", "The task's tables disagree on their columns"],
  ["empty-ids repeated-ids shared-ids ids-differ", "The ids do not tell the rows apart"],
  ["empty-in-test columns-unlike", "A column is not the same thing in the test rows as in training"],
  ["sample-invalid", "The grader refuses the sample submission"],
  ["missing-description", "The task has no description"],
  ["description-disagrees review-description", "The description says something untrue of the files"],
  ["task-changed", "The files no longer match their hashes"],
  ["empty-code", "The task's own code is empty"],
  ["rebuild-failed rebuild-differs not-repeatable", "The recipe does not give the same task again"],
  ["test-too-small", "The test set is too small to rank contestants on"],
  ["test-small", "The test set is small, so close contestants may swap places"],
  ["metric-direction metric-constant perfect-not-best", "The score does not follow the quality of the predictions"],
  ["metric-unstable metric-order-dependent", "The same predictions get different scores"],
  ["metric-gameable malformed-accepted", "The metric pays for a submission that has learned nothing"],
  ["metric-lopsided", "One class is so common that the metric says little"],
  ["grader-fault", "The metric fails on well-formed predictions"],
  ["target-copied target-in-test target-determined function-of-target", "A column gives the target away"],
  ["target-in-value target-in-text", "Part of a column's values gives the target away"],
  ["target-in-missingness", "Whether a cell is blank gives the target away"],
  ["target-from-columns", "The target can be worked out from other columns"],
  ["target-in-other-row target-in-recurrence", "Other rows give a row's target away"],
  ["target-in-id target-in-order", "The rows' ids or order give the target away"],
  ["target-in-file-name target-in-metadata", "The files' names or metadata give the target away"],
  ["target-in-sample target-in-description target-in-file answers-in-public", "A public file gives the answers away"],
  ["strong-column", "One column predicts the target suspiciously well"],
  ["unlisted-file", "Nothing accounts for one of the public files"],
  ["unreadable-file unreadable-csv not-plain-csv invalid-json", "A file cannot be read"],
  ["reads-test-labels labels-overlap", "Something that contestants get is computed from the test labels"],
  [
    "repeated-rows nearly-repeated-rows repeated-media nearly-repeated-media copies-across-groups",
    "Test rows are copies of training rows",
  ],
  ["groups-overlap entity-ignored grouped-rows", "Rows of one group are on both sides of the split"],
  ["times-overlap time-order-ignored ordered-rows", "The split lets a model learn from the future"],
  ["time-boundary-shared", "Training and test rows share one point in time"],
  ["split-unchecked review-failed", "A check did not finish"],
  ["review-leak", "A column would not be known at the time of prediction"],
  ["review-cheat", "The reviewer found a way to score without learning"],
  ["no-signal signal-unproven", "No script does clearly better than a guess that ignores the features"],
  ["no-test-gain", "What is learned in training does not help on the test rows"],
  ["no-headroom", "A cheap model is already all but perfect"],
  ["little-headroom", "A cheap model leaves little to gain"],
  ["answers-mismatch", "The answers do not seem to belong to the test rows"],
  ["test-harder", "The test rows are harder than the validation rows"],
  ["solver-failed", "No built-in script gives a valid submission"],
  ["empty-file no-data-files no-tables not-a-table not-records", "The dataset holds no table"],
  ["licence-not-allowed", "The dataset's licence is not among those allowed"],
  ["internal-error", "heldout itself failed on this dataset"],
];

const BY_CODE = new Map(MEANINGS.flatMap(([codes, meaning]) => codes.split(" ").map((code) => [code, meaning])));

/** Names of columns or files, as `Sentence` draws them. */
export function asCode(names: string[]): string {
  return names.map((name) => `\`${name}\``).join(", ");
}

/** As a sentence without its full stop. The codes of errors are plain enough once they are written as words. */
export function meaningOf(code: string): string {
  if (/^(brainstormer|designer|refactor)-/.test(code) && !BY_CODE.has(code))
    return `The ${code.split("-")[0]}'s model gave no usable answer`;
  return BY_CODE.get(code) ?? words(code).replace(/^./, (first) => first.toUpperCase());
}
