// How often the verifier is wrong: plants defects in sound tasks, makes sound variants of them, and verifies each.
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import pLimit from "p-limit";
import { generate } from "../api/index.ts";
import { messageOf } from "../runtime/errors.ts";
import { readJsonIfPresent, sha256, writeJson } from "../runtime/files.ts";
import { openExecutor } from "../runtime/sandbox/executor.ts";
import type { Executor } from "../runtime/sandbox/types.ts";
import { findingFromError } from "../task/finding.ts";
import { verifyTask } from "../verifier/verify.ts";
import { foldersIn, strip, tasksIn } from "./plants/bases.ts";
import {
  type Case,
  PLANTING_FILE,
  type Planting,
  plant,
  readPlanting,
  unchanged,
  writePlanting,
} from "./plants/cases.ts";
import { isCorrect, type Judged, judgedSchema, type Result, summarize, summarizeDeal } from "./plants/rates.ts";

const USAGE = `Usage: node bench/verifier.ts <corpus folder> [options]
  --forms SET     a folder of forms in bench/plants (default: held-out)
  --seed N        deals the forms differently
  --only PATTERN  a regular expression for the names of cases, which are kind/form/strength/task
  --out DIR       gets cases.json and the tasks; by default, a new temporary folder
  --tasks DIR     sound tasks to use instead of generating them from a corpus
  --plant-only    writes the cases to --out, and verifies none
  --cases DIR     judges what was planted there; repeat with the same --out to resume`;
const AT_ONCE = 2;
const MOST_ROWS = 3000;

function refuse(reason: string): never {
  console.error(`${reason}\n${USAGE}`);
  process.exit(2);
}

async function generateFrom(corpus: string, out: string, seed: number): Promise<string[]> {
  const { tasks } = await generate(await foldersIn(corpus), {
    out,
    maxTasks: 1,
    maxRows: MOST_ROWS,
    seed,
    calibrationSteps: 0,
  });
  return tasks.map(({ path }) => path);
}

/** Verdicts are saved in `out` as they come, and a saved one is not asked for again unless it was a crash. */
async function judge(trial: Case, executor: Executor, out: string): Promise<Judged> {
  const file = join(out, "judged", `${sha256(trial.path)}.json`);
  const saved = await readJsonIfPresent(file, judgedSchema);
  if (saved && saved.verdict !== "crashed") return saved;
  const started = performance.now();
  const workFolder = await mkdtemp(join(out, "scratch-"));
  const { verdict, defects, warnings } = await verifyTask(trial.path, { executor, workFolder })
    .catch((error: unknown) => ({
      verdict: "crashed" as const,
      defects: [findingFromError({ code: "crash", message: messageOf(error), remedy: "Mend the verifier." })],
      warnings: [],
    }))
    .finally(() => rm(workFolder, { recursive: true, force: true }));
  const judged = { ...trial, verdict, defects, warnings, seconds: (performance.now() - started) / 1000 };
  await writeJson(file, judged);
  return judged;
}

async function judgeAll(trials: Case[], controls: Result[], out: string): Promise<Result[]> {
  const executor = openExecutor({ workers: AT_ONCE });
  try {
    return await pLimit(AT_ONCE).map(trials, async (trial) => {
      const judged = await judge(trial, executor, out);
      const correct = isCorrect(judged, controls.find(({ base }) => base === trial.base)?.warnings ?? []);
      const codes = judged.defects.map(({ code }) => code).join(" ");
      console.error(`${correct ? "ok   " : "WRONG"} ${trial.name}: ${judged.verdict} ${codes}`);
      return { ...judged, correct };
    });
  } finally {
    await executor.close();
  }
}

/** A base that is rejected as it stands counts as a false rejection, and would make any plant in it look caught. */
function isAccepted(name: string, controls: Result[]): boolean {
  return controls.some(({ base, correct }) => base === name && correct);
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    forms: { type: "string", default: "held-out" },
    seed: { type: "string", default: "0" },
    only: { type: "string", default: "" },
    out: { type: "string" },
    tasks: { type: "string" },
    "plant-only": { type: "boolean", default: false },
    cases: { type: "string" },
  },
});

async function makeOut(): Promise<string> {
  const out = resolve(values.out ?? (await mkdtemp(join(tmpdir(), "heldout-bench-"))));
  await mkdir(out, { recursive: true });
  return out;
}

async function judgeAndReport(planting: Planting, controls: Result[], out: string): Promise<void> {
  const cases = planting.cases.filter(({ name, base }) => isAccepted(base, controls) && name.match(values.only));
  const results = [...controls, ...(await judgeAll(cases, controls, out))];
  const file = join(out, "cases.json");
  const { forms, seed, dropped } = planting;
  await writeJson(file, { format: 1, forms, seed, cases: results, dropped });
  const { report, met } = summarize(results, planting);
  console.log(`${report}\nEvery case is in ${file}`);
  if (!met || cases.length === 0) process.exitCode = 1;
}

async function plantAfresh(): Promise<void> {
  const source = values.tasks ?? positionals[0] ?? refuse("Name a corpus folder, or give --tasks or --cases.");
  const forms = values.forms.replaceAll("-", "_");
  const seed = Number(values.seed);
  if (!existsSync(source)) refuse(`There is no folder ${source}.`);
  if (!/^\w+$/.test(forms) || !existsSync(new URL(`./plants/${forms}/`, import.meta.url))) {
    refuse(`There is no set of forms named "${values.forms}".`);
  }
  if (!/^\d+$/.test(values.seed)) refuse(`The seed "${values.seed}" is not a whole number.`);

  const out = await makeOut();
  const origins = values.tasks ? await tasksIn(source) : await generateFrom(source, join(out, "generated"), seed);
  if (origins.length === 0) refuse(`${source} gave no task.`);
  const run = await mkdtemp(join(out, "run-"));
  const stripped = await pLimit(AT_ONCE).map(origins, (origin) => strip(origin, join(run, "bases")));
  const controls = stripped.map(unchanged);
  const judged = values["plant-only"] ? undefined : await judgeAll(controls, [], out);
  const bases = stripped.filter(({ name }) => !judged || isAccepted(name, judged));
  const deal = await plant({ bases, forms, seed, only: values.only, out: join(run, "cases") });
  const planting: Planting = { format: 1, forms: values.forms, seed, controls, ...deal };
  await writePlanting(out, planting);
  if (judged) await judgeAndReport(planting, judged, out);
  else console.log(`${summarizeDeal(deal)}\nTo judge them: node bench/verifier.ts --cases ${out} --out <folder>`);
}

async function judgePlanted(folder: string): Promise<void> {
  if (values["plant-only"] || values.tasks || positionals.length > 0) refuse("--cases plants nothing new.");
  if (!existsSync(join(folder, PLANTING_FILE))) refuse(`Nothing was planted in ${folder}.`);
  // A default would let one version of the verifier resume from the verdicts of another.
  if (!values.out) refuse("--cases needs --out: a folder for this version of the verifier.");
  const planting = await readPlanting(folder);
  const out = await makeOut();
  await judgeAndReport(planting, await judgeAll(planting.controls, [], out), out);
}

await (values.cases ? judgePlanted(values.cases) : plantAfresh());
