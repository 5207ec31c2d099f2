// Turns the likely targets of a dataset into ideas for tasks, and tries each.
import { wordsOf } from "../../intake/names.ts";
import type { Column, Table } from "../../intake/types.ts";
import { identifier } from "../../runtime/sql.ts";
import { type Split, splitColumns } from "../../task/schema.ts";
import { recipeColumns } from "../recipe-columns.ts";
import type { BrainstormRequest, Proposal } from "../roles.ts";
import { steer } from "../steering.ts";
import { type Study, studyOf } from "../study/index.ts";
import { cellsNamed, LIKELY, meaningIn } from "../study/lookups.ts";
import { correlation } from "../study/sample.ts";
import { columnsNamed, isUnstructured, withoutBlanks } from "./columns.ts";
import { outputsOf } from "./competition.ts";
import { designByRule } from "./designer.ts";
import { measure } from "./measure.ts";
import { canScore, chooseMetric, fittedToValues } from "./metrics.ts";
import { fairSplits } from "./splits.ts";
import type { Candidate } from "./targets.ts";
import { type Trial, tryRecipe } from "./trial.ts";

/** A doubtful target must be the likeliest, with this weight, and this many times that of any other column. */
const DOUBTFUL = { weight: 0.3, lead: 2.25 };
/** What any other guess needs, even if the likeliest is ruled out or fails its trial. */
const FURTHER = { weight: 0.7, outcome: 0.8 };
/** A target under its second fair split counts as one of this share of its weight. */
const SECOND_SPLIT = 0.6;
/** A target of less weight is doubtful. It gets no task if it is too easy. */
const SURE_WEIGHT = 0.6;
/** A doubtful target that is learnt this well is mostly a setting, or is given away. Persistence helps a forecast. */
const MOST_DOUBTFUL_SKILL = { forecast: 0.9, other: 0.8 };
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

