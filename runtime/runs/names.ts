import { sha256 } from "../files.ts";

/** Where runs go when no `--out` is given. */
export const RUNS_FOLDER = "runs";

/** In a run's folder: what its model calls have cost, so that a spending cap holds when the command is repeated. */
export const LEDGER_FILE = "spending.jsonl";

/** A folder name that is the same whenever the command is, so that repeating it resumes. */
export function runName(label: string, identity: unknown): string {
  return `${label.replace(/[^\w-]+/g, "-").slice(0, 80)}-${sha256(JSON.stringify(identity)).slice(0, 8)}`;
}
