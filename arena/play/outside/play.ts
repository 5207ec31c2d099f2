import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:fs";
import { cp, lstat, mkdir, open, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { inputError } from "../../../runtime/errors.ts";
import { tail } from "../../../runtime/excerpt.ts";
import { moveIntoPlace, scratchFolder } from "../../../runtime/files.ts";
import { NO_USAGE } from "../../../runtime/model/usage.ts";
import { killGroup } from "../../../runtime/sandbox/backend.ts";
import type { Executor } from "../../../runtime/sandbox/types.ts";
import { submissionFile } from "../../../solver/run-folder.ts";
import { gradeSubmission } from "../../../task/grade.ts";
import type { Task } from "../../../task/schema.ts";
import { stageInput } from "../../../task/split/stage.ts";
import type { MatchBudget, Outcome } from "../../folder.ts";
import type { OutsideAgent } from "./agent.ts";
import { agentSeconds } from "./agent.ts";
import { coveredCommand } from "./cover.ts";

const LOG_FILE = "agent.log";
/** `EX_TEMPFAIL`, by which an agent says that its provider is down. */
const EXIT_OUTAGE = 75;
/** The shell's codes for a program that it could not find or start. */
const EXIT_NOT_STARTED = [126, 127];

interface AgentMatch {
  agent: OutsideAgent;
  /** The match's folder. */
  folder: string;
  /** Paths that the agent must not see. */
  hidden: string[];
  budget: MatchBudget;
  seed: number;
  executor: Executor;
  signal?: AbortSignal;
}

/** Runs the command from the start, and grades whatever submission it has left when it ends or runs out of time. */
export async function playAgent(task: Task, match: AgentMatch): Promise<Outcome> {
  const { agent, folder, executor, signal } = match;
  const work = join(folder, "work");
  const submission = submissionFile(folder);
  for (const leftover of [work, submission]) await rm(leftover, { recursive: true, force: true });
  await copyInput(task, folder, join(work, "input"));

  const { exitCode, timedOut, seconds } = await runCommand(work, match).finally(() =>
    rm(join(work, "input"), { recursive: true, force: true }),
  );
  const written = submissionFile(work);
  const wrote = await lstat(written).catch(() => undefined);
  if (exitCode === EXIT_OUTAGE) return { status: "outage", detail: `${agent.id} reported an outage.` };
  if (!wrote && EXIT_NOT_STARTED.includes(exitCode ?? 0)) {
    const said = tail((await readFile(join(folder, LOG_FILE), "utf8")).trim(), 300);
    throw inputError("agent-not-started", `${agent.id} could not be started: ${said}`, "Mend its command.");
  }
  if (wrote) await moveIntoPlace(written, submission);

  const { score, reward, reason } = await gradeSubmission(task, submission, { executor, signal });
  const ending = timedOut ? "It ran out of time." : exitCode !== 0 && `It failed; see ${LOG_FILE}.`;
  return {
    status: "finished",
    score,
    reward,
    nodes: 0,
    usage: { ...NO_USAGE, costUsd: null },
    confined: false,
    reason: reason && [reason, ending].filter(Boolean).join(" "),
    executionSeconds: seconds,
    wallSeconds: seconds,
  };
}

/**
 * Gives the agent the input that a search's script would see. It is a copy, since hard links would let it change the
 * task.
 */
async function copyInput(task: Task, folder: string, input: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  await using staged = await scratchFolder(folder);
  await cp(await stageInput(task, staged.path), input, { recursive: true, mode: constants.COPYFILE_FICLONE });
}

async function runCommand(work: string, { agent, folder, hidden, budget, seed, executor, signal }: AgentMatch) {
  // The match's own path names the task, which a blind arena must not.
  await using mountPoint = await scratchFolder();
  const { confined } = await executor.describe();
  const seen = confined ? mountPoint.path : work;
  const limit = agentSeconds(budget);
  const env = {
    ...process.env,
    HELDOUT_INPUT: join(seen, "input"),
    HELDOUT_SUBMISSION: submissionFile(seen),
    HELDOUT_WORK: seen,
    HELDOUT_SEED: String(seed),
    HELDOUT_STEPS: String(budget.steps),
    HELDOUT_SECONDS: String(limit),
    HELDOUT_CORES: String(budget.cores),
  };
  const [program, ...args] = [...(confined ? coveredCommand(hidden, work, seen) : []), "sh", "-c", agent.command];
  await using log = await open(join(folder, LOG_FILE), "w");
  const deadline = AbortSignal.timeout(Math.ceil(limit * 1000));
  const stop = AbortSignal.any([deadline, ...(signal ? [signal] : [])]);
  stop.throwIfAborted();

  const started = performance.now();
  const child = spawn(program as string, args, {
    cwd: agent.cwd,
    env,
    stdio: ["ignore", log.fd, log.fd],
    detached: true,
  });
  stop.addEventListener("abort", () => killGroup(child), { once: true });
  const [exitCode] = (await once(child, "exit")) as [number | null];
  signal?.throwIfAborted();
  return { exitCode, timedOut: deadline.aborted, seconds: (performance.now() - started) / 1000 };
}
