import { dirname, join } from "node:path/posix";
import { readHistory } from "../../../pipeline/factory/folder.ts";
import { findMetric } from "../../../task/metrics/index.ts";
import { recipeSchema } from "../../../task/recipe.ts";
import { TASK_FILES, taskSpecSchema } from "../../../task/schema.ts";
import type { TaskDocument } from "../../documents.ts";
import type { Catalogue } from "../folder/catalogue.ts";
import type { FolderReader } from "../folder/reader.ts";
import { entryOf, type Factory, type FolderEntry, linkTo } from "../folder/scan.ts";
import { proposalRow, taskRow } from "./factory.ts";
import { type Proposed, proposalsOf } from "./proposals.ts";
import { readSample } from "./sample.ts";
import { readResult } from "./search.ts";
import { NOT_VERIFIED, verificationFields } from "./verification.ts";

const withheldSchema = recipeSchema.pick({ withheld: true });

/** For a task's folder, or a proposal that has none. */
export function taskDocument(reader: FolderReader, catalogue: Catalogue, id: string): TaskDocument | undefined {
  const task = catalogue.tasks.get(id);
  if (task) return publishedTask(reader, catalogue, task);
  const found = catalogue.generation(id.slice(id.lastIndexOf("_") + 1));
  const proposed = found && proposalsOf(reader, found.generation).find((each) => each.id === id);
  if (!found || !proposed) return undefined;
  // The page of a proposal that has since been verified shows the task that it became.
  const published = catalogue.tasks.get(entryOf(join(found.factory.folder, proposed.name)).id);
  if (proposed.verdict === "verified" && published) return publishedTask(reader, catalogue, published);
  return unpublishedTask(reader, found.factory, proposed);
}

function publishedTask(reader: FolderReader, catalogue: Catalogue, task: FolderEntry): TaskDocument {
  const spec = reader.json(join(task.folder, TASK_FILES.spec), taskSpecSchema);
  const history = readHistory(reader, task.folder);
  const factory = catalogue.factories.find(({ folder }) => task.folder !== "." && folder === dirname(task.folder));
  const { warnings: _, ...row } = taskRow(reader, task);
  return {
    ...row,
    factory: factory ? linkTo(factory) : null,
    targets: spec?.targets ?? [],
    direction: spec?.direction ?? directionOf(row.metric),
    split: spec?.split ?? null,
    licence: spec?.source?.licence ?? null,
    credit: spec?.source?.credit ?? null,
    authors: spec?.authors ?? {},
    description: reader.bytes(join(task.folder, TASK_FILES.description))?.toString() ?? null,
    sample: (spec && readSample(reader, task, spec)?.sample) ?? null,
    proposal: history?.proposal ?? null,
    notes: history?.notes ?? [],
    hiddenColumns: reader.json(join(task.folder, TASK_FILES.recipe), withheldSchema)?.withheld ?? [],
    anchors: spec?.reward?.test ?? null,
    calibration: spec?.calibration ?? null,
    ...verificationFields(reader, task.folder),
    ...(spec?.calibration && { ladder: spec.calibration.ladder }),
    repairs: history?.repairs ?? [],
    searches: catalogue.searchesOn(task).map((search) => ({
      ...linkTo(search),
      arena: search.match ? linkTo(search.match.arena) : null,
      score: readResult(reader, search.folder)?.score ?? null,
    })),
    problems: reader.problems,
    withheld: [],
  };
}

function unpublishedTask(reader: FolderReader, factory: Factory, proposed: Proposed): TaskDocument {
  const { proposal, recipe, notes, repairs, defects, warnings } = proposed;
  const { warnings: _, ...row } = proposalRow(proposed);
  return {
    ...row,
    factory: linkTo(factory),
    targets: (recipe ?? proposal)?.targets ?? [],
    direction: directionOf(row.metric),
    split: null,
    licence: null,
    credit: null,
    authors: {},
    description: null,
    sample: null,
    anchors: null,
    calibration: null,
    proposal: proposal ? { idea: proposal.idea, reason: proposal.reason } : null,
    notes,
    repairs,
    hiddenColumns: [],
    searches: [],
    ...NOT_VERIFIED,
    findings: { ...NOT_VERIFIED.findings, defects, warnings },
    problems: reader.problems,
    withheld: [],
  };
}

function directionOf(metric: string | null): TaskDocument["direction"] {
  return findMetric(metric ?? "")?.direction ?? null;
}
