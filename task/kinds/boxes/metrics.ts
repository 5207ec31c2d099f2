// Mean average precision as COCO defines it, and as pycocotools works it out.

import { mean, sum } from "../../../runtime/statistics.ts";
import type { Comparison, Metric, Naming, Scorer } from "../../metrics/metric.ts";
import { type Box, boxesIn, cellOf, overlapOf, shareInside } from "./cell.ts";

/** Rounded as NumPy's linspace rounds them, which decides the values that fall exactly on one. */
const evenlySpaced = (first: number, last: number, count: number) =>
  Array.from({ length: count }, (_, at) => (at === count - 1 ? last : at * ((last - first) / (count - 1)) + first));
const RECALLS = evenlySpaced(0, 1, 101);
const MOST_DETECTIONS = 100;
/** The blind guess is sought among this many boxes of each class, and holds up to `BLIND_BOXES` in all. */
const BLIND_SAMPLE = 300;
const BLIND_BOXES = 10;

/** Each image may have a hundred, so they are kept in columns. The bits say at which thresholds one hits, or misses. */
type Detections = Record<"rows" | "confidences" | "hits" | "misses", number[]>;

/** One class's objects and detections. */
interface Matches extends Detections {
  objectRows: number[];
}

/** Each detection, the surest first, takes the free object that it overlaps most. */
function matchImage(row: number, truth: Box[], predicted: Box[], thresholds: number[], into: Matches): void {
  const objects = truth.filter(({ confidence }) => confidence > 0);
  const regions = truth.filter(({ confidence }) => confidence === 0);
  const taken = objects.map(() => 0);
  for (const _ of objects) into.objectRows.push(row);
  const surest = predicted.toSorted((a, b) => b.confidence - a.confidence);
  for (const { confidence, corners } of surest.slice(0, Math.max(MOST_DETECTIONS, objects.length))) {
    const overlaps = objects.map((object) => overlapOf(corners, object.corners));
    const near = [...overlaps.keys()].filter((at) => (overlaps[at] as number) >= (thresholds[0] as number));
    const inside = Math.max(0, ...regions.map((region) => shareInside(corners, region.corners)));
    let [hits, misses] = [0, 0];
    for (const [level, threshold] of thresholds.entries()) {
      const bit = 1 << level;
      let [best, needed] = [-1, threshold];
      for (const at of near) {
        if (!((taken[at] as number) & bit) && (overlaps[at] as number) >= needed)
          [best, needed] = [at, overlaps[at] as number];
      }
      if (best >= 0) {
        taken[best] = (taken[best] as number) | bit;
        hits |= bit;
      } else if (inside < threshold) misses |= bit;
    }
    into.rows.push(row);
    into.confidences.push(confidence);
    into.hits.push(hits);
    into.misses.push(misses);
  }
}

/** The surest come first. Those of equal confidence make one step of the curve, so that the order of rows cannot matter. */
function averagePrecision(detections: Detections, bit: number, objects: number, weights: Float64Array): number {
  const { rows, confidences, hits, misses } = detections;
  const best = new Float64Array(RECALLS.length);
  let [right, wrong, reached] = [0, 0, 0];
  for (let at = 0; at < rows.length; at++) {
    const weight = weights[rows[at] as number] as number;
    if ((hits[at] as number) & bit) right += weight;
    else if ((misses[at] as number) & bit) wrong += weight;
    if (right === 0 || confidences[at] === confidences[at + 1]) continue;
    while (right / objects >= (RECALLS[reached + 1] ?? 2)) reached++;
    best[reached] = Math.max(best[reached] as number, right / (right + wrong));
  }
  for (let at = best.length - 2; at >= 0; at--) best[at] = Math.max(best[at] as number, best[at + 1] as number);
  return mean(best);
}

function prepare({ answers, predictions }: Comparison, thresholds: number[]): Scorer {
  const byLabel = ([cell = ""]: string[] = []) => Map.groupBy(boxesIn(cell), ({ label }) => label);
  const matches = new Map<string, Matches>();
  for (const [row, answer] of answers.entries()) {
    const [truth, predicted] = [byLabel(answer), byLabel(predictions[row])];
    for (const label of new Set([...truth.keys(), ...predicted.keys()])) {
      const own = matches.get(label) ?? { objectRows: [], rows: [], confidences: [], hits: [], misses: [] };
      matches.set(label, own);
      matchImage(row, truth.get(label) ?? [], predicted.get(label) ?? [], thresholds, own);
    }
  }
  const classes = [...matches.keys()].sort().map((label) => {
    const own = matches.get(label) as Matches;
    const { confidences } = own;
    const order = [...confidences.keys()].sort((a, b) => (confidences[b] as number) - (confidences[a] as number));
    for (const key of ["rows", "confidences", "hits", "misses"] as const)
      own[key] = order.map((at) => own[key][at] as number);
    return own;
  });
  return (weights) =>
    mean(
      classes.flatMap((own) => {
        const objects = sum(own.objectRows.map((row) => weights[row] as number));
        return objects === 0 ? [] : thresholds.map((_, level) => averagePrecision(own, 1 << level, objects, weights));
      }),
    );
}

/** For each class, the boxes that lie on most of its objects. The confidence is the share of images where one hits. */
function usualBoxes(targets: string[][], thresholds: number[]): Box[] {
  const objects = targets.flatMap(([cell = ""]) => boxesIn(cell)).filter(({ confidence }) => confidence > 0);
  const classes = [...Map.groupBy(objects, ({ label }) => label).values()];
  const credit = (a: Box, b: Box) => {
    const overlap = overlapOf(a.corners, b.corners);
    return thresholds.filter((threshold) => overlap >= threshold).length / thresholds.length;
  };
  return classes.flatMap((all) => {
    const stride = Math.ceil(all.length / BLIND_SAMPLE);
    let left = all.filter((_, at) => at % stride === 0);
    const chosen: Box[] = [];
    while (left.length > 0 && chosen.length < BLIND_BOXES / classes.length) {
      const credits = left.map((box) => sum(left.map((other) => credit(box, other))));
      const most = Math.max(...credits);
      const best = left[credits.indexOf(most)] as Box;
      chosen.push({ ...best, confidence: Number(Math.min(1, (most * stride) / targets.length).toPrecision(3)) });
      left = left.filter((other) => other !== best && credit(best, other) === 0);
    }
    return chosen;
  });
}

function boxMetric(naming: Naming, thresholds: number[], needed: string): Metric {
  return {
    ...naming,
    direction: "higher",
    perfect: 1,
    target: "annotations",
    prediction: ({ targets }) => (targets === 1 ? "annotation" : undefined),
    explain: () =>
      "For each class, boxes are taken from the surest down. One is right if its intersection over union with a true " +
      `box that no surer one has taken is at least ${needed}. Precision is averaged over 101 levels of recall, as in ` +
      `COCO, and then over the classes in the answers. An image's ${MOST_DETECTIONS} surest boxes of each class count, ` +
      "or as many as it has objects if that is more.",
    prepare: (comparison) => prepare(comparison, thresholds),
    constant: (_, targets) => [cellOf(usualBoxes(targets, thresholds))],
  };
}

export const boxMap = boxMetric(
  { name: "box_map", aliases: ["coco_map"], label: "mean average precision of boxes" },
  evenlySpaced(0.5, 0.95, 10),
  "a threshold; the score is the mean over the thresholds 0.5, 0.55 and so on to 0.95",
);

export const boxMap50 = boxMetric(
  { name: "box_map_50", aliases: ["map50"], label: "mean average precision of boxes at half overlap" },
  [0.5],
  "0.5",
);
