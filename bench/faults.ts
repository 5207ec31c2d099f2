// Kills, interrupts and starves step-limited runs on the LLM path, and holds each against an undisturbed run.
//   node bench/faults.ts [generate] [solve] [arena] [--kills 100] [--interrupts 20] [--full-disks 30] [--rivals 5]
//                        [--flaky-runs 5] [--per-run 4] [--seed 0] [--no-controls] [--bin path/to/cli/bin.js]
// Each count is for each command. It needs Linux, with `unshare` and bubblewrap.
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { scratchFolder } from "../runtime/files.ts";
import { seededRandom } from "../runtime/random.ts";
import { runControls } from "./faults/controls.ts";
import { startProvider } from "./faults/provider.ts";
import { openStage, runUndisturbed, type Stage } from "./faults/stage.ts";
import { STRIKES } from "./faults/strikes.ts";
import { flakyRuns, strikeRuns, type Tally } from "./faults/trials.ts";
import { WORKLOADS } from "./faults/workloads.ts";

const counted = (fallback: number) => ({ type: "string", default: String(fallback) }) as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  allowNegative: true,
  options: {
    kills: counted(100),
    interrupts: counted(20),
    "full-disks": counted(30),
    rivals: counted(5),
    "flaky-runs": counted(5),
    "per-run": counted(4),
    seed: counted(0),
    controls: { type: "boolean", default: true },
    bin: { type: "string", default: join(import.meta.dirname, "../cli/bin.js") },
    isolated: { type: "boolean" },
  },
});

/** Namespaces of its own let it mount disks to fill, and tell heldout's processes from all others. */
async function runIsolated(): Promise<number> {
  const namespaces = ["--map-root-user", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
  // The shell stays as process 1, to reap orphans.
  const command = ["sh", "-c", '"$@"; exit $?', "sh", ...process.argv, "--isolated"];
  const { exitCode, shortMessage } = await execa("unshare", [...namespaces, ...command], {
    stdio: "inherit",
    reject: false,
  });
  if (exitCode === undefined) console.error(shortMessage);
  return exitCode ?? 1;
}

/** Prints a line of JSON for each kind of fault, and says whether all was well. */
async function examine(command: string, stage: Stage): Promise<boolean> {
  const reference = await runUndisturbed(stage);
  const controls = values.controls ? await runControls(stage, reference) : {};
  console.log(JSON.stringify({ command, calls: reference.requests.length, files: reference.contents.size, controls }));
  let sound = Object.values(controls).every(Boolean);

  async function measure(fault: string, trial: () => Promise<Tally>): Promise<void> {
    const started = performance.now();
    const tally = await trial();
    const seconds = Math.round((performance.now() - started) / 1000);
    if (tally.runs > 0) console.log(JSON.stringify({ command, fault, seconds, ...tally }));
    sound &&= tally.violations.length === 0;
  }
  const randomFor = (fault: string) => seededRandom(values.seed, command, fault);
  for (const [fault, strike] of Object.entries(STRIKES)) {
    const counts = { strikes: Number(values[fault as keyof typeof STRIKES]), perRun: Number(values["per-run"]) };
    await measure(fault, () => strikeRuns(stage, reference, { strike, ...counts, random: randomFor(fault) }));
  }
  await measure("flaky-runs", () => flakyRuns(stage, reference, Number(values["flaky-runs"]), randomFor("flaky-runs")));
  return sound;
}

async function runAll(): Promise<number> {
  await using scratch = await scratchFolder();
  await using provider = await startProvider();
  let sound = true;
  for (const command of positionals.length > 0 ? positionals : Object.keys(WORKLOADS)) {
    const workload = WORKLOADS[command];
    if (!workload) throw new Error(`"${command}" is not one of ${Object.keys(WORKLOADS).join(", ")}.`);
    await using stage = await openStage(join(scratch.path, command), resolve(values.bin), workload, provider);
    sound = (await examine(command, stage)) && sound;
  }
  return sound ? 0 : 1;
}

process.exitCode = await (values.isolated && process.ppid === 1 ? runAll() : runIsolated());
