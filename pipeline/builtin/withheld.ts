// What a task keeps from its contestants: what is no feature, and what would not be known when they predict.
import { wordsOf } from "../../intake/names.ts";
import type { Dataset } from "../../intake/types.ts";
import { quoted } from "../../intake/wording.ts";
import type { Recipe } from "../../task/recipe.ts";
import { type Split, splitColumns } from "../../task/schema.ts";
import type { Steering } from "../steering.ts";
import type { Derivation } from "../study/derivations.ts";
import { fixedIn, membersOf } from "../study/entities.ts";
import { shareStem } from "../study/figures.ts";
import { filledOnlyWith, itemsOf, spansRows, staysWithin, summariesOf } from "../study/give-aways.ts";
import type { Study } from "../study/index.ts";
import { cellsNamed, chancesBeside, LIKELY, meaningIn } from "../study/lookups.ts";
import { type Cells, correlation } from "../study/sample.ts";
import { mentions, targetStatements } from "./card.ts";
import { isConstant, isMedia, isPackaging, isProse, isUnstructured } from "./columns.ts";
import { entitiesFor, givenTest } from "./splits.ts";
import { isDated, lateness, timeOf } from "./times.ts";

type Withheld = Recipe["withheld"];

/**
 * The chance of being a leak from which a column is withheld, if it is surely not needed. A card that lists its target has
 * chosen the other columns as inputs, and a user has at least seen them.
 */
const MOST_RISK = { listed: 0.9, asked: 0.3, guessed: 0.06 } as const;
type Caution = keyof typeof MOST_RISK;
const SURE = 0.9;
const FEW_LEVELS = 20;
const POSSIBLE_OUTCOME = 0.2;
const SAME_MEASURE_CORRELATION = 0.9;
/** A sampling weight follows the target a little. What follows it closely is the weight of a body. */
const WEIGHT_CORRELATION = { least: 0.05, most: 0.5 };
/** Names that say outright what the classifier seldom sees without a card. */
const PAST = /\b(lag\d*|prev|previous|prior|past|last|baseline|initial|forecast)\b/;
/** A year, unless it is the base of prices or of an index. */
const YEAR = /(?<![\d$.]|(?:constant|base|base year) )(?:19|20)\d\d(?!\d|\W*(?:US\W*)?(?:dollars|USD|prices|\$|=))/gi;

/** A target, and the columns that could still be published beside it. */
interface Question {
  study: Study;
  target: Cells;
  others: Cells[];
}

const because = (columns: { name: string }[], reason: string): Withheld =>
  columns.map(({ name }) => ({ column: name, reason }));
const linkOf = (one: Cells, other: Cells) => (one.numbers && other.numbers ? correlation(one.codes, other.codes) : 0);
/** As in `Targets: height, girth`. */
const isListing = (statement: string) => /^\w*\W*(\w+\W*)?:/.test(statement);
const areIn = (statements: string[], names: string[]) =>
  names.every((name) => statements.some((statement) => mentions(statement, name)));
const waveOf = ({ name }: Cells) => Number(/\d+$/.exec(name)?.[0]);
const familyOf = ({ name }: Cells) => name.replace(/\d+$/, "");

/** Whether a name is another with a letter or two put in, as `nfcalls` is `ncalls`. */
function spellsOut({ name: long }: Cells, { name: short }: Cells): boolean {
  const matched = [...long].reduce((count, letter) => count + Number(letter === short[count]), 0);
  return short.length > 3 && matched === short.length && long.length <= short.length + 2;
}

/** The other waves in which the target was measured, as `pay75` is beside `pay78`. */
function wavesOf({ target, others }: Question): number[] {
  return others
    .filter((cells) => familyOf(cells) === familyOf(target))
    .map(waveOf)
    .filter(Number.isFinite);
}

export function isPast(study: Study, name: string): boolean {
  return meaningIn(study, name).flags.lag >= LIKELY || PAST.test(wordsOf(name).join(" "));
}

