// What a table's rows show by themselves, whatever its columns are called.
import type { Column, Dataset, Table } from "../../intake/types.ts";
import { mean } from "../../runtime/statistics.ts";
import { isMedia, isMoment, isProse, isRowKey } from "../builtin/columns.ts";
import { combinationsAmong, type Derivation, functionsAmong } from "./derivations.ts";
import { type Entity, groupingsAmong, isEvident, prefixesAmong, runsAmong } from "./entities.ts";
import { type Cells, neighbours, resemblance, runsOf, type Sample, sampleOf, sortedness } from "./sample.ts";

/** Columns are compared in pairs, so a wider table has only this many compared, from its two ends. */
const MOST_COMPARED = 100;
const SERIES_RESEMBLANCE = 0.8;

export interface Structure {
  /** The columns that only name or number the rows. */
  keys: string[];
  /** What the data alone marks as having several rows each. */
  entities: Entity[];
  /** Every column whose values repeat, measured as if it were an entity. The card may say that it is one. */
  groupings: Entity[];
  /** The columns that may say when a row was observed: dates that are no entity's trait, and entities' occasions. */
  times: string[];
  /** The numbers that move little from one row to the next, as in a series. */
  smooth: string[];
  derived: Derivation[];
  /** The rows that all this was measured on. */
  sample: Sample;
}

/** The mean distance in rank between rows that are `apart` rows apart. */
function strideOf({ codes }: Cells, apart: number): number {
  const steps = Array.from(codes.subarray(apart), (code, row) => [code, codes[row] ?? -1] as const);
  return mean(steps.filter(([one, other]) => one >= 0 && other >= 0).map(([one, other]) => Math.abs(one - other)));
}

function isSmooth(cells: Cells, sample: Sample): boolean {
  const { numbers, levels, column } = cells;
  if (!numbers || isMoment(column) || levels.length < 20 || runsOf(cells) < sample.rows / 4) return false;
  // A series wanders further with every step. In a file sorted by size, rows five apart are as alike as neighbours.
  const wanders = () => strideOf(cells, 1) <= 0.75 * strideOf(cells, 5);
  return sortedness(cells) < 0.95 && resemblance(cells, neighbours(sample)) >= SERIES_RESEMBLANCE && wanders();
}

/** Measures a seeded sample of the rows, so the same table always has the same structure. */
export async function structureOf(dataset: Dataset, table: Table): Promise<Structure> {
  const sample = await sampleOf(dataset, table);
  const varied = sample.columns.filter(({ levels }) => levels.length > 1);
  const ends = varied.filter((_, at) => at < MOST_COMPARED / 2 || at >= varied.length - MOST_COMPARED / 2);
  const prefixes = prefixesAmong(ends, sample);
  const startsWithSubject = (column: Column) =>
    column.type === "text" &&
    column.distinct >= 0.95 * table.rows &&
    prefixes.some((prefix) => prefix.column === column.name);
  const keys = table.columns
    .filter((column) => isRowKey(column, table) || startsWithSubject(column))
    .map(({ name }) => name);
  const compared = ends.filter(({ name }) => !keys.includes(name));

  const functions = functionsAmong(compared, sample);
  const groupings = groupingsAmong(compared, sample, functions);
  const keyed = [...groupings.filter((grouping) => isEvident(grouping, groupings, sample)), ...prefixes];
  const entities = [
    ...keyed,
    ...(keyed.some(({ together }) => together) ? [] : runsAmong(compared, sample, functions)),
  ];
  const isTrait = ({ column, from }: Derivation) =>
    keyed.some((entity) => entity.column === from[0] && entity.traits.includes(column));
  const times = compared.filter(({ name, column }) =>
    isMoment(column)
      ? !keyed.some(({ traits }) => traits.includes(name))
      : column.type !== "text" && keyed.some(({ occasions }) => occasions.includes(name)),
  );
  const plain = compared.filter(({ column }) => !isMedia(column) && !isProse(column));
  const combinations = combinationsAmong(plain, sample).filter(
    ({ column, from }) => from.length > 1 || !functions.some((one) => one.column === column && one.from[0] === from[0]),
  );
  return {
    keys,
    entities,
    groupings,
    times: times.map(({ name }) => name),
    smooth: compared.filter((cells) => isSmooth(cells, sample)).map(({ name }) => name),
    derived: [...functions.filter((derivation) => !isTrait(derivation)), ...combinations],
    sample,
  };
}
