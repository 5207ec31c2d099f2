// The descriptions of a twin and of its control, written by the builder's own code from the twin's files.
import type { Database } from "../../runtime/sql.ts";
import { describeTask, type Published } from "../build/description.ts";
import type { Field } from "../build/fields.ts";
import { code } from "../build/markdown.ts";
import { summarise } from "../build/summary.ts";
import { RECIPE_FORMAT, type Recipe } from "../recipe.ts";
import { textRows } from "../split/sample.ts";

export const TWIN_TITLE = "A table";

const TWIN_STORY =
  "Nothing is known about this data beyond its files. The names of columns and categories are arbitrary.";
const CONTROL_NOTE =
  "In the files, columns and categories go by other names, which the table below explains. Numbers are in other units, and dates are moved by whole years, so the figures and units in this description may not hold for them.";
/** The most values of a column that the control explains. A column of a few numbers is often a list of codes. */
const MOST_EXPLAINED = { text: 100, numbers: 12 };

/** A twin's column. `sql` gives its cells from the original's table, in which `original` is the same column. */
export interface TwinColumn extends Field {
  table: string;
  original: { name: string; sql: string };
}

/** As `Published`, before the columns of the training file are summarised. */
export type Written = Omit<Published, "features" | "targets"> &
  Record<"features" | "targets" | "others", TwinColumn[]> & { knownColumns?: string[] };

const SQL_TYPES: Partial<Record<Field["type"], string>> = { integer: "HUGEINT", number: "DOUBLE" };

export async function describeTwin(database: Database, recipe: Recipe, written: Written) {
  const typed = (column: TwinColumn) => ({ ...column, sql: `(${column.sql})::${SQL_TYPES[column.type] ?? "VARCHAR"}` });
  const features = await summarise(database, written.features.map(typed), "train");
  const published = { ...written, features, targets: await summarise(database, written.targets.map(typed), "train") };
  const describe = (story: string, columns: Recipe["description"]["columns"]) =>
    describeTask(
      { ...recipe, format: RECIPE_FORMAT, withheld: [], description: { title: TWIN_TITLE, story, columns } },
      published,
    );

  const explained = [];
  for (const column of [...written.features, ...written.targets, ...written.others])
    explained.push({ name: column.name, meaning: await meaningOf(database, recipe, column) });
  return {
    twin: describe(TWIN_STORY, []),
    control: describe(`${recipe.description.story.trim()}\n\n${CONTROL_NOTE}`, explained),
  };
}

async function meaningOf(database: Database, recipe: Recipe, { original, table, sql, type }: TwinColumn) {
  const meaning = recipe.description.columns.find(({ name }) => name === original.name)?.meaning;
  const most = type === "text" || type === "list" ? MOST_EXPLAINED.text : MOST_EXPLAINED.numbers;
  const values = `(SELECT DISTINCT ${original.sql} FROM ${table} WHERE ${original.sql} IS NOT NULL LIMIT ${most + 1})`;
  // The split keys are hidden, and so are their values.
  const pairs = table === "keys" ? [] : await textRows(database, [sql, original.sql], `${values} ORDER BY 2`);
  const codes = pairs.map(([now = "", before = ""]) => `${code(now)} is ${code(before)}`);
  return [
    `Stands for ${code(original.name)}.`,
    meaning,
    codes.length > 0 && codes.length <= most && `${codes.join(", ")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
