import { addAbortListener } from "node:events";

/** Rejects as soon as the signal aborts. The work itself is not stopped. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(() => listener[Symbol.dispose]());
  });
}

/** Like `Promise.all`, but fails only once all have ended, so that none writes on after its folder or lock has gone. */
export async function allEnded<const Work extends readonly unknown[]>(work: Work) {
  await Promise.allSettled(work);
  return Promise.all(work);
}

/**
 * Works on a few items at once. After a failure no more start, and it is thrown once those under way have ended. Unlike
 * `p-limit` it holds nothing for an item that waits, so it suits a list of files of any length.
 */
export async function mapUntilFailure<Item, Result>(
  items: readonly Item[],
  atOnce: number,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const failures: unknown[] = [];
  const [waiting, results] = [items.entries(), new Array<Result>(items.length)];
  async function workInTurn(): Promise<void> {
    for (const [at, item] of waiting) {
      if (failures.length > 0) return;
      results[at] = await work(item);
    }
  }
  const workers = Array.from({ length: Math.min(atOnce, items.length) }, workInTurn);
  await Promise.all(workers.map((worker) => worker.catch((error: unknown) => failures.push(error))));
  if (failures.length > 0) throw failures[0];
  return results;
}
