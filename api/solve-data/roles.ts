import type { Collection } from "../../intake/media/collect.ts";
import { pathColumns } from "../../intake/media/path-columns.ts";
import { stemOf, wordsOf } from "../../intake/names.ts";
import { sourceOf } from "../../intake/readers/reader.ts";
import { type Staging, textRows } from "../../intake/staging.ts";
import { findCopies } from "../../intake/tables/copies.ts";
import { columnKey, indexIn, type Part } from "../../intake/tables/draft.ts";
import { isSampleSubmission } from "../../intake/tables/stack.ts";
import { listed } from "../../intake/wording.ts";
import { cannotShape } from "./request.ts";
import { isIdName } from "./targets.ts";

/** A sample submission's cells, as text. */
export interface Sample {
  file: string;
  header: string[];
  rows: string[][];
}

/** Parts with the same columns, such as the shards of one table. */
export type Group = [Part, ...Part[]];

export interface Roles {
  train: Group;
  test: Group;
  sample?: Sample;
  /** Whatever else may be a table. */
  others: Part[];
}

const SIDES = {
  train: /^(train(ing)?(set)?|dev|val|valid|validation)\d*$/,
  test: /^(test(ing)?(set)?|unlabell?ed)\d*$/,
};
const LABELS = /^(y|labels?|targets?)$/;

/** The last such word of a path decides, as in `test-data/train.csv`. */
export function sideOf(path: string): "train" | "test" | undefined {
  const word = wordsOf(path).findLast((each) => SIDES.train.test(each) || SIDES.test.test(each));
  return word === undefined ? undefined : SIDES.train.test(word) ? "train" : "test";
}

const holdsLabels = (part: Part) => wordsOf(sourceOf(part)).some((word) => LABELS.test(word));
const namesOf = (part: Part) => part.columns.map(({ name }) => name);

function lackedBy(part: Part, other: Part): string[] {
  return namesOf(other).filter((name) => indexIn(part, name) === undefined);
}

/**
 * Tells the training rows, the rows to predict and the sample submission apart. `isWanted` says whether the user has
 * named a column as a target. Undefined if the folder has nothing to predict.
 */
export async function findRoles(
  parts: Part[],
  { staging, collections }: { staging: Staging; collections: Collection[] },
  isWanted: (name: string) => boolean,
): Promise<Roles | undefined> {
  const samples = parts.filter(({ file, rows }) => isSampleSubmission(file) && rows > 0);
  const samplePart = sampleAmong(samples, ({ file }) => file);
  const sample = samplePart && (await readSample(samplePart, staging));
  const isTarget = (name: string) =>
    isWanted(name) || (sample?.header.map(columnKey).includes(columnKey(name)) ?? false);
  const tables = parts.filter((part) => !samples.includes(part) && part.rows > 0);
  const groups = await groupAlike(tables, staging);

  const pair = pairUp(groups, isTarget) ?? (sample && (await pairWithSample(groups, sample, collections, staging)));
  if (!pair) return undefined;
  const others = groups.filter((group) => group !== pair.train && group !== pair.test);
  const labels = lackedBy(pair.test[0], pair.train[0]).length > 0 ? undefined : labelsFor(pair.train, others);
  const train: Group = labels ? [await joinLabels(pair.train[0], labels, staging)] : pair.train;
  return { train, test: pair.test, sample, others: others.flat().filter((part) => part !== labels) };
}

/** A plain submission.csv beside a sample is somebody's earlier attempt. */
export function sampleAmong<File>(files: File[], nameOf: (file: File) => string): File | undefined {
  const words = (file: File) => wordsOf(stemOf(nameOf(file))).length;
  return files.filter((file) => isSampleSubmission(nameOf(file))).sort((a, b) => words(b) - words(a))[0];
}

async function readSample(part: Part, { database }: Staging): Promise<Sample> {
  const cells = part.columns.map(({ index }) => `c${index}`);
  const rows = await textRows(database, `SELECT ${cells} FROM ${part.table} ORDER BY rowid`);
  // A header of class numbers looks like a row, but a sample always has one.
  return { file: part.file, header: part.header === "file" ? namesOf(part) : (rows.shift() ?? []), rows };
}

async function groupAlike(parts: Part[], { database }: Staging): Promise<Group[]> {
  const keyOf = (part: Part) => {
    const side = sideOf(sourceOf(part));
    return side ? JSON.stringify([side, namesOf(part).map(columnKey).sort()]) : part;
  };
  const groups: Group[] = [];
  for (const alike of Map.groupBy(parts, keyOf).values()) {
    const copies = await findCopies(database, alike);
    groups.push(alike.filter((part) => !copies.has(part)) as Group);
  }
  return groups;
}

