import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { z } from "zod";
import { type HeldoutError, inputError, isOwnInputError, messageOf } from "../runtime/errors.ts";
import { tail } from "../runtime/excerpt.ts";
import { readJson, writeJson } from "../runtime/files.ts";
import type { ChatModel, Usage } from "../runtime/model/types.ts";
import { addUsage, NO_USAGE } from "../runtime/model/usage.ts";
import type { Executor } from "../runtime/sandbox/types.ts";
import type { Engineer } from "../solver/engineers/engineer.ts";
import type { Finding } from "../task/finding.ts";
import { hashTaskFiles } from "../task/hashes.ts";
import { loadTask } from "../task/load.ts";
import { TASK_FILES } from "../task/schema.ts";
import { openGateContext } from "./context.ts";
import type { VerifierEvent } from "./events.ts";
import { combine, type GateContext, type GateResult } from "./gate.ts";
import { type AnyGate, FREE_LAYOUT_GATES, GATES } from "./gates.ts";
import { checkFiles } from "./structure/files.ts";
import { rebuildGate } from "./structure/provenance.ts";
import type { WorthResult } from "./worth/index.ts";
import type { Worth } from "./worth/test-run.ts";

const WORDS_CHARACTERS = 800;

export interface VerifyOptions {
  executor: Executor;
  /** Scratch space, which is left as it was found. */
  workFolder: string;
  reviewer?: ChatModel;
  /** Gets a try where the built-in engineer finds no signal. */
  engineer?: Engineer;
  /** Keeps that engineer's requests and replies, which would otherwise go with the scratch space. */
  journalFolder?: string;
  /** The dataset's card, for the reviewer. */
  card?: string;
  /** Warnings reject the task too. */
  strict?: boolean;
  /** Stores the verification and, for a verified task, freezes its reward and hashes. */
  write?: boolean;
  /** False for a task that has only just been built. */
  rebuild?: boolean;
  /** Adds a search of this many steps to the ladder. */
  searchSteps?: number;
  signal?: AbortSignal;
  onEvent?: (event: VerifierEvent) => void;
}

export interface Verification extends Partial<Worth> {
  format: 1;
  path: string;
  verdict: "verified" | "rejected";
  defects: Finding[];
  warnings: Finding[];
  notChecked: { gate: string; reason: string }[];
  evidence: string[];
  /** The same, gate by gate. Absent from reports that earlier releases stored. */
  gates?: (GateResult & { name: string; passed: boolean })[];
  usage: Usage;
  seconds: number;
}

/** `passed` is false too for a gate that was skipped because another failed. */
type Outcome = WorthResult & { gate: string; passed: boolean };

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
    rm(workFolder, { recursive: true, force: true }),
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
    gates: outcomes.map((outcome) => ({ name: outcome.gate, passed: outcome.passed, ...combine([outcome]) })),
    ...outcomes.find(({ worth }) => worth)?.worth,
    usage: outcomes.reduce((total, { usage = NO_USAGE }) => addUsage(total, usage), NO_USAGE),
    seconds: (performance.now() - started) / 1000,
  };
  if (options.write) await store(verification);
  return verification;
}

function journalled({ engineer, journalFolder }: VerifyOptions): Engineer | undefined {
  if (!engineer || journalFolder === undefined) return engineer;
  return { ...engineer, write: (request) => engineer.write({ ...request, journalFolder }) };
}

async function openAndRun(path: string, options: VerifyOptions): Promise<Outcome[]> {
  const unopened = (defects: Finding[]) =>
    GATES.map(([{ name }], at) =>
      at > 0
        ? skipped(name, "The task's files could not be read.")
        : { ...combine([{ defects }]), gate: name, passed: false },
    );
  const defects = await checkFiles(path);
  if (defects.length > 0) return unopened(defects);
  const opened = await loadTask(path)
    .then((task) => openGateContext(task, options))
    .catch(asDefect);
  if ("code" in opened) return unopened([opened]);
  using context = opened;
  return await runGates(context, options);
}

async function runGates(context: GateContext, options: VerifyOptions): Promise<Outcome[]> {
  const running = new Map<AnyGate, Promise<Outcome>>();
  const run = async (gate: AnyGate, needs: AnyGate[]): Promise<Outcome> => {
    const earlier = await Promise.all(needs.map((need) => running.get(need) as Promise<Outcome>));
    const failed = earlier.find(({ passed }) => !passed);
    if (failed) return skipped(gate.name, `The ${failed.gate} gate must pass first.`);
    if (gate === rebuildGate && options.rebuild === false)
      return skipped(gate.name, "The task has only just been built from its source.");
    options.signal?.throwIfAborted();
    const started = performance.now();
    const about = { path: context.task.path, gate: gate.name };
    options.onEvent?.({ type: "gate-started", ...about });
    const result = await gate
      .run({ ...options, ...context, earlier: combine(earlier) })
      .catch((error) => combine([{ defects: [asDefect(error)] }]));
    const counts = { defects: result.defects.length, warnings: result.warnings.length };
    options.onEvent?.({ type: "gate-finished", ...about, ...counts, seconds: (performance.now() - started) / 1000 });
    return { ...result, gate: gate.name, passed: counts.defects === 0 };
  };
  const runFree = async ({ name }: AnyGate) => {
    const gate = FREE_LAYOUT_GATES.find((free) => free.name === name);
    return gate
      ? run(gate, [])
      : skipped(name, "The task has a free layout, and these checks need its rows as tables.");
  };
  const isFree = context.task.spec.layout === "free";
  for (const [gate, needs] of GATES) running.set(gate, isFree ? runFree(gate) : run(gate, needs));
  // The database and the scratch folder must outlive every gate, even when one has thrown.
  await Promise.allSettled(running.values());
  return Promise.all(running.values());
}

function skipped(gate: string, reason: string): Outcome {
  return { ...combine([{ notChecked: [reason] }]), gate, passed: false };
}

function asDefect(error: unknown): Finding {
  if (!isOwnInputError(error)) throw error;
  return { code: error.code, message: error.message + graderWords(error), fix: error.remedy };
}

/** A report is for the task's author, who has the answers. The viewer blanks what such a sentence quotes. */
function graderWords({ code, message, cause }: HeldoutError): string {
  const words = code === "grader-fault" && cause ? messageOf(cause).trim() : "";
  if (message.includes(words)) return "";
  return `\nIts own words, which may quote an answer: \`${tail(words, WORDS_CHARACTERS).replace(/[`"]/g, "'")}\``;
}

async function store({ path, ...verification }: Verification): Promise<void> {
  await writeJson(join(path, TASK_FILES.verification), verification);
  if (verification.verdict !== "verified") return;
  // Fields that heldout does not know are the author's, and stay.
  const spec = await readJson(join(path, TASK_FILES.spec), z.looseObject({}));
  await writeJson(join(path, TASK_FILES.spec), {
    ...spec,
    hashes: await hashTaskFiles(path),
    reward: verification.reward,
  });
}
