import { directionSchema } from "../../task/schema.ts";
import { mean } from "../matrix.ts";
import type { Results } from "../ratings.ts";
import { meritOf, type Round } from "../rounds.ts";
import { Register } from "./register.ts";
import { keyword, type Line, type Sheet } from "./sheet.ts";

export const SCORE_COLUMNS = ["task", "contestant", "score", "direction"];

const NUMBER = { ".": /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i, ",": /^[-+]?(\d+,?\d*|,\d+)(e[-+]?\d+)?$/i };

/** One line for each run. Runs on the same task and seed make a round. */
export function readScores(sheet: Sheet): Results {
  const register = new Register();
  const rounds = new Map<string, Round>();
  for (const line of sheet.lines()) {
    const place = register.place(line, true);
    const task = line.cell("task");
    const contestant = register.name(line, "contestant");
    register.count(line, [contestant], task);
    const key = JSON.stringify([task, line.cell("seed")]);
    const round = rounds.get(key) ?? { ...place, entrants: [] };
    round.entrants.push({ contestant, merit: readMerit(line, sheet.decimal, register) });
    rounds.set(key, round);
  }
  const entrants = [...rounds.values()].flatMap((round) => round.entrants);
  const contestants: Results["contestants"] = new Map();
  for (const [name, runs] of Map.groupBy(entrants, ({ contestant }) => contestant)) {
    contestants.set(name, { runs: runs.length, validRate: mean(runs.map(({ merit }) => +Number.isFinite(merit))) });
  }
  return { rounds: [...rounds.values()], contestants };
}

function readMerit(line: Line, decimal: Sheet["decimal"], register: Register): number {
  const score = readScore(line, decimal);
  const written = line.cell("direction");
  // A failed run loses whichever way the metric points, so it need not say.
  if (score === null && written === "") return meritOf(null, "higher");
  const direction = directionSchema.safeParse(keyword(written)).data;
  if (!direction) throw line.error("unknown-direction", `the direction is "${written}".`, "Write higher or lower.");
  register.settle(line, "direction", `the task "${line.cell("task")}"`, direction);
  return meritOf(score, direction);
}

function readScore(line: Line, decimal: Sheet["decimal"]): number | null {
  const written = line.cell("score");
  if (written === "") return null;
  const plain = written.replace("−", "-");
  const score = NUMBER[decimal].test(plain) ? Number(plain.replace(",", ".")) : Number.NaN;
  if (Number.isFinite(score)) return score;
  throw line.error(
    "bad-score",
    `the score "${written}" is not a finite number with "${decimal}" as its decimal mark.`,
    "Write every score with the same decimal mark and no thousands separator, and leave a failed run's empty.",
  );
}
