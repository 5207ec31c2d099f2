// What a competition's own files ask for: the columns that its sample submission names, or that its test rows lack.

import { isIdName } from "../../intake/names.ts";
import { columnKey } from "../../intake/tables/draft.ts";
import { type Column, type Dataset, isCompetition, type Layout, type Sample, type Table } from "../../intake/types.ts";
import { outputsFor } from "../../task/build/submission-form.ts";
import type { Choice } from "./choice.ts";

export interface FolderRequest extends Choice<string[]> {
  /** The training rows. */
  table: Table;
  /** Whether `value` is the targets. If not, it holds the several columns that the test rows lack, or none. */
  isSettled: boolean;
}

/** Reads the targets from a competition's files. Gives nothing for any other dataset. `tables` may hold the training rows. */
export function askedByFolder(dataset: Dataset, tables: Table[]): FolderRequest | undefined {
  const { layout, testRows } = dataset;
  if (!layout) return undefined;
  const table = testRows ? givenColumns(dataset) : isCompetition(layout) ? trainingTable(tables, layout) : undefined;
  if (!table) return undefined;
  const lacking = testRows || !layout.testIsLabelled ? lackedByTest(table, layout) : [];

  const header = layout.sample?.header ?? [];
  // Where the test rows have every column, only its place says that the sample's first is their id.
  const startsWithId = header.length > 1 && (lacking.length === 0 || isIdName(header[0] ?? ""));
  const asked = header.slice(startsWithId ? 1 : 0).map(columnKey);
  const candidates = lacking.length > 0 ? lacking : table.columns;
  const named = candidates.filter(({ name }) => asked.includes(columnKey(name)));
  const inSample = named.length > 0 || !layout.sample ? named : withClassesIn(layout.sample, candidates);
  if (inSample.length > 0)
    return { table, value: namesOf(inSample), reason: `from ${layout.sample?.file}`, isSettled: true };
  return { table, value: namesOf(lacking), reason: `by what ${layout.test[0]} lacks`, isSettled: lacking.length === 1 };
}

/** The one column, if there is one, whose classes head the sample's columns or fill its cells. */
function withClassesIn({ header, rows }: Sample, columns: Column[]): Column[] {
  const outputs = header.slice(1);
  const cells = outputs.length === 1 ? [...new Set(rows.map((row) => row[1] ?? ""))] : [];
  const fitting = columns.filter(({ top, distinct }) => {
    const classes = top.map(({ value }) => value);
    // A placeholder such as 0 fits many columns, and so says nothing.
    if (outputs.length === 1) return cells.every((cell) => /\p{L}/u.test(cell) && classes.includes(cell));
    return distinct > outputs.length / 2 && distinct <= outputs.length && outputsFor(classes, outputs).every(Boolean);
  });
  // `Status_A` names the column as well as the class.
  const prefixing = fitting.filter(({ name }) =>
    outputs.every((output) => columnKey(output).startsWith(columnKey(name))),
  );
  const whole = fitting.filter(({ distinct }) => distinct === outputs.length);
  return [fitting, prefixing, whole].find(({ length }) => length === 1) ?? [];
}

/** The sample's columns that are named after the targets or, if none is, all but its id. */
export function outputsOf({ header }: Sample, targets: string[]): string[] {
  const named = header.filter((name) => targets.map(columnKey).includes(columnKey(name)));
  return named.length > 0 ? named : header.slice(1);
}

const namesOf = (columns: Column[]) => columns.map(({ name }) => name);

/** The table of training and test rows, without what intake read from files' paths, which for a training row may be its label. */
function givenColumns({ tables, testRows }: Dataset): Table {
  const table = tables[0] as Table;
  return { ...table, columns: table.columns.filter(({ name, origin }) => name !== testRows?.placeColumn && !origin) };
}

/** The table that was read from the training files or, if they were not recognised, the one that has what the sample asks for. */
function trainingTable(tables: Table[], { train, sample }: Layout): Table | undefined {
  const asked = columnKey(sample?.header.at(-1) ?? "");
  return (
    tables.find(({ sources }) => sources.some((source) => train.includes(source))) ??
    tables.find(({ columns }) => columns.some(({ name }) => columnKey(name) === asked))
  );
}

/** Leaves out an id that only the training rows have. */
function lackedByTest({ columns, rows }: Table, { testLacks }: Layout): Column[] {
  const isId = ({ name, distinct, missing }: Column) => isIdName(name) && distinct + missing === rows;
  return columns.filter((column) => testLacks.includes(column.name) && !isId(column));
}
