import { spawn } from "node:child_process";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import type { Duplex, Readable, Writable } from "node:stream";
import { background } from "../python/program.ts";
import { type Host, killGroup, scriptEnvironment } from "./backend.ts";
import { IMPORT_LEVELS } from "./imports.ts";
import { GUEST_PACKAGE } from "./layout.ts";

/**
 * Each import level (see imports.ts) is a process. The first uses the standard streams, and each later one the next
 * file descriptor after them.
 */
const descriptorOf = (level: number) => level + 2;

/** Speaks the line protocol of guest/server.py, which ends, and its jobs with it, when its input closes. */
export function startServer([program, ...args]: [string, ...string[]], host: Host) {
  const child = spawn(program, args, {
    cwd: dirname(GUEST_PACKAGE),
    env: scriptEnvironment(host),
    stdio: Array(descriptorOf(IMPORT_LEVELS.length)).fill("pipe"),
    // So that Ctrl-C reaches heldout alone and jobs are ended in order.
    detached: true,
  });
  background(child);
  const [input, output, errors, ...branches] = child.stdio as unknown as [Writable, Readable, Readable, ...Duplex[]];
  const inputs = [input, ...branches];
  const waiting = new Map<string, (answered: boolean) => void>();
  const preloads: Promise<boolean>[] = [];
  let printed = "";
  let alive = true;

  for (const answers of [output, ...branches]) {
    const lines = createInterface(answers).on("error", () => {});
    lines.on("line", (answer) => {
      waiting.get(answer)?.(true);
      waiting.delete(answer);
    });
  }
  // A write can fail only because the server has died, which "close" reports.
  for (const each of inputs) each.on("error", () => {});
  // The processes of all the import levels start and end together.
  for (const branch of branches) branch.on("close", () => killGroup(child));
  child.on("exit", () => {
    for (const branch of branches) branch.destroy();
  });
  errors.on("data", (chunk) => {
    printed = `${printed}${chunk}`.slice(-2000);
  });
  child.on("error", (error) => {
    printed += error.message;
  });
  const gone = new Promise<void>((resolve) => {
    child.on("close", () => {
      alive = false;
      for (const settle of waiting.values()) settle(false);
      resolve();
    });
  });

  const tell = (level: number, line: string) => inputs[level]?.write(`${line}\n`);

  /** False if the server dies before it answers. */
  function ask(level: number, line: string, answer: string): Promise<boolean> {
    if (!alive) return Promise.resolve(false);
    tell(level, line);
    return new Promise((resolve) => waiting.set(answer, resolve));
  }

  async function startLevel(level: number): Promise<boolean> {
    if (level > 0) {
      if (!(await preload(level - 1))) return false;
      tell(level - 1, `branch ${descriptorOf(level)} ${descriptorOf(IMPORT_LEVELS.length)}`);
    }
    return ask(level, `preload ${IMPORT_LEVELS[level]?.join(" ")}`, "preload");
  }

  async function preload(level: number): Promise<boolean> {
    preloads[level] ??= startLevel(level);
    return (await preloads[level]) && alive;
  }

  return {
    preload,
    /** Runs a job, at the first level if its own has not been asked for since the server started. */
    run(job: string, wanted: number, signal: AbortSignal): Promise<boolean> {
      const level = wanted in preloads ? wanted : 0;
      const stop = () => tell(level, `stop ${job}`);
      signal.addEventListener("abort", stop, { once: true });
      // Node keeps a combined signal for as long as it has a listener, which would be for the whole command.
      return ask(level, `run ${job}`, job).finally(() => signal.removeEventListener("abort", stop));
    },
    alive: () => alive,
    complaint: () => printed.trim() || `Python ended with ${child.signalCode ?? `exit code ${child.exitCode}`}`,
    stop(): Promise<void> {
      input.destroy();
      killGroup(child);
      return gone;
    },
  };
}
