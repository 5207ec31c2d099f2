import { EventEmitter, once } from "node:events";
import { appendFileSync, createReadStream, existsSync, statSync, truncateSync } from "node:fs";
import { mkdir, truncate } from "node:fs/promises";
import { dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { z } from "zod";
import { sharedInputError } from "../errors.ts";
import type { Usage } from "./types.ts";
import { addUsage, NO_USAGE, usageSchema } from "./usage.ts";

const entrySchema = usageSchema.extend({
  format: z.literal(1),
  model: z.string(),
  /** Names a request in flight. The entry is the most that it can use, and stands until another `settles` it. */
  reserves: z.string().optional(),
  settles: z.string().optional(),
});
type Entry = z.infer<typeof entrySchema>;

/** What the entries of a ledger add up to. */
export class Books {
  spent = NO_USAGE;
  /** Leaves out the calls whose cost is unknown. */
  knownCostUsd = 0;
  readonly held = new Map<string, Entry>();

  enter(entry: Entry): void {
    if (entry.settles) this.held.delete(entry.settles);
    if (entry.reserves) {
      this.held.set(entry.reserves, entry);
    } else {
      this.spent = addUsage(this.spent, entry);
      this.knownCostUsd += entry.costUsd ?? 0;
    }
  }
}

export interface Ledger {
  books: Books;
  /**
   * Keeps room for one request. `grant` sees the books up to date, and returns the most that the request may use, or
   * nothing to wait for those in flight.
   */
  hold(model: string, grant: () => Usage | undefined, signal?: AbortSignal): Promise<Hold>;
}

interface Hold {
  most: Usage;
  settle(usage: Usage): Promise<void>;
}

/** Counts a request that nobody will settle as having used all that it could. */
export function settledInFull({ reserves, ...entry }: Entry): Entry {
  return { ...entry, settles: reserves };
}

/** A ledger that only this process writes, so that requests in flight need no entry in the file. */
export async function openOwnLedger(path: string): Promise<Ledger> {
  const books = new Books();
  await entryReader(path, books)();
  for (const entry of books.held.values()) books.enter(settledInFull(entry));
  const settlements = new EventEmitter().setMaxListeners(0);
  let requests = 0;

  async function hold(model: string, grant: () => Usage | undefined, signal?: AbortSignal): Promise<Hold> {
    let most = grant();
    for (; !most; most = grant()) await once(settlements, "settled", { signal });
    const id = String(++requests);
    books.enter({ format: 1, model, ...most, reserves: id });
    return {
      most,
      async settle(usage) {
        books.enter({ format: 1, model, ...usage, settles: id });
        settlements.emit("settled");
        if (usage.calls > 0) await appendEntry(path, { format: 1, model, ...usage });
      },
    };
  }
  return { books, hold };
}

export async function appendEntry(path: string, entry: Entry): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  // A full disk may take half a line. That is undone before any other call of this process can append to it.
  const bytes = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  try {
    appendFileSync(path, `${JSON.stringify(entry)}\n`);
  } catch (error) {
    if (existsSync(path)) truncateSync(path, bytes);
    throw error;
  }
}

/** Returns a function that enters the lines added since its last call. Nobody may be writing meanwhile. */
export function entryReader(path: string, books: Books): () => Promise<void> {
  let [bytesRead, linesRead] = [0, 0];
  return async () => {
    if (!existsSync(path)) return;
    const bytes = await buffer(createReadStream(path, { start: bytesRead }));
    const whole = bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
    const lines = whole.toString().split("\n").slice(0, -1);
    for (const entry of lines.map((line, index) => parseEntry(line, linesRead + index + 1, path))) books.enter(entry);
    bytesRead += whole.length;
    linesRead += lines.length;
    // A killed writer can leave half a line, which would spoil the next one appended.
    if (whole.length < bytes.length) await truncate(path, bytesRead);
  };
}

function parseEntry(line: string, number: number, path: string): Entry {
  try {
    return entrySchema.parse(JSON.parse(line));
  } catch (error) {
    const remedy = "Mend or remove the line. If a later heldout wrote it, upgrade.";
    throw sharedInputError("invalid-ledger", `Line ${number} of ${path} is not a record of spending.`, remedy, error);
  }
}
