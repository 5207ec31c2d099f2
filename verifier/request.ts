// Verifies a task as the `verify` and `rebuild` commands ask: with a scratch folder, and perhaps a model.
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { scratchFolder } from "../runtime/files.ts";
import { isLlm, type ModelChoice, nameOf } from "../runtime/model/choice.ts";
import type { Resources } from "../runtime/resources.ts";
import { RUNS_FOLDER, runName } from "../runtime/runs/names.ts";
import { chooseEngineer } from "../solver/engineers/choose.ts";
import { hashTaskFiles } from "../task/hashes.ts";
import { TASK_FILES } from "../task/schema.ts";
import type { Verification } from "../task/verification.ts";
import { calibrateNewTask } from "./calibration/calibrate.ts";
import type { VerifierEvent } from "./events.ts";
import { type VerifyOptions, verifyTask } from "./verify.ts";

export type VerificationEvent =
  | VerifierEvent
  | { type: "verification-started"; path: string }
  | { type: "verification-finished"; path: string; verdict: "verified" | "rejected" };

export interface VerifyRequest {
  /** Reviews each task, and tries one in which the built-in engineer finds no signal. */
  model?: ModelChoice;
  /** Where that model's requests and replies are kept. Default: `runs/verify`. */
  out?: string;
  /** Reject a task that has warnings. */
  strict?: boolean;
  /** Store the report in the task, and freeze its hashes and reward anchors. */
  write?: boolean;
  /** Adds a search of this many nodes to the ladder. */
  searchSteps?: number;
  /** The nodes of the search that calibrates a task which gets new rewards. Default: 8. */
  calibrationSteps?: number;
}

const journalRoot = (options: VerifyRequest) => options.out ?? join(RUNS_FOLDER, "verify");

/** The folder is named after the task's content, so that an edited task is not answered from stored replies. */
async function journalOf(path: string, model: ModelChoice, options: VerifyRequest): Promise<string> {
  const state = await Promise.allSettled([hashTaskFiles(path), readFile(join(path, TASK_FILES.spec), "utf8")]);
  return join(journalRoot(options), runName(basename(path), [nameOf(model), state]));
}

export async function verifyAsRequested(
  path: string,
  resources: Resources,
  options: VerifyRequest &
    Pick<VerifyOptions, "rebuild" | "replaces"> & {
      signal?: AbortSignal;
      onEvent?: (event: VerificationEvent) => void;
    },
): Promise<Verification> {
  const { model, strict, write, searchSteps, rebuild, replaces, signal, onEvent } = options;
  onEvent?.({ type: "verification-started", path });
  await using scratch = await scratchFolder();
  const journal = isLlm(model) ? await journalOf(path, model, options) : undefined;
  const calibrating = { executor: resources.executor, folder: join(scratch.path, "calibration"), signal, onEvent };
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
    replaces,
    calibrate: (task) => calibrateNewTask(task, { ...calibrating, steps: options.calibrationSteps }),
    signal,
    onEvent,
  });
  onEvent?.({ type: "verification-finished", path, verdict: verification.verdict });
  return verification;
}

export function verificationLedger(paths: string[], options: VerifyRequest): string {
  return join(journalRoot(options), `${runName("spending", [paths, options.model && nameOf(options.model)])}.jsonl`);
}
