import { isDeepStrictEqual } from "node:util";
import { NO_USAGE } from "../../../runtime/model/usage.ts";
import { shuffled } from "../../../runtime/random.ts";
import type { Engineer } from "../../engineer.ts";
import { FAMILIES } from "./families/index.ts";
import { readScript, searchScript } from "./script.ts";

export const searchEngineer: Engineer = {
  id: "builtin/search",
  trusted: true,
  async write({ nodes, brief, random }) {
    const tried = nodes.map((node) => readScript(node.code));
    const drafts = FAMILIES.filter((family) => family.applies(brief))
      .flatMap((family) => family.drafts(brief).map((draft) => ({ family, ...draft })))
      .sort((a, b) => b.priority - a.priority);
    const changes = drafts.flatMap(({ family, parameters }) =>
      family.mutations(parameters, brief).map((variant) => ({ family, ...variant })),
    );
    const next = [...drafts, ...shuffled(changes, random)].find(
      ({ family, parameters }) => !tried.some((other) => isDeepStrictEqual(other, { family: family.name, parameters })),
    );
    if (!next) return { kind: "exhausted" };
    const code = await searchScript(next.family, next.parameters, brief);
    return { kind: "script", plan: next.plan, code, usage: NO_USAGE };
  },
};
