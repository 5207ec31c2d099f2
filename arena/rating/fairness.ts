import { isBuiltin } from "../../solver/engineers/engineer.ts";
import type { Match, MatchBudget, ScheduledMatch } from "../folder.ts";
import { usesSearch } from "../play/contestant.ts";
import { agentSeconds } from "../play/lineup.ts";
import { isOutsideAgent } from "../play/outside/agent.ts";

/** What a reader must know about the terms on which these matches were played, as sentences. */
export function fairnessWarnings(played: readonly ScheduledMatch[], budget: MatchBudget): string[] {
  const finished = played.flatMap(({ match }) => (match?.outcome.status === "finished" ? [match] : []));
  const byContestant = [...Map.groupBy(finished, ({ contestant }) => contestant)];
  const askedModel = finished.some(({ outcome }) => outcome.status === "finished" && outcome.usage.calls > 0);
  return [
    ...mixedVersions(finished.filter(({ engineer }) => usesSearch(engineer))),
    ...outsiders(finished, budget),
    ...byContestant.flatMap(([name, matches]) => mixedModels(name, matches)),
    ...(askedModel && budget.timeLimitSeconds !== null
      ? ["The time limit counts waiting for the model, so a slow endpoint got less search. --execution-limit does not."]
      : []),
  ];
}

function outsiders(matches: Match[], budget: MatchBudget): string[] {
  const names = matches.filter(({ engineer }) => isOutsideAgent(engineer)).map(({ contestant }) => contestant);
  return [...new Set(names)].map(
    (name) =>
      `${name} is an outside agent. It had ${agentSeconds(budget)} s by the clock and the network; its steps, cores and spending were not limited or counted.`,
  );
}

/** Versions matter within a contestant, and also between models, which should differ in nothing but the model. */
function mixedVersions(matches: Match[]): string[] {
  const kinds = Map.groupBy(matches, ({ engineer }) => isBuiltin(engineer));
  return [...kinds.values()].flatMap((kind) => {
    const versions = [...Map.groupBy(kind, ({ version }) => version)];
    if (versions.length < 2) return [];
    const parts = versions.map(([version, some]) => `${version} (${tally(some.map(({ contestant }) => contestant))})`);
    return [`These ratings mix matches played by ${parts.join(" and by ")}. Before publishing, use a new --out.`];
  });
}

function mixedModels(name: string, matches: Match[]): string[] {
  const served = matches.flatMap(({ outcome }) => (outcome.status === "finished" && outcome.servedModels) || []);
  return new Set(served).size < 2 ? [] : [`${name} was answered by more than one model, in matches: ${tally(served)}.`];
}

function tally(names: string[]): string {
  return [...Map.groupBy(names, (name) => name)].map(([name, { length }]) => `${length} of ${name}`).join(", ");
}
