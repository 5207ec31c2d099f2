import { basename, join } from "node:path/posix";
import { z } from "zod";
import { RESULT_FILES, resultSchema } from "../../../solver/finish/solution.ts";
import { nodeSchema } from "../../../solver/search/node.ts";
import { nodeFiles } from "../../../solver/search/tree.ts";
import { TASK_FILES } from "../../../task/schema.ts";
import type { SearchDocument, SearchResult, SearchSummary, TreeNode } from "../../documents.ts";
import type { FolderReader } from "../folder-reader.ts";
import type { Catalogue, SearchPlace } from "../survey/catalogue.ts";
import { type Locks, readLocks } from "../survey/locks.ts";
import { linkTo } from "../survey/survey.ts";
import { comparisonOf, subjectOf } from "./subject.ts";

const outlineSchema = z.object({
  elapsedSeconds: z.number(),
  node: nodeSchema.omit({ plan: true, code: true, detail: true, output: true, notes: true }),
});
const treeNodeSchema = outlineSchema.transform(treeNodeOf);
const metricSchema = z.object({ metric: z.string() });

export function treeNodeOf({ elapsedSeconds, node }: z.infer<typeof outlineSchema>): TreeNode {
  const { index, parent, otherParents, operator, stage, outcome, validationScore, selfReported, seconds, usage } = node;
  return {
    ...{ index, parent, otherParents, operator, stage, outcome, selfReported, seconds, elapsedSeconds },
    score: validationScore,
    tokens: usage.inputTokens + usage.outputTokens,
    costUsd: usage.costUsd,
  };
}

export function searchDocument(reader: FolderReader, catalogue: Catalogue, search: SearchPlace): SearchDocument {
  // Before the nodes, so that a search is never called finished while its last node is missing.
  const summary = searchSummary(reader, catalogue, readLocks(reader), search);
  const nodes = reader
    .list(join(search.folder, "nodes"), "folders")
    .flatMap((index) => reader.cachedJson(nodeFiles(search.folder, Number(index)).node, treeNodeSchema) ?? []);
  return {
    ...summary,
    arena: search.match ? { ...linkTo(search.match.arena), contestant: search.match.contestant } : null,
    nodes: nodes.sort((a, b) => a.index - b.index),
    problems: reader.problems,
    withheld: [],
  };
}

export function searchSummary(
  reader: FolderReader,
  catalogue: Catalogue,
  locks: Locks,
  search: SearchPlace,
): SearchSummary {
  const { folder, match } = search;
  const subject = subjectOf(reader, folder);
  const name = match?.task.id ?? subject.task;
  const task = name === null ? undefined : catalogue.taskNamed(name, search);
  const comparison = comparisonOf(folder);
  const state = locks.stateOf(folder, reader.has(join(folder, RESULT_FILES.result)));
  return {
    ...linkTo(search),
    ...subject,
    comparison: comparison === "." ? catalogue.name : comparison ? basename(comparison) : null,
    state,
    task: name === null ? null : { id: task?.id ?? null, name },
    metric:
      subject.metric ?? (task && reader.cachedJson(join(task.folder, TASK_FILES.spec), metricSchema)?.metric) ?? null,
    direction: match?.task.direction ?? subject.direction,
    // A search that was given more steps keeps its earlier result until it has a new one.
    result: state === "finished" ? readResult(reader, folder) : null,
  };
}

export function readResult(reader: FolderReader, folder: string): SearchResult | null {
  const stored = reader.cachedJson(join(folder, RESULT_FILES.result), resultSchema);
  if (!stored) return null;
  const { score, reward, validationScore, reason, winner, nodes, usage, executionSeconds, confined, graded } = stored;
  return {
    ...{ score, reward, validationScore, reason, winner, nodes, usage, executionSeconds, confined, graded },
    ensemble: stored.ensemble?.members ?? null,
  };
}
