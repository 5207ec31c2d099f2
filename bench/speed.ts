// Times whole commands against peers in the same run, on a made-up table of 12 columns. Linux only, for memory.
//   node bench/speed.ts [generate] [verify] [scale] [files-masks] [files-boxes] [files-tags] [files-signals] [files-clips]

import { readdirSync, readFileSync } from "node:fs";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { setup } from "../api/index.ts";
import { literal, openDatabase } from "../runtime/sql.ts";
import { FILE_DATASETS } from "./file-datasets.ts";

const REPEATS = 3;
const EXAMPLES = [1000, 10_000];
const here = (path: string) => join(import.meta.dirname, path);
const scratch = await mkdtemp(join(tmpdir(), "heldout-speed-"));
const { python } = await setup();

async function writeTable(rows: number): Promise<string> {
  const path = join(scratch, `table-${rows}.csv`);
  const draw = (name: string) => `(hash(range, '${name}') % 1000003 / 1000003)`;
  const numbers = ["a", "b", "c", "d", "e", "f", "g"].map((name) => `round(100 * ${draw(name)}, 6) AS ${name}`);
  const database = await openDatabase(":memory:");
  await database.run(`COPY (
    SELECT ${numbers}, floor(1000 * ${draw("h")})::INT AS h, floor(12 * ${draw("i")})::INT AS i,
      'region-' || floor(30 * ${draw("j")})::INT AS j, ['low', 'middle', 'high'][1 + floor(3 * ${draw("k")})::INT] AS k,
      round(a + b * c / 50 + 20 * sin(d / 10) + 3 * i + 15 * (k = 'high')::INT + 100 * ${draw("noise")}, 4) AS target
    FROM range(${rows})) TO ${literal(path)}`);
  database.close();
  return path;
}

/** The memory of a process and all that it started, with shared pages counted once. */
function treeMegabytes(pid: number): number {
  try {
    const own = Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1] ?? 0) / 1024;
    const children = readdirSync(`/proc/${pid}/task`).flatMap((thread) =>
      readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8").split(" ").filter(Boolean),
    );
    return children.reduce((sum, child) => sum + treeMegabytes(Number(child)), own);
  } catch {
    return 0;
  }
}

async function timed(program: string, args: string[], watchMemory = false) {
  const started = performance.now();
  const child = execa(program, args);
  const samples = [0];
  const timer = watchMemory ? setInterval(() => samples.push(treeMegabytes(child.pid ?? 0)), 200) : undefined;
  const { stdout } = await child.finally(() => clearInterval(timer));
  return { seconds: (performance.now() - started) / 1000, megabytes: Math.max(...samples), stdout };
}

const heldout = (args: string[], watchMemory = false) =>
  timed(process.execPath, [here("../cli/bin.js"), ...args, "--json"], watchMemory);
const generate = async (table: string, flags: string[] = [], watchMemory = false) =>
  heldout(["generate", table, "--out", await mkdtemp(join(scratch, "out-")), ...flags], watchMemory);
const taskOf = async (table: string): Promise<string> =>
  JSON.parse((await generate(table, ["--calibration-steps", "0"])).stdout).tasks[0].path;

/** Runs the commands in turn, so that the machine's moods fall on all of them, and gives each one's median. */
async function medians(commands: (() => Promise<{ seconds: number }>)[]): Promise<number[]> {
  const times = commands.map((): number[] => []);
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    for (const [index, command] of commands.entries()) times[index]?.push((await command()).seconds);
  }
  return times.map((each) => each.sort((a, b) => a - b)[Math.floor(REPEATS / 2)] ?? Number.NaN);
}

function report(what: string, seconds = Number.NaN, peer: string, peerSeconds = Number.NaN, most?: number): void {
  const target = most === undefined ? "" : `; the target is at most ${most} times`;
  console.log(
    `${what}: ${seconds.toFixed(2)} s, ${(seconds / peerSeconds).toFixed(2)} times ${peer} (${peerSeconds.toFixed(2)} s)${target}`,
  );
}

const benchmarks: Record<string, () => Promise<void>> = {
  async generate() {
    const table = await writeTable(50_000);
    const [ours, peer] = await medians([() => generate(table), () => timed(python, [here("fit_once.py"), table])]);
    report("generate with calibration, 50,000 rows", ours, "one LightGBM script", peer, 12);
  },
  async verify() {
    const table = await writeTable(50_000);
    const [small, large] = [await taskOf(table), await taskOf(await writeTable(500_000))];
    const [ours, tenfold, peer] = await medians([
      () => heldout(["verify", small]),
      () => heldout(["verify", large]),
      () => timed(python, [here("fit_once.py"), table]),
    ]);
    report("verify, 50,000 rows", ours, "one LightGBM script", peer, 5);
    report("verify, 500,000 rows", tenfold, "50,000 rows", ours);
  },
  async scale() {
    const table = await writeTable(5_000_000);
    await mkdir(join(scratch, "bare"));
    const peer = await timed(process.execPath, [here("bare-split.ts"), table, join(scratch, "bare")], true);
    const ours = await generate(table, [], true);
    report("generate, 5,000,000 rows", ours.seconds, "a bare DuckDB load, split and write", peer.seconds);
    console.log(
      `Peak memory, Python included: ${ours.megabytes.toFixed(0)} MB, against ${peer.megabytes.toFixed(0)} MB`,
    );
  },
};

for (const [name, write] of Object.entries(FILE_DATASETS)) {
  benchmarks[`files-${name}`] = async () => {
    const runs = [];
    for (const examples of EXAMPLES) {
      const folder = join(scratch, `${name}-${examples}`);
      await write(folder, examples, python);
      const run = await generate(folder, ["--calibration-steps", "0", "--max-tasks", "1", "--workers", "1"], true);
      if (JSON.parse(run.stdout).tasks.length === 0) throw new Error(`${examples} examples of ${name} gave no task.`);
      runs.push(run);
      await rm(folder, { recursive: true });
    }
    const [few, many] = runs;
    report(`generate, ${EXAMPLES[1]} examples of ${name}`, many?.seconds, `${EXAMPLES[0]}`, few?.seconds, 11);
    for (const [at, { seconds, megabytes }] of runs.entries())
      console.log(
        `${EXAMPLES[at]} examples: ${seconds.toFixed(1)} s, ${megabytes.toFixed(0)} MB at most, Python included`,
      );
  };
}

const asked = process.argv.slice(2);
try {
  for (const [name, benchmark] of Object.entries(benchmarks))
    if (asked.length === 0 || asked.includes(name)) await benchmark();
} finally {
  await rm(scratch, { recursive: true, force: true });
}
