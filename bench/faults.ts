// Kills, interrupts and starves step-limited runs on the LLM path, cuts their power, and holds each against an
// undisturbed run.
//   node bench/faults.ts [generate] [solve] [arena] [--kills 100] [--power-cuts 100] [--interrupts 20] [--full-disks 30]
//                        [--rivals 5] [--flaky-runs 5] [--per-run 4] [--seed 0] [--no-controls] [--no-flushes]
//                        [--bin path/to/cli/bin.js]
// Each count is for each command. Once any count is given, only the kinds that have one are run. `--no-flushes` makes
// the disk ignore every flush, so the benchmark must then fail. It needs Linux, with `unshare`, `cc` and bubblewrap.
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

const USUAL_COUNTS = { kills: 100, "power-cuts": 100, interrupts: 20, "full-disks": 30, rivals: 5, "flaky-runs": 5 };

const counted = (fallback: number) => ({ type: "string", default: String(fallback) }) as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  allowNegative: true,
  options: {
    ...Object.fromEntries(Object.keys(USUAL_COUNTS).map((fault) => [fault, { type: "string" } as const])),
    "per-run": counted(4),
    seed: counted(0),
    controls: { type: "boolean", default: true },
    flushes: { type: "boolean", default: true },
    bin: { type: "string", default: join(import.meta.dirname, "../cli/bin.js") },
    isolated: { type: "boolean" },
  },
});

const isChosen = Object.keys(USUAL_COUNTS).some((fault) => fault in values);
const countOf = (fault: string) => Number(Reflect.get(isChosen ? values : USUAL_COUNTS, fault) ?? 0);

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
    const counts = { strikes: countOf(fault), perRun: Number(values["per-run"]) };
    await measure(fault, () => strikeRuns(stage, reference, { strike, ...counts, random: randomFor(fault) }));
  }
  await measure("flaky-runs", () => flakyRuns(stage, reference, countOf("flaky-runs"), randomFor("flaky-runs")));
  return sound;
}

async function runAll(): Promise<number> {
  await using scratch = await scratchFolder();
  await using provider = await startProvider();
  let sound = true;
  for (const command of positionals.length > 0 ? positionals : Object.keys(WORKLOADS)) {
    const workload = WORKLOADS[command];
    if (!workload) throw new Error(`"${command}" is not one of ${Object.keys(WORKLOADS).join(", ")}.`);
    await using stage = await openStage(join(scratch.path, command), workload, provider, {
      ...values,
      bin: resolve(values.bin),
    });
    sound = (await examine(command, stage)) && sound;
  }
  return sound ? 0 : 1;
}

process.exitCode = await (values.isolated && process.ppid === 1 ? runAll() : runIsolated());
