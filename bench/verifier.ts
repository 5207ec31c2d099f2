// How often the verifier is wrong: plants defects in sound tasks, makes sound variants of them, and verifies each.
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import pLimit from "p-limit";
import { generate } from "../api/index.ts";
import { messageOf } from "../runtime/errors.ts";
import { writeJson } from "../runtime/files.ts";
import { openExecutor } from "../runtime/sandbox/executor.ts";
import type { Executor } from "../runtime/sandbox/types.ts";
import { type Finding, findingFromError } from "../task/finding.ts";
import { verifyTask } from "../verifier/verify.ts";
import { foldersIn, strip, tasksIn } from "./plants/bases.ts";
import { type Case, plant, unchanged } from "./plants/cases.ts";
import { isCorrect, type Result, summarize } from "./plants/rates.ts";

const USAGE = `Usage: node bench/verifier.ts <corpus folder> [options]
  --forms SET     a folder of forms in bench/plants (default: held-out)
  --seed N        deals the forms differently
  --only PATTERN  a regular expression for the names of cases, which are kind/form/strength/task
  --out DIR       gets cases.json and the tasks; by default, a new temporary folder
  --tasks DIR     sound tasks to use instead of generating them from a corpus`;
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

async function judge(trial: Case, baseWarnings: Finding[], executor: Executor, scratch: string): Promise<Result> {
  const started = performance.now();
  const workFolder = await mkdtemp(join(scratch, "case-"));
  const { verdict, defects, warnings } = await verifyTask(trial.path, { executor, workFolder }).catch(
    (error: unknown) => ({
      verdict: "crashed" as const,
      defects: [findingFromError({ code: "crash", message: messageOf(error), remedy: "Mend the verifier." })],
      warnings: [],
    }),
  );
  const result = { ...trial, verdict, defects, warnings, seconds: (performance.now() - started) / 1000 };
  const correct = isCorrect(result, baseWarnings);
  console.error(
    `${correct ? "ok   " : "WRONG"} ${trial.name}: ${verdict} ${defects.map(({ code }) => code).join(" ")}`,
  );
  return { ...result, correct };
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    forms: { type: "string", default: "held-out" },
    seed: { type: "string", default: "0" },
    only: { type: "string", default: "" },
    out: { type: "string" },
    tasks: { type: "string" },
  },
});
const source = values.tasks ?? positionals[0] ?? refuse("Name a corpus folder, or give --tasks.");
const forms = values.forms.replaceAll("-", "_");
const seed = Number(values.seed);
if (!existsSync(source)) refuse(`There is no folder ${source}.`);
if (!/^\w+$/.test(forms) || !existsSync(new URL(`./plants/${forms}/`, import.meta.url))) {
  refuse(`There is no set of forms named "${values.forms}".`);
}
if (!/^\d+$/.test(values.seed)) refuse(`The seed "${values.seed}" is not a whole number.`);

const out = resolve(values.out ?? (await mkdtemp(join(tmpdir(), "heldout-bench-"))));
await mkdir(out, { recursive: true });
const origins = values.tasks ? await tasksIn(source) : await generateFrom(source, join(out, "generated"), seed);
if (origins.length === 0) refuse(`${source} gave no task.`);
const run = await mkdtemp(join(out, "run-"));
const scratch = await mkdtemp(join(run, "scratch-"));
const executor = openExecutor({ workers: AT_ONCE });
const limit = pLimit(AT_ONCE);
try {
  const stripped = await limit.map(origins, (origin) => strip(origin, join(run, "bases")));
  const controls = await limit.map(stripped, (base) => judge(unchanged(base), [], executor, scratch));
  // A base that is rejected as it stands counts as a false rejection, and would make any plant in it look caught.
  const bases = stripped.filter((_, place) => controls[place]?.correct);
  const cases = await plant({ bases, forms, seed, only: values.only, out: join(run, "cases") });
  const warningsOf = (name: string) => controls.find(({ base }) => base === name)?.warnings ?? [];
  const results = [
    ...controls,
    ...(await limit.map(cases, (trial) => judge(trial, warningsOf(trial.base), executor, scratch))),
  ];
  const file = join(out, "cases.json");
  await writeJson(file, { format: 1, forms: values.forms, seed, cases: results });
  const { report, met } = summarize(results);
  console.log(`${report}\nEvery case is in ${file}`);
  if (!met || cases.length === 0) process.exitCode = 1;
} finally {
  await executor.close();
  await rm(scratch, { recursive: true, force: true });
}
