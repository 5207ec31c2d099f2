// The factory over a corpus: a folder with one dataset in each entry.
//   node bench/factory.ts run <corpus> <out> [-- flags of generate]
//       One `generate`: verified tasks, rejections, tasks per hour, CPU time and peak memory.
//   node bench/factory.ts scale <corpus> <out> [--datasets 5] [-- flags of generate]
//       A sample of the corpus, against the same datasets under ten names each.
//   node bench/factory.ts sample <out> <packets> [--count 100] [--seed 0] [--only LIST]
//       Draws tasks from a run, and writes a packet about each for a blind reviewer.
//   node bench/factory.ts score <out> [verdicts.jsonl...] [--natural FILE] [--only LIST]
//       The share of the sample that is sound, and of the datasets that have a task on a natural target.
// LIST has a dataset's name, or a glob for names, on each line. FILE is JSON: {"dataset's name": ["column", ...]}.
// Repeating `run` or `scale` continues it. CPU time and memory are read from /proc, so they need Linux.
import { existsSync } from "node:fs";
import { cp, readdir, readFile } from "node:fs/promises";
import { basename, join, matchesGlob, resolve } from "node:path";
import { parseArgs } from "node:util";
import { whole } from "../runtime/figures.ts";
import { seededRandom, shuffled } from "../runtime/random.ts";
import { table } from "../runtime/text-table.ts";
import { writePackets } from "./factory/packets.ts";
import { type FinishedRun, measureRun, readRun } from "./factory/run.ts";
import { scoreNaturalTargets, scoreVerdicts } from "./factory/score.ts";

const TIMES = 10;

const all = process.argv.slice(2);
const flags = all.includes("--") ? all.splice(all.indexOf("--")).slice(1) : [];
const { values, positionals } = parseArgs({
  args: all,
  allowPositionals: true,
  options: {
    datasets: { type: "string", default: "5" },
    count: { type: "string", default: "100" },
    seed: { type: "string", default: "0" },
    only: { type: "string" },
    natural: { type: "string" },
  },
});
const patterns = values.only ? (await readFile(values.only, "utf8")).split(/\s*\n\s*/).filter(Boolean) : ["*"];
const isChosen = (dataset: string) => patterns.some((pattern) => matchesGlob(basename(dataset), basename(pattern)));

async function datasetsIn(corpus: string): Promise<string[]> {
  const names = (await readdir(corpus)).filter((name) => !name.startsWith(".") && isChosen(name));
  return names.sort().map((name) => resolve(corpus, name));
}

/** The figures of each run, side by side. */
function report(runs: Record<string, FinishedRun>): void {
  const perTask = (total: number, { result }: FinishedRun) => (total / result.funnel.verified).toFixed(1);
  const figures: Record<string, (run: FinishedRun) => string> = {
    datasets: ({ result }) => whole(result.funnel.datasets),
    proposed: ({ result }) => whole(result.funnel.proposed),
    repaired: ({ result }) => whole(result.funnel.repaired),
    "verified tasks": ({ result }) => whole(result.funnel.verified),
    seconds: ({ cost }) => whole(cost.seconds),
    "tasks per hour": ({ cost, result }) => whole((3600 * result.funnel.verified) / cost.seconds),
    "CPU seconds": ({ cost }) => whole(cost.cpuSeconds),
    "CPU seconds a task": (run) => perTask(run.cost.cpuSeconds, run),
    "peak MB, all processes": ({ cost }) => whole(cost.peakMb),
    "peak MB, Node": ({ cost }) => whole(cost.nodePeakMb),
    "model calls a task": (run) => perTask(run.result.usage.calls, run),
    "tokens a task": (run) => perTask(run.result.usage.inputTokens + run.result.usage.outputTokens, run),
  };
  const rows = Object.entries(figures).map(([name, figure]) => [name, ...Object.values(runs).map(figure)]);
  console.log(table(["", ...Object.keys(runs)], rows));
}

async function run(corpus: string, out: string): Promise<void> {
  const measured = await measureRun(await datasetsIn(corpus), out, flags);
  report({ run: measured });
  const { funnel, spread, budgetReached } = measured.result;
  for (const [name, counts] of Object.entries({ rejections: funnel.reasons, ...spread })) {
    const listed = Object.entries(counts).map(([value, count]) => `${value} ${count}`);
    console.log(`\n${name}: ${listed.join(", ") || "none"}`);
  }
  if (budgetReached) console.log(`\n${budgetReached}`);
}

/** Copies give the larger run exactly ten times the work, which ten times as many other datasets would not. */
async function scale(corpus: string, out: string): Promise<void> {
  const drawn = shuffled(await datasetsIn(corpus), seededRandom("scale", values.seed));
  const originals = drawn.slice(0, Number(values.datasets));
  const copies: string[] = [];
  for (let copy = 0; copy < TIMES; copy++) {
    for (const dataset of originals) {
      const path = resolve(out, "corpus", `${copy}-${basename(dataset)}`);
      if (!existsSync(join(out, "once"))) await cp(dataset, path, { recursive: true, dereference: true });
      copies.push(path);
    }
  }
  const once = await measureRun(copies.slice(0, originals.length), join(out, "once"), flags);
  const tenfold = await measureRun(copies, join(out, "tenfold"), flags);
  report({ once, tenfold });
  const times = (key: keyof FinishedRun["cost"]) => (tenfold.cost[key] / once.cost[key]).toFixed(2);
  console.log(`\nTen times the datasets took ${times("seconds")} times the time, ${times("cpuSeconds")} times the CPU`);
  console.log(`and ${times("peakMb")} times the memory.`);
}

const [mode, first, ...rest] = positionals;
const [second] = rest;
if (mode === "run" && first && second) await run(first, second);
else if (mode === "scale" && first && second) await scale(first, second);
else if (mode === "sample" && first && second) {
  const draw = { count: Number(values.count), seed: Number(values.seed) };
  const count = await writePackets(await readRun(first, isChosen), second, draw);
  console.log(`${count} packets are in ${second}. Its README.md says what to do with them.`);
} else if (mode === "score" && first && (second || values.natural)) {
  const chosen = await readRun(first, isChosen);
  if (second) console.log(await scoreVerdicts(chosen, rest));
  if (values.natural) console.log(await scoreNaturalTargets(chosen, values.natural));
} else throw new Error("Give a mode and its folders, as the top of bench/factory.ts shows.");
