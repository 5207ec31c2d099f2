// Decides which parts make which tables, given the layout that they are in.

import type { Database } from "../../runtime/sql.ts";
import { isMissingMarker } from "../cells.ts";
import type { Collection } from "../media/collect.ts";
import { freeName, isIdName } from "../names.ts";
import { type Skipped, sourceOf } from "../readers/reader.ts";
import { type Staging, textRows } from "../staging.ts";
import type { Layout, Sample, TestRows } from "../types.ts";
import { isCompetition } from "../types.ts";
import { columnKey, type Draft, indexIn, type Part } from "./draft.ts";
import {
  findTrainAndTest,
  type Group,
  groupKeyOf,
  holdsLabels,
  namesOf,
  readSample,
  sampleAmong,
  sideOf,
  type TrainAndTest,
  UnclearLayout,
} from "./layout.ts";
import { foldOneHot } from "./one-hot.ts";
import { isSampleSubmission, PLACEHOLDERS, stack } from "./stack.ts";

export interface LayoutOptions {
  /**
   * Keeps the rows to predict, which are otherwise set aside. `isAskedFor` says whether the user has named a column as a
   * target, which finds them in a file of any name.
   */
  keepTestRows?: { isAskedFor(column: string): boolean };
  /** Reads the files without looking for a layout, as they were read for the tasks and runs that record none. */
  ignoreLayout?: boolean;
  /** The columns to make one column of, if they are one class in 0s and 1s. By default, those that a sample asks for. */
  oneHot?: string[];
}

interface Arranged {
  drafts: Draft[];
  skipped: Skipped[];
  layout?: Layout;
  testRows?: TestRows;
}

/** Enough of a sample's rows to show what kind of prediction it wants. */
const SAMPLE_ROWS = 1000;

export async function arrange(
  parts: Part[],
  found: LayoutOptions & { staging: Staging; collections: Collection[]; datasetName: string },
): Promise<Arranged> {
  const { staging, collections, datasetName, keepTestRows } = found;
  const { database } = staging;
  const isOnlyFile = parts.length === 1 && collections.length === 0;
  if (found.ignoreLayout || (isOnlyFile && !keepTestRows)) return stack(database, parts, datasetName);

  const filled = parts.filter(({ rows }) => rows > 0);
  const samples = filled.filter(({ file }) => isSampleSubmission(file));
  const samplePart = sampleAmong(samples, ({ file }) => file);
  const sample = samplePart && (await readSample(samplePart, staging, keepTestRows ? null : SAMPLE_ROWS));
  const tables = filled.filter((part) => !samples.includes(part));
  const folded = await foldOneHot(database, tables, found.oneHot ?? sample?.header.slice(1) ?? []);
  const isAskedFor = folded ? (column: string) => column === folded : keepTestRows?.isAskedFor;
  const sides = await findTrainAndTest(tables, { staging, collections, sample, isAskedFor }).catch((error) => {
    if (keepTestRows || !(error instanceof UnclearLayout)) throw error;
    return undefined;
  });
  const setAside = new Map(samples.map((part) => [part, PLACEHOLDERS]));
  if (!sides) {
    const layout = sample && { train: [], test: [], sample, testLacks: [], testIsLabelled: false };
    return { ...(await stack(database, parts, datasetName, setAside)), layout };
  }

  const layout = await layoutOf(database, sides, sample);
  if (keepTestRows || isCompetition(layout)) {
    for (const part of labelledRows(sides)) if (!sideOf(part.file)) part.side = "train";
    for (const part of sides.test) if (!sideOf(part.file)) part.side = "test";
  }
  if (keepTestRows) {
    const { drafts, skipped } = await stack(database, sides.others, datasetName);
    const testRows = await testRowsOf(database, sides, sample);
    return { drafts: [together(sides, layout, testRows), ...drafts], skipped, layout, testRows };
  }
  const { train, test, labels } = sides;
  // With no sample to name the target, a column that the test file leaves blank may be a feature, so its rows stay.
  const mayHaveLabels = !sample && !labels && namesOf(train[0]).every((name) => indexIn(test[0], name) !== undefined);
  if (layout.testIsLabelled || mayHaveLabels)
    return { ...(await stack(database, parts, datasetName, setAside)), layout };

  const partsLike = ([first]: Group) => tables.filter((part) => groupKeyOf(part) === groupKeyOf(first));
  for (const part of partsLike(test)) setAside.set(part, "It holds the rows to predict, which have no labels.");
  let kept = parts;
  if (labels) {
    for (const part of partsLike(train)) setAside.set(part, `All its rows are also in ${sourceOf(train[0])}.`);
    const notes = [
      ...labels.joined.notes,
      ...labels.file.notes,
      `Joined the labels in ${sourceOf(labels.file)} to it.`,
    ];
    kept = parts.flatMap((part) =>
      part === train[0] ? { ...labels.joined, notes } : part === labels.file ? [] : part,
    );
  }
  return { ...(await stack(database, kept, datasetName, setAside)), layout };
}

