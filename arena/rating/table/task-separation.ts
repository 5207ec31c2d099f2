import { roundOff } from "../fit/bradley-terry.ts";
import type { Fit, FitDataset } from "../fit/fit.ts";
import type { TaskSeparation } from "../report.ts";
import { forEachBattle } from "../results/rounds.ts";

/** How well each task tells contestants apart, the least telling first. */
export function separationOf(fit: Fit): TaskSeparation[] {
  return fit.datasets
    .flatMap((dataset) => separationWithin(fit, dataset))
    .sort(
      (a, b) =>
        (a.discrimination ?? 0) - (b.discrimination ?? 0) || a.decided - b.decided || (a.task < b.task ? -1 : 1),
    );
}

/**
 * A task is compared with the ratings from the other datasets only, since any task agrees with ratings that it helped
 * to make.
 */
function separationWithin({ indexes, datasetCounts }: Fit, { rounds, strengthsWithout }: FitDataset): TaskSeparation[] {
  const strengths = strengthsWithout.map(roundOff);
  const isRatedElsewhere = (index: number) => (datasetCounts[index] ?? 0) > 1;
  return [...Map.groupBy(rounds, ({ task }) => task)].flatMap(([task, own]) => {
    if (task === null) return [];
    const count = { battles: 0, decided: 0, predicted: 0, surplus: 0 };
    forEachBattle(own, indexes, (a, b, points) => {
      const result = 2 * points - 1;
      count.battles++;
      count.decided += Math.abs(result);
      if (!isRatedElsewhere(a) || !isRatedElsewhere(b)) return;
      count.predicted++;
      count.surplus += result * Math.sign((strengths[a] ?? 0) - (strengths[b] ?? 0));
    });
    const { battles, decided, predicted, surplus } = count;
    const discrimination = predicted === 0 ? null : surplus / predicted;
    return { task, dataset: own[0]?.dataset ?? task, battles, decided: decided / battles, discrimination };
  });
}
