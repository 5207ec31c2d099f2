import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { messageOf } from "../../runtime/errors.ts";
import { readJson, writeAtomic } from "../../runtime/files.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";
import type { Scoring } from "../schema.ts";
import type { AnswerKey } from "./answers.ts";
import type { Grade, Judge } from "./judge.ts";
import { graderFault, refusal } from "./refusal.ts";

export interface CustomMetricOptions {
  executor?: Executor;
  /** The path of `metric.py`. */
  metricScript?: string;
  signal?: AbortSignal;
}

const RESULTS = "results.json";
const SECONDS = 300;
const LONGEST_COMPLAINT = 500;

const resultSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("scored"), score: z.number() }),
  z.object({ kind: z.literal("refused"), complaint: z.string().nullable() }),
]);

function gradeOf(result: z.infer<typeof resultSchema>): Grade {
  if (result.kind === "scored") return { valid: true, score: result.score };
  const why = result.complaint?.slice(0, LONGEST_COMPLAINT) || "compare it with the format in the description.";
  return refusal("refused-by-metric", `The task's metric refused the submission: ${why}`);
}

/** Runs a task's own metric as untrusted code, with all the cases of one call in one job. */
export async function customJudge(scoring: Scoring, key: AnswerKey, options: CustomMetricOptions): Promise<Judge> {
  const { executor, metricScript, signal } = options;
  if (!executor || !metricScript) {
    throw graderFault("A custom metric needs its metric.py and an executor to run it.", "Pass both to the grader.");
  }
  const broken = (problem: string, cause?: unknown) =>
    graderFault(
      `The metric in ${metricScript} ${problem}`,
      "Mend metric.py: score(answers, submission) must return a finite number, or raise ValueError for a bad submission.",
      cause,
    );
  const runner = await readFile(new URL("./custom_metric.py", import.meta.url), "utf8");
  const metric = await readFile(metricScript, "utf8").catch((error: unknown) => {
    throw broken(`cannot be read: ${messageOf(error)}`, error);
  });

  return async (cases) => {
    const submissions = [...new Set(cases.map(({ predictions }) => predictions))];
    const request = {
      columns: [scoring.idColumn, ...scoring.targets],
      ...key,
      submissions,
      cases: cases.map(({ predictions, rows }) => ({ submission: submissions.indexOf(predictions), rows })),
    };
    const folder = await mkdtemp(join(tmpdir(), "heldout-metric-"));
    try {
      await writeAtomic(join(folder, "input", "cases.json"), JSON.stringify(request));
      const { outcome, output } = await executor.run({
        code: runner,
        trusted: false,
        mounts: { input: join(folder, "input") },
        files: { "metric.py": metric },
        outputs: [RESULTS],
        outFolder: join(folder, "output"),
        limits: { seconds: SECONDS + cases.length },
        signal,
      });
      if (outcome !== "finished")
        throw broken(`failed (${outcome}):\n${output.trim().split("\n").slice(-8).join("\n")}`);
      const results = await readJson(join(folder, "output", RESULTS), z.array(resultSchema).length(cases.length)).catch(
        (error: unknown) => {
          throw broken("ended without giving a score.", error);
        },
      );
      return results.map(gradeOf);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  };
}
