// Ratings against MLE-Smith's published ones, the coverage of their intervals, and how their cost grows.
// Usage: node bench/ratings.ts FOLDER [--arenas 1000] [--tasks 1000]
// FOLDER holds paper-ratings.csv, paper-battles-dojo.csv and paper-battles-smith.csv.
import { execFileSync } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { agree } from "../api/agree.ts";
import { rate } from "../api/rate.ts";
import { openSheet } from "../intake/delimited/sheet.ts";
import { seededRandom } from "../runtime/random.ts";
import { table } from "../runtime/text-table.ts";
import { coverageOf, simulateRounds } from "./simulated-arena.ts";

/** Pearson, R², Spearman, tau-b, CCC and top-3 and top-5 overlap for each pair of columns; then alpha and the ICC. */
const PUBLISHED = [
  [0.982, 0.964, 0.952, 0.857, 0.958, 1, 0.8],
  [0.996, 0.992, 0.976, 0.929, 0.989, 1, 0.8],
  [0.995, 0.99, 0.976, 0.929, 0.989, 1, 1],
  [0.993, 0.981],
].flat();
const CONTESTANTS = 50;
const FEW_SECONDS = 5;

const CLI = join(import.meta.dirname, "../cli/bin.js");
const REPORT_CPU = "data:text/javascript,process.on('exit', () => console.log(JSON.stringify(process.cpuUsage())))";

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { arenas: { type: "string", default: "1000" }, tasks: { type: "string", default: "1000" } },
});
const [known] = positionals;
if (known === undefined) throw new Error("Name the folder of known answers.");
const paperFile = join(known, "paper-ratings.csv");
const paper = await openSheet(paperFile);
const scratch = await mkdtemp(join(tmpdir(), "heldout-bench-"));

const rows: string[][] = [];
function record(measure: string, value: number, least: number, most: number): void {
  const met = value >= least && value <= most;
  rows.push([measure, value.toFixed(4), `${least} to ${most}`, met ? "met" : "MISSED"]);
  if (!met) process.exitCode = 1;
}

async function checkKnownAnswers(folder: string): Promise<void> {
  const [dojo, smith] = [join(folder, "paper-battles-dojo.csv"), join(folder, "paper-battles-smith.csv")];
  const combined = join(scratch, "combined.csv");
  await writeFile(combined, (await readFile(dojo, "utf8")) + (await readFile(smith, "utf8")).replace(/^.*/, ""));
  const errors: number[] = [];
  for (const [column, battles] of Object.entries({ dojo, smith, combined })) {
    const elos = new Map((await rate(battles)).ratings.map(({ contestant, elo }) => [contestant, elo]));
    errors.push(...paper.lines.map((line) => Number(elos.get(line.cell("contestant"))) - Number(line.figure(column))));
  }
  record("largest error in the paper's ratings", Math.max(...errors.map(Math.abs)), 0, 0.1);

  const { pairs, cronbachAlpha, icc21 } = await agree(paperFile);
  const ours = pairs.flatMap(({ pearson, r2, spearman, kendallTauB, ccc, topK }) => [
    ...[pearson, r2, spearman, kendallTauB, ccc],
    ...topK.map(({ overlap }) => overlap),
  ]);
  ours.push(cronbachAlpha, icc21);
  const largest = Math.max(...PUBLISHED.map((value, index) => Math.abs(Number(ours[index]) - value)));
  record("largest error in the paper's statistics", largest, 0, 0.0005);
}

function checkCoverage(arenas: number): void {
  const elos = paper.lines.map((line) => Number(line.figure("smith")));
  for (const datasets of [8, 20, 50]) {
    const covered = coverageOf({ elos, datasets, tasksPerDataset: 3 }, arenas, seededRandom("coverage", datasets));
    for (const [what, share] of Object.entries(covered)) {
      record(`coverage of ${what}, ${arenas} arenas of ${datasets} datasets`, share, 0.92, 0.98);
    }
  }
}

/** Of the whole command on a file of scores, from its start to its last table. */
async function cpuSecondsToRate(tasks: number, tasksPerDataset: number): Promise<number> {
  const elos = Array.from({ length: CONTESTANTS }, (_, index) => index * 12);
  const design = { elos, datasets: Math.ceil(tasks / tasksPerDataset), tasksPerDataset };
  const lines = simulateRounds(design, seededRandom("speed"))
    .slice(0, tasks)
    .flatMap(({ dataset, task, participants }) =>
      participants.map(({ contestant, merit }) => `${dataset},${task},m${contestant},${merit.toFixed(6)},higher`),
    );
  const file = join(scratch, "scores.csv");
  await writeFile(file, `dataset,task,contestant,score,direction\n${lines.join("\n")}\n`);
  const output = execFileSync(process.execPath, ["--import", REPORT_CPU, CLI, "rate", file], { encoding: "utf8" });
  const { user, system } = JSON.parse(output.trimEnd().split("\n").at(-1) ?? "");
  return (user + system) / 1e6;
}

async function checkSpeed(tasks: number): Promise<void> {
  for (const tasksPerDataset of [1, 3]) {
    const seconds = await cpuSecondsToRate(tasks, tasksPerDataset);
    record(
      `CPU seconds, ${CONTESTANTS} contestants, ${tasks} tasks, ${tasksPerDataset} a dataset`,
      seconds,
      0,
      FEW_SECONDS,
    );
    record(
      `times as much for ${10 * tasks} tasks`,
      (await cpuSecondsToRate(10 * tasks, tasksPerDataset)) / seconds,
      0,
      10,
    );
  }
}

try {
  await checkKnownAnswers(known);
  checkCoverage(Number(values.arenas));
  await checkSpeed(Number(values.tasks));
  console.log(table(["measure", "value", "target", ""], rows));
} finally {
  await rm(scratch, { recursive: true });
}
