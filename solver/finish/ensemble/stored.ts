import { existsSync } from "node:fs";
import { faultError } from "../../../runtime/errors.ts";
import { readSubmission } from "../../../task/grading/submission.ts";
import type { Scoring } from "../../../task/schema.ts";
import { foldFiles, refitFiles } from "../../run-folder.ts";
import type { OpenFold } from "../../scoring/rows.ts";
import type { Validation } from "../../scoring/validation.ts";
import { type Forecast, weightedSum } from "./rules.ts";
import type { BlendSpace } from "./space.ts";

/** What a scored node left for the validation rows. */
export interface Candidate {
  predictions: string[][];
  forecast: Forecast;
  /** True where the forecast is the probabilities that its script wrote, on every fold. */
  probabilities: boolean;
}

/** Reads nodes' stored predictions as forecasts. */
interface StoredPredictions {
  candidate(index: number): Promise<Candidate>;
  /** For the task's test rows: from the refit if there is one, and otherwise the mean over the folds. */
  testForecast(index: number, ids: string[], probabilities: boolean): Promise<Forecast>;
}

export function openStoredPredictions(
  folder: string,
  space: BlendSpace,
  { scoring, folds }: Validation,
): StoredPredictions {
  const asProbabilities: Scoring = {
    ...scoring,
    metric: "brier",
    prediction: "probability",
    submissionColumns: space.names,
  };

  async function readPredictions(path: string, ids: string[]): Promise<string[][]> {
    const parsed = await readSubmission(path, scoring, ids);
    if (parsed.valid) return parsed.predictions;
    throw faultError("damaged-run", `${path} cannot be read. ${parsed.reason}`, "Delete that node's folder.");
  }

  /** A file that is missing or unfit costs its node nothing: its submission then counts as votes. */
  async function readProbabilities(path: string, listed: string[], wanted: string[]): Promise<string[][] | undefined> {
    const parsed = await readSubmission(path, asProbabilities, listed);
    if (!parsed.valid) return undefined;
    const rows = new Map(listed.map((id, row) => [id, parsed.predictions[row] as string[]]));
    return wanted.map((id) => rows.get(id) as string[]);
  }

  const forecastOf = (probabilities: string[][] | undefined, predictions: string[][]): Forecast =>
    probabilities
      ? { values: Float64Array.from(probabilities.flat(), Number), width: space.names.length }
      : space.encode(predictions);

  async function candidate(index: number): Promise<Candidate> {
    const each = <T>(read: (fold: OpenFold, files: ReturnType<typeof foldFiles>) => Promise<T>) =>
      Promise.all(folds.map((fold, number) => read(fold, foldFiles(folder, index, number))));
    const predictions = (await each(({ grader }, files) => readPredictions(files.validation, grader.ids))).flat();
    const written = await each(async ({ grader, testRows }, files) =>
      space.takesProbabilities ? readProbabilities(files.probabilities, testRows.ids, grader.ids) : undefined,
    );
    const complete = written.every((rows) => rows !== undefined) ? written.flat() : undefined;
    return { predictions, forecast: forecastOf(complete, predictions), probabilities: complete !== undefined };
  }

  async function testForecast(index: number, ids: string[], probabilities: boolean): Promise<Forecast> {
    const refit = refitFiles(folder, index);
    const sources = existsSync(refit.submission)
      ? [{ test: refit.submission, probabilities: refit.probabilities, listed: ids }]
      : folds.map(({ testRows }, number) => ({ ...foldFiles(folder, index, number), listed: testRows.ids }));
    const parts = [];
    for (const source of sources) {
      const written = probabilities ? await readProbabilities(source.probabilities, source.listed, ids) : undefined;
      parts.push({
        forecast: forecastOf(written, await readPredictions(source.test, ids)),
        weight: 1 / sources.length,
      });
    }
    return weightedSum(parts);
  }

  return { candidate, testForecast };
}
