import { wordsOf } from "../../intake/names.ts";
import { columnKey } from "../../intake/tables/draft.ts";
import type { Column, Dataset, Table } from "../../intake/types.ts";
import { mentions, targetStatements } from "../../pipeline/builtin/card.ts";
import { isMedia, isMoment } from "../../pipeline/builtin/columns.ts";
import { rankTargets } from "../../pipeline/builtin/targets.ts";
import type { Steering } from "../../pipeline/steering.ts";
import { inputError } from "../../runtime/errors.ts";
import { quotedList } from "../../task/grading/refusal.ts";
import type { TrainAndTest } from "./read.ts";
import type { Chosen } from "./request.ts";

/** What follows these words in "predict sales for each store" is the example, not the target. */
const EXAMPLE = /\b(each|every|per)\b.*/is;
const INPUTS = /\b(from|using|given|based|with|by)\b.*/is;
/** English, though a column may have the same name. */
const OPENING_WORD = /(?<=^|[.!?\n])\s*[AI] /g;
const ANSWER_NAME = /^(target|label|class|y)$/i;

export function isIdName(name: string): boolean {
  return /(^| )id$|^(id .*|index|row|key|column1)$/.test(wordsOf(name).join(" "));
}

const stems = (text: string) =>
  ` ${wordsOf(text)
    .map((word) => word.replace(/(?<=...)s$/, ""))
    .join(" ")} `;

/** The columns that a goal asks to have predicted. One that never says "predict" or the like is taken from its start. */
export function askedFor(goal: string, names: string[]): string[] {
  const statements = targetStatements(goal);
  return namedIn(statements.length > 0 ? statements : [goal.replace(OPENING_WORD, "").replace(INPUTS, "")], names);
}

/** "The sales price" names SalePrice, and then not Price as well. */
function namedIn(statements: string[], names: string[]): string[] {
  const clauses = statements.map((statement) => statement.replace(EXAMPLE, ""));
  const says = (clause: string, name: string) =>
    mentions(clause, name) || (stems(name).trim().length > 1 && stems(clause).includes(stems(name)));
  const said = names.filter((name) => clauses.some((clause) => says(clause, name)));
  return said.filter(
    (name) => !said.some((other) => stems(other) !== stems(name) && stems(other).includes(stems(name))),
  );
}

/** The first source that names one column. One that names several is not passed over. */
function settle(sources: Chosen<string[]>[], likeliest: string[]): Chosen<string[]> {
  const only = { value: likeliest.length === 1 ? likeliest : [], why: "since no other column could be" };
  const first = [...sources, only].find(({ value }) => value.length > 0);
  if (first?.value.length === 1) return first;
  const message = first
    ? `The target could be any of ${quotedList(first.value)}, judging ${first.why}.`
    : `Neither the goal nor the files say which column to predict. The likeliest are ${quotedList(likeliest.slice(0, 5))}.`;
  const remedy = "Name it with --target, once for each target. If it is no column, give --self-report and --model.";
  throw inputError("ambiguous-target", message, remedy);
}

function sourcesIn(columns: Column[], { goal = "" }: Steering, { card }: Dataset): Chosen<string[]>[] {
  const names = [...new Set(columns.filter((column) => !isMedia(column) && !isMoment(column)).map(({ name }) => name))];
  return [
    { value: askedFor(goal, names), why: "from the goal" },
    { value: namedIn(targetStatements(card?.text), names), why: `from ${card?.file}` },
    { value: names.filter((name) => ANSWER_NAME.test(name)), why: "by its name" },
  ];
}

/** For a folder that has only labelled rows. */
export function targetsOfTable(dataset: Dataset, steering: Steering): Chosen<string[]> {
  if (steering.targets) return { value: steering.targets, why: "from --target" };
  const columns = dataset.tables.flatMap((table) => table.columns);
  const likeliest = rankTargets(dataset, dataset.tables, steering.goal).map(({ column }) => column.name);
  return settle(sourcesIn(columns, steering, dataset), [...new Set(likeliest)]);
}

/** For a folder with rows to predict, whose files usually say enough. */
export function targetsOfTest(rows: TrainAndTest, dataset: Dataset, steering: Steering): Chosen<string[]> {
  if (steering.targets) return { value: steering.targets, why: "from --target" };
  const { sample, files } = rows;
  const columns = ownColumns(rows);
  const namesRows = ({ name, distinct, missing }: Column) => isIdName(name) && distinct + missing === rows.table.rows;
  const lacking = columns.filter((column) => rows.unlabelled.includes(column.name) && !namesRows(column));
  const candidates = lacking.length > 0 ? lacking : columns;
  const names = candidates.map(({ name }) => name);
  const header = sample?.header ?? [];
  // Where the test rows have every column, only its place says that the sample's first is their id.
  const startsWithId = header.length > 1 && (lacking.length === 0 || isIdName(header[0] ?? ""));
  const asked = header.slice(startsWithId ? 1 : 0).map(columnKey);
  const inSample = names.filter((name) => asked.includes(columnKey(name)));
  if (inSample.length > 0) return { value: inSample, why: `from ${sample?.file}` };

  const absent = { value: lacking.map(({ name }) => name), why: `by what ${files.test[0]} lacks` };
  if (lacking.length === 1) return absent;
  const table: Table = { ...rows.table, columns: candidates };
  const likeliest = rankTargets(dataset, [table], steering.goal).map(({ column }) => column.name);
  return settle([...sourcesIn(candidates, steering, dataset), absent], likeliest);
}

/** Leaves out what intake read from the folders of media files, which for a training row may be its label. */
export function ownColumns({ table, placeColumn }: TrainAndTest): Column[] {
  return table.columns.filter(({ name, origin }) => name !== placeColumn && origin === undefined);
}
