// Turns the likely targets of a dataset into ideas for tasks, and tries each.
import { wordsOf } from "../../intake/names.ts";
import type { Column, Table } from "../../intake/types.ts";
import { identifier } from "../../runtime/sql.ts";
import type { Recipe } from "../../task/recipe.ts";
import { splitColumns } from "../../task/schema.ts";
import { recipeColumns } from "../recipe-columns.ts";
import type { BrainstormRequest, Proposal } from "../roles.ts";
import { halvingColumn } from "../siblings.ts";
import { type Steering, steer } from "../steering.ts";
import { type Study, studyOf } from "../study/index.ts";
import { cellsNamed, LIKELY, meaningIn } from "../study/lookups.ts";
import { isNameless, type Meaning } from "../study/meanings.ts";
import { correlation } from "../study/sample.ts";
import { columnsNamed, isUnstructured, withoutBlanks } from "./columns.ts";
import { outputsOf } from "./competition.ts";
import { designByRule } from "./designer.ts";
import { measure } from "./measure.ts";
import { canScore, chooseMetric, fittedToValues } from "./metrics.ts";
import { soundness } from "./soundness.ts";
import { fairSplits } from "./splits.ts";
import { type Candidate, targetChance } from "./targets.ts";
import { type Trial, tryRecipe } from "./trial.ts";

/** The chance of being sound that a guessed task needs. */
const LEAST_SOUND = 0.8;
/** A column whose words give it less of a chance of being a target is not measured. */
const LEAST_WORDED = 0.05;
/** With less of a chance of being a good target, no design is sound enough. */
const LEAST_CHANCE = 0.35;
/**
 * The chance of being the natural target that a column needs if the card describes it. Below this, reviewers reject many
 * of the tasks. A bare name seldom gives so much, and says nothing against a column.
 */
const LEAST_NATURAL = 0.85;
const CALLED_RESPONSE = /\bthe (response|target)\W*$|\b(response|target|outcome|dependent) variable\b/i;
/** A target under its second fair split counts as one of this share of its chance. */
const SECOND_SPLIT = 0.6;
const CLEAR_KEY = 0.75;
const SAME_THING_CORRELATION = 0.9;
const FAINT_SKILL = 0.005;
const TRIALS_PER_TASK = 3;
/** In this share of lists, an item comes twice, which it never does in a set of labels. */
const SEQUENCE_SHARE = 0.1;

export interface Idea {
  proposal: Proposal;
  /** A target that was named has none, nor has one whose media, texts or side tables are beyond the quick learner. */
  trial?: Trial;
  isKept: boolean;
}

/** A card's metric and a sample's cells are about a competition's own task, so they count only if `isFolderTask`. */
export async function propose(
  { dataset, steering }: BrainstormRequest,
  { table, names, reason, isFolderTask }: { table: Table; names: string[]; reason: string; isFolderTask: boolean },
): Promise<Proposal> {
  const targets = columnsNamed(table, names).map(withoutBlanks);
  const { card, layout: { sample } = {} } = dataset;
  const chosen = chooseMetric(
    { table, targets, steering, ...(isFolderTask && { card, sample, outputs: sample && outputsOf(sample, names) }) },
    ({ value, doubt }) => steering.metric !== undefined || (!doubt && canScore(value, targets, table)),
  );
  const study = await studyOf(dataset, table);
  const [cells, ...others] = cellsNamed(study, names);
  const metric =
    cells && others.length === 0 ? fittedToValues(chosen, cells, meaningIn(study, cells.name).line) : chosen.value;
  return {
    name: names.join(" "),
    table: table.name,
    targets: names,
    metric,
    idea: `Predict ${names.join(" and ")}.`,
    reason,
  };
}

export async function isSequence({ dataset }: BrainstormRequest, table: Table, name: string): Promise<boolean> {
  if (columnsNamed(table, [name])[0]?.type !== "list") return false;
  const list = identifier(name);
  const [share = 0] = await measure(dataset, table, [`avg((list_unique(${list}) < len(${list}))::INTEGER)`]);
  return share >= SEQUENCE_SHARE;
}

