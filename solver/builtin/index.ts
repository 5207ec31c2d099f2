import { isDeepStrictEqual } from "node:util";
import { NO_USAGE } from "../../runtime/model/usage.ts";
import type { Engineer, WriteRequest, Written } from "../engineer.ts";
import { constantScript, learnedScript, type ScriptBrief, settingsOf } from "./script.ts";
import { BOOSTED, DRAFTS, LINEAR, neighbours } from "./settings.ts";

export const BUILTIN_NAMES = ["constant", "linear", "boosted", "search"] as const;
export type BuiltinName = (typeof BUILTIN_NAMES)[number];
export type YardstickName = Exclude<BuiltinName, "search">;

const YARDSTICK_PLANS: Record<YardstickName, string> = {
  constant: "Predict the same thing for every row.",
  linear: "A linear model on standardised and one-hot features.",
  boosted: "Gradient-boosted trees with fixed settings.",
};

export function yardstickScript(name: YardstickName, brief: ScriptBrief): Promise<string> {
  return name === "constant" ? constantScript() : learnedScript(name === "linear" ? LINEAR : BOOSTED, brief);
}

/** Writes each yardstick once, in order. */
export function ladderEngineer(names: readonly YardstickName[]): Engineer {
  return {
    id: `builtin/${names.join("+")}`,
    trusted: true,
    single: names.length === 1,
    async write({ index, brief }) {
      const name = names[index];
      if (name === undefined) return { kind: "exhausted" };
      return { kind: "script", plan: YARDSTICK_PLANS[name], code: await yardstickScript(name, brief), usage: NO_USAGE };
    },
  };
}

/** Drafts go down a list, an improvement changes one setting, and a failed script gives way to the next draft. */
async function writeSearchNode({ operator, index, parent, nodes, brief, random }: WriteRequest): Promise<Written> {
  const tried = nodes.map((node) => settingsOf(node.code));
  const from = (operator === "improve" && parent && settingsOf(parent.code)) || undefined;
  const changes = neighbours(from ?? BOOSTED, brief.scoring.prediction === "number", random);
  // Nodes still running on other workers are unseen, so drafts are told apart by their place.
  const candidates = from ? [...changes, ...DRAFTS] : [...DRAFTS.slice(index), ...DRAFTS, ...changes];
  const next = candidates.find(({ settings }) => !tried.some((other) => isDeepStrictEqual(other, settings)));
  if (!next) return { kind: "exhausted" };
  return { kind: "script", plan: next.plan, code: await learnedScript(next.settings, brief), usage: NO_USAGE };
}

/** An engineer made of rules and scikit-learn and LightGBM scripts. It calls no model. */
export function builtinEngineer(name: BuiltinName): Engineer {
  return name === "search" ? { id: "builtin/search", trusted: true, write: writeSearchNode } : ladderEngineer([name]);
}
