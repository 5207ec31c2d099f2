import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { ensurePython } from "../../runtime/python/environment.ts";
import type { SandboxEvent } from "../../runtime/sandbox/events.ts";
import { type ExecutorOptions, openExecutor } from "../../runtime/sandbox/executor.ts";
import type { Executor, Job } from "../../runtime/sandbox/types.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

export const WITHOUT_BUBBLEWRAP = { ...process.env, PATH: "" };

export const BACKENDS = {
  warm: {},
  cold: { cold: true },
  unconfined: { env: WITHOUT_BUBBLEWRAP, allowUnconfined: true },
} satisfies Record<string, ExecutorOptions>;

export type BackendName = keyof typeof BACKENDS;

const opened = new Map<BackendName, Executor>();

export function executorFor(name: BackendName): Executor {
  const executor = opened.get(name) ?? openExecutor({ workers: 2, ...BACKENDS[name] });
  opened.set(name, executor);
  return executor;
}

/** An executor for one test. */
export function open(options: ExecutorOptions) {
  const events: SandboxEvent[] = [];
  const executor = openExecutor({ ...options, onEvent: (event) => events.push(event) });
  onTestFinished(() => executor.close());
  return { executor, events };
}

/** A Python with no packages but these files, which starts at once. */
export async function pythonWith(files: Record<string, string> = {}): Promise<string> {
  const folder = await tempFolder();
  execFileSync((await ensurePython()).python, ["-m", "venv", "--without-pip", folder]);
  const [version = ""] = await readdir(join(folder, "lib"));
  await writeFiles(join(folder, "lib", version, "site-packages"), files);
  return join(folder, "bin/python");
}

export async function runOn(executor: Executor | BackendName, code: string, job: Partial<Job> = {}) {
  const outFolder = job.outFolder ?? (await tempFolder());
  const chosen = typeof executor === "string" ? executorFor(executor) : executor;
  return { outFolder, ...(await chosen.run({ code, trusted: false, mounts: {}, outputs: [], ...job, outFolder })) };
}

export function processTable(): { pid: number; parent: number; command: string }[] {
  const rows = execFileSync("ps", ["-Aww", "-o", "pid=,ppid=,args="], { encoding: "utf8" }).trim().split("\n");
  return rows.map((row) => {
    const [pid, parent, ...command] = row.trim().split(/\s+/);
    return { pid: Number(pid), parent: Number(parent), command: command.join(" ") };
  });
}

/** Code that starts a grandchild which ignores SIGTERM in a session of its own, and a way to see whether it lives. */
export function stubbornProcess() {
  const marker = randomUUID();
  const code = `
import subprocess, time
subprocess.Popen(["sh", "-c", "trap '' TERM; (sleep 60; echo ${marker}) & wait"], start_new_session=True)
time.sleep(0.3)
`;
  return { code, isAlive: () => processTable().some(({ command }) => command.includes(marker)) };
}

/** Starts a Node program that has `openExecutor` in scope. */
export function startProgram(body: string, env: Record<string, string | undefined> = {}) {
  const executorModule = new URL("../../runtime/sandbox/executor.ts", import.meta.url);
  const child = spawn(process.execPath, ["--input-type=module"], {
    env: { ...process.env, ...env },
    stdio: ["pipe", "ignore", "inherit"],
  });
  child.stdin.end(`import { openExecutor } from "${executorModule}";\n${body}`);
  return child;
}