/** Whether two columns are one outcome: recoded, rescaled, a total and its part, or taken again, as `score1` and `score2` are. */
function isSameThing(study: Study, one: string, other: string): boolean {
  const [a, b] = cellsNamed(study, [one, other]);
  const family = (name: string) => wordsOf(name.replace(/\d+$/, "")).join();
  return (
    (family(one) === family(other) && study.table.header !== "none") ||
    study.structure.derived.some(
      ({ column, from, how }) =>
        (from.length === 1 || (how === "sum" && from.length === 2)) &&
        [one, other].every((name) => [column, ...from].includes(name)),
    ) ||
    (!!a?.numbers && !!b?.numbers && Math.abs(correlation(a.codes, b.codes)) >= SAME_THING_CORRELATION)
  );
}

/** The column itself, or the total of which it is one of two parts, if that could be an outcome too. */
function totalOf(study: Study, part: Column, ranked: Candidate[]): Column {
  const totals = study.structure.derived
    .filter(({ column, from, how }) => how === "sum" && from.length === 2 && [column, ...from].includes(part.name))
    .map(({ column, from }) => columnsNamed(study.table, [column, ...from]))
    .filter((terms) => terms.every(({ min }) => Number(min) >= 0))
    .map((terms) => terms.reduce((a, b) => (Number(b.max) > Number(a.max) ? b : a)));
  const isOpen = (total: Column) => ranked.some(({ column }) => column === total);
  return totals.find((total) => isOpen(total) && meaningIn(study, total.name).flags.natural >= LIKELY) ?? part;
}

/** A panel's other fair split, if the panel is large enough for two tasks and the key is plainly an entity or a time. */
function secondSplit(study: Study, name: string, steering: Steering): "time" | "group" | undefined {
  const [first, ...others] = fairSplits(study, [name], steering).map(({ split }) => split);
  const second = others.find(({ kind }) => kind !== first?.kind);
  if (second?.kind !== "time" && second?.kind !== "group") return undefined;
  const roles = study.meanings.get(splitColumns(second)[0] ?? "")?.roles;
  const isClear = (roles?.[second.kind === "time" ? "time" : "entity"] ?? 0) >= CLEAR_KEY;
  return isClear && halvingColumn(study, [name], steering) ? second.kind : undefined;
}

function underSplit(proposal: Proposal, split: "time" | "group"): Proposal {
  const [name, rows] = split === "time" ? ["forecast", "later times"] : ["new groups", "new entities"];
  return { ...proposal, name: `${proposal.name} ${name}`, split, idea: proposal.idea.replace(/\.$/, ` for ${rows}.`) };
}

type Listed = Candidate & { split?: "time" | "group" };

const isEvident = (candidate: Candidate) => candidate.kind === "guessed" && candidate.isEvident;

function isDoubted({ name }: Column, meaning: Meaning): boolean {
  if (meaning.line === undefined) return isNameless(name, meaning);
  return meaning.flags.natural < LEAST_NATURAL && !CALLED_RESPONSE.test(meaning.line);
}

/** The candidates that are likely to be sensible targets, under each fair split that asks another question, best first. */
async function guesses(request: BrainstormRequest, ranked: Candidate[]): Promise<Listed[]> {
  const { dataset, steering, maxTasks } = request;
  const listed: Listed[] = [];
  for (const likely of ranked.filter(({ chance }) => chance >= LEAST_WORDED).slice(0, TRIALS_PER_TASK * maxTasks)) {
    // An hourly table and its daily sums have one target, and the larger table comes first.
    if (listed.some(({ column }) => column.name === likely.column.name)) continue;
    const study = await studyOf(dataset, likely.table);
    const meaning = meaningIn(study, likely.column.name);
    const chance = isEvident(likely) ? 1 : isDoubted(likely.column, meaning) ? 0 : targetChance(meaning);
    if (chance < LEAST_CHANCE) continue;
    const guess = { ...likely, chance, column: totalOf(study, likely.column, ranked) };
    const split = secondSplit(study, guess.column.name, steering);
    listed.push(guess, ...(split ? [{ ...guess, split }] : []));
  }
  const place = ({ chance, split }: Listed) => (split ? SECOND_SPLIT : 1) * chance;
  return listed.sort((a, b) => place(b) - place(a));
}

