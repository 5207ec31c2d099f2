import { disk } from "../../runtime/runs/reader.ts";
import { readNodes, writeNode } from "../run-folder.ts";
import type { SearchNode } from "./node.ts";

/** The finished nodes of a search. */
export interface Tree {
  /** The time that earlier runs spent on it. */
  readonly elapsedSeconds: number;
  /** In order. An interrupted run with several workers can leave gaps. */
  nodes(): SearchNode[];
  has(index: number): boolean;
  add(node: SearchNode, elapsedSeconds: number): Promise<void>;
}

export function openTree(runFolder: string): Tree {
  const stored = readNodes(disk, runFolder);
  const nodes = new Map(stored.map(({ node }) => [node.index, node]));
  return {
    elapsedSeconds: stored.reduce((latest, { elapsedSeconds }) => Math.max(latest, elapsedSeconds), 0),
    nodes: () => [...nodes.values()].sort((a, b) => a.index - b.index),
    has: (index) => nodes.has(index),
    async add(node, elapsedSeconds) {
      await writeNode(runFolder, { elapsedSeconds, node });
      nodes.set(node.index, node);
    },
  };
}
