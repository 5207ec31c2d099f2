import { fitRounds } from "../arena/rating/fit/fit.ts";
import type { Difference } from "../arena/rating/report.ts";
import type { Round } from "../arena/rating/results/rounds.ts";
import { eloTable } from "../arena/rating/table/elo-table.ts";
import type { Random } from "../runtime/random.ts";
import { mean } from "../runtime/statistics.ts";

/** The chance that a run has its dataset's luck and not its own. */
const SHARED_LUCK = 0.7;

interface Design {
  /** The truth. Each contestant is named by its index here. */
  elos: number[];
  datasets: number;
  tasksPerDataset: number;
}

/** Gumbel noise on each run makes every pair's odds follow Bradley-Terry. A dataset's tasks share much of it. */
export function simulateRounds({ elos, datasets, tasksPerDataset }: Design, random: Random): Round[] {
  const noise = () => -Math.log(-Math.log(random()));
  return Array.from({ length: datasets }, (_, dataset) => {
    const shared = elos.map(noise);
    return Array.from({ length: tasksPerDataset }, (_, task) => ({
      dataset: `d${dataset}`,
      task: `d${dataset}-${task}`,
      participants: elos.map((elo, index) => ({
        contestant: String(index),
        merit: (elo * Math.LN10) / 400 + (random() < SHARED_LUCK ? (shared[index] as number) : noise()),
      })),
    }));
  }).flat();
}

/** The share of 95% intervals that hold the truth. A missing interval does not. */
export function coverageOf(design: Design, arenas: number, random: Random): { ratings: number; differences: number } {
  const truth = (contestant: string) => 1000 + (design.elos[Number(contestant)] as number) - mean(design.elos);
  const holds = ({ low, high }: Pick<Difference, "low" | "high">, elo: number) =>
    Number(low !== null && high !== null && low <= elo && elo <= high);
  const tables = Array.from({ length: arenas }, () => {
    const rounds = simulateRounds(design, random);
    return eloTable(fitRounds(rounds), { contestants: [], rounds, runs: [] });
  });
  return {
    ratings: mean(tables.flatMap(({ ratings }) => ratings.map((rating) => holds(rating, truth(rating.contestant))))),
    differences: mean(
      tables.flatMap(({ differences }) => differences.map((gap) => holds(gap, truth(gap.a) - truth(gap.b)))),
    ),
  };
}
