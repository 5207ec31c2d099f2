import { counted } from "../../runtime/figures.ts";
import { type Database, literal } from "../../runtime/sql.ts";
import { textRows } from "../staging.ts";
import { listed, quoted } from "../wording.ts";
import type { Part } from "./draft.ts";
import { setCells } from "./shelf.ts";

/** What Hugging Face puts for a row without a label, as in a test set. */
const NO_LABEL = -1;

type Classes = Map<string, string[]>;

/** A column of one part whose cells are all class numbers, or all lists of them. */
interface Coded {
  part: Part;
  column: Part["columns"][number];
  names: string[];
  isList: boolean;
  /** A number that no class has. */
  stray: string;
}

async function asCoded(database: Database, part: Part, name: string, names: string[]): Promise<Coded[]> {
  const column = part.columns.find((candidate) => candidate.name === name);
  if (column === undefined) return [];
  const cell = `c${column.index}`;
  const all = (pattern: string) => `bool_and(regexp_full_match(${cell}, '${pattern}'))`;
  const [[areNumbers, areLists] = []] = await textRows(
    database,
    `SELECT ${all("-?\\d{1,9}(\\.0)?")} AS numbers, ${all("\\[(-?\\d{1,9}(, ?)?)*\\]")} AS lists FROM ${part.table}`,
  );
  if (areNumbers !== "true" && areLists !== "true") return [];
  const isList = areLists === "true";
  const [[stray = ""] = []] = await textRows(
    database,
    `SELECT min(number) FROM (SELECT ${isList ? `unnest(${cell}::INTEGER[])` : `${cell}::INTEGER`} AS number FROM ${part.table})
     WHERE number NOT BETWEEN ${isList ? 0 : NO_LABEL} AND ${names.length - 1}`,
  );
  return [{ part, column, names, isList, stray }];
}

async function decode(database: Database, { part, column, names, isList }: Coded): Promise<void> {
  const cell = `c${column.index}`;
  const nameOf = (number: string) => `list_extract([${names.map(literal)}]::VARCHAR[], ${number} + 1)`;
  const named = isList ? `to_json([${nameOf("number")} FOR number IN ${cell}::INTEGER[]])` : nameOf(`${cell}::INTEGER`);
  const filled = () => database.number(`SELECT count(${cell}) FROM ${part.table}`);
  const before = await filled();
  await setCells(database, part, cell, named);
  const unlabelled = before - (await filled());
  // Classes called 1, 2 and 3 are still no quantity.
  if (!isList) column.type = "text";
  part.notes.push(`Replaced the numbers in ${quoted(column.name)} with their classes: ${listed(names.map(quoted))}.`);
  if (unlabelled > 0)
    part.notes.push(`${quoted(column.name)} is missing in ${counted(unlabelled, "row")} marked ${NO_LABEL}.`);
}

/**
 * Puts the names of classes in place of their numbers. A file that does not name them borrows from one with the same
 * columns, or else from the card, and such files change together or not at all: otherwise one class would become two.
 */
export async function nameClasses(database: Database, parts: Part[], fromCard: Classes): Promise<void> {
  const shapeOf = (part: Part) => JSON.stringify(part.columns.map(({ name }) => name).sort());
  for (const alike of Map.groupBy(parts, shapeOf).values()) {
    const shared: Classes = new Map([...fromCard, ...alike.flatMap((part) => [...(part.classes ?? [])])]);
    for (const [name, names] of shared) {
      const coded: Coded[] = [];
      for (const part of alike) coded.push(...(await asCoded(database, part, name, part.classes?.get(name) ?? names)));
      const misfit = coded.find(({ stray }) => stray !== "");
      misfit?.part.notes.push(`Kept the numbers in ${quoted(name)}, since no class has the number ${misfit.stray}.`);
      for (const each of misfit ? [] : coded) await decode(database, each);
    }
  }
}
