import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Duplex, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { Moment } from "./tripwire.ts";

const TRIPWIRE = join(import.meta.dirname, "tripwire.ts");
const HANG_SECONDS = 600;

export interface Command {
  /** heldout's `bin.js`, then its arguments. */
  args: string[];
  env: NodeJS.ProcessEnv;
}

export interface Ending {
  /** As a shell would give it: 128 and the number, for a signal. */
  status: number;
  stdout: string;
  stderr: string;
  /** In the order in which they were reached. */
  landmarks: string[];
  /** Absent if the command ended before its moment came. */
  struck?: { atMs: number; landmark: string };
  endedAtMs: number;
}

const SIGNAL_STATUSES: Partial<Record<NodeJS.Signals, number>> = { SIGINT: 130, SIGKILL: 137 };

/** Runs heldout to its end. It is held at `moment` for as long as `strike` takes. */
export async function launch(
  { args, env }: Command,
  plan?: { moment: Moment; strike(heldout: ChildProcess): Promise<void> },
): Promise<Ending> {
  const heldout = spawn(process.execPath, ["--import", TRIPWIRE, ...args, "--json"], {
    env: { ...env, FAULT_MOMENT: JSON.stringify(plan?.moment ?? null) },
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    // A group of its own, as a terminal would give it.
    detached: true,
    timeout: HANG_SECONDS * 1000,
    killSignal: "SIGKILL",
  });
  const [, out, errors, channel] = heldout.stdio as unknown as [null, Readable, Readable, Duplex];
  const landmarks: string[] = [];
  let struck: Ending["struck"];
  let striking: Promise<unknown> | undefined;
  // The channel breaks whenever heldout is killed.
  const lines = createInterface(channel.on("error", () => {})).on("error", () => {});
  lines.on("line", (line) => {
    if (line !== "holding") return void landmarks.push(line);
    struck = { atMs: performance.now(), landmark: landmarks.at(-1) ?? "" };
    striking = plan?.strike(heldout).then(() => channel.write("."));
  });
  const [stdout, stderr] = await Promise.all([text(out), text(errors), once(heldout, "close")]);
  const endedAtMs = performance.now();
  await striking;
  const status = heldout.signalCode ? (SIGNAL_STATUSES[heldout.signalCode] ?? 128) : Number(heldout.exitCode);
  return { status, stdout, stderr, landmarks, struck, endedAtMs };
}
