import { inputError } from "../../runtime/errors.ts";
import { isSecret } from "../secrets.ts";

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
  const words = command.split(/[\s"']+/).map((word) => /^(?:-*([\w-]+)=)?(.*)$/.exec(word) ?? []);
  if (words.some(([, setting = "", value = ""]) => !value.startsWith("$") && value && isSecret(setting, value))) {
    throw inputError(
      "literal-key",
      `The command of ${name} seems to hold a key, and the arena's manifest would publish it.`,
      "Put the key in an environment variable, which the command inherits.",
    );
  }
  return { id: `${PREFIX}${name}`, trusted: false, command, cwd };
}

export function isOutsideAgent(engineer: string): boolean {
  return engineer.startsWith(PREFIX);
}
