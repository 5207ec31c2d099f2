import { counted } from "../../runtime/figures.ts";
import { defineFinding, type Public, type Repair, type Secret, type Show } from "../../task/finding.ts";
import { asCode, asCodeList, percent } from "../wording.ts";
import type { View } from "./lookup.ts";

const REPEATS_FIX = "Remove the repeats, or keep each row and its copies on one side of the split.";

/** A test row and the training row that it copies. The ids are secret, since the one's label is the other's answer. */
interface Twins {
  testId: Secret;
  trainId: Secret;
  repair?: Repair;
}

interface RepeatRates {
  rows: number;
  share: number;
  shareInTraining: number;
}

const repeatRates = (f: RepeatRates) =>
  `${counted(f.rows, "test row")} (${percent(f.share)}) repeat a training row, label included; ` +
  `${percent(f.shareInTraining)} of training rows repeat each other.`;

export const naturalRepeats = (f: RepeatRates & { ignored: Public[] }) =>
  (f.ignored.length > 0 ? `Leaving aside ${asCodeList(f.ignored)}, ` : "") + repeatRates(f);

export const exactRepeats = defineFinding("repeated-rows", (f: RepeatRates & Twins & { ignored: Public[] }, show) => ({
  message:
    `${repeatRates(f)} Test row ${show(f.testId, asCode)} equals training row ${show(f.trainId, asCode)}` +
    (f.ignored.length > 0 ? `, apart from ${asCodeList(f.ignored)}.` : "."),
  fix: REPEATS_FIX,
  repair: f.repair,
}));

interface Compared {
  kind: View["kind"];
  columns: Public[];
}

export const comparedThings = ({ kind, columns }: Compared) =>
  kind === "table" ? "rows" : `${kind === "text" ? "texts" : "files"} in ${asCodeList(columns)}`;

type Copies = Compared & RepeatRates & Twins & { gainOnCopies: number; gain: number };

const copies = (verb: string) => (f: Copies, show: Show) => ({
  message:
    `${percent(f.share)} of test ${comparedThings(f)} (${counted(f.rows, "row")} of those looked up) ` +
    `${verb} a training row, against ${percent(f.shareInTraining)} within training. ` +
    `Taking that row's label, instead of the next nearest rows', removes ${percent(f.gainOnCopies)} of the error on ` +
    `these rows and ${percent(f.gain)} on all. ` +
    `Compare test row ${show(f.testId, asCode)} with training row ${show(f.trainId, asCode)}.`,
  fix: REPEATS_FIX,
  repair: f.repair,
});

export const repeatedRows = defineFinding("repeated-rows", copies("repeat"));
export const repeatedMedia = defineFinding("repeated-media", copies("repeat"));
export const nearlyRepeatedRows = defineFinding("nearly-repeated-rows", copies("nearly repeat"));
export const nearlyRepeatedMedia = defineFinding("nearly-repeated-media", copies("nearly repeat"));

export const splitUnchecked = defineFinding("split-unchecked", (f: { sought: Public; reason: Public }) => ({
  message: `The search for ${f.sought} did not finish (${f.reason}).`,
  fix: "Run `heldout doctor`, then verify again.",
}));

export const groupsOverlap = defineFinding(
  "groups-overlap",
  (f: { columns: Public[]; groups: number; example: Public; share: number; repair: Repair }) => ({
    message:
      `The split is by ${asCodeList(f.columns)}, but ${counted(f.groups, "group")}, such as ${asCode(f.example)}, ` +
      `can be found on both sides, with ${percent(f.share)} of the test rows.`,
    fix: "Move every row of a group to one side of the split.",
    repair: f.repair,
  }),
);

export const timeUnreadable = defineFinding("time-unreadable", (f: { column: Public; problem: Public }) => ({
  message: `The order of the split could not be checked in ${asCode(f.column)}: ${f.problem}.`,
  fix: "Write the times as numbers or as ISO dates (2024-01-31).",
}));