function isLag({ study, target }: Question, { name }: Cells): boolean {
  return isPast(study, name) && !isPast(study, target.name);
}

/** The columns that are not known to be earlier than the target. */
function contemporaries(question: Question): Cells[] {
  const earlier = wavesOf(question).filter((wave) => wave < waveOf(question.target));
  return question.others.filter((cells) => !isLag(question, cells) && !earlier.includes(waveOf(cells)));
}

/** Whether a column is settled before any outcome is. */
function isSettled(study: Study, name: string): boolean {
  const { roles, flags } = meaningIn(study, name);
  return flags.lag >= LIKELY || roles.trait + roles.design + roles.time + roles.entity >= LIKELY;
}

function whyUseless(study: Study, { name, column }: Cells, listed: string[]): string | undefined {
  const { table, structure } = study;
  if (isConstant(column)) return "It is the same on every row.";
  if (isPackaging(column)) return "It only says which of the source's files a row came from.";
  const { role, roles } = meaningIn(study, name);
  const isUnique = column.distinct >= 0.95 * (table.rows - column.missing);
  const isContent = isMedia(column) || (roles.key < SURE && (column.type === "number" || isProse(column)));
  const isCalledKey = role === "key" && isUnique && !isContent;
  if (structure.keys.includes(name) || isCalledKey) return "It identifies a row of the source.";
  const fromPath = column.origin === "file-name" || column.origin === "folder-name";
  if (fromPath && table.columns.some((other) => isMedia(other) || isProse(other)))
    return "It comes from the file's path, not its content.";
  return listed.some((statement) => mentions(statement, name)) ? "The card lists it as another target." : undefined;
}

function sameMeasures(question: Question): Withheld {
  const { target } = question;
  return contemporaries(question).flatMap((cells) => {
    const link = shareStem(cells, target) ? linkOf(cells, target) : 0;
    const reason = `It is another measure of \`${target.name}\` (correlation ${link.toFixed(2)}).`;
    return Math.abs(link) >= SAME_MEASURE_CORRELATION ? because([cells], reason) : [];
  });
}

/** Of the two factors of a total, the one that is its rate, as a price per square metre is. It was computed last. */
function rateIn(study: Study, total: string, factors: string[]): string | undefined {
  const rateness = (name: string) =>
    wordsOf(`${name} ${meaningIn(study, name).line ?? ""}`).filter((word) => word === "per").length;
  const [rate, base] = factors.toSorted((a, b) => rateness(b) - rateness(a));
  return rate && base && factors.length === 2 && rateness(base) === 0 && rateness(rate) > rateness(total)
    ? rate
    : undefined;
}

/** The other columns of a derivation that must go if `name` is to stay hidden. A baseline or an age in it may stay. */
function partnersOf(study: Study, name: string, { column, from, how }: Derivation): string[] {
  if (column !== name && !from.includes(name)) return [];
  if (how !== "sum" && how !== "product") return column === name ? from : [column];
  const others = [column, ...from].filter((other) => other !== name);
  const rate = how === "product" && rateIn(study, name, others);
  if (rate) return [rate];
  const unsettled = others.filter((other) => !isSettled(study, other));
  return unsettled.length > 0 ? unsettled : others.slice(0, 1);
}

