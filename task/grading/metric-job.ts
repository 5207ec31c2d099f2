import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { readJson, scratchFolder, writeAtomic } from "../../runtime/files.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";
import { graderFault } from "./refusal.ts";

const RESULTS = "results.json";

const verdictSchema = z.discriminatedUnion("kind", [
  /** `rounded` is the score as its own harness reports it, where that differs. */
  z.object({ kind: z.literal("scored"), score: z.number(), rounded: z.number().optional() }),
  /**
   * `complaint` is set only if the metric makes the same complaint without the answers, so that it cannot leak them.
   * The field `undefined` is true if the score was NaN.
   */
  z.object({ kind: z.literal("refused"), complaint: z.string().nullable(), undefined: z.boolean().optional() }),
  /** `failure` is what was raised and where. Only `words`, the exception's own, can quote an answer. */
  z.object({
    kind: z.literal("crashed"),
    failure: z.string(),
    words: z.string(),
    scoresOthers: z.boolean().optional(),
  }),
]);
export type Verdict = z.infer<typeof verdictSchema>;

interface MetricJob {
  executor: Executor;
  /** A module of `guest/`, which reads `input/` and writes the results. */
  module: "custom_metric" | "imported_grader";
  /** The files of `input/`, by name. */
  input: Record<string, string | Uint8Array>;
  cases: number;
  seconds: number;
  files?: Record<string, string>;
  mounts?: Record<string, string>;
  /** How a fault names the code. */
  subject: string;
  remedy: string;
  signal?: AbortSignal;
}

/** Runs a task's own grading code as untrusted, with all the cases of one call in one job. */
export async function runMetricJob(job: MetricJob): Promise<{ verdicts: Verdict[]; higherIsBetter?: boolean }> {
  const { executor, files, cases, subject, remedy, signal } = job;
  await using folder = await scratchFolder();
  const [input, outFolder] = [join(folder.path, "input"), join(folder.path, "output")];
  for (const [name, content] of Object.entries(job.input)) await writeAtomic(join(input, name), content);
  const { outcome, output } = await executor.run({
    code: await readFile(new URL("./launch.py", import.meta.url), "utf8"),
    trusted: false,
    mounts: { ...job.mounts, input, grading: fileURLToPath(new URL("./guest", import.meta.url)) },
    files: { ...files, "module.txt": job.module },
    outputs: [RESULTS],
    outFolder,
    limits: { seconds: job.seconds + cases },
    signal,
  });
  // What the code printed may hold answers.
  const silent = (cause: unknown) =>
    graderFault(`${subject} ended without giving a score (${outcome}).`, remedy, cause);
  if (outcome !== "finished") throw silent(new Error(output));
  const results = z.union([
    z.object({ verdicts: z.array(verdictSchema).length(cases), higherIsBetter: z.boolean().optional() }),
    z.object({ unloadable: z.string() }),
  ]);
  const read = await readJson(join(outFolder, RESULTS), results).catch((error: unknown) => {
    throw silent(error);
  });
  if (!("unloadable" in read)) return read;
  const lacksPackage = read.unloadable.startsWith("ModuleNotFoundError");
  const install = lacksPackage ? "If it needs that package, name a Python that has it with --python. " : "";
  throw graderFault(`${subject} cannot be loaded: ${read.unloadable}`, install + remedy);
}

export function crashFault(
  { subject, remedy }: Pick<MetricJob, "subject" | "remedy">,
  { failure, words }: Extract<Verdict, { kind: "crashed" }>,
) {
  return graderFault(`${subject} failed: ${failure}`, remedy, new Error(words));
}
