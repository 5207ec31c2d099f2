import { existsSync } from "node:fs";
import { mkdir, mkdtemp } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { z } from "zod";
import { inputError, isOwnInputError, messageOf } from "../runtime/errors.ts";
import { tail } from "../runtime/excerpt.ts";
import { readJson, writeJson } from "../runtime/files.ts";
import { addUsage, NO_USAGE } from "../runtime/model/usage.ts";
import { removeTree } from "../runtime/runs/leftovers.ts";
import type { Engineer } from "../solver/engineers/engineer.ts";
import { type Finding, findingFromError, withSecretQuotes } from "../task/finding.ts";
import { changedFiles, hashTaskFiles, rulesHash } from "../task/hashes.ts";
import { loadTask } from "../task/load.ts";
import { type Calibrated, isReviewed, TASK_FILES, type Task, type TaskSpec } from "../task/schema.ts";
import { type Verification, writeVerification } from "../task/verification.ts";
import { rewardsStillHold } from "./calibration/kept.ts";
import { openGateContext } from "./context.ts";
import type { VerifierEvent } from "./events.ts";
import { combine, type Gate, type GateContext, type GateOptions, type GateResult, skipped } from "./gate.ts";
import { GATES } from "./gates.ts";
import { checkFiles } from "./required-files.ts";

const MOST_GRADER_CHARACTERS = 800;

export interface VerifyOptions extends GateOptions {
  /** Keeps the engineer's requests and replies, which would otherwise go with the scratch space. */
  journalFolder?: string;
  /** Warnings reject the task too. */
  strict?: boolean;
  /** Stores the verification and, for a verified task, freezes its reward and hashes. */
  write?: boolean;
  /** The task that this one is to replace, whose rewards it keeps where they still hold. By default it keeps its own. */
  replaces?: TaskSpec;
  /** Improves on new rewards before any is stored, so that an interrupted command leaves none that a repeat would keep. */
  calibrate?: (task: Task) => Promise<Calibrated | undefined>;
  onEvent?: (event: VerifierEvent) => void;
}

/** `passed` says whether the gates that need this one may run. */
type Outcome = GateResult & { gate: string; passed: boolean };

/** Runs every gate that can run. A broken task is a defect; only a path with nothing at it throws. */
export async function verifyTask(given: string, options: VerifyOptions): Promise<Verification> {
  const started = performance.now();
  const path = resolve(basename(given) === TASK_FILES.spec ? dirname(given) : given);
  if (!existsSync(`${path}/`)) {
    throw inputError(
      "task-not-found",
      `There is no task folder at ${path}.`,
      `Name a folder that holds ${TASK_FILES.spec}.`,
    );
  }
  await mkdir(options.workFolder, { recursive: true });
  const workFolder = await mkdtemp(join(resolve(options.workFolder), "verify-"));
  const outcomes = await openAndRun(path, { ...options, workFolder, engineer: journalled(options) }).finally(() =>
    removeTree(workFolder),
  );

  const { defects, warnings, evidence } = combine(outcomes);
  const verification: Verification = {
    format: 1,
    path,
    verdict: defects.length > 0 || (options.strict && warnings.length > 0) ? "rejected" : "verified",
    defects,
    warnings,
    notChecked: outcomes.flatMap(({ gate, notChecked }) => notChecked.map((reason) => ({ gate, reason }))),
    evidence,
    gates: outcomes.map((outcome, at) => ({
      name: outcome.gate,
      passesIf: GATES[at]?.passesIf,
      status: outcome.defects.length > 0 ? "failed" : outcome.skipped ? "skipped" : "passed",
      passed: outcome.passed,
      ...combine([outcome]),
    })),
    ...outcomes.find(({ worth }) => worth)?.worth,
    usage: outcomes.reduce((total, { usage = NO_USAGE }) => addUsage(total, usage), NO_USAGE),
    seconds: (performance.now() - started) / 1000,
  };
  if (verification.verdict === "verified") return await accept(verification, options);
  if (options.write) await writeVerification(verification);
  return verification;
}

function journalled({ engineer, journalFolder }: VerifyOptions): Engineer | undefined {
  if (!engineer || journalFolder === undefined) return engineer;
  return { ...engineer, write: (request) => engineer.write({ ...request, journalFolder }) };
}

async function openAndRun(path: string, options: VerifyOptions): Promise<Outcome[]> {
  const defects = await checkFiles(path);
  if (defects.length > 0) return unopened(defects);
  const opened = await loadTask(path)
    .then((task) => openGateContext(task, options))
    .catch(asDefect);
  if ("code" in opened) return unopened([opened]);
  using context = opened;
  return await runGates(context, options.onEvent);
}

