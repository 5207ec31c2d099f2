import { columnLines } from "../../intake/card/lines.ts";
import { wordsOf } from "../../intake/names.ts";
import type { Column, Dataset, Table } from "../../intake/types.ts";
import { quotedList } from "../../intake/wording.ts";
import { inputError } from "../../runtime/errors.ts";
import { hasColumns, type Steering } from "../steering.ts";
import { askedFor, mentions, namedIn, targetStatements } from "./card.ts";
import type { Choice } from "./choice.ts";
import {
  isCalendarPart,
  isConstant,
  isMedia,
  isMoment,
  isNumeric,
  isPackaging,
  isProse,
  isRowKey,
  namedLikeKey,
  withoutBlanks,
} from "./columns.ts";
import { askedByFolder } from "./competition.ts";

/** Names that say outright that a column is the answer. */
const ANSWER_WORDS = ["target", "label", "class", "y", "outcome", "response", "result", "output", "gold", "truth"];
/** Things that people commonly set out to predict. */
const OUTCOME_WORDS = [
  ...["category", "diagnosis", "sentiment", "intent", "topic", "species", "status", "winner", "verdict"],
  ...["price", "cost", "charge", "sale", "revenue", "income", "salary", "wage", "demand", "yield", "total", "count"],
  ...["score", "rating", "quality", "grade", "severity", "risk", "strength", "progression"],
  ...["survived", "churn", "churned", "default", "fraud", "spam", "attrition", "approved", "clicked", "converted"],
];
const ANSWER_NAME = /^(target|label|class|y)$/i;
const MAX_CLASSES = 1000;
const LEAST_ROWS_PER_CLASS = 5;

/** Evidence this strong earns a task of its own. Anything weaker is proposed only where there is nothing better. */
export const STRONG_EVIDENCE = 6;

interface Candidate {
  table: Table;
  column: Column;
  weight: number;
  reasons: string[];
}

function canBeTarget(column: Column, table: Table): boolean {
  const present = table.rows - column.missing;
  if (isConstant(column) || column.distinct < 2 || isMedia(column) || isMoment(column) || column.type === "time")
    return false;
  if (isRowKey(column, table) || isPackaging(column)) return false;
  return (
    isNumeric(column) ||
    column.type === "list" ||
    (column.distinct <= MAX_CLASSES && present / column.distinct >= LEAST_ROWS_PER_CLASS)
  );
}

const singular = (word: string) => word.replace(/(?<=[^su])s$/, "");
const hasWord = (text: string, words: string[]) =>
  wordsOf(text).some((word) => words.includes(word) || words.includes(singular(word)));

/** What speaks for and against a column, each with its weight. */
function evidence(column: Column, table: Table, dataset: Dataset, usable: Column[], goal: string): [number, string][] {
  const { card } = dataset;
  const words = wordsOf(column.name);
  const meaning = columnLines(card?.text ?? "", [column.name]).get(column.name) ?? "";
  const title = wordsOf(`${dataset.name} ${card?.title ?? ""}`)
    .map(singular)
    .join(" ");
  const unstructured = table.columns.some((other) => isMedia(other) || (isProse(other) && table.columns.length <= 10));
  const fromPaths = usable.filter(({ origin }) => origin === "folder-name" || origin === "file-name");
  const lastWord = words.findLast((word) => !/^\d+$/.test(word)) ?? "";
  const says = (text?: string) => targetStatements(text).some((statement) => mentions(statement, column.name));
  const coordinate =
    words.join() === "y" && table.columns.some(({ name }) => name.toLowerCase() === "x") && column.type === "number";
  const answerName = words.length === 1 && hasWord(column.name, ANSWER_WORDS) && !coordinate;
  // With many values, "label" and "class" mean a caption or a code.
  const labelName =
    words.length > 1 && (words.includes("target") || (hasWord(lastWord, ["label", "class"]) && column.distinct <= 50));
  const facts: [boolean, number, string][] = [
    [says(goal), 30, "the goal asks for it"],
    [targetStatements(goal).length === 0 && mentions(goal, column.name), 15, "the goal names it"],
    [says(card?.text), 10, "the card says it is the target"],
    [answerName || labelName, 4, "its name says it is the answer"],
    [hasWord(column.name, OUTCOME_WORDS), words.length === 1 ? 2.5 : 1.5, "its name is that of an outcome"],
    [hasWord(meaning, [...ANSWER_WORDS, ...OUTCOME_WORDS]), 1, "the card describes it as an outcome"],
    [` ${title} `.includes(` ${words.map(singular).join(" ")} `), 3, "the dataset is named after it"],
    [column === table.columns.findLast(({ origin }) => !origin), 2, "it is the last column"],
    [column === usable.findLast(({ origin }) => !origin), 0.2, ""],
    [
      unstructured && column.type !== "number" && (column.type === "list" || column.distinct <= 200),
      1,
      "it sorts the examples into classes",
    ],
    [unstructured && column.origin === "folder-name", STRONG_EVIDENCE, "the files are sorted into folders by it"],
    [unstructured && column === fromPaths[0], 4, "the files are named by it"],
    [unstructured && fromPaths.includes(column) && column.type === "text", 1, "it is a word in each file's path"],
    [column.type === "list" && !unstructured, -3, ""],
    [column.type === "list" && usable.some((other) => sharesValues(other, column)), -4, ""],
    [namedLikeKey(column) && !hasWord(column.name, ANSWER_WORDS), -4, ""],
    [isCalendarPart(column), -4, ""],
    [withoutBlanks(column).missing > table.rows / 2, -3, ""],
    [table.rows < 200 && dataset.tables.some(({ rows }) => rows >= 200), -6, ""],
  ];
  return facts.filter(([holds]) => holds).map(([, weight, reason]) => [weight, reason]);
}