/** Whether the rows mark a column as what the others are observed on or at, or as a copy of one of several. */
function isInputByRows(study: Study, name: string, isLikeliest: boolean): boolean {
  const { keys, entities, times, derived } = study.structure;
  // An entity's label, such as a patient's diagnosis, may be the whole point. Any other trait of it is background.
  const isTrait = !isLikeliest && entities.some(({ kind, traits }) => kind === "column" && traits.includes(name));
  const isEntity = entities.some(({ kind, column }) => kind === "column" && column === name);
  const { outcome } = meaningIn(study, name).roles;
  const isPicked = derived.some(({ column, how }) => column === name && how === "pick");
  return keys.includes(name) || isTrait || isPicked || ((isEntity || times.includes(name)) && outcome < LIKELY);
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

/** A second split is worth a task only where its key is plainly an entity or a time. */
function isKeyClear({ meanings }: Study, split: Split): boolean {
  const roles = meanings.get(splitColumns(split)[0] ?? "")?.roles;
  return roles !== undefined && (split.kind === "time" ? roles.time : roles.entity) >= LIKELY;
}

function underSplit(proposal: Proposal, split: Split): Proposal {
  const [name, rows] =
    split.kind === "time"
      ? ["forecast", "later times"]
      : ["new groups", `new values of ${splitColumns(split).join(" and ")}`];
  return {
    ...proposal,
    name: `${proposal.name} ${name}`,
    split: split.kind,
    idea: proposal.idea.replace(/\.$/, ` for ${rows}.`),
  };
}

/** The `ranked` columns that are named, or likely enough to be guessed. */
function likelyOf(ranked: Candidate[]): Candidate[] {
  const rival = ranked.find(({ column }) => column.name !== ranked[0]?.column.name)?.weight ?? 0;
  const least = Math.min(SURE_WEIGHT, Math.max(DOUBTFUL.weight, DOUBTFUL.lead * rival));
  return ranked.filter(({ weight, outcome }, at) =>
    at === 0 ? weight >= least : weight >= 1 || (weight >= FURTHER.weight && outcome >= FURTHER.outcome),
  );
}

/** The candidates that may be targets, under each fair split that asks another question, best first. */
async function shortlist(request: BrainstormRequest, ranked: Candidate[]) {
  const { dataset, steering, maxTasks } = request;
  const listed = [];
  for (const likely of likelyOf(ranked)) {
    const { table, weight } = likely;
    if (listed.length >= 2 * TRIALS_PER_TASK * maxTasks) break;
    const study = await studyOf(dataset, table);
    const column = weight < 1 ? totalOf(study, likely.column, ranked) : likely.column;
    const candidate = { ...likely, column };
    const isUnfit = weight < 1 && isInputByRows(study, column.name, likely === ranked[0]);
    if (isUnfit || (await isSequence(request, table, column.name))) continue;
    const [first, ...others] = fairSplits(study, [column.name], steering);
    const second =
      weight < 1 && others.find(({ split }) => split.kind !== first.split.kind && isKeyClear(study, split));
    listed.push({ ...candidate, study, place: weight, split: undefined });
    if (second) listed.push({ ...candidate, study, place: SECOND_SPLIT * weight, split: second.split });
  }
  return listed.sort((a, b) => b.place - a.place);
}

/** Tries the `ranked` columns in turn, until there are enough ideas beside the `settled` ones that differ in substance. */
export async function tryIdeas(
  request: BrainstormRequest,
  ranked: Candidate[],
  settled: Proposal[] = [],
): Promise<Idea[]> {
  const { dataset, steering, maxTasks } = request;
  const ideas: Idea[] = settled.map((proposal) => ({ proposal, isKept: true }));
  // Whoever has said what to predict wants no guesses beside it.
  const named = ranked.filter(({ weight }) => weight >= 1);
  const listed = await shortlist(request, settled.length > 0 || named.length > 0 ? named : ranked);
  for (const { table, column, weight, reason, study, split } of listed) {
    const kept = ideas.filter(({ isKept }) => isKept).map(({ proposal }) => proposal);
    if (kept.length >= maxTasks || ideas.length >= TRIALS_PER_TASK * maxTasks) break;
    const isTaken = ({ table: other, targets }: Proposal) =>
      targets.some((name) =>
        name === column.name
          ? !split || other !== table.name
          : other === table.name && isSameThing(study, name, column.name),
      );
    const isTried =
      !split && ideas.some(({ proposal }) => proposal.table === table.name && proposal.name === column.name);
    if (isTried || kept.some(isTaken)) continue;

    const plain = await propose(request, {
      table,
      names: [column.name],
      reason: `Why: ${reason}.`,
      isFolderTask: false,
    });
    const proposal = split ? underSplit(plain, split) : plain;
    const { recipe } = await designByRule(study, proposal, steering);
    const hidden = [column.name, ...recipe.withheld.map((each) => each.column)];
    if (weight < 1 && recipe.sideTables.length === 0 && table.columns.every(({ name }) => hidden.includes(name)))
      continue;
    const isTriable = weight < 1 && !isUnstructured(table) && column.type !== "list" && recipe.sideTables.length === 0;
    const trial = isTriable
      ? await tryRecipe(steer(recipe, steering, await recipeColumns(recipe, dataset)), request)
      : undefined;
    const most = MOST_DOUBTFUL_SKILL[recipe.split.kind === "time" ? "forecast" : "other"];
    if (weight < SURE_WEIGHT && trial && "skill" in trial && trial.skill > most) {
      ideas.push({ proposal, trial: { ...trial, verdict: "no-headroom" }, isKept: false });
      continue;
    }
    // The gates have the last word on the likeliest target if its signal is faint, or it is too easy by a leak.
    const isInDoubt = ideas.length === 0 && trial && "skill" in trial && trial.skill > FAINT_SKILL;
    const isSpared = !split && isInDoubt === true;
    ideas.push({ proposal, trial, isKept: isSpared || !trial || trial.verdict === "promising" });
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
