import { defineFinding, type Public } from "../../task/finding.ts";
import { asCodeList } from "../wording.ts";

const whenChanged = (sources: Public[]) => `When test rows' labels are changed in ${asCodeList(sources)}`;

const HONEST_AGGREGATE = 'An aggregate of the target belongs in a side table made by "trainSql".';

export const featureReadsLabels = defineFinding(
  "reads-test-labels",
  (f: { columns: Public[]; sources: Public[]; isTimeSplit: boolean }) => ({
    message: `${whenChanged(f.sources)}, the published values of ${asCodeList(f.columns)} change too.`,
    fix: [
      "Withhold or remove them, or state them honestly.",
      `A lag, trailing mean or running count of the target needs ${f.isTimeSplit ? "" : "a time split with "}a "horizon",`,
      "and may read only values at least that many time points older than the label.",
      HONEST_AGGREGATE,
    ].join(" "),
    repair: { kind: "withhold", columns: f.columns },
  }),
);

export const sideTableReadsLabels = defineFinding("reads-test-labels", (f: { file: Public; sources: Public[] }) => ({
  message: `${whenChanged(f.sources)}, the side table ${f.file} changes too.`,
  fix: `Remove it, withhold what it takes from the labels, or keep it to "past" or "training" rows. ${HONEST_AGGREGATE}`,
  repair: { kind: "drop-side-table", file: f.file },
}));

export const labelsOverlap = defineFinding("labels-overlap", (f: { columns: Public[]; sources: Public[] }) => ({
  message: `${whenChanged(f.sources)}, the last training rows' ${asCodeList(f.columns)} changes too.`,
  fix: 'Give a target that spans n time points a "gap" of n - 1 in its split, and write a threshold or a scale as a constant.',
}));

export const notRepeatable = defineFinding("not-repeatable", (f: { columns: Public[]; files: Public[] }) => {
  const names = [...f.columns, ...f.files];
  return {
    message: `Run twice on the same dataset, the recipe gives ${names.length > 0 ? `other values in ${asCodeList(names)}` : "other rows"}.`,
    fix: "Seed whatever is random, read no clock, and give each window and each LIMIT a full order.",
  };
});
