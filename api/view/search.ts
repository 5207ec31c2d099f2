import { basename, join } from "node:path/posix";
import { z } from "zod";
import { nodeSchema } from "../../solver/node.ts";
import { RESULT_FILES, resultSchema } from "../../solver/solution.ts";
import { nodeFiles } from "../../solver/tree.ts";
import { TASK_FILES } from "../../task/schema.ts";
import type { Catalogue, SearchPlace } from "./catalogue.ts";
import type { SearchDocument, SearchResult, SearchSummary, TreeNode } from "./documents.ts";
import { type Locks, readLocks } from "./locks.ts";
import type { Reading } from "./reading.ts";
import { comparisonOf, subjectOf } from "./subject.ts";
import { linkTo } from "./survey.ts";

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

export function searchDocument(reading: Reading, catalogue: Catalogue, search: SearchPlace): SearchDocument {
  // Before the nodes, so that a search is never called finished while its last node is missing.
  const summary = searchSummary(reading, catalogue, readLocks(reading), search);
  const nodes = reading
    .list(join(search.folder, "nodes"), "folders")
    .flatMap((index) => reading.keptJson(nodeFiles(search.folder, Number(index)).node, treeNodeSchema) ?? []);
  return {
    ...summary,
    arena: search.match ? { ...linkTo(search.match.arena), contestant: search.match.contestant } : null,
    nodes: nodes.sort((a, b) => a.index - b.index),
    problems: reading.problems,
    withheld: [],
  };
}

export function searchSummary(
  reading: Reading,
  catalogue: Catalogue,
  locks: Locks,
  search: SearchPlace,
): SearchSummary {
  const { folder, match } = search;
  const subject = subjectOf(reading, folder);
  const name = match?.task.id ?? subject.task;
  const task = name === null ? undefined : catalogue.taskNamed(name, search);
  const comparison = comparisonOf(folder);
  const state = locks.stateOf(folder, reading.has(join(folder, RESULT_FILES.result)));
  return {
    ...linkTo(search),
    ...subject,
    comparison: comparison === "." ? catalogue.name : comparison ? basename(comparison) : null,
    state,
    task: name === null ? null : { id: task?.id ?? null, name },
    metric:
      subject.metric ?? (task && reading.keptJson(join(task.folder, TASK_FILES.spec), metricSchema)?.metric) ?? null,
    direction: match?.task.direction ?? subject.direction,
    // A search that was given more steps keeps its earlier result until it has a new one.
    result: state === "finished" ? readResult(reading, folder) : null,
  };
}

export function readResult(reading: Reading, folder: string): SearchResult | null {
  const stored = reading.keptJson(join(folder, RESULT_FILES.result), resultSchema);
  if (!stored) return null;
  const { score, reward, validationScore, reason, winner, nodes, usage, executionSeconds, confined, graded } = stored;
  return {
    ...{ score, reward, validationScore, reason, winner, nodes, usage, executionSeconds, confined, graded },
    ensemble: stored.ensemble?.members ?? null,
  };
}