/** A task that cannot be opened fails the first gate, and skips the others. */
function unopened(defects: Finding[]): Outcome[] {
  return GATES.map(({ gate }, at) =>
    at === 0
      ? { ...combine([{ defects }]), gate: gate.name, passed: false }
      : notStarted(gate, "The task's files could not be read."),
  );
}

async function runGates(context: GateContext, onEvent: VerifyOptions["onEvent"]): Promise<Outcome[]> {
  const isFreeLayout = context.task.spec.layout === "free";
  const running = new Map<Gate, Promise<Outcome>>();

  async function runWhenReady(gate: Gate, needs: Gate[]): Promise<Outcome> {
    const run = isFreeLayout ? gate.runOnFreeLayout : gate.run;
    if (!run) return notStarted(gate, "The task has a free layout, and these checks need its rows as tables.");
    const earlier = await Promise.all(needs.map((need) => running.get(need) as Promise<Outcome>));
    const failed = earlier.find(({ passed }) => !passed);
    const reason = failed ? `The ${failed.gate} gate must pass first.` : gate.skipReason?.(context);
    if (reason) return notStarted(gate, reason);

    context.signal?.throwIfAborted();
    const started = performance.now();
    const about = { path: context.task.path, gate: gate.name };
    onEvent?.({ type: "gate-started", ...about });
    const result = await run({ ...context, earlier: combine(earlier) }).catch((error) =>
      combine([{ defects: [asDefect(error)] }]),
    );
    const counts = { defects: result.defects.length, warnings: result.warnings.length };
    onEvent?.({ type: "gate-finished", ...about, ...counts, seconds: (performance.now() - started) / 1000 });
    return { ...result, gate: gate.name, passed: counts.defects === 0 };
  }

  for (const { gate, needs } of GATES) running.set(gate, runWhenReady(gate, isFreeLayout ? [] : needs));
  // The database and the scratch folder must outlive every gate, even when one has thrown.
  await Promise.allSettled(running.values());
  return Promise.all(running.values());
}

function notStarted({ name }: Gate, reason: string): Outcome {
  return { ...skipped(reason), gate: name, passed: false };
}

/** The error may come from reading the answers, so whatever it quotes is treated as an answer. */
function asDefect(error: unknown): Finding {
  if (!isOwnInputError(error)) throw error;
  // A grader's own words are kept from contestants, in `cause`. A report is for the author, who has the answers.
  const words = error.code === "grader-fault" && error.cause ? messageOf(error.cause).trim() : "";
  const excerpt = tail(words, MOST_GRADER_CHARACTERS).replace(/[`"]/g, "'");
  const addition = words && `\nIts own words, which may quote an answer: \`${excerpt}\``;
  return findingFromError({
    code: error.code,
    message: withSecretQuotes(error.message + addition),
    remedy: error.remedy,
  });
}

/** Policies may have been trained on a task's rewards, so verifying it again leaves them alone where they still hold. */
async function accept(measured: Verification, options: VerifyOptions): Promise<Verification> {
  const { write, replaces, reviewer, calibrate } = options;
  const { path, gates } = measured;
  const task = await loadTask(path);
  const earlier = replaces ?? task.spec;
  const hashes = await hashTaskFiles(path);
  const kept = rewardsStillHold(earlier, hashes, measured);
  const spec = { ...task.spec, reward: measured.reward, calibration: measured.calibration };
  const calibrated = write && !kept ? await calibrate?.({ ...task, spec }) : undefined;
  const { reward, calibration } = kept ? earlier : (calibrated ?? measured);
  const verification: Verification = { ...measured, reward, calibration, rules: rulesHash(task.spec) };
  if (earlier.reward) verification.earlierRewards = kept ? "kept" : "replaced";
  if (!write) return verification;

  await writeVerification(verification);
  const isUnchanged = earlier.hashes !== undefined && changedFiles(earlier.hashes, hashes).length === 0;
  const reviewedNow =
    reviewer !== undefined && gates.some(({ name, status }) => name === "review" && status === "passed");
  const reviewed = reviewedNow || (kept && isUnchanged && isReviewed(earlier));
  // Fields that heldout does not know are the author's, and stay.
  const stored = await readJson(join(path, TASK_FILES.spec), z.looseObject({}));
  await writeJson(join(path, TASK_FILES.spec), { ...stored, hashes, reward, calibration, reviewed });
  return verification;
}
