// Do the rewards pay for skill, and leave little for a cheat? Each task is solved by builtin/boosted and by a 30 s
// builtin/search with a seed that calibration did not use. Repeating the command continues it.
//   node bench/rewards.ts <tasks>... [--out runs/bench-rewards] [--seconds 30] [--seed 1] [--workers N] [--report]
// With --report nothing is solved, so it can be run beside a measurement that is still going.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { solve } from "../api/index.ts";
import { runName } from "../runtime/runs/names.ts";
import { disk } from "../runtime/runs/reader.ts";
import { mean } from "../runtime/statistics.ts";
import { readResult } from "../solver/run-folder.ts";
import { loadTasks } from "../task/collection.ts";
import { taskVersion } from "../task/hashes.ts";
import { testReward } from "../task/reward.ts";
import type { Task } from "../task/schema.ts";
import { REAL_GAP } from "../verifier/calibration/anchors.ts";

const TARGET = 0.25;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    out: { type: "string", default: "runs/bench-rewards" },
    seconds: { type: "string", default: "30" },
    seed: { type: "string", default: "1" },
    workers: { type: "string" },
    report: { type: "boolean", default: false },
  },
});
const seed = Number(values.seed);
const search = {
  timeLimitSeconds: Number(values.seconds),
  workers: values.workers ? Number(values.workers) : undefined,
};

/** Scores are what is kept, so a task that is calibrated again needs no new search. Undefined until it is solved. */
async function rewardBy(model: string, task: Task, budget = {}): Promise<number | undefined> {
  const out = join(values.out, runName(`${task.spec.id}-${model}`, [await taskVersion(task), seed, budget]));
  const result =
    readResult(disk, out) ?? (values.report ? undefined : await solve(task.path, { model, seed, out, ...budget }));
  return result && (testReward(task, result.score) ?? undefined);
}

function median(numbers: number[]): string {
  const middle = numbers.toSorted((a, b) => a - b).slice((numbers.length - 1) >> 1, (numbers.length >> 1) + 1);
  return `${numbers.length > 0 ? mean(middle).toFixed(3) : "none"} (${numbers.length} tasks)`;
}

const tasks = await loadTasks(positionals);
const skill: number[] = [];
const left: number[] = [];
const medians = () => `search over boosted ${median(skill)}; answers over search ${median(left)}`;
for (const task of tasks) {
  const { id, calibration } = task.spec;
  if (!calibration || calibration.headroom === null) {
    console.log(`${id}: not calibrated, and left out`);
    continue;
  }
  const [boosted, searched] = [await rewardBy("builtin/boosted", task), await rewardBy("builtin/search", task, search)];
  if (boosted === undefined || searched === undefined) continue;
  if (calibration.headroom >= REAL_GAP) skill.push(searched - boosted);
  left.push(1 - searched);
  const rewards = `boosted ${boosted.toFixed(3)}, search ${searched.toFixed(3)}`;
  console.log(`${id}: ${calibration.difficulty}, headroom ${calibration.headroom}, ${rewards}. So far: ${medians()}`);
}
console.log(`\nMeasured ${left.length} of ${tasks.length} tasks. The medians of the differences in reward:`);
console.log(
  `Search over boosted, where headroom is ${REAL_GAP} or more: ${median(skill)}; at least ${TARGET} is wanted`,
);
console.log(`The true answers over search, on all tasks: ${median(left)}; at most ${TARGET} is wanted`);
