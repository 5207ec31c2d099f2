import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { HeldoutError } from "../errors.ts";
import { lockFolder } from "../runs/run-folder.ts";
import { appendEntry, Books, entryReader, type Ledger, settledInFull } from "./ledger.ts";
import type { Usage } from "./types.ts";

const LOCK_RETRY_MS = 20;
const ROOM_RETRY_MS = 500;

/** One lock for the ledger, and one for each request in flight, which shows that its process is alive. */
const locksOf = (path: string) => `${path}.locks`;

/** From now on every process that opens this ledger keeps to one cap with the others. */
export async function shareLedger(path: string): Promise<void> {
  await mkdir(locksOf(path), { recursive: true });
}

export function isShared(path: string): boolean {
  return existsSync(locksOf(path));
}

/** A ledger that processes on several machines read and write in turn. */
export async function openSharedLedger(path: string): Promise<Ledger> {
  const books = new Books();
  const catchUp = entryReader(path, books);
  const requestFolder = (id: string) => join(locksOf(path), id);

  async function inTurn<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    await using _lock = await poll(() => tryLock(locksOf(path)), LOCK_RETRY_MS, signal);
    await catchUp();
    const result = await work();
    await catchUp();
    return result;
  }

  async function forfeitTheDead(): Promise<void> {
    for (const [id, entry] of books.held) {
      const lock = await tryLock(requestFolder(id));
      if (!lock) continue;
      await release(id, lock);
      await appendEntry(path, settledInFull(entry));
    }
  }

  async function release(id: string, lock: AsyncDisposable): Promise<void> {
    await lock[Symbol.asyncDispose]();
    await rm(requestFolder(id), { recursive: true, force: true });
  }

  async function tryHold(model: string, most: Usage | undefined) {
    if (!most) {
      await forfeitTheDead();
      return undefined;
    }
    const id = randomUUID();
    const lock = await lockFolder(requestFolder(id));
    await appendEntry(path, { format: 1, model, ...most, reserves: id });
    const settle = (usage: Usage) =>
      inTurn(() => appendEntry(path, { format: 1, model, ...usage, settles: id })).finally(() => release(id, lock));
    return { most, settle };
  }

  await inTurn(forfeitTheDead);
  return {
    books,
    hold: (model, grant, signal) => poll(() => inTurn(() => tryHold(model, grant()), signal), ROOM_RETRY_MS, signal),
  };
}

async function tryLock(folder: string): Promise<AsyncDisposable | undefined> {
  try {
    return await lockFolder(folder);
  } catch (error) {
    if (error instanceof HeldoutError && error.code === "run-in-use") return undefined;
    throw error;
  }
}

/** The waits are random, so that competing processes do not keep retrying at the same moment. */
async function poll<Result>(attempt: () => Promise<Result | undefined>, waitMs: number, signal?: AbortSignal) {
  for (;;) {
    const result = await attempt();
    if (result) return result;
    await setTimeout(waitMs * (0.5 + Math.random()), undefined, { signal });
  }
}
