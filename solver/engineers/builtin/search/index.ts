import { NO_USAGE } from "../../../../runtime/model/usage.ts";
import type { Engineer } from "../../engineer.ts";
import { options, pick } from "./choose.ts";
import { searchScript } from "./script.ts";

export const searchEngineer: Engineer = {
  id: "builtin/search",
  trusted: true,

  strategy(turn) {
    const [best] = options(turn);
    // With no node pending, waiting ends the search.
    if (!best) return turn.wait();
    const parent = turn.nodes.find(({ index }) => index === best.parent);
    return parent ? turn.improve(parent) : turn.draft();
  },

  /** A script that failed has nothing to mend, so debugging it gives the next draft. */
  async write(request) {
    const next = pick(options(request), request.operator === "improve" ? request.parent?.index : undefined);
    if (!next) return { kind: "exhausted" };
    return { kind: "script", plan: next.plan, code: await searchScript(next, request.brief), usage: NO_USAGE };
  },
};
