import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { seededRandom } from "../../runtime/random.ts";
import { type CompetitionOptions, importCompetition } from "../../task/import/competition.ts";
import { findCompetitions } from "../../task/import/find.ts";
import type { Competition } from "../../task/import/format.ts";
import { requireImportFormat } from "../../task/import/index.ts";
import { sharedExecutor } from "../support/executor.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

export type Files = Record<string, string>;

export const csv = (rows: object[]) => stringify(rows, { header: true });

/** `x` decides the targets, and `feature` is `x` with noise. Every fourth row is a test row. */
export function examples(count: number) {
  const random = seededRandom("competition");
  const rows = Array.from({ length: count }, (_, id) => {
    const x = random();
    return { id, x, feature: Number((x + 0.8 * (random() - 0.5)).toFixed(4)) };
  });
  return { train: rows.filter(({ id }) => id % 4 !== 0), test: rows.filter(({ id }) => id % 4 === 0) };
}

export function benchConfig(name: string, answers = "private/test.csv", sample = "public/sample_submission.csv") {
  return `
id: ${name}
name: A small contest
dataset:
  answers: ${name}/prepared/${answers}
  sample_submission: ${name}/prepared/${sample}
grader:
  name: their-metric
  grade_fn: mlebench.competitions.${name}.grade:grade
`;
}

/** Counts the right guesses. It has no tables, and a leaderboard on which higher is better. */
export const GUESSING: Files = {
  "config.yaml": benchConfig("contest"),
  "grade.py": `
from mlebench.competitions.utils import prepare_for_accuracy_metric
def grade(submission, answers):
    pair = prepare_for_accuracy_metric(submission, answers, target_column="word", id_column="id")
    return (pair["y_true"] == pair["y_pred"]).mean()`,
  "leaderboard.csv": "teamId,score\n1,0.9\n2,0.66667\n3,0.5\n4,0.4\n5,0.1\n",
  "description.md": "Name each picture.",
  "prepared/public/pictures/1.jpg": "",
  "prepared/public/sample_submission.csv": "id,word\n1,thing\n2,thing\n3,thing\n",
  "prepared/private/test.csv": "id,word\n1,aardvark\n2,bittern\n3,caribou\n",
};

/** Writes a competition called `contest`, and gives its folder. */
export async function writeCompetition(files: Files): Promise<string> {
  return writeFiles(join(await tempFolder(), "contest"), files);
}

/** Imports the one competition in a folder, with the test file's executor. */
export async function importOne(folder: string, formatName: string, options: Partial<CompetitionOptions> = {}) {
  const format = requireImportFormat(formatName);
  const [prepared] = await findCompetitions(folder, format);
  const settings = { sandbox: { executor: sharedExecutor() }, out: await tempFolder(), ...options };
  return importCompetition(prepared as Competition, format, settings);
}
