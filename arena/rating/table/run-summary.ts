import { addUsage } from "../../../runtime/model/usage.ts";
import { mean, sum } from "../../../runtime/statistics.ts";
import type { Medal, Placing } from "../../../task/leaderboard.ts";
import type { AgainstHumans, PassAtK, RunSummary } from "../report.ts";
import type { Run } from "../results/rounds.ts";

/** What the baseline earns on a task that is not calibrated. */
const BASELINE_REWARD = 0.5;

/** Whether a run passes, or undefined if the criterion does not apply to its task. */
type PassCriterion = (run: Run) => boolean | undefined;

const isValid = ({ merit }: Run) => merit > -Infinity;
const reachesBaseline: PassCriterion = ({ reward, baselineReward = BASELINE_REWARD }) =>
  typeof reward === "number" ? reward > 0 && reward >= baselineReward : undefined;
const winsMedal: PassCriterion = ({ placing }) => placing && placing.medal !== null;

/** What one contestant's runs show beside its rating. */
export function summariseRuns(runs: readonly Run[]): RunSummary {
  const over = <Value, Summary>(pick: (run: Run) => Value, summarise: (values: NonNullable<Value>[]) => Summary) => {
    const values = runs.map(pick).filter((value) => value !== undefined && value !== null);
    return values.length === 0 ? null : summarise(values);
  };
  const byTask = [...Map.groupBy(runs, ({ origin }) => origin.task).values()];
  const designed = byTask.filter((onTask) => onTask.some(({ designedTask }) => designedTask));
  return {
    runs: runs.length === 0 ? null : runs.length,
    validRate: over((run) => Number(isValid(run)), mean),
    meanReward: over((run) => run.reward, mean),
    usage: over(
      (run) => run.usage,
      (usages) => usages.reduce(addUsage),
    ),
    executionSeconds: over((run) => run.executionSeconds, sum),
    gpuSeconds: over((run) => run.gpuSeconds, sum),
    meanWallSeconds: over((run) => run.wallSeconds, mean),
    passAtK: runs.length === 0 ? null : passRates(byTask),
    humans: over((run) => run.placing, againstHumans),
    strategy: runs[0]?.strategy ?? null,
    designedTasks: runs.some(({ designedTask }) => designedTask !== undefined) ? designed.length : null,
  };
}

function againstHumans(placings: Placing[]): AgainstHumans {
  const share = (holds: (placing: Placing) => boolean) => placings.filter(holds).length / placings.length;
  const won = (wanted: Medal) => share(({ medal }) => medal === wanted);
  return {
    runs: placings.length,
    beatRatio: mean(placings.map(({ beatRatio }) => beatRatio)),
    aboveMedian: share(({ aboveMedian }) => aboveMedian),
    anyMedal: share(({ medal }) => medal !== null),
    gold: won("gold"),
    silver: won("silver"),
    bronze: won("bronze"),
  };
}

function passRates(byTask: Run[][]): PassAtK[] {
  const [valid, baseline, medal] = [isValid, reachesBaseline, winsMedal].map((criterion) =>
    meanCurve(byTask.map((runs) => passCurve(runs.map(criterion).filter((passed) => passed !== undefined)))),
  );
  return (valid ?? []).map(({ tasks, chance }, index) => ({
    k: index + 1,
    tasks,
    valid: chance,
    baseline: baseline?.[index]?.chance ?? null,
    medal: medal?.[index]?.chance ?? null,
  }));
}

/** For k from 1 up, 1 − C(failures, k) / C(runs, k): the unbiased estimate that k runs hold a pass. */
function passCurve(passed: boolean[]): number[] {
  const failures = passed.filter((pass) => !pass).length;
  let allFail = 1;
  return passed.map((_, drawn) => {
    allFail *= Math.max(0, failures - drawn) / (passed.length - drawn);
    return 1 - allFail;
  });
}

function meanCurve(curves: number[][]): { tasks: number; chance: number }[] {
  const byK: number[][] = [];
  for (const curve of curves) {
    for (const [index, chance] of curve.entries()) {
      byK[index] ??= [];
      byK[index].push(chance);
    }
  }
  // Sorted, so that the order of the tasks cannot change the rounding.
  return byK.map((chances) => ({ tasks: chances.length, chance: mean(Float64Array.from(chances).sort()) }));
}
