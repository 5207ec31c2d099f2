import type { TaskBrief, WriteRequest } from "../../engineer.ts";
import { rankNodes } from "../../node.ts";
import { affordable } from "./budget.ts";
import { type Candidate, candidates, type Tried } from "./candidates.ts";
import { average } from "./families/average.ts";
import { rowsUsed } from "./family.ts";
import { type Design, readScript } from "./script.ts";

/** A model is worth fitting again on this many times the rows. */
const MANY_MORE_ROWS = 1.9;

type Situation = Pick<WriteRequest, "index" | "nodes" | "underway" | "brief">;

/** The same for two scripts that differ only in their sample of the rows. */
function identity({ family, parameters: { maxRows: _, ...rest } }: Design): string {
  return JSON.stringify([family.name, ...Object.entries(rest).sort()]);
}

function open(tried: readonly Tried[], taken: readonly Design[], brief: TaskBrief): Candidate[] {
  const earlier = Map.groupBy([...tried, ...taken], identity);
  const isNew = (candidate: Design) =>
    (earlier.get(identity(candidate)) ?? []).every(
      ({ parameters }) => rowsUsed(candidate.parameters, brief) > MANY_MORE_ROWS * rowsUsed(parameters, brief),
    );
  const fitting = affordable(candidates(tried, brief), tried, brief);
  // However little time there is, a search hands something in.
  const lastResort = average.drafts(brief).map((draft) => ({ ...draft, family: average, worth: -Infinity }));
  return [...fitting.sort((a, b) => b.worth - a.worth), ...lastResort].filter(isNew);
}

/** The best option that changes `parent`, or the best draft if there is no parent, or failing that the best of all. */
export function pick(options: readonly Candidate[], parent: number | undefined): Candidate | undefined {
  return options.find((option) => option.parent === parent) ?? options[0];
}

/**
 * In a repeatable search, the last `unseen` nodes are hidden. But each was chosen by these rules from nodes that are
 * known here, so the choices can be made again. What any operator might have taken is counted as taken.
 */
function replayUnseen(tried: readonly Tried[], unseen: number, { index, brief }: Situation): Design[] {
  const claims: Design[][] = [];
  for (let step = 0; step < index; step++) {
    const known = tried.filter((node) => node.index < step - unseen);
    const options = open(known, claims.slice(-unseen).flat(), brief);
    const best = rankNodes(known, brief.scoring.direction)[0]?.index;
    claims.push([options[0], pick(options, undefined), pick(options, best)].filter((option) => option !== undefined));
  }
  return claims.slice(-unseen).flat();
}

/** What is worth trying next and fits in the time, best first. */
export function options(situation: Situation): Candidate[] {
  const { index, nodes, underway, brief } = situation;
  const tried = nodes.flatMap((node) => {
    const design = readScript(node.code);
    return design ? [{ ...node, ...design }] : [];
  });
  const unseen = index - nodes.length - underway.length;
  const taken = underway.flatMap(({ code }) => readScript(code) ?? []);
  return open(tried, unseen > 0 ? [...taken, ...replayUnseen(tried, unseen, situation)] : taken, brief);
}
