import { type Database, literal } from "../../runtime/sql.ts";
import { freeName } from "../names.ts";
import { sourceOf } from "../readers/reader.ts";
import { quoted, quotedList } from "../wording.ts";
import { indexIn, type Part } from "./draft.ts";
import { namesOf, sideOf } from "./layout.ts";
import { addColumn, setCells } from "./shelf.ts";

/** Two such columns score the same as one class or as two targets. */
const LEAST_CLASSES = 3;

/**
 * Makes one column of `names`, if each training row has a 1 in one of them and a 0 in the rest. They are then one
 * target's classes, whose probabilities must be scored together. Changes the parts in place, and gives the column's name.
 */
export async function foldOneHot(database: Database, parts: Part[], names: string[]): Promise<string | undefined> {
  if (names.length < LEAST_CLASSES) return undefined;
  const holders = [];
  for (const part of parts.filter((each) => names.every((name) => indexIn(each, name) !== undefined))) {
    const indexes = names.map((name) => indexIn(part, name));
    const values = indexes.map(
      (index) => `coalesce(TRY_CAST(c${index} AS DOUBLE), TRY_CAST(c${index} AS BOOLEAN)::DOUBLE)`,
    );
    const count = (value: number) => `len(list_filter([${values}], lambda each: each = ${value}))`;
    const isOneHot = `${count(1)} = 1 AND ${count(0)} = ${names.length - 1}`;
    const place = `list_position([${values}], 1)`;
    // A test file may hold the columns with placeholders in them.
    const isTest = sideOf(sourceOf(part)) === "test";
    const holds = `bool_and(${isOneHot})${isTest ? ` AND count(DISTINCT ${place}) > 1` : ""}`;
    const isLabelled = (await database.number(`SELECT (${holds})::INTEGER FROM ${part.table}`)) === 1;
    if (!isLabelled && !isTest) return undefined;
    holders.push({ part, indexes, value: isLabelled ? `[${names.map(literal)}][${place}]` : undefined });
  }
  if (!holders.some(({ value }) => value)) return undefined;

  const name = freeName("class", parts.flatMap(namesOf));
  for (const { part, indexes, value } of holders) {
    part.columns = part.columns.filter(({ index }) => !indexes.includes(index));
    if (value === undefined) continue;
    await addColumn(database, part, name, "NULL");
    await setCells(database, part, `c${indexIn(part, name)}`, value);
    part.notes.push(`Made the column ${quoted(name)} of ${quotedList(names)}, since each row has a 1 in just one.`);
  }
  return name;
}
