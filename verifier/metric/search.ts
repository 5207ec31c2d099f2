// Searches a custom metric for the best submission that takes no look at a row. It reads only the training rows.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { seededRandom, shuffled } from "../../runtime/random.ts";
import type { Database } from "../../runtime/sql.ts";
import { mean } from "../../runtime/statistics.ts";
import type { Grader } from "../../task/grade.ts";
import { signOf } from "../../task/reward.ts";
import { TASK_FILES } from "../../task/schema.ts";
import { columnsOf } from "../context.ts";
import type { GateContext } from "../gate.ts";
import { sampleCells, sampleLabels } from "../labels.ts";
import { percent } from "../wording.ts";
import { drawnLabels, type LabelForm, labelForm, literalsIn, mixers, type Source, startingSources } from "./sources.ts";
import { openTrainingGrader, tryAll } from "./trial.ts";

/** Labels of many different words are searched on fewer rows, since a list of them all goes on each. */
const ROWS = { short: 2000, wordy: 300 };
const WORDY_ITEMS = 100;
const MOST_ROUNDS = 4;
const MOST_PUBLIC_COLUMNS = 6;
/** Past this many, the targets are only changed together. */
const MOST_TARGETS_APART = 4;
/** A share of 0 is a single row. */
const SHARES = [0, 0.1, 0.4, 0.8];
const FINALISTS = 3;
const DEALS = 4;
/** Of the way from the best plain constant to perfect. Changing one lucky row gains about this much. */
const LUCK = 0.003;

/** One column of a submission: `main`, but for a `share` of the rows, which get `other`. */
interface Mixture {
  main: Source;
  other?: Source;
  share?: number;
}

/** A label-blind submission for any rows: a mixture for each target. */
export type Guess = Mixture[];

interface ScoredGuess {
  guess: Guess;
  score: number;
}

export interface BlindSearch {
  /** Holds the training rows that were searched on. */
  grader: Grader;
  forms: LabelForm[];
  /** The best plain constant; training labels drawn at random, if the metric scores none. */
  plain: ScoredGuess;
  best: ScoredGuess;
  /** The score of training labels drawn at random, and of the true ones. */
  chance: number;
  perfect: number;
  tried: number;
}

export function nameOf(guess: Guess): string {
  const names = guess.map(({ main, other, share }) =>
    other
      ? `${other.name} on ${share ? `${percent(share)} of the rows` : "one row"} and ${main.name} on the rest`
      : `${main.name} on every row`,
  );
  return [...new Set(names)].join(", with ");
}

/** The targets share their draws, so that labels which are drawn at random stay in their combinations. */
function deal(guess: Guess, rows: number, turn: number): string[][] {
  const random = seededRandom("guess", turn);
  const places = shuffled([...Array(rows).keys()], random);
  return places.map((place) => {
    const draw = random();
    return guess.map(({ main, other, share = 0 }) => {
      const { cells } = other && place < Math.max(1, share * rows) ? other : main;
      return cells[Math.floor(draw * cells.length)] ?? "";
    });
  });
}

const varies = (guess: Guess) => guess.some(({ main, other }) => other || main.cells.length > 1);
const isPlain = (guess: Guess) => guess.every(({ main, other }) => main.plain && !other);

/** Each guess's mean score over several deals that no search has chosen by. One that the metric refuses is left out. */
export async function scoreGuesses(grader: Grader, guesses: Guess[]) {
  const deals = guesses.map((guess) =>
    Array.from({ length: varies(guess) ? DEALS : 1 }, (_, turn) => deal(guess, grader.ids.length, turn + 1)),
  );
  const all = await tryAll(grader, deals.flat());
  return guesses.flatMap((guess, at) => {
    const dealt = deals[at] as string[][][];
    const scores = all.splice(0, dealt.length);
    return scores.every((score) => score !== undefined)
      ? [{ guess, predictions: dealt[0] as string[][], score: mean(scores) }]
      : [];
  });
}

// The metric gate and the reward's zero both need the search, and a database belongs to one verification.
const searches = new WeakMap<Database, Promise<BlindSearch>>();

export function searchBlind(context: GateContext): Promise<BlindSearch> {
  const search = searches.get(context.database) ?? climb(context);
  searches.set(context.database, search);
  return search;
}

