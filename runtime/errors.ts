/** Whose problem an error is. The CLI turns each kind into an exit code. */
export type ErrorKind = "fault" | "input" | "budget" | "interrupted";

/** An error with a stable code, a message that names the offending value, and the next thing to do. */
export class HeldoutError extends Error {
  override readonly name = "HeldoutError";
  readonly kind: ErrorKind;
  readonly code: string;
  readonly remedy: string;
  /**
   * Whether every other dataset or task would fail in the same way. If so it ends the command, and is never recorded as
   * one item's failure.
   */
  readonly shared: boolean;

  constructor(
    kind: ErrorKind,
    code: string,
    message: string,
    remedy: string,
    options?: ErrorOptions & { shared?: boolean },
  ) {
    super(message, options);
    this.kind = kind;
    this.code = code;
    this.remedy = remedy;
    this.shared = options?.shared ?? (kind === "budget" || kind === "interrupted");
  }
}

/** The user's file, flag or setting is at fault. */
export function inputError(code: string, message: string, remedy: string, cause?: unknown): HeldoutError {
  return asFullDisk(cause) ?? new HeldoutError("input", code, message, remedy, { cause });
}

/** heldout, the machine or a provider is at fault. */
export function faultError(code: string, message: string, remedy: string, cause?: unknown): HeldoutError {
  return asFullDisk(cause) ?? new HeldoutError("fault", code, message, remedy, { cause });
}

/** An input error in what all of a command's work relies on, such as its key, its Python or its GPUs. */
export function sharedInputError(code: string, message: string, remedy: string, cause?: unknown): HeldoutError {
  return asFullDisk(cause) ?? new HeldoutError("input", code, message, remedy, { cause, shared: true });
}

/** A fault in what all of a command's work relies on. */
export function sharedFaultError(code: string, message: string, remedy: string, cause?: unknown): HeldoutError {
  return asFullDisk(cause) ?? new HeldoutError("fault", code, message, remedy, { cause, shared: true });
}

export function fullDiskError(detail: string, cause?: unknown): HeldoutError {
  const remedy = "Make room for the output and temporary (TMPDIR) folders, then repeat the command to continue.";
  return new HeldoutError("fault", "disk-full", `The disk is full: ${detail}`, remedy, { cause, shared: true });
}

/** SQLite says "disk I/O error" where it is the index of its log that cannot grow. */
const SQLITE_NO_ROOM = [13, 4874];
/** DuckDB's errors have no codes, so their messages are matched. */
const DUCKDB_NO_ROOM =
  /^(IO|TransactionContext|FATAL) Error.*(No space left on device|Disk quota exceeded)|^Out of Memory Error: failed to offload/s;

/**
 * The `disk-full` error, if a full disk caused this one. It replaces whatever error the full disk led to, so that no
 * file, recipe or script is blamed.
 */
export function asFullDisk(error: unknown): HeldoutError | undefined {
  if (error instanceof HeldoutError) return error.code === "disk-full" ? error : undefined;
  if (!(error instanceof Error)) return undefined;
  const { code, errcode, suppressed }: Error & { code?: string; errcode?: number; suppressed?: unknown } = error;
  const isFull =
    code === "ENOSPC" ||
    code === "EDQUOT" ||
    SQLITE_NO_ROOM.includes(errcode ?? 0) ||
    DUCKDB_NO_ROOM.test(error.message);
  return isFull ? fullDiskError(error.message, error) : asFullDisk(suppressed ?? error.cause);
}

/** Whether the dataset or task in hand is to blame. */
export function isOwnInputError(error: unknown): error is HeldoutError {
  return error instanceof HeldoutError && error.kind === "input" && !error.shared;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
