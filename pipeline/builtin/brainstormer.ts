import { noTargetByRule, noTargetPassedTrial, targetIsSequence } from "../findings.ts";
import type { Brainstormer } from "../roles.ts";
import { proposeForExamples } from "./examples/index.ts";
import { isSequence, propose, trialText, tryIdeas } from "./ideas.ts";
import { chooseTargets, isNamedBy, likeliestNames } from "./targets.ts";

/** Proposes what the user or a competition's files ask for, and then the likely outcomes that pass a quick trial. */
export const builtinBrainstormer: Brainstormer = {
  id: "builtin",
  async brainstorm(request) {
    const ofExamples = await proposeForExamples(request);
    if (ofExamples) return { ok: true, value: [ofExamples] };
    const { dataset, steering } = request;
    const { value, reason, doubt, table, isFolderTask, ranked } = chooseTargets(dataset, steering);
    if (steering.targets) {
      for (const column of value)
        if (await isSequence(request, table, column)) return { ok: false, defect: targetIsSequence({ column }) };
      return {
        ok: true,
        value: [await propose(request, { table, names: value, reason: "It was asked for.", isFolderTask })],
      };
    }
    const taken = [...(steering.drop ?? []), ...(steering.group ?? steering.time ?? [])];
    const rivals = ranked.filter((each) => each.table === table && value.includes(each.column.name));
    const why = `Why: the folder asks for it, judging ${reason}.`;
    const asked = (!isFolderTask ? [] : doubt ? rivals.map(({ column }) => [column.name]) : [value])
      .filter((names) => !names.some((name) => taken.includes(name)))
      .map((names) => propose(request, { table, names, reason: why, isFolderTask }));

    // A competition's other columns are its features, and a goal that names a target wants no other.
    const namers = isNamedBy(ranked[0], ["goal"]) ? (["goal"] as const) : asked.length > 0 && (["card"] as const);
    const open = namers ? ranked.filter((candidate) => isNamedBy(candidate, namers)) : ranked;
    const ideas = await tryIdeas(request, open, await Promise.all(asked));
    const proposals = ideas.filter(({ isKept }) => isKept).map(({ proposal }) => proposal);
    if (proposals.length > 0) return { ok: true, value: proposals };
    const facts = { dataset: dataset.name, columns: likeliestNames(ranked) };
    return {
      ok: false,
      defect:
        ideas.length > 0 ? noTargetPassedTrial({ ...facts, trials: ideas.map(trialText) }) : noTargetByRule(facts),
    };
  },
};
