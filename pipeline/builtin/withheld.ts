import { wordsOf } from "../../intake/names.ts";
import type { Column, Dataset, Table } from "../../intake/types.ts";
import { identifier } from "../../runtime/sql.ts";
import type { Recipe } from "../../task/recipe.ts";
import { mentions, targetStatements } from "./card.ts";
import { isConstant, isMedia, isNumeric, isPackaging, isProse, isRowKey, named } from "./columns.ts";
import { measure } from "./measure.ts";

type Withheld = Recipe["withheld"];

const PAST_WORDS = ["lag", "prev", "previous", "prior", "past", "last", "yesterday", "baseline", "initial", "forecast"];
const SIBLING_CORRELATION = 0.9;
/** With fewer rows for each of its values, a column determines any other by chance. */
const LEAST_ROWS_PER_VALUE = 5;

function whyUseless(column: Column, table: Table, dataset: Dataset): string | undefined {
  if (isConstant(column)) return "It is the same on every row.";
  if (isPackaging(column)) return "It only says which of the source's files a row came from.";
  if (isRowKey(column, table)) return "It identifies a row of the source.";
  const fromPath = column.origin === "file-name" || column.origin === "folder-name";
  if (fromPath && table.columns.some((other) => isMedia(other) || isProse(other)))
    return "It comes from the file's path, not its content.";
  if (
    targetStatements(dataset.card?.text).some(
      (statement) => /^\w*\W*(\w+\W*)?:/.test(statement) && mentions(statement, column.name),
    )
  ) {
    return "The card lists it as another target.";
  }
  return undefined;
}

/** Finds other measures of the same outcome: columns that share a word of a target's name and correlate with it. */
async function siblings(columns: Column[], targets: Column[], table: Table, dataset: Dataset): Promise<Withheld> {
  const pairs = targets.filter(isNumeric).flatMap((target) => {
    const stem = wordsOf(target.name).filter((word) => word.length > 2);
    const alike = columns.filter((column) => isNumeric(column) && named(column, stem) && !named(column, PAST_WORDS));
    return alike.map((column) => ({ target: target.name, column: column.name }));
  });
  const correlations = await measure(
    dataset,
    table,
    pairs.map((pair) => `corr(${identifier(pair.target)}, ${identifier(pair.column)})`),
  );
  return pairs.flatMap(({ target, column }, index) => {
    const correlation = correlations[index] ?? 0;
    const reason = `It is another measure of \`${target}\` (correlation ${correlation.toFixed(2)}).`;
    return Math.abs(correlation) >= SIBLING_CORRELATION ? [{ column, reason }] : [];
  });
}

/** The columns that a competition's test file lacks along with the targets. A sample that only lists ids shows nothing. */
export function unknownWhenPredicting(columns: Column[], targets: Column[], { layout }: Dataset): Withheld {
  if (!layout || layout.testIsLabelled || layout.test[0] === layout.sample?.file) return [];
  const isLacked = ({ name }: Column) => layout.testLacks.includes(name);
  const reason = `${layout.test[0]} lacks it, so it is not known when the prediction is made.`;
  return targets.every(isLacked) ? columns.filter(isLacked).map(({ name }) => ({ column: name, reason })) : [];
}

/** What the profile and the card show to be no feature. Leaks are left to the gates, which measure them. */
export async function withheldByRule(
  columns: Column[],
  targets: Column[],
  table: Table,
  dataset: Dataset,
): Promise<Withheld> {
  const useless = columns.flatMap((column) => {
    const reason = whyUseless(column, table, dataset);
    return reason ? [{ column: column.name, reason }] : [];
  });
  const all = [...useless, ...(await siblings(columns, targets, table, dataset))];
  return all.filter(({ column }, index) => all.findIndex((other) => other.column === column) === index);
}

/** A column that is named after a leak, or computed from one, is as much a record of the outcome. */
export async function relativesOf(
  leaks: Column[],
  others: Column[],
  table: Table,
  dataset: Dataset,
): Promise<Withheld> {
  const relatives = new Map<string, string>();
  for (const leak of leaks) {
    const prefix = `${wordsOf(leak.name).join(" ")} `;
    const coarser = others.filter(({ distinct }) => distinct > 1 && distinct <= leak.distinct);
    const pairs = coarser.map(({ name }) => `count(DISTINCT (${identifier(leak.name)}, ${identifier(name)}))`);
    const [rows = 0, values = 0, ...pairCounts] = await measure(dataset, table, [
      "count(*)",
      `count(DISTINCT row(${identifier(leak.name)}))`,
      ...pairs,
    ]);
    const testable = values > 1 && rows >= LEAST_ROWS_PER_VALUE * values;
    for (const other of others) {
      if (testable && pairCounts[coarser.indexOf(other)] === values)
        relatives.set(other.name, `It is computed from \`${leak.name}\`, which leaks.`);
      else if (wordsOf(other.name).join(" ").startsWith(prefix) && !named(other, PAST_WORDS)) {
        relatives.set(other.name, `It is a form of \`${leak.name}\`, which leaks.`);
      }
    }
  }
  return [...relatives].map(([column, reason]) => ({ column, reason }));
}
