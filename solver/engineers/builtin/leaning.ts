import { NO_USAGE } from "../../../runtime/model/usage.ts";
import type { Engineer } from "../engineer.ts";
import { learnedScript } from "./yardsticks.ts";

/** How one target's predictions should depart from the likeliest answer. `parts/leaning.py` applies it. */
export type Lean =
  /** `constant` is the best prediction for a row of which nothing is known. `log` leans on the scale of logarithms. */
  | { kind: "number" | "log"; constant: number }
  /** `gains` is by true class, then predicted class. */
  | { kind: "class"; classes: string[]; gains: number[][] }
  /** List each item that is likelier than `chance`, and no fewer than `least`. */
  | { kind: "list"; separator: string; least: number; chance: number };

export const LEANING = "builtin/leaning";
const PLAN = "The mean of the linear and boosted models, leaning as the task's metric prefers.";

/** Writes one script for each entry of `leans`, which holds a lean for each target. */
export function leaningEngineer(leans: Lean[][]): Engineer {
  return {
    id: LEANING,
    trusted: true,
    async write({ index, brief }) {
      if (index >= leans.length) return { kind: "exhausted" };
      // Settings are written into the script's source, where a class's name could end the quotation.
      const encoded = Buffer.from(JSON.stringify(leans[index])).toString("hex");
      const code = await learnedScript(brief, { models: { linear: 0.5, boosted: 0.5 }, leans: encoded }, ["leaning"]);
      return { kind: "script", plan: PLAN, code, usage: NO_USAGE };
    },
  };
}
