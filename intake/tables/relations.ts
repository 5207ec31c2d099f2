import { type Database, identifier } from "../../runtime/sql.ts";
import { singularsOf, wordsOf } from "../names.ts";
import type { Column, Layout, Relation, Table } from "../types.ts";

/** Real foreign keys have a few orphans. */
const LEAST_MATCHED = 0.9;
/** A competition's side tables also hold rows about its test rows, which are in no table. */
const LEAST_MATCHED_IN_TRAINING = 0.25;

interface Candidate {
  column: Column;
  key: Column;
}

const namesOf = (table: Table) => table.columns.map(({ name }) => name).join("\0");
const subjectsOf = (table: Table) => singularsOf(wordsOf(table.name).at(-1) ?? "");

function isKey(column: Column, table: Table): boolean {
  const canJoin = ["integer", "text", "date", "datetime"].includes(column.type) && column.origin === undefined;
  return canJoin && column.missing === 0 && column.distinct === table.rows;
}

function isCounter(column: Column, table: Table): boolean {
  return (
    column.type === "integer" &&
    isKey(column, table) &&
    Number(column.min) <= 1 &&
    Number(column.max) - Number(column.min) === table.rows - 1
  );
}

function isNamedLikeKey(column: Column): boolean {
  return wordsOf(column.name).some((word) => /^(.*id|key|no|nbr|number|num)$/.test(word));
}

function isNamedAfter(column: Column, table: Table): boolean {
  const subjects = subjectsOf(table);
  return wordsOf(column.name)
    .flatMap(singularsOf)
    .some((word) => subjects.includes(word));
}

/** What a column's name adds to a key's, such as "home" in home_team_id. Nothing if it is not named after the key. */
function roleOf(column: Column, key: Column, parent: Table): string | undefined {
  const name = wordsOf(column.name).join(" ");
  const keyName = wordsOf(key.name).join(" ");
  const isBare = /^(id|key|code|name)$/.test(keyName);
  if (name === keyName) return "";
  const ending = subjectsOf(parent)
    .flatMap((subject) => [`${subject} ${keyName}`, `${subject}${keyName}`, isBare ? subject : keyName])
    .find((end) => ` ${name}`.endsWith(` ${end}`));
  return ending && name.slice(0, -ending.length).trim();
}

/** Two tables that each number their own rows share values by accident, and a one-to-one pair needs a direction. */
function canReferTo({ column, key }: Candidate, child: Table, parent: Table, isParentFirst: boolean): boolean {
  if (column.type !== key.type || column.distinct === 0) return false;
  if (key.type === "integer" && !isNamedLikeKey(key) && key !== parent.columns[0]) return false;
  if (!isKey(column, child) || column.name.toLowerCase() !== key.name.toLowerCase()) return true;
  if (isNamedAfter(key, parent) !== isNamedAfter(column, child)) return isNamedAfter(key, parent);
  if (child.rows === parent.rows) return isParentFirst;
  return child.rows < parent.rows && !isCounter(column, child);
}

async function matchedShare(database: Database, relation: Relation): Promise<number> {
  const column = `child.${identifier(relation.column)}`;
  const keys = `SELECT parent.${identifier(relation.parentColumn)} FROM ${identifier(relation.parentTable)} AS parent`;
  return database.number(
    `SELECT avg((${column} IN (${keys}))::INTEGER) FROM ${identifier(relation.table)} AS child WHERE ${column} IS NOT NULL`,
  );
}

/** Finds foreign keys: columns named like another table's key, whose values are that key's. */
export async function findRelations(database: Database, tables: Table[], layout?: Layout): Promise<Relation[]> {
  const relations: Relation[] = [];
  for (const child of tables) {
    for (const parent of tables.filter((table) => table !== child)) {
      // Lookup tables that all hold (id, name) share their row numbers by accident.
      if (namesOf(parent) === namesOf(child)) continue;
      const keys = parent.columns
        .filter((key) => isKey(key, parent))
        .sort((a, b) => Number(isNamedLikeKey(b)) - Number(isNamedLikeKey(a)));
      const isPartOfRows = layout?.testIsLabelled === false && parent.sources.includes(layout.train[0] ?? "");
      const least = isPartOfRows ? LEAST_MATCHED_IN_TRAINING : LEAST_MATCHED;
      // A table that repeats its parent's id, name and code refers to it once.
      const roles = new Set<string>();
      for (const key of keys) {
        for (const column of child.columns) {
          const role = roleOf(column, key, parent);
          if (role === undefined || roles.has(role)) continue;
          if (!canReferTo({ column, key }, child, parent, tables.indexOf(parent) < tables.indexOf(child))) continue;
          const relation = { table: child.name, column: column.name, parentTable: parent.name, parentColumn: key.name };
          if ((await matchedShare(database, relation)) < least) continue;
          roles.add(role);
          relations.push(relation);
        }
      }
    }
  }
  return relations;
}
