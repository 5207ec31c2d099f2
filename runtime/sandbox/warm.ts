import { spawn } from "node:child_process";
import { tmpdir } from "node:os";
import { basename, dirname } from "node:path";
import { createInterface } from "node:readline";
import { background } from "../python/program.ts";
import { type Backend, type Host, killGroup, scriptEnvironment } from "./backend.ts";
import { bubblewrapCommand } from "./bubblewrap.ts";
import type { SandboxEvent } from "./events.ts";
import { sandboxFault } from "./exchange.ts";
import { GUEST_PACKAGE, layoutOf, SANDBOX_FOLDER } from "./layout.ts";

const PRELOAD = "preload";

/** One long-lived Python that holds the imports and forks for each script. It is started again if it dies. */
export function warmBackend(host: Host, name: "warm" | "unconfined", onEvent?: (event: SandboxEvent) => void): Backend {
  const command = name === "warm" ? confinedCommand(host) : serverCommand(host, tmpdir());
  let server = startServer(command, host);
  let preloading: Promise<boolean> | undefined;
  let closed = false;

  function preload(): Promise<boolean> {
    if (!server.alive() && !closed) {
      onEvent?.({ type: "sandbox-restarted", reason: server.complaint() });
      server = startServer(command, host);
      preloading = undefined;
    }
    preloading ??= server.ask(PRELOAD, PRELOAD);
    return preloading;
  }

  return {
    name,
    async ready() {
      if (!(await preload()) && !(await preload())) throw sandboxFault(server.complaint());
    },
    async run({ folder, signal }) {
      const current = server;
      const job = basename(folder);
      signal.addEventListener("abort", () => current.tell(`stop ${job}`), { once: true });
      return (await current.ask(`run ${job}`, job)) ? "ended" : "lost";
    },
    close() {
      closed = true;
      return server.stop();
    },
  };
}

function serverCommand(host: Host, ...args: string[]): [string, ...string[]] {
  return [host.interpreter.executable, "-m", "guest.server", ...args];
}

/** The server runs only our code. It can read the host, so that each fork can keep its own mounts and drop the rest. */
function confinedCommand(host: Host): [string, ...string[]] {
  const [jobs, hostRoot] = [`${SANDBOX_FOLDER}/jobs`, `${SANDBOX_FOLDER}/host`];
  const mounts = ["--bind", tmpdir(), jobs, "--ro-bind", "/", hostRoot];
  return [...bubblewrapCommand(layoutOf(host.interpreter), host.env, mounts), ...serverCommand(host, jobs, hostRoot)];
}

/** Speaks the line protocol of guest/server.py, which ends, and its jobs with it, when its input closes. */
function startServer([program, ...args]: [string, ...string[]], host: Host) {
  // Detached, so that Ctrl-C reaches heldout alone and jobs are ended in order.
  const child = spawn(program, args, { cwd: dirname(GUEST_PACKAGE), env: scriptEnvironment(host), detached: true });
  background(child);
  const waiting = new Map<string, (answered: boolean) => void>();
  let printed = "";
  let alive = true;

  createInterface(child.stdout).on("line", (answer) => {
    waiting.get(answer)?.(true);
    waiting.delete(answer);
  });
  child.stderr.on("data", (chunk) => {
    printed = `${printed}${chunk}`.slice(-2000);
  });
  child.on("error", (error) => {
    printed += error.message;
  });
  // A write can fail only because the server has died, which "close" reports.
  child.stdin.on("error", () => {});
  const gone = new Promise<void>((resolve) => {
    child.on("close", () => {
      alive = false;
      for (const settle of waiting.values()) settle(false);
      resolve();
    });
  });

  const tell = (line: string) => child.stdin.write(`${line}\n`);
  return {
    tell,
    alive: () => alive,
    complaint: () => printed.trim() || `Python ended with ${child.signalCode ?? `exit code ${child.exitCode}`}`,
    /** False if the server dies before it answers. */
    ask(line: string, answer: string): Promise<boolean> {
      if (!alive) return Promise.resolve(false);
      tell(line);
      return new Promise((resolve) => waiting.set(answer, resolve));
    },
    stop(): Promise<void> {
      child.stdin.destroy();
      killGroup(child);
      return gone;
    },
  };
}
