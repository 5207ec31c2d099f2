import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { writeAtomic, writeJson } from "../../runtime/files.ts";
import { type Random, seededRandom } from "../../runtime/random.ts";
import { constantPrediction } from "../../task/blind.ts";
import { TASK_FILES, type TaskSpec, taskSpecSchema } from "../../task/schema.ts";
import { resolveScoring } from "../../task/scoring.ts";
import { writeSubmission } from "../../task/submission-file.ts";

type Row = Record<string, string | number | boolean | null | undefined>;

export interface HandWrittenTask {
  /** `format`, `id` and `idColumn` ("id") have defaults. */
  spec: Partial<TaskSpec> & Pick<TaskSpec, "targets" | "metric">;
  train: Row[];
  /** With their targets, which go to the answers file. */
  test: Row[];
  description?: string;
}

const cellsOf = (rows: Row[], columns: string[]) => rows.map((row) => columns.map((name) => String(row[name] ?? "")));

/** Writes a task as a person would: no recipe, hashes or anchors. Gives back its folder. */
export async function writeTask(folder: string, task: HandWrittenTask): Promise<string> {
  const spec = taskSpecSchema.parse({ format: 1, id: "hand-written", idColumn: "id", ...task.spec });
  const { idColumn, targets, queryColumn } = spec;
  const trainingTargets = cellsOf(task.train, targets);
  const scoring = await resolveScoring(spec, async () => [...new Set(trainingTargets.flat())]);
  const writeCsv = (file: string, rows: Row[], columns: string[]) =>
    writeAtomic(join(folder, file), stringify([columns, ...cellsOf(rows, columns)]));

  const columns = Object.keys(task.train[0] ?? {});
  const features = Object.keys(task.test[0] ?? {}).filter((name) => !targets.includes(name));
  await writeJson(join(folder, TASK_FILES.spec), spec);
  await writeCsv(TASK_FILES.train, task.train, columns);
  await writeCsv(TASK_FILES.test, task.test, features);
  await writeCsv(TASK_FILES.answers, task.test, [idColumn, ...(queryColumn ? [queryColumn] : []), ...targets]);

  const ids = cellsOf(task.test, [idColumn]).flat();
  const sample = new Array(ids.length).fill(constantPrediction(scoring, trainingTargets));
  await writeSubmission(join(folder, TASK_FILES.sample), scoring, ids, sample);

  const named = (names: string[]) => names.map((name) => `\`${name}\``).join(", ");
  const description = [
    `# ${spec.id}`,
    `Predict ${named(targets)} for each row of test.csv, having learned from train.csv (${named(columns)}).`,
    `The metric is ${scoring.metric}; ${scoring.direction} is better.`,
    `Submit ${named([idColumn, ...scoring.submissionColumns])}, as in sample_submission.csv.\n`,
  ];
  await writeAtomic(join(folder, TASK_FILES.description), task.description ?? description.join("\n\n"));
  return folder;
}

function normal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

/** A fifth of the rows are test rows. The signal is partly linear and partly not, and `x3` is noise. */
function seededRows(name: string, rows: number, targetOf: (noisySignal: number) => Row): Omit<HandWrittenTask, "spec"> {
  const random = seededRandom(name, rows);
  const draw = () => Number(normal(random).toFixed(4));
  const all = Array.from({ length: rows }, (_, row) => {
    const [x1, x2, x3] = [draw(), draw(), draw()];
    const shade = Math.floor(random() * 3);
    const signal = 2 * x1 - 1.5 * x2 + x1 * x2 + (shade - 1);
    return { id: row + 1, x1, x2, x3, colour: ["red", "green", "blue"][shade], ...targetOf(signal + 1.5 * draw()) };
  });
  const trainRows = Math.round(rows * 0.8);
  return { train: all.slice(0, trainRows), test: all.slice(trainRows) };
}

/** Columns `id`, `x1`, `x2`, `x3` and `colour`; the target is the number `y`, under rmse. */
export function regressionTask(folder: string, rows = 1000): Promise<string> {
  const data = seededRows("regression", rows, (signal) => ({ y: (20 + signal).toFixed(3) }));
  return writeTask(folder, { spec: { id: "regression", targets: ["y"], metric: "rmse" }, ...data });
}

/** The same columns; the target `y` is 0 or 1, under roc_auc. */
export function classificationTask(folder: string, rows = 1000): Promise<string> {
  const data = seededRows("classification", rows, (signal) => ({ y: signal > 0.5 ? 1 : 0 }));
  return writeTask(folder, { spec: { id: "classification", targets: ["y"], metric: "roc_auc" }, ...data });
}
