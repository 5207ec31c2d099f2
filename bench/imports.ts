// Imports real competition definitions over made-up data, and compares each score with that of their own code.
// Then it tries to load every grader in the two checkouts.
//   node bench/imports.ts <mle-bench checkout> <MLE-Dojo checkout> <a Python that can import mlebench> [<folder to keep>]
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "csv-stringify/sync";
import { execa } from "execa";
import pLimit from "p-limit";
import { messageOf } from "../runtime/errors.ts";
import { scratchFolder, writeAtomic } from "../runtime/files.ts";
import { seededRandom } from "../runtime/random.ts";
import { openExecutor } from "../runtime/sandbox/executor.ts";
import { table } from "../runtime/text-table.ts";
import { gradeSubmission } from "../task/grade.ts";
import { callGrader } from "../task/grading/imported.ts";
import { importCompetition } from "../task/import/competition.ts";
import { copyCode } from "../task/import/files.ts";
import type { Competition } from "../task/import/format.ts";
import { requireImportFormat } from "../task/import/index.ts";
import { TASK_FILES } from "../task/schema.ts";
import { type Row, STAND_INS, type StandIn } from "./imports/stand-ins.ts";

const WORKERS = 4;
const [TRAIN_ROWS, TEST_ROWS] = [600, 200];

const [mleBench, mleDojo, python, kept] = process.argv.slice(2).map((path) => resolve(path));
if (!mleBench || !mleDojo || !python) throw new Error("Give the two checkouts and a Python that can import mlebench.");
const checkouts = { "mle-bench": mleBench, "mle-dojo": mleDojo };
await using scratch = await scratchFolder();
const folder = kept ?? scratch.path;
const executor = openExecutor({ workers: WORKERS });

const csv = (rows: Row[]) => stringify(rows, { header: true });

function preparedAt(format: string, name: string): Competition {
  const root = join(folder, format, name);
  return { name, root, public: join(root, "prepared/public"), private: join(root, "prepared/private") };
}

/** Writes a competition's data where its definition expects it, and a good and a malformed submission. */
async function prepare({ format, name, truth, predict = truth, train = truth }: StandIn) {
  const prepared = preparedAt(format, name);
  const { answers, sample, gold } = await requireImportFormat(format).define(prepared, checkouts[format]);
  const random = seededRandom(name);
  const blurred = (x: number) => Math.min(1, Math.max(0, x + 0.5 * (random() - 0.5)));
  const examples = Array.from({ length: TRAIN_ROWS + TEST_ROWS }, (_, at) => ({ id: at + 1, x: random() }));
  const test = examples.splice(TRAIN_ROWS);
  const truths = test.map(({ id, x }) => truth(id, x));
  const predictions = (guess: (x: number) => number, most = Infinity) =>
    test.flatMap(({ id, x }) => [predict(id, guess(x), random)].flat().slice(0, most));
  await writeAtomic(
    answers,
    answers.endsWith(".jsonl") ? truths.map((row) => JSON.stringify(row)).join("\n") : csv(truths),
  );
  await writeAtomic(sample, csv(predictions(() => 0.4, format === "mle-dojo" ? 1 : Infinity)));
  if (gold) await writeAtomic(gold, csv(predictions((x) => x)));
  if (train) {
    const labels = Object.keys(train(1, 0)).filter((key) => train(1, 0)[key] !== train(1, 1)[key]);
    const rowOf = ({ id, x }: (typeof test)[number]) => ({ ...train(id, x), signal: x + random(), noise: random() });
    const asked = (row: Row) => Object.entries(row).filter(([key]) => !labels.includes(key));
    await writeAtomic(join(prepared.public, "train.csv"), csv(examples.map(rowOf)));
    await writeAtomic(
      join(prepared.public, "test.csv"),
      csv(test.map(rowOf).map((row) => Object.fromEntries(asked(row)))),
    );
  } else await writeAtomic(join(prepared.public, "images/1.jpg"), "");
  const good = predictions(blurred);
  const submissions = [join(prepared.root, "good.csv"), join(prepared.root, "malformed.csv")] as const;
  await writeAtomic(submissions[0], csv(good));
  await writeAtomic(submissions[1], csv(good.map((row) => ({ unexpected: Object.values(row)[0] }))));
  return { prepared, answers, submissions };
}

async function compareScores(): Promise<boolean> {
  const graded = await pLimit(WORKERS).map(STAND_INS, async (standIn) => {
    const { format, name, shape, direction } = standIn;
    const { prepared, answers, submissions } = await prepare(standIn);
    const options = { sandbox: { executor }, out: join(folder, "tasks"), definitions: checkouts[format], direction };
    const { task } = await importCompetition(prepared, requireImportFormat(format), options);
    return Promise.all(
      submissions.map(async (submission) => {
        const { score } = await gradeSubmission(task, submission, { executor });
        return { format, name, shape, answers, submission, score, spec: task.spec };
      }),
    );
  });
  const runs = graded.flat();
  const script = fileURLToPath(new URL("./imports/their_score.py", import.meta.url));
  const { stdout } = await execa(python as string, ["-B", script, ...Object.values(checkouts)], {
    input: JSON.stringify(runs),
  });
  const theirs: (number | null)[] = JSON.parse(stdout);
  const same = runs.map(
    ({ score }, at) => score === theirs[at] || Math.abs((score ?? NaN) - (theirs[at] ?? NaN)) < 1e-12,
  );
  const rows = runs.flatMap(({ format, name, shape, spec, score }, at) =>
    at % 2 ? [] : [[`${format}/${name}`, shape, spec.layout ?? spec.metric, String(score), String(theirs[at])]],
  );
  console.log(table(["competition", "submission", "imported as", "heldout", "their own"], rows));
  console.log(`${same.filter(Boolean).length} of ${runs.length} results agree, those for malformed files included.`);
  return same.every(Boolean);
}

async function loadEveryGrader(format: keyof typeof checkouts): Promise<void> {
  const definitions = join(checkouts[format], format.replace("-", ""), "competitions");
  const names = (await readdir(definitions)).filter((name) =>
    ["config.yaml", "utils/metric.py"].some((mark) => existsSync(join(definitions, name, mark))),
  );
  const failures: string[] = [];
  await pLimit(WORKERS).map(names, async (name) => {
    try {
      const prepared = preparedAt(format, name);
      const { code, grader } = await requireImportFormat(format).define(prepared, definitions);
      const task = join(scratch.path, "loaded", format, name);
      await copyCode(code, join(task, TASK_FILES.grader), prepared);
      const options = { executor, metricScript: join(task, TASK_FILES.metric) };
      await callGrader(grader, { answers: "", references: [], cases: [] }, options);
    } catch (error) {
      failures.push(`  ${name}: ${messageOf(error).replace(/.*cannot be loaded: /, "")}`);
    }
  });
  console.log(
    [`${format}: ${names.length - failures.length} of ${names.length} graders load.`, ...failures].join("\n"),
  );
}

try {
  process.exitCode = (await compareScores()) ? 0 : 1;
  await loadEveryGrader("mle-bench");
  await loadEveryGrader("mle-dojo");
} finally {
  await executor.close();
}
