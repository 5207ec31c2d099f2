import { once } from "node:events";
import { copyFile, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { openBudget } from "../../runtime/model/budget.ts";
import { tempFolder } from "../support/folders.ts";

const EARLIER = { format: 1, model: "small", calls: 1, inputTokens: 100, outputTokens: 200, costUsd: null };

async function sharedLedger(): Promise<string> {
  const ledger = join(await tempFolder(), "ledger.jsonl");
  await writeFile(ledger, `${JSON.stringify(EARLIER)}\n{"format":1,"mod`);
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

test("a call in flight at a kill counts against the cap, on one machine and from a new ledger", async () => {
  const ledger = join(await tempFolder(), "run", "ledger.jsonl");
  const { child } = await startSpender(ledger);
  child.kill("SIGKILL");
  await child;
  const budget = await openBudget({ ledger, maxTokens: 150 });
  expect(budget.spent()).toMatchObject({ calls: 1, inputTokens: 20, outputTokens: 80, estimated: true });
  const claim = { model: "small", inputTokens: 20, outputTokens: 80 };
  await expect(budget.reserve(claim)).rejects.toMatchObject({ code: "budget-reached" });
  const lines = (await readFile(ledger, "utf8")).trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).outputTokens)).toEqual([0, 80]);
});

test("the first release's reservations count, and so do the entries around zeros", async () => {
  const ledger = join(await tempFolder(), "ledger.jsonl");
  const [spent, reserved] = [JSON.stringify(EARLIER), JSON.stringify({ ...EARLIER, reserves: "a" })];
  await writeFile(ledger, `${reserved}\n{"for\0\0\0${spent}\n\0\0ll}\n${spent}\n\0\0\0`);
  for (const _opening of [1, 2]) expect((await openBudget({ ledger })).spent()).toMatchObject({ calls: 3 });
});
