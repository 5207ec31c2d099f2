import { inputError } from "../../runtime/errors.ts";
import type { Results } from "../ratings.ts";
import { BATTLE_COLUMNS, readBattles } from "./battles.ts";
import { readScores, SCORE_COLUMNS } from "./scores.ts";
import { openSheet } from "./sheet.ts";

const LAYOUTS = [
  { columns: SCORE_COLUMNS, read: readScores },
  { columns: BATTLE_COLUMNS, read: readBattles },
];

/** Reads a table of scores or of battles, told apart by its header. */
export async function readResultsFile(path: string): Promise<Results> {
  const sheet = await openSheet(path);
  const layout = LAYOUTS.find(({ columns }) => columns.every((column) => sheet.header.includes(column)));
  if (!layout) {
    throw inputError(
      "unknown-results",
      `${path} holds neither scores nor battles. Its columns are ${sheet.header.join(", ")}.`,
      `Scores need the columns ${SCORE_COLUMNS.join(", ")}; battles need ${BATTLE_COLUMNS.join(", ")}.`,
    );
  }
  const results = layout.read(sheet);
  const [first, second] = results.contestants.keys();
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
