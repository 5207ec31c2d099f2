import { isBetter } from "../../task/reward.ts";
import type { Task } from "../../task/schema.ts";
import { splitsByKey } from "../../task/split/units.ts";
import type { GateResult } from "../gate.ts";
import { agreementOf } from "./agreement.ts";
import type { Tested } from "./answers-match.ts";
import { bestOf } from "./blind.ts";
import { noTestGain, REAL_GAIN } from "./findings.ts";
import type { Resampling } from "./noise.ts";
import { widenedForFew } from "./signal.ts";

interface TestResults {
  blind: number;
  scripts: { name: string; score: number }[];
  /** The script that showed a gain on validation. */
  proved: Tested;
  resampling: Resampling;
}

/**
 * Where no script gains on the test set, a reward would pay only luck. The exception is a level that has drifted: the
 * predictions then still follow the answers, so there is skill to pay for. Nothing drifts under a random split.
 */
export function checkTestGain({ spec, scoring }: Task, results: TestResults): Partial<GateResult> {
  const { blind, scripts, proved, resampling } = results;
  const best = bestOf(scripts, scoring.direction);
  if (isBetter(best.score, blind, scoring.direction)) return {};
  const finding = noTestGain({ script: best.name, score: best.score, blind });
  const agreement = agreementOf(scoring, proved.predictions, proved.grader.perfect());
  const error = resampling.errorOf(resampling.resamples.map((rows) => agreement(rows)));
  const stillFollows = agreement([...proved.predictions.keys()]) > REAL_GAIN * widenedForFew(error, resampling);
  const mayDrift = spec.split === undefined || splitsByKey(spec.split.kind);
  return mayDrift && stillFollows ? { warnings: [finding] } : { defects: [finding] };
}
