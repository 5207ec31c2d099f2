import { listed, quoted } from "../../intake/wording.ts";
import { counted } from "../../runtime/figures.ts";
import { defineFinding, type Public, type Repair, type Secret } from "../finding.ts";

const REDESIGN: Repair = { kind: "redesign" };

const unknownName = (what: string, name: string, f: { field: Public; place: Public; nearest: Public[] }) => ({
  message: `The recipe's ${f.field} names ${quoted(name)}, which is not a ${what} of ${f.place}.`,
  fix: `Use the exact name. The nearest are ${listed(f.nearest.map(quoted))}.`,
});

export const unknownColumn = defineFinding(
  "unknown-column",
  (f: { column: Public; field: Public; place: Public; nearest: Public[] }) => unknownName("column", f.column, f),
);

export const unknownTable = defineFinding(
  "unknown-table",
  (f: { table: Public; field: Public; place: Public; nearest: Public[] }) => unknownName("table", f.table, f),
);

export const customMetricMismatch = defineFinding(
  "custom-metric-mismatch",
  (f: { metric: Public; hasCode: boolean }) => ({
    message: `The metric is ${quoted(f.metric)}, but the recipe has ${f.hasCode ? "a" : "no"} customMetric.`,
    fix: 'Give the metric "custom" and a customMetric together, or neither.',
  }),
);

export const splitWithoutColumn = defineFinding("split-without-column", (f: { kind: Public }) => ({
  message: `The ${f.kind} split names no column.`,
  fix: "Set the split's column.",
}));

export const horizonWithoutTime = defineFinding("bad-horizon", (f: { kind: Public }) => ({
  message: `A ${f.kind} split cannot have a horizon or a gap.`,
  fix: "Split by time, or remove them.",
}));

export const horizonTooLong = defineFinding(
  "bad-horizon",
  (f: { columns: Public[]; count: number; needed: number }) => ({
    message:
      `There are ${counted(f.count, "time point")} in ${listed(f.columns.map(quoted))}. ` +
      `With this horizon and gap, the test set and a validation fold need ${f.needed}.`,
    fix: "Shorten the horizon or the gap. Both count distinct values of the split's key.",
  }),
);

export const targetIsSplitKey = defineFinding("column-in-two-roles", (f: { columns: Public[] }) => ({
  message: `${listed(f.columns.map(quoted))} cannot be both a target and the split's key.`,
  fix: "Split by another column, or use a stratified split.",
}));

export const keyIsHidden = defineFinding("column-in-two-roles", (f: { columns: Public[] }) => ({
  message: `${listed(f.columns.map(quoted))} cannot be both hidden and a query or join key.`,
  fix: "Publish the column, or use another key.",
}));

export const queryFailed = defineFinding("query-failed", (f: { error: Public }) => ({
  message: `The recipe's query failed: ${f.error}`,
  fix: "Write one DuckDB SELECT over the dataset's tables.",
}));

const MEND_SCRIPT =
  "Mend the script. It reads tables/<name>.csv and raw/, and writes rows.csv with a header, and any new media under files/.";

export const scriptFailed = defineFinding(
  "script-failed",
  (f: { outcome: Public; refused: { name: Public; reason: Public }[]; output: Public }) => {
    const what = f.outcome === "finished" ? "wrote no rows.csv" : `ended with the outcome ${f.outcome}`;
    const refusals = f.refused.map(({ name, reason }) => `\n${name}: ${reason}`).join("");
    return { message: `prepare.py ${what}.${refusals}\n${f.output}`.trim(), fix: MEND_SCRIPT };
  },
);

export const scriptRowsUnreadable = defineFinding("script-failed", (f: { error: Public }) => ({
  message: `The rows.csv of prepare.py cannot be read: ${f.error}`,
  fix: MEND_SCRIPT,
}));

export const noFeatures = defineFinding("no-features", () => ({
  message: "Every column is a target or is withheld, so there is nothing to predict from.",
  fix: "Withhold fewer columns, or derive features in a query.",
  repair: REDESIGN,
}));

export const tooFewRows = defineFinding("too-few-rows", (f: { rows: number; needed: number; notes: Public[] }) => ({
  message: [`The source has ${counted(f.rows, "usable row")}; a task needs ${f.needed}.`, ...f.notes].join(" "),
  fix: "Filter less, or choose a target that more rows have.",
  repair: REDESIGN,
}));

export const tooLarge = defineFinding("too-large", (f: { rows: number; bytes: number; maxBytes: number }) => ({
  message: `With only ${f.rows} rows the public files take ${f.bytes} bytes, and the limit is ${f.maxBytes}.`,
  fix: "Raise the limit, or publish fewer columns and side tables.",
  repair: REDESIGN,
}));

export const mediaOutside = defineFinding("media-outside", (f: { path: Public }) => ({
  message: `The media path ${quoted(f.path)} leads outside the dataset.`,
  fix: "Use paths relative to the dataset's folder, or under a script's files/.",
}));

export const unreadableTime = defineFinding("unreadable-time", (f: { column: Public; problem: Public }) => ({
  message: `${quoted(f.column)} cannot be put in time order: ${f.problem}.`,
  fix: "Make a date or a number of it in a query, or use another column.",
}));

const tooFewToSplit = (noun: string) => (f: { columns: Public[]; count: number; needed: number }) => ({
  message: `There are only ${counted(f.count, noun)} in ${listed(f.columns.map(quoted))}; a split needs ${f.needed}.`,
  fix: "Split by a finer key, or in another way.",
  repair: REDESIGN,
});

