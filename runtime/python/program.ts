import type { ChildProcess } from "node:child_process";
import { Socket } from "node:net";
import { execa } from "execa";

export type Environment = Record<string, string | undefined>;

/** Lets Node exit while the child runs, so that work begun in advance never holds up a finished command. */
export function background(child: ChildProcess): void {
  child.unref();
  for (const stream of child.stdio) if (stream instanceof Socket) stream.unref();
}

/** Holds Node open until work that waits on background programs has settled. */
export function keepAlive<T>(work: Promise<T>): Promise<T> {
  const timer = setInterval(() => {}, 60_000);
  return work.finally(() => clearInterval(timer));
}

/** Runs a background program to its end with exactly this environment. Only an abort throws. */
export async function runProgram(
  file: string,
  args: string[],
  options: { env: Environment; signal?: AbortSignal; detached?: boolean },
): Promise<{ ok: true; stdout: string } | { ok: false; missing: boolean; detail: string }> {
  options.signal?.throwIfAborted();
  const running = execa(file, args, {
    env: options.env,
    extendEnv: false,
    cancelSignal: options.signal,
    detached: options.detached,
    stdin: "ignore",
    reject: false,
  });
  background(running.nodeChildProcess);
  const result = await running;
  options.signal?.throwIfAborted();
  if (!result.failed) return { ok: true, stdout: result.stdout };
  const printed = (result.stderr || result.stdout || "").trim().split("\n").slice(-8).join("\n");
  return { ok: false, missing: result.code === "ENOENT", detail: printed || (result.shortMessage ?? "") };
}