function computed(question: Question): Withheld {
  const { study, target } = question;
  const { derived, sample } = study.structure;
  // A target that is another for nearly each entity tells the entity, and so seems to give all its traits.
  const isOwnValue = entitiesFor(study, [target]).some(
    (entity) => 2 * target.levels.length > entity.count && fixedIn(entity, [target], sample).length > 0,
  );
  const linked = derived.flatMap((derivation) => {
    if (isOwnValue && derivation.how === "lookup") return [];
    const [source] = derivation.from;
    const reason =
      derivation.from.length > 1
        ? `A formula ties it to \`${target.name}\`.`
        : source === target.name
          ? `It is computed from \`${target.name}\`.`
          : `\`${target.name}\` is computed from it.`;
    return partnersOf(study, target.name, derivation).map((column) => ({ column, reason }));
  });
  const answers = contemporaries(question);
  const shifted = question.others.filter((cells) => spansRows(cells, target));
  const isNamedLike = (cells: Cells) => shareStem(cells, target) || spellsOut(cells, target);
  const parts = answers.filter(
    (cells) => isNamedLike(cells) && !isSettled(study, cells.name) && staysWithin(cells, target, sample),
  );
  return [
    ...linked,
    ...because(parts, `It is named like \`${target.name}\` and never greater, so it counts a part of it.`),
    ...because(itemsOf(target, answers, sample), `\`${target.name}\` is a score that adds it up.`),
    ...because(shifted, `It gives \`${target.name}\` of a nearby row, which may be a test row.`),
  ];
}

function consequences(question: Question): Withheld {
  const { target, others } = question;
  return others.flatMap((cells) => {
    if (isLag(question, cells)) return [];
    const isSwitch = cells.levels.length === 2 && target.levels.length > 2 && target.levels[0] === 0;
    if (isSwitch && filledOnlyWith(target, cells, (code) => code <= 0) >= 0.8)
      return because([cells], `One of its values tells that \`${target.name}\` is zero.`);
    const isNothing =
      cells.levels[0] === 0 || (cells.levels.length === 2 && /^(no|false)$/i.test(`${cells.levels[0]}`));
    const filled = filledOnlyWith(cells, target, (code) => code < 0 || (isNothing && code === 0));
    const reason = `It is blank or zero for one value of \`${target.name}\`, so it follows from it.`;
    return filled >= 0.8 ? because([cells], reason) : [];
  });
}

function laterWaves(question: Question): Withheld {
  const { study, target, others } = question;
  const later = wavesOf(question).filter((wave) => wave > waveOf(target));
  // Numbered lags and the items of a questionnaire are no waves.
  const outcomes = others.filter((cells) => familyOf(cells) === familyOf(target) && waveOf(cells) > waveOf(target));
  if (
    !outcomes.some((cells) => meaningIn(study, cells.name).roles.outcome >= POSSIBLE_OUTCOME && !isLag(question, cells))
  )
    return [];
  return because(
    others.filter((cells) => later.includes(waveOf(cells))),
    `It is from a later wave than \`${target.name}\`.`,
  );
}

/** The columns whose name or line dates them after the target, and those that are numbered like one of them. */
function laterYears({ study, target, others }: Question): Withheld {
  const yearsOf = ({ name }: Cells) => (`${name} ${meaningIn(study, name).line ?? ""}`.match(YEAR) ?? []).map(Number);
  const own = yearsOf(target);
  if (own.length === 0) return [];
  const later = others.filter((cells) => yearsOf(cells).some((year) => year > Math.max(...own)));
  const waves = later.filter((cells) => yearsOf(cells).every((year) => year % 100 === waveOf(cells))).map(waveOf);
  return because(
    others.filter((cells) => later.includes(cells) || waves.includes(waveOf(cells))),
    `It is from a later year than \`${target.name}\`.`,
  );
}

/** Whether a column is what the target's rate is taken over, as a floor area is, and no outcome, as units sold are. */
function isBaseOfRate({ study, target }: Question, { name }: Cells): boolean {
  if (meaningIn(study, name).role === "outcome") return false;
  return study.structure.derived.some(({ column, from, how }) => {
    const factors = [column, ...from].filter((each) => each !== target.name);
    const rate = how === "product" && factors.length === from.length && rateIn(study, target.name, factors);
    return rate && rate !== name && factors.includes(name);
  });
}

/** What rides on a column: the chances that it is a leak, and that the task is pointless without it. */
export interface Stake {
  column: string;
  risk: number;
  need: number;
}

