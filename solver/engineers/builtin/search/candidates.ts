import { rankNodes, type ScoredNode, type SearchNode } from "../../../search/node.ts";
import type { TaskBrief } from "../../brief.ts";
import { FAMILIES } from "./families/index.ts";
import type { Family, Variant } from "./family.ts";
import type { Design } from "./script.ts";

/** On the scale of a draft's priority. */
const MUTATION_WORTH = 48;
const PER_BETTER_FAMILY = 3;
const PER_BETTER_SIBLING = 5;
const PER_EARLIER_MUTATION = 0.6;
const PER_LIKE_ATTEMPT = 6;
const NEVER_SCORED = 30;
const PARENTS_PER_FAMILY = 3;

/** A finished node of this engineer's. */
export type Tried = SearchNode & Design;

export interface Candidate extends Variant {
  family: Family;
  /** The node that it changes. A draft has none. */
  parent?: number;
  worth: number;
}

/** Every draft, and every change to the best nodes of each family. Families that have done well are worth more. */
export function candidates(tried: readonly Tried[], brief: TaskBrief): Candidate[] {
  const ranked = rankNodes(tried, brief.scoring.direction) as (Tried & ScoredNode)[];
  const standings = [...new Set(ranked.map(({ family }) => family))];

  return FAMILIES.filter((family) => family.applies(brief)).flatMap((family) => {
    const own = tried.filter((node) => node.family === family);
    const place = standings.indexOf(family);
    const handicap = place >= 0 ? PER_BETTER_FAMILY * place : NEVER_SCORED * own.length;
    const drafts = family.drafts(brief).map(({ priority, ...draft }) => ({ ...draft, worth: priority - handicap }));

    // An ensemble gains more from a second good family than from a tenth variant of the first.
    const fatigue = own.filter((node) => node.parent !== null).length;
    const parents = ranked.filter((node) => node.family === family).slice(0, PARENTS_PER_FAMILY);
    const changes = parents.flatMap((parent, siblings) =>
      family.mutations(parent.parameters, brief).map((variant, order) => {
        const attempts = own.filter(({ plan }) => plan === variant.plan).length;
        const doubts = PER_BETTER_SIBLING * siblings + PER_EARLIER_MUTATION * order + PER_LIKE_ATTEMPT * attempts;
        return { ...variant, parent: parent.index, worth: MUTATION_WORTH - handicap - fatigue - doubts };
      }),
    );
    return [...drafts, ...changes].map((candidate) => ({ ...candidate, family }));
  });
}
