import { inputError } from "../../../runtime/errors.ts";
import { isSecret } from "../../../runtime/secrets.ts";
import { DEFAULT_SCRIPT_SECONDS } from "../../../solver/search/timetable.ts";
import type { MatchBudget } from "../../folder.ts";

const PREFIX = "agent/";

/** A program of the user's that is given a task's public folder and leaves a submission. */
export interface OutsideAgent {
  readonly id: string;
  readonly trusted: false;
  /** For `sh`. */
  readonly command: string;
  /** Where it starts. */
  readonly cwd: string;
}

export function outsideAgent(name: string, command: string, cwd: string): OutsideAgent {
  if (holdsKey(command)) {
    throw inputError(
      "literal-key",
      `The command of ${name} seems to hold a key, and the arena's manifest would publish it.`,
      "Put the key in an environment variable, which the command inherits.",
    );
  }
  return { id: `${PREFIX}${name}`, trusted: false, command, cwd };
}

/** Looks at each word, each `NAME=value` and each `--flag value`. A `$NAME` is safe: its value is never stored. */
function holdsKey(command: string): boolean {
  const words = command.replace(/["']/g, "").split(/\s+/);
  return words.some((word, at) => {
    const flag = /^--([\w-]+)$/.exec(words[at - 1] ?? "")?.[1] ?? "";
    const [, setting = flag, value = ""] = /^(?:-*([\w-]+)=)?(.*)$/.exec(word) ?? [];
    return /^[^$-]/.test(value) && isSecret(setting, value);
  });
}

export function isOutsideAgent(engineer: string): boolean {
  return engineer.startsWith(PREFIX);
}

type TimeLimits = Pick<MatchBudget, "steps"> &
  Partial<Pick<MatchBudget, "timeLimitSeconds" | "executionLimitSeconds" | "scriptSeconds">>;

/** An outside agent's time limit. Its scripts cannot be told from its waiting, so the clock is its only limit. */
export function agentSeconds(budget: TimeLimits): number {
  const { steps, timeLimitSeconds, executionLimitSeconds, scriptSeconds } = budget;
  return timeLimitSeconds ?? executionLimitSeconds ?? steps * (scriptSeconds ?? DEFAULT_SCRIPT_SECONDS);
}