/** Whether a list column holds the same values as a plain one, as annotators' votes do beside the agreed label. */
function sharesValues(plain: Column, list: Column): boolean {
  return plain.type !== "list" && plain.top.every(({ value }) => list.top.some((item) => item.value === value));
}

/** Every column that could be predicted, likeliest first. Among equals, the larger table wins. */
function rankColumns(dataset: Dataset, tables: Table[], goal: string): Candidate[] {
  const candidates = tables.flatMap((table) => {
    const usable = table.columns.filter((column) => canBeTarget(column, table));
    return usable.map((column) => {
      const facts = evidence(column, table, dataset, usable, goal);
      const weight = facts.reduce((sum, [each]) => sum + each, 0);
      return { table, column, weight, reasons: facts.map(([, reason]) => reason).filter(Boolean) };
    });
  });
  return candidates.sort((a, b) => b.weight - a.weight || b.table.rows - a.table.rows);
}

/** With a doubt, `value` holds the rivals, if any. */
interface TargetChoice extends Choice<string[]> {
  /** The largest table that holds them. */
  table: Table;
  /** Whether a competition's files point at them. */
  isFolderTask: boolean;
  /** Every column that could be predicted, likeliest first. Empty if --target is given. */
  ranked: Candidate[];
}

/**
 * Goes by the first of these that names a column: --target, the sample submission, what the test rows lack, the goal, the
 * card, a name such as `label`, and being the only column that could be predicted.
 */
export function chooseTargets(dataset: Dataset, steering: Steering): TargetChoice {
  const { card, testRows } = dataset;
  const { targets, goal = "", drop = [] } = steering;
  const keys = steering.group ?? steering.time ?? [];
  const keyed = dataset.tables.filter((table) => hasColumns(table, keys));
  const folder = askedByFolder(dataset, keyed);
  const tables = testRows && folder ? [folder.table] : keyed;
  const holding = (names: string[]) =>
    tables.filter((table) => hasColumns(table, names)).toSorted((a, b) => b.rows - a.rows)[0] ?? (tables[0] as Table);
  if (targets) {
    const own = folder && chooseTargets(dataset, { goal });
    const isFolderTask = own?.isFolderTask === true && targets.every((name) => own.value.includes(name));
    return { value: targets, reason: "from --target", table: holding(targets), isFolderTask, ranked: [] };
  }

  const ranked = rankColumns(dataset, tables, goal).filter(({ column }) => ![...drop, ...keys].includes(column.name));
  const lacking = folder?.value ?? [];
  const chosen = (value: string[], reason: string) => {
    return { value, reason, table: folder?.table ?? holding(value), isFolderTask: lacking.length > 0, ranked };
  };
  const absent = chosen(lacking, folder?.reason ?? "");
  if (folder?.isSettled) return absent;

  const columns = (folder ? [folder.table] : tables)
    .flatMap((table) => table.columns)
    .filter(({ name }) => lacking.length === 0 || lacking.includes(name));
  const names = namesOf(columns.filter((column) => !isMedia(column) && !isMoment(column)));
  const likeliest = namesOf(ranked.map(({ column }) => column));
  const first = [
    chosen(askedFor(goal, names), "from the goal"),
    chosen(namedIn(targetStatements(card?.text), names), `from ${card?.file}`),
    chosen(
      names.filter((name) => ANSWER_NAME.test(name)),
      "by its name",
    ),
    absent,
    chosen(likeliest.length === 1 ? likeliest : [], "since no other column could be"),
  ].find(({ value }) => value.length > 0);
  if (first?.value.length === 1) return first;
  const message = first
    ? `The target could be any of ${quotedList(first.value)}, judging ${first.reason}.`
    : `Neither the goal nor the files say which column to predict. The likeliest are ${quotedList(likeliest.slice(0, 5))}.`;
  const remedy = "Name it with --target, once for each target. If it is no column, give --self-report and --model.";
  return { ...(first ?? absent), doubt: inputError("ambiguous-target", message, remedy) };
}

const namesOf = (columns: Column[]) => [...new Set(columns.map(({ name }) => name))];
