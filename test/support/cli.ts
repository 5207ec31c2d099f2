import { join } from "node:path";
import { execa, type Options } from "execa";

const BIN = join(import.meta.dirname, "../../cli/bin.js");

export function startCli(args: string[], options: Pick<Options, "cwd" | "env"> = {}) {
  return execa(process.execPath, [BIN, ...args], { ...options, reject: false });
}

/** Runs the real CLI with --json, and parses what it prints. */
export async function heldout(args: string[], options: Pick<Options, "cwd" | "env"> = {}) {
  const { exitCode, stdout, stderr } = await startCli([...args, "--json"], options);
  return { exitCode, stderr, json: JSON.parse(stdout) };
}