/** For each column beside a target. */
export function stakesOf(study: Study, name: string): Stake[] {
  return questionsOf(study, [name]).flatMap((question) => {
    // A table's texts are its examples, whatever they are called.
    const judged = contemporaries(question)
      .filter(({ column }) => !(isUnstructured(study.table) && isProse(column)))
      .filter((cells) => !isBaseOfRate(question, cells));
    return question.others.map((cells) => {
      const { risk, need } = chancesBeside(study, cells, question.target);
      return { column: cells.name, risk: judged.includes(cells) ? risk : 0, need };
    });
  });
}

function likelyLeaks({ study, target }: Question, caution: Caution): Stake[] {
  const most = MOST_RISK[caution];
  return stakesOf(study, target.name).filter(({ risk, need }) => risk >= most + need * (1 - most));
}

/** Rows are often sampled by their outcome. An exposure, which rises with a count, is an honest feature. */
function tellingWeights({ study, target, others }: Question): Withheld {
  const isTelling = (cells: Cells) => {
    const link = linkOf(cells, target);
    const isCount = target.column.type === "integer" && target.levels.length > 2;
    const strength = isCount ? -link : Math.abs(link);
    return !target.numbers || (strength >= WEIGHT_CORRELATION.least && strength < WEIGHT_CORRELATION.most);
  };
  const weights = others.filter((cells) => meaningIn(study, cells.name).roles.weight >= LIKELY && isTelling(cells));
  return because(weights, "It is a sampling weight, which tells how the rows were drawn.");
}

/** What was joined onto each of an entity's rows once they were all known, and dates that lie ahead of a row. */
function hindsight(question: Question): Withheld {
  const { study, target, others } = question;
  const { sample } = study.structure;
  const [time] = cellsNamed(study, timeOf(study, [target])?.columns ?? []);
  const entities = entitiesFor(study, [target]).filter(({ kind }) => kind !== "runs");
  const summaries = entities.flatMap((entity) => {
    const key = membersOf(entity, sample);
    const summable = [target, ...(time ? [time] : [])];
    const fixed = fixedIn(entity, [...others, target], sample);
    const traits = fixed.filter((cells) => cells.name !== entity.column && !isLag(question, cells));
    const changing = summable.filter((cells) => !fixed.includes(cells));
    return changing.flatMap((summed) =>
      because(
        summariesOf(summed, key, traits),
        `It sums up \`${summed.name}\` over all rows of one ${quoted(entity.column)}.`,
      ),
    );
  });
  const ahead = others.filter((cells) => time && isDated(time) && isDated(cells) && lateness(cells, time) > 0.5);
  return [...summaries, ...because(ahead, `It is a date later than \`${time?.name}\`.`)];
}

/** The columns that a competition's test file lacks along with the targets. A sample that only lists ids shows nothing. */
function lackedInTest({ layout }: Dataset, targets: string[]): Withheld {
  if (!layout || layout.testIsLabelled || layout.test[0] === layout.sample?.file) return [];
  const reason = `${layout.test[0]} lacks it, so it is not known when the prediction is made.`;
  const isAsked = targets.every((name) => layout.testLacks.includes(name));
  return isAsked ? layout.testLacks.map((column) => ({ column, reason })) : [];
}

