import { existsSync } from "node:fs";
import { Command, CommanderError } from "commander";
import manifest from "../package.json" with { type: "json" };
import { asFullDisk, HeldoutError, messageOf } from "../runtime/errors.ts";
import { addExportingCommands } from "./commands/exporting.ts";
import { addGradingCommands } from "./commands/grading.ts";
import { addMachineCommands } from "./commands/machine.ts";
import { addRankingCommands } from "./commands/ranking.ts";
import { addRatingCommands } from "./commands/rating.ts";
import { addSolvingCommands } from "./commands/solving.ts";
import { addTaskCommands } from "./commands/tasks.ts";
import { addTrainingCommands } from "./commands/training.ts";
import { addViewingCommands } from "./commands/viewing.ts";
import { EXIT, type Perform } from "./perform.ts";
import { command, printable, shellWord } from "./render/text.ts";

const COMMAND_GROUPS = [
  addTaskCommands,
  addSolvingCommands,
  addGradingCommands,
  addRankingCommands,
  addRatingCommands,
  addViewingCommands,
  addExportingCommands,
  addTrainingCommands,
  addMachineCommands,
];

const HELP_FOOTER = `
Exit codes: 0 done; 1 a fault of heldout, the machine or a provider; 2 bad usage or input;
3 rejected; 4 budget reached; 130 interrupted. Repeating a command continues it.`;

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
  for (const name of ["SIGINT", "SIGTERM"]) {
    // npm passes on the Ctrl-C that the terminal has already sent, so a second signal is not a second request.
    process.on(name, () => {
      interruption.abort();
      setTimeout(() => process.exit(EXIT.interrupted), 5000).unref();
    });
  }
  // A reader such as `head` may close the pipe early.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

  let exitCode: number = EXIT.done;
  const perform: Perform = async ({ work, render, exit }) => {
    const progress = await (await import("./progress.ts")).openProgress(process.stderr);
    const result = await work({ signal: interruption.signal, onEvent: progress.onEvent }).finally(progress.close);
    process.stdout.write(`${json ? JSON.stringify(result, null, 2) : printable(render(result))}\n`);
    exitCode = exit?.(result) ?? EXIT.done;
  };

  const program = new Command("heldout")
    .description(manifest.description)
    .version(manifest.version)
    .exitOverride()
    .configureOutput({ outputError() {} })
    .addHelpText("after", HELP_FOOTER);
  for (const add of COMMAND_GROUPS) add(program, perform);
  for (const each of program.commands) each.option("--json", "print one JSON document; progress goes to stderr");

  try {
    await program.parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return EXIT.done;
    if (error instanceof CommanderError && error.code === "commander.help") return EXIT.input;
    const { kind, code, message, remedy } = interruption.signal.aborted ? interrupted(args) : explain(error);
    if (json) process.stdout.write(`${JSON.stringify({ error: { code, message, remedy } }, null, 2)}\n`);
    process.stderr.write(printable(`heldout: ${message}\n${remedy}${kind === "interrupted" ? "" : ` [${code}]`}\n`));
    if (process.env.HELDOUT_DEBUG && error instanceof Error) process.stderr.write(`${error.stack}\n`);
    return EXIT[kind];
  }
}
