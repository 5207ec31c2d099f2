import { join } from "node:path/posix";
import { z } from "zod";
import { countRepairs, type Listing, readTaskIndex } from "../../../pipeline/factory/folder.ts";
import { readLocks } from "../../../runtime/runs/run-folder.ts";
import { TASK_FILES, taskSpecSchema } from "../../../task/schema.ts";
import { hasVerification, readVerdict } from "../../../task/verification.ts";
import type { FactoryDocument, TaskRow } from "../../documents.ts";
import type { FolderReader } from "../folder/reader.ts";
import { type Factory, type FolderEntry, linkTo } from "../folder/scan.ts";
import { type Proposed, proposalsOf } from "./proposals.ts";

const { format, id, title, modality, metric, rows } = taskSpecSchema.shape;
const specSchema = z
  .object({ format, id, title, modality, metric, rows, source: z.object({ dataset: z.string() }).optional() })
  .transform(
    ({ id, title = null, source, modality = null, metric, rows = null }): Listing => ({
      title,
      modality,
      metric,
      rows,
      dataset: source?.dataset ?? id,
    }),
  );

export function factoryDocument(reader: FolderReader, factory: Factory): FactoryDocument {
  // The index may be out of date, so it only stands in for a task that there has been no time to read.
  const index = readTaskIndex(reader, factory.folder);
  const published = factory.tasks.map(
    (task) => reader.withinBudget(task.folder, () => taskRow(reader, task)) ?? unreadRow(task, index?.get(task.name)),
  );
  const datasets = new Map(published.map(({ name, dataset }) => [name, dataset]));
  const unpublished = factory.generations.flatMap((generation) => {
    const proposals = reader.withinBudget(generation.folder, () => proposalsOf(reader, generation)) ?? [];
    // A run records only its dataset's path, so the dataset's name is taken from a task that the run made.
    const dataset = datasets.get(proposals.find(({ verdict }) => verdict === "verified")?.name ?? "");
    return proposals
      .filter(({ verdict, name }) => verdict === "rejected" || (verdict === "pending" && !datasets.has(name)))
      .map((proposed) => ({ ...proposed, dataset: dataset ?? proposed.dataset }));
  });
  const tasks = [...published, ...unpublished.map(proposalRow)];
  const proposals = [...published, ...unpublished.filter(({ proposal }) => proposal).map(proposalRow)];
  return {
    ...linkTo(factory),
    running: isGenerating(reader, factory),
    funnel: countFunnel(tasks, proposals),
    tasks,
    unreadRecords: reader.deferredCount,
    problems: reader.problems,
    withheld: [],
  };
}

export function isGenerating(reader: FolderReader, { generations }: Factory): boolean {
  const locks = readLocks(reader);
  return generations.some(({ folder }) => locks.isHeld(folder));
}

export function taskRow(reader: FolderReader, task: FolderEntry): TaskRow {
  const listing = reader.cachedJson(join(task.folder, TASK_FILES.spec), specSchema);
  const verification = readVerdict(reader, task.folder);
  const readable = listing && (verification || !hasVerification(reader, task.folder));
  return {
    ...unreadRow(task, listing),
    verdict: readable ? (verification?.verdict ?? "unverified") : "unreadable",
    repairs: countRepairs(reader, task.folder),
    warnings: verification?.warnings.length ?? 0,
    reason: verification?.verdict === "rejected" ? reasonOf(verification) : null,
  };
}

function unreadRow({ id, name }: FolderEntry, listing: Listing | undefined): TaskRow {
  const { title = null, dataset = name, modality = null, metric = null, rows = null } = listing ?? {};
  return { id, name, title, dataset, modality, metric, rows, verdict: "unread", repairs: 0, warnings: 0, reason: null };
}

export function proposalRow(proposed: Proposed): TaskRow {
  const { id, name, dataset, verdict, recipe, proposal, repairs, warnings } = proposed;
  return {
    id,
    name,
    dataset,
    verdict,
    modality: null,
    rows: null,
    title: recipe?.description.title ?? null,
    metric: (recipe ?? proposal)?.metric ?? null,
    repairs: repairs.length,
    warnings: warnings.length,
    reason: verdict === "rejected" ? reasonOf(proposed) : null,
  };
}

/** Under `--strict` a warning is reason enough. */
function reasonOf({ defects, warnings }: Record<"defects" | "warnings", { code: string }[]>): string {
  return (defects[0] ?? warnings[0])?.code ?? "unknown";
}

/** `rows` has, beside the proposals, the datasets that gave none. */
function countFunnel(rows: TaskRow[], proposals: TaskRow[]): FactoryDocument["funnel"] {
  const count = (wanted: TaskRow["verdict"]) => proposals.filter(({ verdict }) => verdict === wanted).length;
  const reasons = Map.groupBy(
    rows.flatMap(({ reason }) => reason ?? []),
    (reason) => reason,
  );
  return {
    datasets: new Set(rows.map(({ dataset }) => dataset)).size,
    proposed: proposals.length,
    repaired: proposals.filter(({ repairs }) => repairs > 0).length,
    rejected: count("rejected"),
    verified: count("verified"),
    pending: count("pending"),
    reasons: Object.fromEntries([...reasons].map(([code, { length }]) => [code, length])),
  };
}
