import { keyword, type Line, type Sheet } from "../../../intake/delimited/sheet.ts";
import { namesIn, type Results, type Round } from "../rounds.ts";
import { Register } from "./register.ts";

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
  const rounds = sheet.lines.map((line): Round => {
    const [a, b] = [register.name(line, "contestant", "model_a"), register.name(line, "contestant", "model_b")];
    if (a === b) throw line.error("self-battle", `${a} is on both sides.`, "Mend or remove the line.");
    const place = register.place(line, hasTask);
    // Without a task, equal lines are simply two battles that ended alike.
    if (hasTask) register.count(line, [a, b]);
    const points = readPoints(line, a, b);
    const entrants = [
      { contestant: a, merit: points },
      { contestant: b, merit: 1 - points },
    ];
    return { ...place, entrants };
  });
  return { contestants: [...namesIn(rounds)], rounds, runs: [] };
}

function readPoints(line: Line, a: string, b: string): number {
  const winner = line.cell("winner");
  const named = [b, a].findIndex((name) => name.toLowerCase() === winner.toLowerCase());
  const points = POINTS.get(keyword(winner)) ?? named;
  if (points >= 0) return points;
  throw line.error("unknown-winner", `the winner is "${winner}".`, "Write model_a, model_b, tie or the winner's name.");
}
