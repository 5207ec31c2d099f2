import { listed, quoted } from "../../intake/wording.ts";
import { type HeldoutError, inputError } from "../../runtime/errors.ts";

export type RefusalCode =
  | "missing-file"
  | "not-a-file"
  | "too-large"
  | "empty-file"
  | "unreadable"
  | "ragged-row"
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

/** The first dozen of some names or values, each in quotes. */
export function quotedList(values: readonly string[]): string {
  return listed(values.map(quoted), 12);
}
