import type { Results } from "../ratings.ts";
import type { Round } from "../rounds.ts";
import { Register } from "./register.ts";
import { keyword, type Line, type Sheet } from "./sheet.ts";

export const BATTLE_COLUMNS = ["model_a", "model_b", "winner"];

/** The first contestant's points, by the words that Chatbot Arena's files use. */
const POINTS = new Map([
  ["model_a", 1],
  ["model_b", 0],
  ["tie", 0.5],
  ["draw", 0.5],
  ["tie_(bothbad)", 0.5],
  ["both_bad", 0.5],
]);

/** One line for each battle. */
export function readBattles(sheet: Sheet): Results {
  const register = new Register();
  const hasTask = sheet.header.includes("task");
  const results: Results = { rounds: [], contestants: new Map() };
  for (const line of sheet.lines()) {
    const [a, b] = [register.name(line, "model_a", "contestant"), register.name(line, "model_b", "contestant")];
    if (a === b) throw line.error("self-battle", `${a} is on both sides.`, "Mend or remove the line.");
    const place = register.place(line, hasTask);
    // Without a task, equal lines are simply two battles that ended alike.
    if (place.task !== null) register.count(line, [a, b], place.task);
    const points = readPoints(line, a, b);
    const entrants: Round["entrants"] = [
      { contestant: a, merit: points },
      { contestant: b, merit: 1 - points },
    ];
    results.rounds.push({ ...place, entrants });
    results.contestants.set(a, {}).set(b, {});
  }
  return results;
}

function readPoints(line: Line, a: string, b: string): number {
  const winner = line.cell("winner");
  const named = [b, a].findIndex((name) => name.toLowerCase() === winner.toLowerCase());
  const points = POINTS.get(keyword(winner)) ?? named;
  if (points >= 0) return points;
  throw line.error("unknown-winner", `the winner is "${winner}".`, "Write model_a, model_b, tie or the winner's name.");
}