/** What is computed from a column that leaks is as much a record of the outcome, and so is any other form of it. */
export function relativesOf(study: Study, leaks: string[], hidden = leaks): Withheld {
  return leaks.flatMap((leak) =>
    study.structure.derived.flatMap((derivation) => {
      const { column, from, how } = derivation;
      const isFormula = how === "sum" || how === "product";
      // A formula with another unknown in it gives neither. But a sum of nothing else is known no sooner than its parts.
      const shown = [column, ...from].filter((name) => !hidden.includes(name));
      if (isFormula && shown.length < from.length && !(how === "sum" && shown.length === 1)) return [];
      // A date or an id fixes its rows' traits too. What a few values fix is only those values again.
      const isRecoding = !isFormula && cellsNamed(study, [leak]).some(({ levels }) => levels.length <= FEW_LEVELS);
      const relatives = isFormula ? partnersOf(study, leak, derivation) : from.includes(leak) ? [column] : [];
      return relatives
        .filter((name) => isRecoding || !isSettled(study, name))
        .map((name) => ({ column: name, reason: `It is another form of \`${leak}\`, which is withheld.` }));
    }),
  );
}

/** The first reason for each column of the table, but for those that are `spared`. */
function onceEach({ table }: Study, withheld: Withheld, spared: string[]): Withheld {
  const names = new Set(table.columns.map(({ name }) => name)).difference(new Set(spared));
  return withheld.filter(({ column }) => names.delete(column));
}

function questionsOf(study: Study, names: string[]): Question[] {
  const others = study.structure.sample.columns.filter(({ name, column }) => !names.includes(name) && !isMedia(column));
  return cellsNamed(study, names).map((target) => ({ study, target, others }));
}

function cautionFor({ dataset }: Study, targets: string[], steering: Steering): Caution {
  if (areIn(targetStatements(dataset.card?.text, "outright").filter(isListing), targets)) return "listed";
  return steering.targets || areIn([steering.goal ?? ""], targets) ? "asked" : "guessed";
}

/** What is no feature, whoever predicts and whenever. */
export function uselessFor(study: Study, targets: string[], split: Split): Withheld {
  const listed = targetStatements(study.dataset.card?.text).filter(isListing);
  const useless = study.structure.sample.columns.flatMap((cells) => {
    const reason = whyUseless(study, cells, listed);
    return reason ? because([cells], reason) : [];
  });
  const marker = cellsNamed(study, [givenTest(study)?.column ?? []].flat());
  const all = [
    ...useless,
    ...because(marker, "It marks the publisher's test rows."),
    ...(areIn(listed, targets) ? [] : questionsOf(study, targets).flatMap(sameMeasures)),
    ...lackedInTest(study.dataset, targets),
  ];
  return onceEach(study, all, [...targets, ...(split.kind === "time" ? splitColumns(split) : [])]);
}

/** The columns that a task on these targets and this split withholds, each with its reason. */
export function withheldFor(study: Study, targets: string[], split: Split, steering: Steering): Withheld {
  const spared = [...targets, ...(split.kind === "time" ? splitColumns(split) : [])];
  // A competition's test file shows what is known when its targets are predicted.
  const isShown = lackedInTest(study.dataset, targets).length > 0;
  const rules = isShown ? [computed] : [computed, consequences, hindsight, laterWaves, laterYears, tellingWeights];
  const questions = questionsOf(study, targets);
  const likely = (isShown ? [] : questions).flatMap((question) =>
    likelyLeaks(question, cautionFor(study, targets, steering)).map(({ column, risk }) => ({
      column,
      risk,
      reason: `It may give \`${question.target.name}\` away, or be known no sooner (a chance of ${Math.round(100 * risk)}%).`,
    })),
  );
  const measured = questions.flatMap((question) => rules.flatMap((rule) => rule(question)));
  const leaks = onceEach(study, [...measured, ...likely.map(({ column, reason }) => ({ column, reason }))], spared);
  const names = leaks.map(({ column }) => column);
  // A mere doubt does not spread to the columns that a formula ties to it.
  const sure = onceEach(study, [...measured, ...likely.filter(({ risk }) => risk >= LIKELY)], spared);
  const relatives = relativesOf(
    study,
    sure.map(({ column }) => column).filter((name) => !isSettled(study, name)),
    [...names, ...targets],
  );
  return onceEach(study, [...uselessFor(study, targets, split), ...leaks, ...relatives], spared);
}
