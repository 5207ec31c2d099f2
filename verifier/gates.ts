import { freeLeakGate } from "./free/leaks.ts";
import { freeMetricGate } from "./free/metric.ts";
import type { Gate } from "./gate.ts";
import { leakGate } from "./leaks/index.ts";
import { metricGate } from "./metric/index.ts";
import { type ReviewContext, reviewGate } from "./review/index.ts";
import { splitGate } from "./split/index.ts";
import { descriptionGate } from "./structure/description.ts";
import { structureGate } from "./structure/index.ts";
import { provenanceGate, rebuildGate } from "./structure/provenance.ts";
import { referencesGate } from "./structure/references.ts";
import { type WorthContext, type WorthResult, worthGate } from "./worth/index.ts";
import { sizeGate } from "./worth/size.ts";

export type AnyGate = Gate<ReviewContext & WorthContext, WorthResult>;

const MEASURED = [structureGate, referencesGate, sizeGate, metricGate, leakGate, splitGate];

/** Cheapest first. A gate starts as soon as those that it needs have passed, and is skipped if one has not. */
export const GATES: [gate: AnyGate, needs: AnyGate[]][] = [
  [structureGate, []],
  [descriptionGate, []],
  [provenanceGate, []],
  [referencesGate, [structureGate]],
  [sizeGate, [structureGate]],
  [metricGate, [structureGate]],
  [leakGate, [referencesGate, metricGate]],
  [splitGate, [referencesGate]],
  [rebuildGate, [structureGate]],
  [reviewGate, [...MEASURED, descriptionGate]],
  [worthGate, [...MEASURED, reviewGate]],
];

/** What whole files allow of the same gates. They need nothing of each other. */
export const FREE_LAYOUT_GATES: AnyGate[] = [descriptionGate, provenanceGate, freeMetricGate, freeLeakGate];
