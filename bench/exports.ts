// Do the other harnesses' own graders give our scores on our exports, and does importing an export give them back?
// Usage: node bench/exports.ts [TASK...] [--mle-bench CHECKOUT] [--mle-dojo CHECKOUT] [--python PYTHON] [--harbor PYTHON]
//   [--round-trip] [--submissions PATTERN]
// --python has what the two checkouts import, and --harbor has the harbor package. The checkouts are not changed.
// With no TASK, it makes small tasks that cover every metric.
import { cp } from "node:fs/promises";
import { delimiter, dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { z } from "zod";
import { type ExportResult, exportTasks } from "../api/export.ts";
import { importTasks } from "../api/import.ts";
import { readJson, scratchFolder, writeJson } from "../runtime/files.ts";
import { ensurePython } from "../runtime/python/environment.ts";
import { openExecutor } from "../runtime/sandbox/executor.ts";
import { table } from "../runtime/text-table.ts";
import { findTasks } from "../task/collection.ts";
import { gradeSubmission } from "../task/grade.ts";
import { loadTask } from "../task/load.ts";
import { METRICS } from "../task/metrics/index.ts";
import {
  AWKWARD_PLANS,
  CUSTOM_PLAN,
  caseOf,
  type ExportCase,
  METRIC_PLANS,
  writeCase,
} from "../test/support/export-cases.ts";

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: {
    "mle-bench": { type: "string" },
    "mle-dojo": { type: "string" },
    harbor: { type: "string" },
    "round-trip": { type: "boolean" },
    submissions: { type: "string", default: "." },
    python: { type: "string", default: "python3" },
  },
});

const FORMATS = ["mle-bench", "mle-dojo", "harbor"] as const;
const resultsSchema = z.array(z.object({ direction: z.string(), figures: z.array(z.number().nullable()) }));
/** MLE-bench rounds to five decimals. */
const TOLERANCE = 0.5e-5 + 1e-12;

await using scratch = await scratchFolder();
const executor = openExecutor({});

async function makeCases(): Promise<ExportCase[]> {
  const cases: ExportCase[] = [];
  const options = { executor, only: new RegExp(values.submissions) };
  const next = () => join(scratch.path, "cases", String(cases.length));
  if (positionals.length > 0) {
    for (const task of await findTasks(positionals)) cases.push(await caseOf(task, next(), options));
  } else {
    for (const plan of [...METRIC_PLANS, ...AWKWARD_PLANS, CUSTOM_PLAN])
      cases.push(await writeCase(plan, next(), options));
  }
  return cases;
}

/** Runs each export's own installation commands in a copy of the peer's package. */
async function install({ format, out, tasks }: ExportResult, checkout: string): Promise<string> {
  const copy = join(scratch.path, "checkouts", format);
  const name = format.replace("-", "");
  await cp(join(checkout, name), join(copy, name), { recursive: true });
  const lines = tasks.flatMap(({ commands }) => commands.filter((line) => /^(cp|mkdir) /.test(line)));
  await execa("sh", ["-e"], { input: lines.join("\n"), cwd: copy, env: { EXPORTS: out } });
  return copy;
}

async function askPeer(exported: ExportResult, cases: ExportCase[], given: string) {
  const { format, out, tasks } = exported;
  const [jobs, results] = [join(scratch.path, "jobs.json"), join(scratch.path, "results.json")];
  await writeJson(
    jobs,
    tasks.map(({ name }, at) => [name, cases[at]?.submissions.map(({ file }) => file)]),
  );
  // Harbor's test script runs python3, which in its image has heldout's pinned packages where a custom metric needs them.
  const [python, env] =
    format === "harbor"
      ? [given, { PATH: `${dirname((await ensurePython()).python)}${delimiter}${process.env.PATH}` }]
      : [values.python, { PYTHONPATH: await install(exported, resolve(given)) }];
  await execa(python, [join(import.meta.dirname, "exports/peers.py"), format, out, jobs, results], { env });
  return readJson(results, resultsSchema);
}

async function importBack({ format, out, tasks }: ExportResult, cases: ExportCase[]) {
  const imported = await importTasks(out, { format, out: join(scratch.path, "imported", format) });
  const results: z.infer<typeof resultsSchema> = [];
  for (const [at, { submissions }] of cases.entries()) {
    const found = imported.tasks.find(({ id }) => id === tasks[at]?.id);
    if (!found) throw new Error(`${tasks[at]?.id} did not come back: ${JSON.stringify(imported.rejected)}`);
    const task = await loadTask(found.path);
    const figures: (number | null)[] = [];
    for (const { file, reward } of submissions) {
      const graded = await gradeSubmission(task, file, { executor });
      figures.push(graded.reward === reward ? graded.score : Number.NaN);
    }
    results.push({ direction: found.direction, figures });
  }
  return results;
}

function compare(
  label: string,
  cases: ExportCase[],
  results: z.infer<typeof resultsSchema>,
  figure: "score" | "reward",
) {
  const pairs = cases.flatMap(({ submissions }, at) =>
    submissions.map((ours, place) => {
      const [own, theirs = Number.NaN] = [ours[figure], results[at]?.figures[place]];
      const gap = own === null || theirs === null ? (own === theirs ? 0 : Number.NaN) : Math.abs(own - theirs);
      if (!(gap <= TOLERANCE))
        console.error(`${label}: ${cases[at]?.scoring.metric} ${ours.file}: ${theirs}, not ${own}`);
      return { valid: ours.valid, gap };
    }),
  );
  const agreeing = (valid: boolean) => {
    const kind = pairs.filter((pair) => pair.valid === valid);
    return [kind.filter(({ gap }) => gap <= TOLERANCE).length, kind.length];
  };
  const directions = cases.filter(({ scoring }, at) => scoring.direction === results[at]?.direction).length;
  const counts = [agreeing(true), agreeing(false), [directions, cases.length]];
  if (counts.some(([right, all]) => right !== all)) process.exitCode = 1;
  return [
    label,
    ...counts.map((count) => count.join(" of ")),
    Math.max(...pairs.map(({ gap }) => gap)).toExponential(1),
  ];
}

try {
  const cases = await makeCases();
  const rows: string[][] = [];
  for (const format of FORMATS.filter((name) => values[name] || values["round-trip"])) {
    const exported = await exportTasks(
      cases.map(({ path }) => path),
      { format, out: join(scratch.path, format) },
    );
    const [given, figure] = [values[format], format === "harbor" ? "reward" : "score"] as const;
    if (given) rows.push(compare(format, cases, await askPeer(exported, cases, given), figure));
    if (values["round-trip"])
      rows.push(compare(`import from ${format}`, cases, await importBack(exported, cases), "score"));
  }
  const covered = METRICS.filter(({ name }) => cases.some(({ scoring }) => scoring.metric === name));
  console.log(`${cases.length} tasks, with ${covered.length} of the ${METRICS.length} built-in metrics.\n`);
  console.log(table(["Graded by", "Valid, same figure", "Invalid, refused", "Same direction", "Largest gap"], rows));
} finally {
  await executor.close();
}
