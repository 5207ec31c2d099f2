import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { readRecords } from "../../intake/delimited/records.ts";
import { isOwnInputError } from "../../runtime/errors.ts";
import { samplePath } from "../grading/against-sample.ts";
import { callGrader, type ImportedOptions, wholeFiles } from "../grading/imported.ts";
import type { Verdict } from "../grading/metric-job.ts";
import { type ImportedGrader, TASK_FILES, type Task } from "../schema.ts";

/** What a grader makes of its own competition's files. */
export interface Survey {
  sampleScore?: number;
  perfectScore?: number;
  fixedIds: boolean;
  /** Why the sample got no score. It is for the task's owner, and may quote an answer. */
  problem?: string;
}

const scoreOf = (verdict?: Verdict) => (verdict?.kind === "scored" ? verdict.score : undefined);

function problemOf(verdict?: Verdict): string | undefined {
  if (verdict?.kind === "crashed") return `${verdict.failure} (${verdict.words})`;
  return verdict?.kind === "refused" ? (verdict.complaint ?? "It refuses it.") : undefined;
}

export async function surveyGrader(task: Task, grader: ImportedGrader, options: ImportedOptions): Promise<Survey> {
  const files = await wholeFiles(task);
  const { header, rows } = await readRecords(samplePath(task));
  const [[id = "", ...cells] = [], ...rest] = rows;
  const keyed = header.length > 1 && new Set(rows.map(([first]) => first)).size === rows.length;
  const altered = keyed ? [rest, [[`${id}987654`, ...cells], ...rest]].map((body) => stringify([header, ...body])) : [];
  const cases = [...altered, ...files.references].map((submission) => ({ submission }));
  try {
    const metricScript = join(task.path, TASK_FILES.metric);
    const { verdicts } = await callGrader(grader, { ...files, cases }, { ...options, metricScript });
    const [sample, gold] = verdicts.splice(altered.length);
    return {
      sampleScore: scoreOf(sample),
      perfectScore: scoreOf(gold),
      fixedIds: keyed && sample?.kind === "scored" && verdicts.every(({ kind }) => kind !== "scored"),
      problem: problemOf(sample),
    };
  } catch (error) {
    if (!isOwnInputError(error)) throw error;
    return { fixedIds: false, problem: error.message };
  }
}
