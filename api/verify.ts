import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import pLimit from "p-limit";
import { scratchFolder } from "../runtime/files.ts";
import type { ModelChoice, ModelOptions } from "../runtime/model/choice.ts";
import { isLlm, nameOf } from "../runtime/model/choice.ts";
import { openResources, type Resources } from "../runtime/resources.ts";
import { RUNS_FOLDER, runName } from "../runtime/runs/names.ts";
import { chooseEngineer } from "../solver/engineers/choose.ts";
import { findTasks } from "../task/collection.ts";
import { hashTaskFiles } from "../task/hashes.ts";
import { TASK_FILES } from "../task/schema.ts";
import { type Verification, verifyTask } from "../verifier/verify.ts";
import { checkNumbers } from "./check.ts";
import type { ExecutionOptions } from "./options.ts";

export interface VerifyOptions extends ExecutionOptions, ModelOptions {
  /** Reviews each task, and gets a try at one in which the built-in engineer finds no signal. */
  model?: ModelChoice;
  /** Where that model's requests and replies are kept. Default: `runs/verify`. */
  out?: string;
  /** Reject a task that has warnings. */
  strict?: boolean;
  /** Store the report in the task, and freeze its hashes and reward anchors. */
  write?: boolean;
  /** Adds a search of this many nodes to the ladder. */
  searchSteps?: number;
}

const journalRoot = (options: VerifyOptions) => options.out ?? join(RUNS_FOLDER, "verify");

/** Stored replies belong to a task as it was, so an edited task gets a folder of its own. */
async function journalOf(path: string, model: ModelChoice, options: VerifyOptions): Promise<string> {
  const state = await Promise.allSettled([hashTaskFiles(path), readFile(join(path, TASK_FILES.spec), "utf8")]);
  return join(journalRoot(options), runName(basename(path), [nameOf(model), state]));
}

export async function verifyWith(
  resources: Resources,
  path: string,
  options: VerifyOptions & { rebuild?: boolean },
): Promise<Verification> {
  const { model, strict, write, searchSteps, rebuild, signal, onEvent } = options;
  onEvent?.({ type: "verification-started", path });
  await using scratch = await scratchFolder();
  const journal = isLlm(model) ? await journalOf(path, model, options) : undefined;
  const verification = await verifyTask(path, {
    executor: resources.executor,
    workFolder: scratch.path,
    journalFolder: journal,
    ...(model &&
      journal && {
        reviewer: resources.connect(model).journalled(journal),
        engineer: chooseEngineer(model, resources),
      }),
    strict,
    write,
    searchSteps,
    rebuild,
    signal,
    onEvent,
  });
  onEvent?.({ type: "verification-finished", path, verdict: verification.verdict });
  return verification;
}

export function verificationLedger(paths: string[], options: VerifyOptions): string {
  return join(journalRoot(options), `${runName("spending", [paths, options.model && nameOf(options.model)])}.jsonl`);
}

/** Runs the gates on task folders, or folders of tasks. A rejection is a result, not an error. */
export async function verify(
  tasks: string | readonly string[],
  options: VerifyOptions = {},
): Promise<{ results: Verification[] }> {
  const paths = await findTasks(tasks);
  checkNumbers(options);
  await using resources = await openResources(options, verificationLedger(paths, options));
  const limit = pLimit(resources.executor.workers);
  return { results: await limit.map(paths, (path) => verifyWith(resources, path, options)) };
}