interface Periods {
  columns: Public[];
  trainEnd: Public;
  testStart: Public;
  repair?: Repair;
}

const TIMES_FIX = "Cut at one time, and put every later row in the test set.";

export const periods = (f: Periods) =>
  `training runs to ${asCode(f.trainEnd)} and the test rows start at ${asCode(f.testStart)}`;

export const timesOverlap = defineFinding(
  "times-overlap",
  (f: Periods & { lateTrainRows: number; earlyTestRows: number }) => ({
    message:
      `The split is by ${asCodeList(f.columns)}, but ${periods(f)}: ${counted(f.lateTrainRows, "training row")} come after ` +
      `the first test row, and ${counted(f.earlyTestRows, "test row")} before the last training row.`,
    fix: TIMES_FIX,
    repair: f.repair,
  }),
);

const sharedTime = (f: Periods & { share: number }) => ({
  message: `By ${asCodeList(f.columns)}, ${periods(f)}, so ${percent(f.share)} of the test rows share their time with training rows.`,
  fix: TIMES_FIX,
  repair: f.repair,
});

export const testSetAtSharedTime = defineFinding("times-overlap", sharedTime);
export const timeBoundaryShared = defineFinding("time-boundary-shared", sharedTime);

interface Ignored {
  columns: Public[];
  /** Of the test rows, those that the structure reaches. */
  share: number;
  /** The share of an honest model's squared error that it removes. */
  gain: number;
  repair: Repair;
}

export const timeOrderIgnored = defineFinding("time-order-ignored", (f: Ignored) => ({
  message:
    `In the order of ${asCodeList(f.columns)}, ${percent(f.share)} of the test rows come before the last training row. ` +
    `The labels of the rows just before and after a row remove ${percent(f.gain)} of an honest model's error.`,
  fix: `Split by time, or withhold ${asCodeList(f.columns)} if it is no time.`,
  repair: f.repair,
}));

const ENTITY_SIGNS = {
  subject: "names a subject",
  text: "is a text that rows share",
  id: "is an id",
  traits: "has traits that stay the same from row to row",
  panel: "has one row for each time",
  "small-groups": "has few rows for each value",
  measurement: "is a measurement that recurs to the last digit",
};

export const entityIgnored = defineFinding(
  "entity-ignored",
  (f: Ignored & { sign: keyof typeof ENTITY_SIGNS; values: number }) => ({
    message:
      `${f.columns.map(asCode).join(" with ")} ${ENTITY_SIGNS[f.sign]}. It has ${counted(f.values, "value")}, and ` +
      `${percent(f.share)} of the test rows have one that training shows. Looking up the labels of the rows that ` +
      `share it removes ${percent(f.gain)} of an honest model's error.`,
    fix: `Split by ${asCodeList(f.columns)}, or by time if the task is a forecast. If the split must stay, withhold it.`,
    repair: f.repair,
  }),
);

/** Each of `columns` in test.csv is like the column of train.csv at the same place in `resembled`. */
export const columnsCrossed = defineFinding("columns-crossed", (f: { columns: Public[]; resembled: Public[] }) => {
  const pairs = f.columns.slice(0, 4).map((name, at) => `${asCode(name)} is like ${asCode(f.resembled[at])}`);
  return {
    message: `The columns of test.csv are crossed: compared with train.csv, its ${pairs.join(", and its ")}.`,
    fix: "Put each column under its own header.",
  };
});

/** The medians are those of the first column. */
export const columnsUnlike = defineFinding(
  "columns-unlike",
  (f: { kind: Public; columns: Public[]; testMedian?: Public | number; trainMedian?: Public | number }) => ({
    message:
      `The split is ${f.kind}, yet test.csv has other values than train.csv in ${asCodeList(f.columns)}: ` +
      `a typical ${asCode(f.columns[0])} is ${asCode(f.testMedian)} there and ${asCode(f.trainMedian)} in training.`,
    fix: "Use the same units and codes in both files, or declare the split that was really made.",
    repair: { kind: "withhold", columns: f.columns },
  }),
);
