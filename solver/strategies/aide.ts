import type { SearchNode } from "../node.ts";
import type { Strategy } from "./strategy.ts";

/** AIDE (Jiang et al., 2025): a few drafts, then either mend a broken leaf or improve the best node. */
export const aide: Strategy = (turn, { drafts = 5, debugProbability = 0.5, maxDebugDepth = 3 }) => {
  if (turn.index < drafts) return turn.draft();

  if (turn.random() < debugProbability) {
    const broken = brokenLeaves(turn.nodes).filter((node) => debugDepth(node, turn.nodes) <= maxDebugDepth);
    const chosen = broken[Math.floor(turn.random() * broken.length)];
    if (chosen) return turn.debug(chosen);
  }

  const [best] = turn.ranked;
  return best ? turn.improve(best) : turn.draft();
};

/** A reply that held no script has nothing to mend, and does not count as its parent's fix. */
function brokenLeaves(nodes: readonly SearchNode[]): SearchNode[] {
  const scripts = nodes.filter((node) => node.code !== "");
  const parents = new Set(scripts.map((node) => node.parent));
  return scripts.filter((node) => node.outcome !== "scored" && !parents.has(node.index));
}

function debugDepth(node: SearchNode | undefined, nodes: readonly SearchNode[]): number {
  if (node?.operator !== "debug") return 0;
  const parent = nodes.find(({ index }) => index === node.parent);
  return 1 + debugDepth(parent, nodes);
}
