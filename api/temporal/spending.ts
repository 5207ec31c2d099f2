import { randomUUID } from "node:crypto";
import { appendFile, glob, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { openBudget } from "../../runtime/model/budget.ts";
import { LEDGER_FILE } from "../folders.ts";

const WORKERS_LEDGERS = "worker-spending";

/** A ledger for one attempt at a match, since a network file system can garble appends from two machines. */
export function newWorkerLedger(arena: string): string {
  return join(arena, WORKERS_LEDGERS, `${randomUUID()}.jsonl`);
}

/** Moves what workers spent into the arena's own ledger, where a cap on a later, local run counts it. */
export async function gatherSpending(arena: string): Promise<void> {
  const ledger = join(arena, LEDGER_FILE);
  for await (const file of glob(`${WORKERS_LEDGERS}/*.jsonl`, { cwd: arena })) {
    const part = join(arena, file);
    // Opening a ledger drops the half line that a killed writer leaves.
    for (const each of [ledger, part]) await openBudget({ ledger: each });
    await appendFile(ledger, await readFile(part));
    await rm(part);
  }
}
