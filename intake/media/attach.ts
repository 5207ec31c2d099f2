import { basename } from "node:path";
import { sum } from "../../runtime/statistics.ts";
import { readsSince } from "../options.ts";
import type { ReadContext } from "../readers/reader.ts";
import type { LayoutOptions } from "../tables/arrange.ts";
import type { Draft } from "../tables/draft.ts";
import { type Collection, folderOf } from "./collect.ts";
import { examplesOf, maskedExamplesOf, stageFileColumns } from "./examples.ts";
import { joinExamples, referringColumns, withoutClasses } from "./join.ts";
import { MEDIA } from "./kinds.ts";
import { findCopiedFiles, resolverFor } from "./references.ts";

const LEAST_INDEX_ROWS = 200;

/** Joins a collection to the tables that refer to its files or, if none does, makes it a table of its own. */
export async function attachMedia(
  drafts: Draft[],
  collection: Collection,
  cardText: string,
  context: ReadContext & LayoutOptions,
): Promise<Draft[]> {
  const { staging } = context;
  const folder = folderOf(collection);
  const masked = await maskedExamplesOf(collection, cardText, context);
  // A table that names both the image and the mask does its own pairing.
  let isPairedByTable = false;
  for (const draft of masked ? drafts : []) {
    const anyFile = resolverFor(
      collection.files.map((file) => file.name),
      context.options,
    );
    isPairedByTable ||= (await referringColumns(draft, anyFile, staging)).length > 1;
  }
  const examples = masked && !isPairedByTable ? masked : await examplesOf(collection, cardText, context);

  const mayBeCopies = drafts.length > 0 && readsSince(context.options, 3) ? collection.files : [];
  const copies = await findCopiedFiles(mayBeCopies);
  const resolve = resolverFor(examples.paths, context.options, copies);
  const sorted = examples.labels.find(({ origin }) => origin === "folder-name")?.values.filter(Boolean).length ?? 0;
  // A short table that leaves out most of the files in class folders is a log or a report, whose numbers may name files
  // by chance.
  const isAside = ({ parts }: Draft) =>
    readsSince(context.options, 3) &&
    parts.length > 0 &&
    !context.keepTestRows &&
    sum(parts.map(({ rows }) => rows)) < Math.min(LEAST_INDEX_ROWS, sorted / 2);
  const result: Draft[] = [];
  for (const draft of drafts) {
    const isOfAnotherSet = collection.isOneOfSeveral && draft.columns.some(({ type }) => type === collection.kind);
    const naming = isAside(draft) || isOfAnotherSet ? [] : await referringColumns(draft, resolve, staging);
    const areTexts = collection.kind === "text" && readsSince(context.options, 3);
    const referring = areTexts ? await withoutClasses(naming, draft, staging) : naming;
    if (referring.length === 0) result.push(draft);
    else
      result.push({
        ...(await joinExamples(draft, examples, { referring, resolve, copies }, staging)),
        sources: [...draft.sources, folder],
      });
  }
  const joined = result.filter((draft) => !drafts.includes(draft)).flatMap(({ parts }) => parts);
  // A table of some of the files, such as a model's predictions, leaves their class folders a table of their own.
  const isPartial =
    readsSince(context.options, 3) &&
    !context.keepTestRows &&
    joined.length > 0 &&
    sum(joined.map(({ rows }) => rows)) < sorted / 2;
  if (!isPartial && result.some((draft) => !drafts.includes(draft))) return result;

  const { content, mask, attached, labels, paths, notes } = examples;
  const columns = [content, ...(mask ? [mask] : []), ...attached, ...labels];
  const staged = await stageFileColumns(
    staging,
    columns,
    paths.map(() => 0),
  );
  const usualName = collection.kind === "text" ? "texts" : MEDIA[collection.kind].tableName;
  const name = collection.isOneOfSeveral && folder !== "./" ? basename(folder) : usualName;
  const made = `Made one row for each ${collection.kind} file.`;
  return [...result, { ...staged, name, header: "file", sources: [folder], parts: [], notes: [made, ...notes] }];
}
