import { describe, inject, test } from "vitest";
import { openExecutor } from "../../runtime/sandbox/executor.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";

let shared: Executor | undefined;

/** One executor for all the files that a worker runs. Its Python ends with the worker. */
export function sharedExecutor(): Executor {
  shared ??= openExecutor({ workers: 2 });
  return shared;
}

const skip = !inject("hasSandbox") && process.env.CI !== "true";
const titled = (name: string) => (skip ? `${name} (needs bubblewrap)` : name);

/** For tests that run untrusted code. They are skipped where there is no sandbox, except in CI, where they fail. */
export const needsSandbox = {
  describe(name: string, body: () => void): void {
    describe.skipIf(skip)(titled(name), body);
  },
  test(name: string, body: () => void | Promise<void>, timeoutMs?: number): void {
    test.skipIf(skip)(titled(name), body, timeoutMs);
  },
};