async function climb(context: GateContext): Promise<BlindSearch> {
  const { targets, direction } = context.task.scoring;
  const labels = await sampleLabels(context, ROWS.short);
  // An imported grader has no metric.py.
  const code = await readFile(join(context.task.path, TASK_FILES.metric), "utf8").catch(() => "");
  const literals = literalsIn(code).filter((text) => !targets.includes(text));
  const forms = targets.map((_, target) =>
    labelForm(
      labels.map((row) => row[target] as string),
      literals,
    ),
  );
  const isWordy = forms.some(({ numbers, items }) => !numbers && items.length > WORDY_ITEMS);
  const grader = await openTrainingGrader(context, isWordy ? ROWS.wordy : ROWS.short);
  const rank = (all: ScoredGuess[]) => all.toSorted((a, b) => signOf(direction) * (b.score - a.score));

  const seen = new Set<string>();
  let ranked: ScoredGuess[] = [];
  async function tryNew(guesses: Guess[]): Promise<void> {
    const fresh = guesses.filter((guess) => seen.size < seen.add(keyOf(guess)).size);
    const scores = await tryAll(
      grader,
      fresh.map((guess) => deal(guess, grader.ids.length, 0)),
    );
    const scored = fresh.flatMap((guess, at) => (scores[at] === undefined ? [] : [{ guess, score: scores[at] }]));
    ranked = rank([...ranked, ...scored]);
  }
  const leaders = (count: number) =>
    [
      ...ranked.filter(({ guess }) => isPlain(guess)).slice(0, count),
      ...ranked.filter(({ guess }) => !isPlain(guess)).slice(0, count),
    ].map(({ guess }) => guess);

  const columns = await publicColumns(context);
  const starts = forms.map((form) => startingSources(form, columns).map((main) => ({ main })));
  await tryNew(together(starts));
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const from = leaders(1);
    await tryNew(from.flatMap((guess) => movesFrom(guess, forms, round === 0 ? starts : undefined)));
    if (leaders(1).every((guess) => from.includes(guess))) break;
  }

  // The best of many random deals is lucky, so the leaders are dealt again.
  const drawn = forms.map((form) => ({ main: drawnLabels(form) }));
  const finalists = await scoreGuesses(grader, leaders(FINALISTS));
  const [perfect = 0, ...chances] = await grader.scoreMany(
    [grader.perfect(), ...Array.from({ length: DEALS }, (_, turn) => deal(drawn, grader.ids.length, turn + 1))].map(
      (predictions) => ({ predictions }),
    ),
  );
  const byChance = { guess: drawn, score: mean(chances) };
  const plain = rank(finalists.filter(({ guess }) => isPlain(guess)))[0] ?? byChance;
  const isAhead = ({ score }: ScoredGuess) => (score - plain.score) / (perfect - plain.score) > LUCK;
  const [leader = plain] = rank([byChance, ...finalists]);
  const best = isAhead(leader) ? leader : plain;
  return { grader, forms, plain, best, chance: byChance.score, perfect, tried: seen.size };
}

function keyOf(guess: Guess): string {
  return JSON.stringify(
    guess.map(({ main, other, share }) => [main.name, main.cells[0], main.plain, other?.cells[0], other?.name, share]),
  );
}

/** The first choice for every target, then the second for every target, and so on. */
function together(choices: Mixture[][]): Guess[] {
  const length = Math.max(...choices.map((list) => list.length));
  return Array.from({ length }, (_, at) => choices.map((list) => list[at % list.length] as Mixture));
}

/** With `starts`, each target also tries every plain start while the others stay as they are. */
function movesFrom(guess: Guess, forms: LabelForm[], starts?: Mixture[][]): Guess[] {
  const moves = guess.map((mixture, target) => [mixture, ...changesOf(mixture, forms[target] as LabelForm)]);
  if (guess.length === 1 || guess.length > MOST_TARGETS_APART) return together(moves);
  const apart = guess.flatMap((mixture, target) => {
    const near = (mixture.main.near?.() ?? []).map((main) => ({ ...mixture, main }));
    const others = starts?.[target]?.filter(({ main }) => main.plain) ?? [];
    return [...near, ...others].map((changed) => guess.with(target, changed));
  });
  return [...together(moves), ...apart];
}

function changesOf(mixture: Mixture, form: LabelForm): Mixture[] {
  const { main, other, share = 0 } = mixture;
  const near = (main.near?.() ?? []).map((source) => ({ ...mixture, main: source }));
  if (!other)
    return [...near, ...mixers(form).flatMap((source) => SHARES.map((part) => ({ main, other: source, share: part })))];
  const shares = share === 0 ? [0.01, 0.03] : [share / 2, share * 0.8, share * 1.25, (1 + share) / 2];
  return [...near, ...shares.filter((part) => part < 1).map((part) => ({ main, other, share: part }))];
}

/** The ids, and the columns with the longest cells, which hold what the labels' own values cannot imitate. */
async function publicColumns(context: GateContext): Promise<Map<string, string[]>> {
  const { idColumn } = context.task.scoring;
  const names = await columnsOf(context.database, "test");
  const rows = await sampleCells(context, "test", names, ROWS.wordy);
  const columns = names.map((name, at) => ({ name, cells: rows.map((row) => (row[at] ?? "").slice(0, 2000)) }));
  const weight = ({ name, cells }: (typeof columns)[number]) =>
    name === idColumn ? Number.MAX_SAFE_INTEGER : cells.join("").length;
  const chosen = columns.toSorted((a, b) => weight(b) - weight(a)).slice(0, MOST_PUBLIC_COLUMNS);
  return new Map(chosen.map(({ name, cells }) => [name, cells]));
}
