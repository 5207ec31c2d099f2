import { isDeepStrictEqual } from "node:util";
import { studyAgreement } from "../../../arena/agreement/study.ts";
import {
  isFinished,
  type Lineup,
  matchFile,
  matchFolder,
  matchKeys,
  readLineup,
  readMatch,
  readRoster,
  type ScheduledMatch,
} from "../../../arena/folder.ts";
import { rateMatches } from "../../../arena/rating/rate.ts";
import type { RatingReport, RatingTable } from "../../../arena/rating/report.ts";
import type { RunState } from "../../../runtime/runs/run-folder.ts";
import { type Locks, readLocks } from "../../../runtime/runs/run-folder.ts";
import { hasBegun } from "../../../solver/run-folder.ts";
import type { ArenaDocument, ArenaMatch, RatingSet } from "../../documents.ts";
import { type Catalogue, matchEntry } from "../folder/catalogue.ts";
import type { FolderReader } from "../folder/reader.ts";
import { type FolderEntry, linkTo } from "../folder/scan.ts";

export function arenaDocument(
  reader: FolderReader,
  catalogue: Catalogue,
  arena: FolderEntry,
): ArenaDocument | undefined {
  const lineup = readLineup(reader, arena.folder);
  if (!lineup) return undefined;
  const locks = readLocks(reader);
  const { scheduled, state } = readProgress(reader, locks, arena, lineup);
  const roster = readRoster(reader, arena.folder);
  const taskIndexes = new Map(lineup.tasks.map((task, index) => [task, index]));
  // While an arena runs, the matches that it has yet to reach should not be reported as left out.
  const report = rateMatches(state === "running" ? scheduled.filter(({ match }) => match) : scheduled, lineup);
  return {
    ...linkTo(arena),
    state,
    budget: lineup.budget,
    seeds: lineup.seeds,
    contestants: lineup.contestants.map((name) => {
      const identity = roster.find((each) => each.name === name);
      return { name, model: identity?.model ?? null, strategy: identity?.strategy ?? null };
    }),
    tasks: lineup.tasks.map(({ id: name, dataset, modality, direction }) => ({
      id: catalogue.taskNamed(name, arena)?.id ?? null,
      ...{ name, dataset, modality, direction },
    })),
    matches: scheduled.map((match) => ({
      task: taskIndexes.get(match.task) ?? 0,
      contestant: lineup.contestants.indexOf(match.contestant),
      seed: match.seed,
      ...matchStatus(reader, locks, arena, match),
    })),
    report,
    agreement: agreementOf(report, scheduled, lineup),
    problems: reader.problems,
    withheld: [],
  };
}

/** A match that is unreadable, or was played with another budget, counts as not played. */
export function readProgress(reader: FolderReader, locks: Locks, arena: FolderEntry, lineup: Lineup) {
  const scheduled = matchKeys(lineup).map((key): ScheduledMatch => {
    const folder = matchFolder(arena.folder, key);
    const match = readMatch(reader, folder);
    if (!match || isDeepStrictEqual(match.budget, lineup.budget)) return { ...key, match };
    reader.problems.push({ file: matchFile(folder), message: "It was not played with this arena's budget." });
    return { ...key, match: undefined };
  });
  const finished = scheduled.every(({ match }) => isFinished(match));
  const state: RunState = locks.stateOf(arena.folder, finished);
  return { scheduled, state };
}

function matchStatus(reader: FolderReader, locks: Locks, arena: FolderEntry, { match, ...key }: ScheduledMatch) {
  const entry = matchEntry(arena, key);
  const search = hasBegun(reader, entry.folder) ? entry.id : null;
  const outcome = match?.outcome;
  if (outcome?.status === "finished") {
    return { status: outcome.status, score: outcome.score, reward: outcome.reward, search };
  }
  const unfinished = (): ArenaMatch["status"] => {
    if (locks.isHeld(entry.folder)) return "running";
    if (outcome) return outcome.status;
    if (reader.has(matchFile(entry.folder))) return "unreadable";
    // An outside agent has no search, and plays under the arena's lock.
    return reader.has(entry.folder) ? locks.stateOf(search ? entry.folder : arena.folder, false) : "waiting";
  };
  return { status: unfinished(), score: null, reward: null, search };
}

function agreementOf(report: RatingReport, scheduled: ScheduledMatch[], lineup: Lineup): ArenaDocument["agreement"] {
  const modalities = report.modalities.flatMap((table) => setOf(table.modality, table));
  const between = modalities.length > 1 ? "modalities" : "halves";
  const ratings = between === "modalities" ? modalities : halvesOf(scheduled, lineup);
  if (ratings.length < 2) return null;
  const sets = ratings.map(({ name, ratings }) => ({
    name,
    ratings: new Map(ratings.map(({ contestant, elo }) => [contestant, elo])),
  }));
  return { ...studyAgreement(sets), between, ratings };
}

/** One split, for a plot: datasets are dealt in turn by name. The report's `splitHalf` is the mean over many. */
function halvesOf(scheduled: ScheduledMatch[], lineup: Lineup): RatingSet[] {
  const datasets = [...new Set(scheduled.flatMap(({ task, match }) => (match ? task.dataset : [])))].sort();
  return ["first half", "second half"].flatMap((name, half) => {
    const own = new Set(datasets.filter((_, index) => index % 2 === half));
    const matches = scheduled.filter(({ task }) => own.has(task.dataset));
    return setOf(name, rateMatches(matches, lineup));
  });
}

function setOf(name: string, { ratings }: RatingTable): RatingSet[] {
  return ratings.length === 0 ? [] : [{ name, ratings: ratings.map(({ contestant, elo }) => ({ contestant, elo })) }];
}
