import { resolve } from "node:path";
import { agentsOf, contestantInfoOf, specsOf } from "../arena/contestant-specs.ts";
import { type Estimate, estimateMatches } from "../arena/estimate.ts";
import { isLlm } from "../runtime/model/choice.ts";
import { resolveEndpoint } from "../runtime/model/endpoint.ts";
import type { ModelSpec, Prices } from "../runtime/model/types.ts";
import { openResources } from "../runtime/resources.ts";
import { type ArenaOptions, arenaTerms, planArena } from "./arena.ts";

export interface EstimateResult extends Estimate {
  folder: string;
}

/** The cost, time and interval width to expect of `arena` with the same arguments. It needs no key and writes nothing. */
export async function estimateArena(
  tasks: string | readonly string[],
  given: ArenaOptions = {},
): Promise<EstimateResult> {
  const { folder, options, ...plan } = await planArena(tasks, given);
  await using resources = await openResources(options);
  const entrants = specsOf(options).map((spec) => ({
    ...contestantInfoOf(spec, resources),
    prices: isLlm(spec.model) ? pricesOf(spec, options.localOnly) : undefined,
  }));
  const terms = { ...arenaTerms(options), folder, workers: options.workers };
  return {
    ...(await estimateMatches(plan.tasks, [...entrants, ...agentsOf(options)], terms)),
    folder: resolve(folder),
  };
}

/** Nothing is sent, so a stand-in for the key lets the rest of the endpoint be checked. */
function pricesOf(spec: ModelSpec, localOnly?: boolean): Prices | undefined {
  return resolveEndpoint({ ...spec, apiKeyEnv: "STAND_IN" }, { ...process.env, STAND_IN: "unused" }, localOnly).prices;
}
