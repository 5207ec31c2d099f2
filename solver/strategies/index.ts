import { inputError } from "../../runtime/errors.ts";
import { aide } from "./aide.ts";
import { defaultStrategy } from "./default.ts";
import type { Strategy } from "./strategy.ts";

const STRATEGIES = new Map<string, Strategy>([
  ["default", defaultStrategy],
  ["aide", aide],
]);

export const STRATEGY_NAMES = [...STRATEGIES.keys()];

export function findStrategy(name: string): Strategy {
  const strategy = STRATEGIES.get(name);
  if (strategy) return strategy;
  throw inputError("unknown-strategy", `There is no strategy "${name}".`, `Use one of: ${STRATEGY_NAMES.join(", ")}.`);
}
