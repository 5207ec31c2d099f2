import { descriptionGate } from "./description/index.ts";
import type { Gate } from "./gate.ts";
import { leakGate } from "./leaks/index.ts";
import { metricGate } from "./metric/index.ts";
import { proofGate } from "./proof/index.ts";
import { provenanceGate } from "./provenance/index.ts";
import { rebuildGate } from "./rebuild/index.ts";
import { referencesGate } from "./references/index.ts";
import { reviewGate } from "./review/index.ts";
import { sizeGate } from "./size/index.ts";
import { splitGate } from "./split/index.ts";
import { structureGate } from "./structure/index.ts";
import { worthGate } from "./worth/index.ts";

/** These must pass before a model is paid or a script is trained. */
const MEASURING = [structureGate, referencesGate, sizeGate, metricGate, leakGate, splitGate, proofGate];

/**
 * Every gate, in the report's order, each below those that it needs. A gate starts as soon as they have passed, and is
 * skipped if one has not. On a free layout no gate needs another.
 */
export const GATES: { gate: Gate; needs: Gate[] }[] = [
  { gate: structureGate, needs: [] },
  { gate: descriptionGate, needs: [] },
  { gate: provenanceGate, needs: [] },
  { gate: referencesGate, needs: [structureGate] },
  { gate: sizeGate, needs: [structureGate] },
  { gate: metricGate, needs: [structureGate] },
  { gate: leakGate, needs: [referencesGate, metricGate] },
  { gate: splitGate, needs: [referencesGate] },
  { gate: proofGate, needs: [structureGate] },
  { gate: rebuildGate, needs: [structureGate] },
  { gate: reviewGate, needs: [...MEASURING, descriptionGate] },
  { gate: worthGate, needs: [...MEASURING, reviewGate] },
];
