// What is known of a table before any task is proposed: what its rows show, and what its columns mean.
import type { Column, Dataset, Table } from "../../intake/types.ts";
import { classify, type Meaning, type Meanings, ROLES, type Role } from "./meanings.ts";
import { type Structure, structureOf } from "./structure.ts";

export interface Study {
  dataset: Dataset;
  table: Table;
  structure: Structure;
  /** By each column's name. Its `role` is the final one, in which the rows overrule the words. */
  meanings: Meanings;
}

/** Values that repeat this much name no row. */
const KEY_DISTINCT = 0.8;

function finalRole(
  { name, distinct, missing }: Column,
  { role, roles }: Meaning,
  table: Table,
  found: Structure,
): Role {
  if (found.keys.includes(name) && role !== "time") return "key";
  const isEntity = found.entities.some(({ column, kind }) => kind === "column" && column === name);
  if (isEntity && role !== "time" && role !== "outcome") return "entity";
  const repeats = distinct < KEY_DISTINCT * (table.rows - missing);
  const possible = ROLES.filter((each) => (repeats ? each !== "key" : each !== "entity"));
  return possible.reduce((best, other) => (roles[other] > roles[best] ? other : best));
}

async function study(dataset: Dataset, table: Table): Promise<Study> {
  const structure = await structureOf(dataset, table);
  const guessed = classify(dataset, table, structure);
  const meanings = new Map(
    table.columns.map((column) => {
      const meaning = guessed.get(column.name) as Meaning;
      return [column.name, { ...meaning, role: finalRole(column, meaning, table, structure) }];
    }),
  );
  return { dataset, table, structure, meanings };
}

/** Kept for as long as the table is, since every role asks again for every task. */
const studies = new WeakMap<Table, Promise<Study>>();

export function studyOf(dataset: Dataset, table: Table): Promise<Study> {
  const made = studies.get(table) ?? study(dataset, table);
  studies.set(table, made);
  return made;
}
