/** Whose problem an error is. The CLI turns each kind into an exit code. */
export type ErrorKind = "fault" | "input" | "budget" | "interrupted";

/** An error with a stable code, a message that names the offending value, and the next thing to do. */
export class HeldoutError extends Error {
  override readonly name = "HeldoutError";
  readonly kind: ErrorKind;
  readonly code: string;
  readonly remedy: string;

  constructor(kind: ErrorKind, code: string, message: string, remedy: string, options?: ErrorOptions) {
    super(message, options);
    this.kind = kind;
    this.code = code;
    this.remedy = remedy;
  }
}

/** The user's file, flag or setting is at fault. */
export function inputError(code: string, message: string, remedy: string, cause?: unknown): HeldoutError {
  return new HeldoutError("input", code, message, remedy, { cause });
}

/** heldout, the machine or a provider is at fault. */
export function faultError(code: string, message: string, remedy: string, cause?: unknown): HeldoutError {
  return new HeldoutError("fault", code, message, remedy, { cause });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
