import { isSubjectName, wordsOf } from "../../intake/names.ts";
import type { Column, Dataset, Table } from "../../intake/types.ts";
import { quotedList } from "../../intake/wording.ts";
import { inputError } from "../../runtime/errors.ts";
import { hasColumns, type Steering } from "../steering.ts";
import { isNameless, type Meaning, meaningsOf } from "../study/meanings.ts";
import { askedFor, headOf, mentions, namedIn, targetStatements } from "./card.ts";
import type { Choice } from "./choice.ts";
import { canBeTarget, isMedia, isMoment, isUnstructured, MAX_CLASSES } from "./columns.ts";
import { askedByFolder } from "./competition.ts";
import { lookupOf } from "./label-names.ts";

const ANSWER_NAME = /^(target|label|class|y)$/i;
const LABELLER_NAME = /^(annotator|rater|labell?er|worker|judge|coder)[-_ .]?(id|name|no)?$/i;
const FEW_CLASSES = 20;
const LEAST_OUTCOME = 0.4;
const LEAST_ID = 100;
const LEAST_REPEATS = 10;
const LEAST_EXAMPLES = 200;

/** Who may say that a column is the target. Each outranks the next, and all outrank any guess. */
const NAMERS = ["goal", "card", "files", "name"] as const;
type Namer = (typeof NAMERS)[number];

/** A guess is evident if the table's layout points at it alone. */
export type Candidate = ({ kind: "named"; by: Namer } | { kind: "guessed"; isEvident: boolean }) & {
  table: Table;
  column: Column;
  /** By its words alone, the chance that someone would set out to predict it. It orders the candidates. */
  chance: number;
  reason: string;
};

export const isNamedBy = (candidate: Candidate | undefined, namers: readonly Namer[] = NAMERS) =>
  candidate?.kind === "named" && namers.includes(candidate.by);

const holdsClasses = ({ type, distinct }: Column, most: number) =>
  type === "list" || (type !== "number" && distinct <= most);

/** Whole numbers that measure something repeat by chance. Those that never do, though many should, name the rows. */
function isNumbering({ type, distinct, min, max }: Column, { rows }: Table): boolean {
  return type === "integer" && distinct === rows && rows ** 2 / (2 * (Number(max) - Number(min))) >= LEAST_REPEATS;
}

export const targetChance = ({ flags }: Meaning) => (flags.sensible + flags.natural) / 2;

/** Of the columns that paths give, those that may be asked for. A part of a name whose values the card lists comes first. */
function labelsAmong(inPaths: Column[], { card }: Dataset): Column[] {
  const isWord = ({ name, top }: Column) => !isSubjectName(name) && top.every(({ value }) => /^\p{L}{3}/u.test(value));
  // In person01_walking or 1001_walking, the word is what is asked, and the rest is who did it.
  const isWho = ({ name, origin, type, min }: Column) =>
    isSubjectName(name) || (origin === "file-name" && type === "integer" && Number(min) >= LEAST_ID);
  const said = new Set(wordsOf(card?.text ?? ""));
  const isListed = (column: Column) =>
    /^name_part/.test(column.name) && isWord(column) && column.top.every(({ value }) => said.has(value.toLowerCase()));
  const rank = (column: Column) => (column.origin === "folder-name" ? 0 : isListed(column) ? 1 : 2);
  return inPaths.filter((column) => !(inPaths.some(isWord) && isWho(column))).sort((a, b) => rank(a) - rank(b));
}

