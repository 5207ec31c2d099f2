// Reserves 100 of a shared cap of 2000 tokens, says so, and once its input ends spends until the cap stops it.
import { text } from "node:stream/consumers";
import { HeldoutError } from "../../runtime/errors.ts";
import { openBudget } from "../../runtime/model/budget.ts";

const budget = await openBudget({ ledger: process.argv[2] ?? "", maxTokens: 2000 });
const claim = { model: "small", inputTokens: 20, outputTokens: 80 };
let reservation = await budget.reserve(claim);
process.stdout.write("holding\n");
await text(process.stdin);
try {
  for (;;) {
    process.stdout.write("call\n");
    await reservation.settle({ calls: 1, inputTokens: 20, outputTokens: reservation.outputTokens, costUsd: null });
    reservation = await budget.reserve(claim);
  }
} catch (error) {
  if (!(error instanceof HeldoutError) || error.kind !== "budget") throw error;
}
