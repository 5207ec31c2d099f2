import { existsSync } from "node:fs";
import { CommanderError } from "commander";
import { asFullDisk, HeldoutError, messageOf } from "../runtime/errors.ts";
import { EXIT, type Perform } from "./perform.ts";
import { programFor } from "./program.ts";
import { command, printable, shellWord } from "./render/text.ts";

/** How long interrupted work has to clean up before the process exits regardless. */
const CLEANUP_MS = 5000;

function interrupted(args: string[]): HeldoutError {
  const remedy = `Repeat the command to continue:\n  ${command(args.map(shellWord).join(" "))}`;
  return new HeldoutError("interrupted", "interrupted", "Interrupted. Finished work is kept.", remedy);
}

function explain(error: unknown): HeldoutError {
  const fullDisk = asFullDisk(error);
  if (fullDisk) return fullDisk;
  if (error instanceof HeldoutError) return error;
  if (error instanceof CommanderError) {
    return new HeldoutError("input", "bad-usage", error.message.replace(/^error: /, ""), "See --help.");
  }
  const fromSystem = error instanceof Error && "syscall" in error;
  const remedy = fromSystem
    ? "Check the path, its permissions and the free disk space."
    : "This is a bug. HELDOUT_DEBUG=1 shows where.";
  return new HeldoutError("fault", fromSystem ? "system-error" : "internal-error", messageOf(error), remedy);
}

/** Prints an error, and gives its exit code. */
function report({ kind, code, message, remedy }: HeldoutError, json: boolean): number {
  if (json) process.stdout.write(`${JSON.stringify({ error: { code, message, remedy } }, null, 2)}\n`);
  process.stderr.write(printable(`heldout: ${message}\n${remedy}${kind === "interrupted" ? "" : ` [${code}]`}\n`));
  return EXIT[kind];
}

/** `npm run` starts scripts in the checkout, but the user's paths are relative to where they typed. */
function enterUsersFolder(): void {
  const { npm_lifecycle_event: script, INIT_CWD: folder } = process.env;
  if (script === "heldout" && folder) process.chdir(folder);
}

export async function main(args: string[]): Promise<number> {
  enterUsersFolder();
  if (existsSync(".env")) process.loadEnvFile();
  const json = args.includes("--json");
  const interruption = new AbortController();
  let exitCode: number | undefined;
  // npm passes on the Ctrl-C that the terminal has already sent, so a second signal is not a second request.
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => interruption.abort());
  interruption.signal.addEventListener("abort", () => {
    setTimeout(() => process.exit(exitCode ?? report(interrupted(args), json)), CLEANUP_MS).unref();
  });

  const perform: Perform = async ({ work, render, exit }) => {
    const progress = await (await import("./progress.ts")).openProgress(process.stderr);
    const result = await work({ signal: interruption.signal, onEvent: progress.onEvent }).finally(progress.close);
    const text = json ? JSON.stringify(result, null, 2) : printable(render(await import("./render/index.ts"))(result));
    process.stdout.write(`${text}\n`);
    exitCode = exit?.(result) ?? EXIT.done;
  };

  try {
    await programFor(perform).parseAsync(args, { from: "user" });
    return exitCode ?? EXIT.done;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return EXIT.done;
    if (error instanceof CommanderError && error.code === "commander.help") return EXIT.input;
    exitCode = report(interruption.signal.aborted ? interrupted(args) : explain(error), json);
    if (process.env.HELDOUT_DEBUG && error instanceof Error) process.stderr.write(`${error.stack}\n`);
    return exitCode;
  }
}
