import { settled } from "../rating/bradley-terry.ts";
import type { Dataset, Field } from "../rating/field.ts";
import type { TaskSeparation } from "../rating/report.ts";
import { forEachBattle } from "../rating/rounds.ts";

/** How well each task tells contestants apart, the least telling first. */
export function separationOf(field: Field): TaskSeparation[] {
  return field.datasets
    .flatMap((dataset) => separationWithin(field, dataset))
    .sort(
      (a, b) =>
        (a.discrimination ?? 0) - (b.discrimination ?? 0) || a.decided - b.decided || (a.task < b.task ? -1 : 1),
    );
}

/** A task is held against the other datasets only, since any task agrees with ratings that it helped to make. */
function separationWithin({ indexes, datasetCounts }: Field, { rounds, strengthsWithout }: Dataset): TaskSeparation[] {
  const strengths = strengthsWithout.map(settled);
  const isRatedElsewhere = (index: number) => (datasetCounts[index] ?? 0) > 1;
  return [...Map.groupBy(rounds, ({ task }) => task)].flatMap(([task, own]) => {
    if (task === null) return [];
    const count = { battles: 0, decided: 0, foreseen: 0, surplus: 0 };
    forEachBattle(own, indexes, (a, b, points) => {
      const result = 2 * points - 1;
      count.battles++;
      count.decided += Math.abs(result);
      if (!isRatedElsewhere(a) || !isRatedElsewhere(b)) return;
      count.foreseen++;
      count.surplus += result * Math.sign((strengths[a] ?? 0) - (strengths[b] ?? 0));
    });
    const { battles, decided, foreseen, surplus } = count;
    const discrimination = foreseen === 0 ? null : surplus / foreseen;
    return { task, dataset: own[0]?.dataset ?? task, battles, decided: decided / battles, discrimination };
  });
}
