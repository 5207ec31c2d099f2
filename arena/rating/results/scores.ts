import { keyword, type Line, type Sheet } from "../../../intake/delimited/sheet.ts";
import { directionSchema } from "../../../task/schema.ts";
import { meritOf, namesIn, type Results, type Run, roundsOf } from "../rounds.ts";
import { Register } from "./register.ts";

export const SCORE_COLUMNS = ["task", "contestant", "score", "direction"];

/** One line for each run. */
export function readScores(sheet: Sheet): Results {
  const register = new Register();
  const runs = sheet.lines.map((line): Run => {
    const place = register.place(line, true);
    const contestant = register.name(line, "contestant");
    register.count(line, [contestant]);
    return { place, seed: line.cell("seed"), contestant, merit: readMerit(line, register) };
  });
  const rounds = roundsOf(runs);
  return { contestants: [...namesIn(rounds)], rounds, runs };
}

function readMerit(line: Line, register: Register): number {
  const score = line.figure("score");
  const written = line.cell("direction");
  // A failed run loses whichever way the metric points, so it need not say.
  if (score === null && written === "") return meritOf(null, "higher");
  const direction = directionSchema.safeParse(keyword(written)).data;
  if (!direction) throw line.error("unknown-direction", `the direction is "${written}".`, "Write higher or lower.");
  register.settle(line, "direction", direction);
  return meritOf(score, direction);
}