/** A guess's design, if it has features and is likely enough to be sound beside the tasks that are `kept`. */
async function soundDesign(request: BrainstormRequest, guess: Listed, plain: Proposal, kept: Proposal[]) {
  const study = await studyOf(request.dataset, guess.table);
  const design = await designByRule(study, plain, request.steering);
  const { sideTables, withheld } = design.recipe;
  const siblings = kept.flatMap(({ targets }) => targets).filter((name) => !plain.targets.includes(name));
  const hidden = [...plain.targets, ...siblings, ...withheld.map(({ column }) => column)];
  if (sideTables.length === 0 && study.table.columns.every(({ name }) => hidden.includes(name))) return undefined;
  return isEvident(guess) || soundness(study, design.recipe, siblings) >= LEAST_SOUND ? design : undefined;
}

/** Designs a guess and tries it. Undefined if it has no sound design. */
async function tryGuess(request: BrainstormRequest, guess: Listed, plain: Proposal, kept: Proposal[]) {
  const { dataset, steering } = request;
  const { table, column, split } = guess;
  const designed = await soundDesign(request, guess, plain, kept);
  if (!designed) return undefined;
  const { sideTables } = designed.recipe;
  if (isUnstructured(table) || column.type === "list" || sideTables.length > 0)
    return { proposal: { ...plain, design: designed }, isKept: true };

  // The task must test on the rows that its trial did not read, whether or not it gets siblings.
  const recipe: Recipe = { ...designed.recipe, sharedDraw: true };
  const proposal = { ...plain, design: { ...designed, recipe } };
  const trial = await tryRecipe(steer(recipe, steering, await recipeColumns(recipe, dataset)), request);
  if (!trial || trial.verdict === "unbuildable") return { proposal, trial, isKept: !trial };
  // The gates have the last word on a dataset's first task if its signal is faint, or may lie in trends that trees miss.
  const mayHaveSignal = trial.skill > FAINT_SKILL || recipe.split.kind === "time";
  const isSpared = kept.length === 0 && !split && trial.verdict === "no-signal" && mayHaveSignal;
  return { proposal, trial, isKept: isSpared || trial.verdict === "promising" };
}

/** Tries the `ranked` columns in turn, until there are enough ideas beside the `settled` ones that differ in substance. */
export async function tryIdeas(
  request: BrainstormRequest,
  ranked: Candidate[],
  settled: Proposal[] = [],
): Promise<Idea[]> {
  const { dataset, maxTasks } = request;
  const ideas: Idea[] = settled.map((proposal) => ({ proposal, isKept: true }));
  // Whoever has said what to predict wants no guesses beside it.
  const named = ranked.filter(({ kind }) => kind === "named");
  const listed: Listed[] = settled.length > 0 || named.length > 0 ? named : await guesses(request, ranked);
  for (const candidate of listed) {
    const { table, column, reason, split } = candidate;
    const kept = ideas.filter(({ isKept }) => isKept).map(({ proposal }) => proposal);
    if (kept.length >= maxTasks || ideas.length >= TRIALS_PER_TASK * maxTasks) break;
    const study = await studyOf(dataset, table);
    const isTaken = ({ table: other, targets }: Proposal) =>
      targets.some((name) =>
        name === column.name
          ? !split || other !== table.name
          : other === table.name && isSameThing(study, name, column.name),
      );
    const isTried =
      !split && ideas.some(({ proposal }) => proposal.table === table.name && proposal.name === column.name);
    if (isTried || kept.some(isTaken) || (await isSequence(request, table, column.name))) continue;

    const plain = await propose(request, {
      table,
      names: [column.name],
      reason: candidate.kind === "named" ? `Why: ${reason}.` : `This is a guess: ${reason}. Choose with --target.`,
      isFolderTask: false,
    });
    const proposal = split ? underSplit(plain, split) : plain;
    const idea =
      candidate.kind === "named" ? { proposal, isKept: true } : await tryGuess(request, candidate, proposal, kept);
    if (idea) ideas.push(idea);
  }
  return ideas;
}

/** How an idea fared, in a few words. */
export function trialText({ proposal, trial }: Idea): string {
  if (!trial) return `${proposal.name} was not tried`;
  if (trial.verdict === "unbuildable") return `${proposal.name} cannot be built (${trial.code})`;
  const verdict = { promising: "can be learnt", "no-signal": "shows too little signal", "no-headroom": "is too easy" };
  return `${proposal.name} ${verdict[trial.verdict]} (R² ${trial.skill.toFixed(2)})`;
}
