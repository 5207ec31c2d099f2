import { once } from "node:events";
import { copyFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { openBudget } from "../../runtime/model/budget.ts";
import { shareLedger } from "../../runtime/model/shared-ledger.ts";
import { tempFolder } from "../support/folders.ts";

const EARLIER = { format: 1, model: "small", calls: 1, inputTokens: 100, outputTokens: 200, costUsd: null };

async function sharedLedger(): Promise<string> {
  const ledger = join(await tempFolder(), "ledger.jsonl");
  await writeFile(ledger, `${JSON.stringify(EARLIER)}\n{"format":1,"mod`);
  await shareLedger(ledger);
  return ledger;
}

async function startSpender(ledger: string) {
  const child = execa(process.execPath, [join(import.meta.dirname, "ledger-spender.ts"), ledger], { reject: false });
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data");
  return { child };
}

test("processes share one cap, and what a killed one had reserved is spent", async () => {
  const ledger = await sharedLedger();
  const [doomed, ...survivors] = await Promise.all([startSpender(ledger), startSpender(ledger), startSpender(ledger)]);
  doomed.child.kill("SIGKILL");
  await doomed.child;
  for (const { child } of survivors) child.stdin.end();
  const ended = await Promise.all(survivors.map(({ child }) => child));

  expect(ended).toMatchObject([{ exitCode: 0 }, { exitCode: 0 }]);
  expect(ended.flatMap(({ stdout }) => stdout.match(/call/g))).toHaveLength((2000 - 300 - 100) / 100);
  const spent = { calls: 18, inputTokens: 440, outputTokens: 1560, costUsd: null, estimated: true };
  expect((await openBudget({ ledger })).spent()).toEqual(spent);
});

test("a live reservation is waited for, and counts as spent in a copy of the ledger", async () => {
  const ledger = await sharedLedger();
  const claim = { model: "small", inputTokens: 100, outputTokens: 500 };
  const first = await (await openBudget({ ledger, maxTokens: 1000 })).reserve(claim);
  const rival = await openBudget({ ledger, maxTokens: 1000 });
  await expect(rival.reserve(claim, AbortSignal.timeout(50))).rejects.toMatchObject({ name: "AbortError" });
  await copyFile(ledger, `${ledger}.copy`);
  expect((await openBudget({ ledger: `${ledger}.copy` })).spent()).toMatchObject({ outputTokens: 700 });

  const waiting = rival.reserve(claim);
  await first.settle({ calls: 1, inputTokens: 100, outputTokens: 50, costUsd: null });
  expect((await waiting).outputTokens).toBe(1000 - 300 - 150 - 100);
});
