import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { isOwnInputError } from "../../runtime/errors.ts";
import { hasIds, samplePath } from "../grading/against-sample.ts";
import { callGrader, goldPath, type ImportedOptions, wholeFiles } from "../grading/imported.ts";
import type { Verdict } from "../grading/metric-job.ts";
import { readTaskTable } from "../grading/read-table.ts";
import { type ImportedGrader, TASK_FILES, type Task } from "../schema.ts";

/** What was learnt about a grader by running it on its own competition's files. */
export interface Survey {
  sampleScore?: number;
  perfectScore?: number;
  /** It wants the sample's ids, each once. */
  fixedIds?: true;
  /** It takes several rows for one id as guesses, best first. */
  ranksRows?: true;
  /** Why the sample got no score. It is for the task's owner, and may quote an answer. */
  problem?: string;
}

const scoreOf = (verdict?: Verdict) => (verdict?.kind === "scored" ? verdict.score : undefined);

function problemOf(verdict?: Verdict): string | undefined {
  if (verdict?.kind === "crashed") return `${verdict.failure} (${verdict.words})`;
  return verdict?.kind === "refused" ? (verdict.complaint ?? "It refuses it.") : undefined;
}

/**
 * Altered samples, to probe how the grader treats ids: one lacks a row, one has an unknown id, and two join the
 * sample's rows to the answers', in each order.
 */
async function alteredSamples(task: Task): Promise<string[]> {
  const { header, rows } = await readTaskTable(samplePath(task), [task.scoring.idColumn]);
  if (!hasIds({ header, rows })) return [];
  const [[id = "", ...cells] = [], ...rest] = rows;
  const bodies = [rest, [[`${id}987654`, ...cells], ...rest]];
  const path = goldPath(task);
  const gold = path === undefined ? undefined : await readTaskTable(path, [task.scoring.idColumn]);
  if (gold && String(gold.header) === String(header)) bodies.push([...rows, ...gold.rows], [...gold.rows, ...rows]);
  return bodies.map((body) => stringify([header, ...body]));
}

export async function surveyGrader(task: Task, grader: ImportedGrader, options: ImportedOptions): Promise<Survey> {
  const files = await wholeFiles(task);
  const altered = await alteredSamples(task);
  const cases = [...altered, ...files.references].map((submission) => ({ submission }));
  const metricScript = join(task.path, TASK_FILES.metric);
  let verdicts: Verdict[];
  try {
    ({ verdicts } = await callGrader(grader, { ...files, cases }, { ...options, metricScript }));
  } catch (error) {
    if (!isOwnInputError(error)) throw error;
    return { problem: error.message };
  }
  const [sample, gold] = verdicts.splice(altered.length);
  const [sampleScore, perfectScore] = [scoreOf(sample), scoreOf(gold)];
  const scores = verdicts.map(scoreOf);
  const [, , answersSecond, answersFirst] = scores.map((score) => score?.toPrecision(9));
  // The scores expected of a grader that does not rank repeated ids, but keeps one row for each or averages them.
  const careless = [sampleScore?.toPrecision(9), perfectScore?.toPrecision(9), answersFirst];
  const strict = altered.length > 0 && sampleScore !== undefined && scores.every((score) => score === undefined);
  return {
    sampleScore,
    perfectScore,
    problem: problemOf(sample),
    fixedIds: strict || undefined,
    ranksRows: (answersSecond !== undefined && !careless.includes(answersSecond)) || undefined,
  };
}
