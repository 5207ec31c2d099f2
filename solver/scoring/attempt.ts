import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { clip } from "../../runtime/excerpt.ts";
import type { Execution, Executor } from "../../runtime/sandbox/types.ts";
import type { RunFailure } from "../search/node.ts";
import type { TestRows } from "./test-rows.ts";

const SUBMISSION = "submission.csv";
const PROBABILITIES = "probabilities.csv";
const DETAIL_CHARACTERS = 400;

const STOPPED = {
  timeout: "The script ran out of time before it had written a valid submission.",
  "out-of-memory": "The script used more memory than it is allowed.",
  "out-of-gpu-memory": "The script asked for more GPU memory than was free.",
  "out-of-disk": "The script wrote more to disk than it is allowed.",
  "too-many-processes": "The script started more processes or threads than it is allowed.",
  killed: "The script was ended by a signal, as happens when native code crashes.",
};

export interface Script {
  code: string;
  /** True only for heldout's own scripts. */
  trusted: boolean;
}

export type SubmissionCheck = Pick<TestRows, "read">;

export interface Setting {
  executor: Executor;
  /** What the script sees as `input/`, and the rows of its test.csv. */
  input: string;
  testRows: SubmissionCheck;
  /** An existing folder to pass the submission through. */
  folder: string;
  /** Where to keep the script's `probabilities.csv`, unread, if it writes one beside a valid submission. */
  probabilities?: string;
  /** Where to keep a valid submission, as the script wrote it. */
  keep?: string;
  seconds?: number;
  signal?: AbortSignal;
}

type Verdict = { ok: true; predictions: string[][] } | { ok: false; outcome: RunFailure; detail: string };

/** Runs a script and checks the submission that it hands in. Nothing that it prints counts. */
export async function attempt(script: Script, setting: Setting): Promise<Verdict & { execution: Execution }> {
  const { executor, input, testRows, probabilities, keep, seconds, signal } = setting;
  const outFolder = await mkdtemp(join(setting.folder, "attempt-"));
  try {
    const limits = seconds === undefined ? {} : { seconds };
    const outputs = probabilities ? [SUBMISSION, PROBABILITIES] : [SUBMISSION];
    const execution = await executor.run({ ...script, mounts: { input }, outputs, outFolder, limits, signal });
    const verdict = await judge(execution, join(outFolder, SUBMISSION), testRows);
    if (probabilities) await rm(probabilities, { force: true, recursive: true });
    for (const [name, path] of Object.entries({ [SUBMISSION]: keep, [PROBABILITIES]: probabilities })) {
      if (!path || !verdict.ok || !execution.collected.includes(name)) continue;
      await mkdir(dirname(path), { recursive: true });
      await rename(join(outFolder, name), path);
    }
    return { ...verdict, execution };
  } finally {
    await rm(outFolder, { recursive: true, force: true });
  }
}

async function judge(execution: Execution, submission: string, testRows: SubmissionCheck): Promise<Verdict> {
  const { outcome } = execution;
  if (outcome === "finished") return readHandedIn(execution, submission, testRows);
  if (outcome === "timeout") {
    // Long training may hand in a submission as it goes.
    const verdict = await readHandedIn(execution, submission, testRows);
    if (verdict.ok) return verdict;
  }
  return { ok: false, outcome, detail: outcome === "exception" ? lastError(execution.output) : STOPPED[outcome] };
}

async function readHandedIn(execution: Execution, submission: string, testRows: SubmissionCheck): Promise<Verdict> {
  const refused = execution.refused.find(({ name }) => name === SUBMISSION);
  if (refused) return { ok: false, outcome: "invalid-submission", detail: `${refused.name}: ${refused.reason}` };
  if (!execution.collected.includes(SUBMISSION)) {
    return { ok: false, outcome: "no-submission", detail: `The script left no ${SUBMISSION} in its working folder.` };
  }
  const read = await testRows.read(submission);
  if (read.valid) return { ok: true, predictions: read.predictions };
  return { ok: false, outcome: "invalid-submission", detail: clip(read.reason, DETAIL_CHARACTERS) };
}

/** The line that names the exception. A message can run over several lines, so that is not always the last. */
export function lastError(output: string): string {
  const lines = output.split("\n").filter((line) => line.trim() !== "");
  const named = lines.findLast((line) => /^[\w.]*(Error|Exception)\b/.test(line));
  return clip(named ?? lines.at(-1) ?? "The script exited with a failure status.", DETAIL_CHARACTERS);
}