const labelledRows = ({ train, labels }: TrainAndTest): Group => (labels ? [labels.joined] : train);

/** SQL for some columns of a group's rows, then each row's `part`, its `position` there and its `place` in the group. */
function rowsOf(group: Group, names: string[]): string {
  const selects = group.map((part, at) => {
    const cells = names.map((name, column) => {
      const index = indexIn(part, name);
      return `${index === undefined ? "NULL::VARCHAR" : `c${index}`} AS c${column}`;
    });
    return `SELECT ${cells}, ${at} AS part, rowid AS position FROM ${part.table}`;
  });
  return `(SELECT *, row_number() OVER (ORDER BY part, position) - 1 AS place FROM (${selects.join(" UNION ALL ")}))`;
}

async function layoutOf(database: Database, sides: TrainAndTest, sample: Sample | undefined): Promise<Layout> {
  const { test, labels, others } = sides;
  const train = labelledRows(sides);
  const names = namesOf(train[0]);
  const ranges = names.map((_, at) => `trim(min(c${at})) AS least${at}, min(c${at}) < max(c${at}) AS varies${at}`);
  const [cells = []] = await textRows(database, `SELECT ${ranges} FROM ${rowsOf(test, names)}`);
  const constants = names.flatMap((name, at) => (cells[2 * at + 1] === "true" ? [] : { name, value: cells[2 * at] }));
  const testLacks = constants.filter(({ value }) => !value || isMissingMarker(value)).map(({ name }) => name);

  // A feature that most training rows lack too may be blank in a labelled test file by chance.
  const shares = testLacks.map((_, at) => `avg((coalesce(c${at}, '') <> '')::INTEGER)`);
  const lacksLabels =
    testLacks.length > 0 &&
    (await database.number(`SELECT greatest(${shares}) FROM ${rowsOf(train, testLacks)}`)) > 0.5;
  const asked = sample?.header.slice(1).map(columnKey) ?? [];
  const hasPlaceholders = constants.some(({ name }) => asked.includes(columnKey(name)));
  const hasOwnLabelsFile = labels && others.some((part) => holdsLabels(part) && sideOf(sourceOf(part)) === "test");
  return {
    train: train.map(sourceOf),
    test: test.map(sourceOf),
    labels: labels && sourceOf(labels.file),
    sample,
    testLacks,
    testIsLabelled: hasOwnLabelsFile || !(labels || lacksLabels || hasPlaceholders),
  };
}

async function testRowsOf(database: Database, sides: TrainAndTest, sample: Sample | undefined): Promise<TestRows> {
  const { test } = sides;
  const inSample = sample?.header.map(columnKey);
  const names = namesOf(test[0]).filter((name) => inSample?.includes(columnKey(name)) ?? isIdName(name));
  const rows = names.length === 0 ? [] : await textRows(database, `FROM ${rowsOf(test, names)} ORDER BY place`);
  return {
    count: test.reduce((sum, part) => sum + part.rows, 0),
    placeColumn: freeName("test row", namesOf(labelledRows(sides)[0])),
    keys: names.map((name, at) => ({ name, cells: rows.map((row) => row[at] ?? "") })),
  };
}

/** The training and test rows as one table, so that each column is typed in the same way in both. */
function together(sides: TrainAndTest, layout: Layout, { placeColumn }: TestRows): Draft {
  const [train, test] = [labelledRows(sides), sides.test];
  const names = namesOf(train[0]);
  const cells = names.map((_, at) => `c${at}`);
  const shown = names.map((name, at) => (layout.testLacks.includes(name) ? "NULL" : `c${at}`));
  const parts = [...train, ...test];
  return {
    name: "rows",
    header: train[0].header,
    columns: [...names.map((name) => ({ name })), { name: placeColumn, type: "text" }],
    from: `(
      SELECT ${cells}, NULL::VARCHAR AS c${names.length}, part, position FROM ${rowsOf(train, names)} UNION ALL
      SELECT ${shown}, place::VARCHAR, part + ${train.length}, position FROM ${rowsOf(test, names)}
      ORDER BY part, position)`,
    parts,
    sources: parts.map(sourceOf),
    notes: parts.flatMap((part) => part.notes.map((note) => `${sourceOf(part)}: ${note}`)),
  };
}
