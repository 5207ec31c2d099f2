import { type EstimateResult, estimatePlan } from "../arena/plan.ts";
import { openResources } from "../runtime/resources.ts";
import { type ArenaOptions, planArena } from "./arena.ts";

export type { EstimateResult };

/** The cost, time and interval width to expect of `arena` with the same arguments. It needs no key and writes nothing. */
export async function estimateArena(
  tasks: string | readonly string[],
  given: ArenaOptions = {},
): Promise<EstimateResult> {
  const plan = await planArena(tasks, given);
  await using resources = await openResources(plan.options);
  return await estimatePlan(plan, resources);
}