/** How surely two tables are the training and test rows of the same things; 0 if they are not. */
function pairStrength(train: Part, test: Part, isTarget: (name: string) => boolean): number {
  const [lacking, extra] = [lackedBy(test, train), lackedBy(train, test)];
  const shared = test.columns.length - extra.length;
  const [trainSide, testSide] = [train, test].map((part) => sideOf(sourceOf(part)));
  if (trainSide === "test" || shared === 0 || (holdsLabels(train) && extra.length > 0)) return 0;
  const wanted = lacking.some(isTarget);
  // Without both names to go by, the test rows must be plainly the training rows' like.
  const named = trainSide === "train" && testSide === "test" && shared >= extra.length;
  const alike = extra.every(isIdName) && (testSide === "test" ? shared > 1 || wanted : shared > 2 && wanted);
  if (!named && !alike) return 0;
  return 1 + (named ? 4 : 0) + (wanted ? 2 : 0) + (lacking.length > 0 ? 1 : 0);
}

function pairUp(groups: Group[], isTarget: (name: string) => boolean): { train: Group; test: Group } | undefined {
  const pairs = groups
    .flatMap((train) => groups.filter((test) => test !== train).map((test) => ({ train, test })))
    .map((pair) => ({ ...pair, strength: pairStrength(pair.train[0], pair.test[0], isTarget) }));
  const greatest = pairs.reduce((most, { strength }) => Math.max(most, strength), 1);
  const best = pairs.filter(({ strength }) => strength === greatest);
  const [pair, rival] = best;
  if (rival) {
    const named = best.map(({ train, test }) => `${sourceOf(train[0])} with ${sourceOf(test[0])}`);
    throw cannotShape(`Several pairs of files could be the training and test rows: ${listed(named)}.`);
  }
  if (pair && pair.test[0].header !== "file" && lackedBy(pair.test[0], pair.train[0]).length > 0) {
    throw cannotShape(`${sourceOf(pair.test[0])} has no header to say which of the training columns it lacks.`);
  }
  return pair;
}

/** Where the examples are files, often only the sample lists those to predict. */
async function pairWithSample(groups: Group[], sample: Sample, collections: Collection[], staging: Staging) {
  const [id = ""] = sample.header;
  const listing = groups.filter(
    ([part]) => indexIn(part, id) !== undefined && (sideOf(sourceOf(part)) === "train" || holdsLabels(part)),
  );
  const train = listing.length > 0 ? listing : await labelledByPath(id, collections, staging);
  if (train.length !== 1)
    throw cannotShape(`No one table holds training rows like those that ${sample.file} asks for.`);
  const test = await stagePart(
    sample.file,
    [id],
    sample.rows.map(([cell = ""]) => [cell]),
    staging,
  );
  return { train: train[0] as Group, test: [test] as Group };
}

async function labelledByPath(id: string, collections: Collection[], staging: Staging): Promise<Group[]> {
  const groups: Group[] = [];
  for (const { files } of collections) {
    const paths = files.map(({ name }) => name).filter((name) => sideOf(name) === "train");
    const [label, rival] = pathColumns(paths, "").filter(({ origin }) => origin !== "partition");
    if (!label || rival) continue;
    const rows = paths.map((path, row) => [path, label.values[row] ?? ""]);
    groups.push([await stagePart("train/", [id, "label"], rows, staging)]);
  }
  return groups;
}

async function stagePart(file: string, names: string[], rows: string[][], staging: Staging): Promise<Part> {
  const { table } = await staging.stageRows(rows, names.length);
  const columns = names.map((name, index) => ({ name, index }));
  return { file, table, columns, rows: rows.length, header: "file", notes: [] };
}

/** A file such as train_labels.csv, which gives the targets of the training rows by their id. */
function labelsFor([train, shard]: Group, others: Group[]): Part | undefined {
  const fits = ([part, more]: Group) =>
    !more &&
    holdsLabels(part) &&
    sideOf(sourceOf(part)) !== "test" &&
    part.columns.length - lackedBy(train, part).length === 1;
  const [labels, rival] = others.filter(fits);
  return shard || rival ? undefined : labels?.[0];
}

async function joinLabels(train: Part, labels: Part, staging: Staging): Promise<Part> {
  const added = lackedBy(train, labels);
  const key = namesOf(labels).find((name) => !added.includes(name)) ?? "";
  const cell = (side: string, part: Part) => (name: string) => `${side}.c${indexIn(part, name)}`;
  const [own, label] = [cell("own", train), cell("label", labels)];
  const cells = [...namesOf(train).map(own), ...added.map(label)];
  const { table } = await staging.stageQuery(
    `SELECT ${cells} FROM ${train.table} AS own LEFT JOIN ${labels.table} AS label
     ON trim(${own(key)}) = trim(${label(key)}) ORDER BY own.rowid`,
    cells.length,
  );
  if ((await staging.database.number(`SELECT count(*) FROM ${table}`)) > train.rows) {
    throw cannotShape(`${sourceOf(labels)} has several rows for some rows of ${sourceOf(train)}.`);
  }
  const columns = [...namesOf(train), ...added].map((name, index) => ({ name, index }));
  return { ...train, table, columns, companion: labels.file };
}