function candidatesIn(dataset: Dataset, table: Table, goal: string): Candidate[] {
  const meanings = meaningsOf(dataset, table);
  const usable = table.columns.filter((column) => canBeTarget(column, table));
  const names = namesOf(usable);
  const statements = targetStatements(goal);
  const inGoal = names.filter((name) => mentions(statements.length > 0 ? statements.join("\n") : goal, name));
  const inCard = namedIn(targetStatements(dataset.card?.text, "outright").map(headOf), names);
  const unstructured = isUnstructured(table);
  // Beside annotations, folders and names sort the files by batch or scene as often as by class.
  const annotated = dataset.tables.filter(({ columns }) => columns.some(({ annotates }) => annotates));
  const isSorted = unstructured && annotated.length === 0;
  const isRawMaterial = ({ origin }: Column) => origin && annotated.length > 0 && !annotated.includes(table);
  const sorting = usable.filter(
    (column) => holdsClasses(column, unstructured ? MAX_CLASSES : FEW_CLASSES) && !LABELLER_NAME.test(column.name),
  );
  // Beside an example's own label, the file or the folder that it came in is no rival: that is a language or a source.
  const own = sorting.filter(({ origin }) => origin === undefined);
  const isOutcome = ({ name }: Column) =>
    ANSWER_NAME.test(name) || (meanings.get(name)?.roles.outcome ?? 0) >= LEAST_OUTCOME;
  const hasOwnLabel = own.some(isOutcome);
  const isPath = ({ origin }: Column) => origin === "folder-name" || origin === "file-name";
  const fromPaths = labelsAmong(isSorted && !hasOwnLabel ? usable.filter(isPath) : [], dataset);
  const rivals = hasOwnLabel ? own : sorting.filter(({ origin }) => origin !== "partition");
  const classes = unstructured && rivals.length > 0 ? rivals : sorting;
  const chances = classes.map(({ name }) => targetChance(meanings.get(name) as Meaning));
  const likeliestClass = classes[chances.indexOf(Math.max(...chances))];
  const likeliest = Math.max(...usable.map(({ name }) => targetChance(meanings.get(name) as Meaning)));
  const isSideTable = table.rows < LEAST_EXAMPLES && dataset.tables.some(({ rows }) => rows >= LEAST_EXAMPLES);
  const isCoordinate = ({ name }: Column) =>
    /^y$/i.test(name) && table.columns.some((other) => /^x$/i.test(other.name));

  return usable.map((column): Candidate => {
    const meaning = meanings.get(column.name) as Meaning;
    const { trait, time, design, entity, outcome } = meaning.roles;
    const chance = isSideTable || isCoordinate(column) || isNumbering(column, table) ? 0 : targetChance(meaning);
    const isOnlyClass = classes.length === 1 && classes[0] === column && (unstructured || usable.length > 3);
    const isLookedUp = lookupOf(column, table, dataset) !== undefined;
    // Small whole numbers under a name are more often a count than the codes of classes.
    const isCount =
      column.type === "integer" && column.distinct > 2 && !isNameless(column.name, meaning) && outcome < LEAST_OUTCOME;
    const isClassByLook = !isCount && trait + time + design < 0.3 && chance >= likeliest / 2;
    const isAnswer = ANSWER_NAME.test(column.name) && !isCoordinate(column) && !isSideTable && !isRawMaterial(column);
    const sayings: [boolean, Namer, string][] = [
      [inGoal.includes(column.name), "goal", "the goal asks for it"],
      [inCard.includes(column.name), "card", "the card says it is the target"],
      [column.annotates !== undefined, "files", "the examples are annotated with it"],
      [
        fromPaths.includes(column) && column.origin === "folder-name",
        "files",
        "the files are sorted into folders by it",
      ],
      [column === fromPaths[0], "name", "the files are named by it"],
      [
        isAnswer && (meaning.line === undefined || (unstructured && meaning.role === "outcome")),
        "name",
        "its name says it is the answer",
      ],
    ];
    // Annotations come before any other column that the same source names, in the order that their reader gave them.
    const candidate = { table, column, chance: column.annotates ? 1 : chance };
    const [, by, reason = ""] = sayings.find(([holds]) => holds) ?? [];
    if (by) return { ...candidate, kind: "named", by, reason };
    const evidence: [boolean, string][] = [
      [
        isOnlyClass && (unstructured || (meaning.line === undefined && (isLookedUp || isClassByLook))),
        "it alone sorts the examples into classes",
      ],
      [unstructured && usable.length === 1, "it is all that the table says of each example"],
      [unstructured && column === likeliestClass && trait + time + entity < 0.5, "it sorts the examples into classes"],
    ];
    const [, shown] = evidence.find(([holds]) => holds && !isSideTable) ?? [];
    if (shown) return { ...candidate, kind: "guessed", isEvident: true, chance: 1, reason: shown };
    return {
      ...candidate,
      kind: "guessed",
      isEvident: false,
      reason: "it looks more like an outcome than most columns do",
    };
  });
}

/** Every column that could be predicted, likeliest first. Among equals, the larger table wins. */
function rankColumns(dataset: Dataset, tables: Table[], goal: string): Candidate[] {
  const candidates = tables.flatMap((table) => candidatesIn(dataset, table, goal));
  // An hourly table and its daily sums have one target, which is as likely in either.
  const namesakes = Map.groupBy(candidates, ({ column }) => column.name);
  const likeliest = ({ column, chance, kind }: Candidate) =>
    Math.max(
      ...(namesakes.get(column.name) ?? []).map((each) =>
        kind === "named" || each.chance < 2 * chance ? each.chance : chance,
      ),
    );
  const rank = (each: Candidate) => (each.kind === "named" ? NAMERS.indexOf(each.by) : NAMERS.length);
  return candidates
    .map((candidate) => ({ ...candidate, chance: likeliest(candidate) }))
    .sort((a, b) => rank(a) - rank(b) || b.chance - a.chance || b.table.rows - a.table.rows);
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
  const { targets, goal = "", drop = [], keep = [] } = steering;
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

  const ranked = rankColumns(dataset, tables, goal).filter(
    ({ column }) => ![...drop, ...keep, ...keys].includes(column.name),
  );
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
  const likeliest = likeliestNames(ranked);
  const first = [
    chosen(askedFor(goal, names), "from the goal"),
    chosen(namedIn(targetStatements(card?.text), names), `from ${card?.file}`),
    chosen(namesOf(columns.filter(({ annotates }) => annotates)), "by the annotations"),
    chosen(
      names.filter((name) => ANSWER_NAME.test(name)),
      "by its name",
    ),
    absent,
    chosen(likeliest.length === 1 ? likeliest : [], "since no other column could be"),
  ].find(({ value }) => value.length > 0);
  if (first?.value.length === 1) return first;
  const guesses = likeliest.length > 0 ? ` The likeliest are ${quotedList(likeliest)}.` : "";
  const message = first
    ? `The target could be any of ${quotedList(first.value)}, judging ${first.reason}.`
    : `Neither the goal nor the files say which column to predict.${guesses}`;
  const remedy = "Name it with --target, once for each target. If it is no column, give --self-report and --model.";
  return { ...(first ?? absent), doubt: inputError("ambiguous-target", message, remedy) };
}

/** What a refusal offers the user to choose from. */
export const likeliestNames = (ranked: Candidate[]) => namesOf(ranked.map(({ column }) => column)).slice(0, 5);

const namesOf = (columns: Column[]) => [...new Set(columns.map(({ name }) => name))];
