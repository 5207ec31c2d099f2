import { isAbsolute, relative } from "node:path";
import type { Finding, Usage } from "../../api/index.ts";
import { listWithin } from "../../runtime/excerpt.ts";
import { counted, figure, whole } from "../../runtime/figures.ts";
import type { LeftOutTask } from "../../task/selection.ts";

export { counted, figure, whole };

export const LIST_CHARACTERS = 600;

/** Text from datasets and models must not be able to drive the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, " ");
}

export function sections(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** A path as the user would type it from here. */
export function shellPath(path: string): string {
  const near = relative(process.cwd(), path) || ".";
  return shellWord(near.startsWith("..") && isAbsolute(path) ? path : near);
}

export function shellWord(text: string): string {
  return /^[\w./@+=:,-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

const IN_CHECKOUT = "npm run -s heldout --";

/** The command as this user runs heldout. */
export function command(args: string): string {
  const launchers: Record<string, string> = { heldout: IN_CHECKOUT, start: IN_CHECKOUT, npx: "npx heldout" };
  return `${launchers[process.env.npm_lifecycle_event ?? ""] ?? "heldout"} ${args}`;
}

export function spending({ calls, inputTokens, outputTokens, costUsd }: Usage): string {
  const cost = costUsd === null ? "cost unknown" : `$${costUsd.toFixed(2)}`;
  return `${counted(calls, "model call")}, ${whole(inputTokens + outputTokens)} tokens, ${cost}`;
}

export function leftOutLines(tasks: LeftOutTask[]): string | false {
  const reasons = tasks.map(({ path, reason }) => `${shellPath(path)}: ${reason}`);
  return tasks.length > 0 && `Left out:\n  ${listWithin(reasons, LIST_CHARACTERS, "\n  ")}`;
}

export function findingLines(label: string, findings: Finding[]): string[] {
  return findings.map(
    ({ code, message, fix }) => `  ${label} ${code}: ${message.replaceAll("\n", "\n    ")}\n    ${fix}`,
  );
}
