// A corpus may keep its texts in one file and their labels in another, with only an id in common.

import { isIdName, isSplitWord, wordsOf } from "../names.ts";
import { sourceOf } from "../readers/reader.ts";
import type { Staging } from "../staging.ts";
import { indexIn, type Part } from "../tables/draft.ts";
import { isSampleSubmission } from "../tables/stack.ts";
import { quoted } from "../wording.ts";
import { someHoldTexts } from "./prose.ts";

/** Wider tables are about more than a text or its label, and stay related tables. */
const MOST_COLUMNS = 3;

/** A competition's files are joined by its layout. */
const isPlain = ({ file, header, columns }: Part) =>
  header === "file" &&
  columns.length > 1 &&
  columns.length <= MOST_COLUMNS &&
  isIdName(columns[0]?.name ?? "") &&
  !isSampleSubmission(file) &&
  !wordsOf(file).some(isSplitWord);

/** Joins the two files that have the very same ids, if just one of them holds texts. */
export async function joinLabelsById(staging: Staging, parts: Part[]): Promise<Part[]> {
  const { database } = staging;
  const [one, other, ...more] = parts.filter(isPlain);
  if (!one || !other || more.length > 0 || one.rows !== other.rows) return parts;
  const [texts, labels] = (await someHoldTexts(database, [one])) ? [one, other] : [other, one];
  const [id, ...added] = labels.columns;
  const key = id && indexIn(texts, id.name);
  if (!id || key === undefined || added.some(({ name }) => indexIn(texts, name) !== undefined)) return parts;
  if (!(await someHoldTexts(database, [texts])) || (await someHoldTexts(database, [labels]))) return parts;
  const pairs = `FROM ${texts.table} AS a JOIN ${labels.table} AS b ON a.c${key} = b.c${id.index}`;
  if ((await database.number(`SELECT count(DISTINCT a.c${key}) ${pairs}`)) !== texts.rows) return parts;
  const cells = [...texts.columns.map(({ index }) => `a.c${index}`), ...added.map(({ index }) => `b.c${index}`)];
  const named = cells.map((cell, at) => `${cell} AS cell${at}`);
  const { table } = await staging.stageQuery(`SELECT ${named} ${pairs} ORDER BY a.rowid`, cells.length);
  const joined: Part = {
    ...texts,
    table,
    columns: [...texts.columns, ...added].map((column, index) => ({ ...column, index })),
    companion: labels.file,
    notes: [...texts.notes, ...labels.notes, `Joined ${sourceOf(labels)} to it by ${quoted(id.name)}.`],
  };
  return parts.flatMap((part) => (part === labels ? [] : part === texts ? joined : part));
}
