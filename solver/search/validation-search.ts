import { join } from "node:path";
import { listFiles, sha256, sha256File } from "../../runtime/files.ts";
import type { Usage } from "../../runtime/model/types.ts";
import { TASK_FILES, type Task } from "../../task/schema.ts";
import { checkOptions, fixedSettings, type SearchOptions } from "../options.ts";
import { foldFiles, openSearchFolder } from "../run-folder.ts";
import type { OpenFold } from "../scoring/rows.ts";
import { growTree } from "./grow-tree.ts";
import { openFoldHarness } from "./harness.ts";
import { rankNodes, type ScoredNode, type SearchNode, totalUsage } from "./node.ts";

export type { SearchOptions };

interface SearchResult {
  nodes: SearchNode[];
  /** The scored nodes, best first. */
  ranked: ScoredNode[];
  fold: OpenFold;
  /** The path of a scored node's submission for `fold.answers`. */
  validationPredictions(node: SearchNode): string;
  usage: Usage;
}

/** The verifier's search: it stops at validation scores, makes no submission and never opens the task's answers. */
export async function search(task: Task, options: SearchOptions): Promise<SearchResult> {
  await checkOptions(options);
  const settings = { task: await versionWithoutAnswers(task), ...fixedSettings(options) };
  await using _lock = await openSearchFolder(options.folder, "search", settings);
  const { nodes, harness } = await growTree(task, options, (tree) =>
    openFoldHarness(task, options, tree, { count: options.folds ?? 1 }),
  );
  return {
    nodes,
    ranked: rankNodes(nodes, task.scoring.direction),
    fold: harness.validation.folds[0],
    validationPredictions: (node) => foldFiles(options.folder, node.index, 0).validation,
    usage: totalUsage(nodes),
  };
}

async function versionWithoutAnswers(task: Task): Promise<string> {
  const { public: shown, splitKeys, metric } = TASK_FILES;
  const hashes: string[][] = [];
  for (const file of await listFiles(task.path)) {
    if (file.startsWith(`${shown}/`) || file === splitKeys || file === metric) {
      hashes.push([file, await sha256File(join(task.path, file))]);
    }
  }
  return sha256(JSON.stringify([task.scoring, task.spec.split, hashes]));
}
