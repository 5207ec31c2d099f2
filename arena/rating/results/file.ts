import type { Sheet } from "../../../intake/delimited/sheet.ts";
import { inputError } from "../../../runtime/errors.ts";
import { type Results, resultsOn } from "../rounds.ts";
import { BATTLE_COLUMNS, readBattles } from "./battles.ts";
import { readScores, SCORE_COLUMNS } from "./scores.ts";

const LAYOUTS = [
  { columns: SCORE_COLUMNS, read: readScores },
  { columns: BATTLE_COLUMNS, read: readBattles },
];

/** Scores and battles are told apart by their header. */
export function layoutOf({ header }: Sheet) {
  return LAYOUTS.find(({ columns }) => columns.every((column) => header.includes(column)));
}

export function readResults(sheet: Sheet): Results {
  const { path } = sheet;
  const layout = layoutOf(sheet);
  if (!layout) {
    throw inputError(
      "unknown-results",
      `${path} holds neither scores nor battles. Its columns are ${sheet.header.join(", ")}.`,
      `Scores need the columns ${SCORE_COLUMNS.join(", ")}; battles need ${BATTLE_COLUMNS.join(", ")}.`,
    );
  }
  const results = layout.read(sheet);
  const [first, second] = results.contestants;
  if (first === undefined) throw inputError("no-results", `${path} has no rows.`, "Add the results below the header.");
  if (second === undefined) {
    throw inputError("too-few-contestants", `${path} has results only for ${first}.`, "Add a second contestant's.");
  }
  if (results.rounds.every(({ entrants }) => entrants.length < 2)) {
    const remedy = "Contestants are compared only on the same task and seed. Check the spelling of both.";
    throw inputError("no-battles", `No two contestants in ${path} share a task.`, remedy);
  }
  return results;
}

/** Results less those on these tasks or datasets. */
export function withoutPlaces(results: Results, excluded: readonly string[]): Results {
  const known = new Set(results.rounds.flatMap(({ task, dataset }) => [task, dataset]));
  const unknown = excluded.find((name) => !known.has(name));
  if (unknown !== undefined) {
    throw inputError("unknown-task", `The results have no task or dataset "${unknown}".`, "Spell it as they do.");
  }
  const unwanted = new Set<string | null>(excluded);
  return resultsOn(results, ({ task, dataset }) => !unwanted.has(task) && !unwanted.has(dataset));
}