export const tooFewGroups = defineFinding("too-few-groups", tooFewToSplit("group"));
export const tooFewTimePoints = defineFinding("too-few-time-points", tooFewToSplit("time point"));
export const tooFewDistinctRows = defineFinding("too-few-distinct-rows", tooFewToSplit("distinct row"));

export const emptyTestSet = defineFinding("empty-test-set", (f: { notes: Public[] }) => ({
  message: ["The split leaves no test rows.", ...f.notes].join(" "),
  fix: "Choose a split under which test rows are new and their classes are not.",
  repair: REDESIGN,
}));

interface Target {
  metric: Public;
  column: Public;
}

const cannotScore = (f: Target, problem: string) => `${f.metric} cannot score ${quoted(f.column)}: ${problem}.`;

export const targetHoldsFiles = defineFinding("unfit-target", (f: Target) => ({
  message: cannotScore(f, "it holds files"),
  fix: "Encode each file as text in prepare.py, such as a mask as run lengths.",
}));

export const targetHoldsAnnotations = defineFinding("unfit-target", (f: Target & { holds: Public }) => ({
  message: cannotScore(f, `it holds ${f.holds}, and heldout has no metric for that`),
  fix: "Write a custom metric, or make a row of each item in a query.",
}));

export const targetHoldsLists = defineFinding("unfit-target", (f: Target) => ({
  message: cannotScore(f, "it holds lists"),
  fix: "Use f1_micro, f1_samples, f1_labels or map_at_k, or pick one item in a query.",
}));

export const targetHoldsText = defineFinding("unfit-target", (f: Target & { value: Secret }, show) => ({
  message: cannotScore(f, `it holds ${show(f.value, quoted)}, which is not a number`),
  fix: "Use a metric for classes, or make numbers of it in a query.",
}));

export const targetTooLow = defineFinding("unfit-target", (f: Target & { value: Secret; least?: number }, show) => ({
  message: cannotScore(f, `it holds ${show(f.value)}, which is below ${f.least}`),
  fix: "Use another metric, or filter in a query.",
}));

export const targetHoldsMeasurements = defineFinding("unfit-target", (f: Target) => ({
  message: cannotScore(f, "it holds measurements, not classes"),
  fix: "Use a metric for numbers, such as rmse, or bin it in a query.",
}));

export const tooManyClasses = defineFinding("unfit-target", (f: Target & { mostClasses: number }) => ({
  message: cannotScore(f, `it has more than ${f.mostClasses} classes`),
  fix: "Use a metric for numbers or text, or merge classes in a query.",
}));

export const constantTarget = defineFinding(
  "constant-target",
  (f: { column: Public; value: Secret; among: Public; repair?: Repair }, show) => ({
    message: `The target ${quoted(f.column)} is ${show(f.value)} in all ${f.among}.`,
    fix: "Choose a target, or a split, under which it varies.",
    repair: f.repair ?? REDESIGN,
  }),
);

export const unlistedClass = defineFinding("unlisted-class", (f: { columns: Public[]; value: Secret }, show) => ({
  message: `The target holds ${show(f.value, quoted)}, which is not among the recipe's classes.`,
  fix: 'List every class in "classes", spelled as in the data.',
}));

export const sideQueryFailed = defineFinding("query-failed", (f: { table: Public; error: Public }) => ({
  message: `The query of the side table ${quoted(f.table)} failed: ${f.error}`,
  fix: "Write one DuckDB SELECT: as sql over the dataset's tables, or as trainSql over the table train alone.",
}));

export const trainSqlWithOtherRules = defineFinding("bad-side-table", (f: { table: Public }) => ({
  message: `The side table ${quoted(f.table)} is made by trainSql, which alone decides its rows and columns.`,
  fix: 'Give it "rows": "all", and neither sql nor withheld.',
}));

export const sideTableWithoutKey = defineFinding("bad-side-table", (f: { table: Public }) => ({
  message: `The side table ${quoted(f.table)} has no key to find training rows by.`,
  fix: "Give it keys.",
}));

export const sideTableUnjoined = defineFinding(
  "bad-side-table",
  (f: { table: Public; key?: { column: Public; references: Public } }) => ({
    message: `The side table ${quoted(f.table)} has no row that joins by ${JSON.stringify(f.key)}.`,
    fix: "Name two columns that share values.",
  }),
);

export const sideTableWithoutTime = defineFinding("bad-side-table", (f: { table: Public }) => ({
  message: `The side table ${quoted(f.table)} cannot be cut at a time.`,
  fix: '"past" needs a time split and a timeColumn.',
}));

export const sideTableOnOtherScale = defineFinding("bad-side-table", (f: { table: Public; column: Public }) => ({
  message: `The side table ${quoted(f.table)} has times in ${quoted(f.column)} that do not compare with the split's first column.`,
  fix: "Use two dates, or two numbers on the same scale.",
}));

export const sideTableWithholdsTooMuch = defineFinding("bad-side-table", (f: { table: Public; column?: Public }) => ({
  message: `The side table ${quoted(f.table)} withholds ${f.column === undefined ? "every column" : quoted(f.column)}.`,
  fix: "Publish its keys and its timeColumn, or remove the side table.",
}));

export const sideTableLeftEmpty = defineFinding("bad-side-table", (f: { file: Public; rule: Public }) => ({
  message: `No row of the side table ${f.file} is left under the rule "${f.rule}".`,
  fix: "Remove the side table.",
  repair: { kind: "drop-side-table", file: f.file },
}));

export const copiesAcrossGroups = defineFinding("copies-across-groups", (f: { columns: Public[] }) => ({
  message: `Many files have a copy in another group of ${listed(f.columns.map(quoted))}, and the files that look alike form sets too large to hold out.`,
  fix: "Split by a column that says which files are of one source, or remove the copies.",
}));
