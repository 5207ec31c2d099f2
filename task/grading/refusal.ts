import { type HeldoutError, inputError } from "../../runtime/errors.ts";

export type RefusalCode =
  | "missing-file"
  | "not-a-file"
  | "too-large"
  | "empty-file"
  | "unreadable"
  | "no-rows"
  | "wrong-columns"
  | "repeated-ids"
  | "extra-ids"
  | "missing-ids"
  | "empty-cell"
  | "nan"
  | "infinite"
  | "not-a-number"
  | "out-of-range"
  | "unknown-class"
  | "refused-by-metric";

/** Why a submission gets no score. The reason is safe to show to a contestant. */
export interface Refusal {
  valid: false;
  code: RefusalCode;
  reason: string;
}

export function refusal(code: RefusalCode, reason: string): Refusal {
  return { valid: false, code, reason };
}

/** The task is broken, which is never a contestant's loss. */
export function graderFault(message: string, remedy: string, cause?: unknown): HeldoutError {
  return inputError("grader-fault", message, remedy, cause);
}

const LONGEST_QUOTE = 60;
const LONGEST_LIST = 12;

/** A value from a file, cut short and with control characters escaped. */
export function quoted(value: string): string {
  return JSON.stringify(value.length > LONGEST_QUOTE ? `${value.slice(0, LONGEST_QUOTE)}…` : value);
}

export function listed(values: readonly string[]): string {
  const shown = values.slice(0, LONGEST_LIST).map(quoted).join(", ");
  return values.length > LONGEST_LIST ? `${shown} and ${values.length - LONGEST_LIST} more` : shown;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
