import { sum } from "../../runtime/statistics.ts";
import type { ScoredNode } from "../search/node.ts";
import { children, rootOf } from "./lineage.ts";
import type { Turn } from "./strategy.ts";

/**
 * The nodes worth building on, best first. Built-in scripts are long and alike, so at most the best is offered, and
 * no longer once the model has failed to give a script for it.
 */
export function parentsOf({ ranked, nodes }: Turn, improveBuiltin: boolean): ScoredNode[] {
  const readyMade = improveBuiltin && ranked.find((node) => node.author);
  const manageable = readyMade && children(readyMade, nodes).every((child) => child.code !== "");
  return ranked.filter((node) => !node.author || (node === readyMade && manageable));
}

/**
 * Draws by rank, not by score, which suits every metric's scale. Every node keeps some chance, and one that has been
 * tried often gives way. At a temperature of 0 the best is always drawn.
 */
export function drawByRank(turn: Turn, ranked: readonly ScoredNode[], temperature: number): ScoredNode | undefined {
  if (temperature === 0) return ranked[0];
  const weights = ranked.map(
    (node, rank) => (rank + 1) ** (-1 / temperature) / Math.sqrt(1 + children(node, turn.nodes).length),
  );
  let ticket = turn.random() * sum(weights);
  return ranked.find((_, rank) => {
    ticket -= weights[rank] as number;
    return ticket <= 0;
  });
}

/** The best of the model's nodes on another branch that `parent` has not been crossed with. */
export function partnerFor(parent: ScoredNode, { ranked, nodes }: Turn): ScoredNode | undefined {
  const crossed = new Set([parent, ...children(parent, nodes)].flatMap((node) => node.otherParents ?? []));
  const branch = rootOf(parent, nodes);
  return ranked.find((node) => !node.author && !crossed.has(node.index) && rootOf(node, nodes) !== branch);
}
