import { mkdir, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { readJson, writeJson } from "../../runtime/files.ts";
import { nodeSchema, type SearchNode } from "./node.ts";

const TREE_FORMAT = 1;

export const savedNodeSchema = z.object({
  format: z.literal(TREE_FORMAT),
  /** The search's clock when the node was finished, so that a time limit holds across resumed runs. */
  elapsedSeconds: z.number(),
  node: nodeSchema,
});

/** The finished nodes of a search. Each has a folder, and is finished once its `node.json` is there. */
export interface Tree {
  /** The time that earlier runs spent on it. */
  readonly elapsedSeconds: number;
  /** In order. An interrupted run with several workers can leave gaps. */
  nodes(): SearchNode[];
  has(index: number): boolean;
  add(node: SearchNode, elapsedSeconds: number): Promise<void>;
}

export function nodeFiles(runFolder: string, index: number) {
  return { node: join(runFolder, "nodes", String(index), "node.json") };
}

export async function openTree(runFolder: string): Promise<Tree> {
  const nodes = new Map<number, SearchNode>();
  let elapsedSeconds = 0;
  await mkdir(join(runFolder, "nodes"), { recursive: true });
  for (const name of await readdir(join(runFolder, "nodes"))) {
    const path = nodeFiles(runFolder, Number(name)).node;
    if (!(await isWhole(path))) continue;
    const saved = await readJson(path, savedNodeSchema);
    nodes.set(saved.node.index, saved.node);
    elapsedSeconds = Math.max(elapsedSeconds, saved.elapsedSeconds);
  }
  return {
    elapsedSeconds,
    nodes: () => [...nodes.values()].sort((a, b) => a.index - b.index),
    has: (index) => nodes.has(index),
    async add(node, elapsedSeconds) {
      await writeJson(nodeFiles(runFolder, node.index).node, { format: TREE_FORMAT, elapsedSeconds, node });
      nodes.set(node.index, node);
    },
  };
}

/** A power cut can tear even a renamed file. Such a node is simply run again, from its journalled reply. */
async function isWhole(path: string): Promise<boolean> {
  try {
    JSON.parse(await readFile(path, "utf8"));
    return true;
  } catch (error) {
    if (error instanceof SyntaxError || (error as NodeJS.ErrnoException).code === "ENOENT") return false;
    throw error;
  }
}
