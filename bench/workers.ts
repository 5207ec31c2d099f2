// Times the `default` strategy on four workers and on one, with a scripted model that takes five seconds to reply.
//   node bench/workers.ts [flags for heldout solve, such as --folds 1]
import { availableParallelism, loadavg } from "node:os";
import { heldoutSearch, timeSearch } from "./aide/stage.ts";

const STEPS = 20;
const LATENCY_MS = 5000;
const TARGET_SPEEDUP = 3;

const timeOn = (workers: number) =>
  timeSearch(heldoutSearch(STEPS, "--workers", String(workers), ...process.argv.slice(2)), LATENCY_MS);

const [one, four] = [await timeOn(1), await timeOn(4)];
const speedup = one.seconds / four.seconds;
const machine = { cores: availableParallelism(), load: loadavg()[0] };
console.log(JSON.stringify({ nodes: STEPS, one, four, speedup, targetSpeedup: TARGET_SPEEDUP, ...machine }, null, 2));
if (speedup < TARGET_SPEEDUP) process.exitCode = 1;
