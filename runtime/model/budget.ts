import { EventEmitter, once } from "node:events";
import { existsSync } from "node:fs";
import { appendFile, mkdir, readFile, truncate } from "node:fs/promises";
import { dirname } from "node:path";
import { z } from "zod";
import { HeldoutError, inputError } from "../errors.ts";
import type { Prices, Usage } from "./types.ts";
import { addUsage, costOf, NO_USAGE, usageSchema } from "./usage.ts";

/** With room for less than this, a call would only buy a cut-off reply. */
const LEAST_OUTPUT_TOKENS = 64;

const entrySchema = usageSchema.extend({ format: z.literal(1), model: z.string() });

interface Caps {
  maxCostUsd?: number;
  maxTokens?: number;
}

/** The most that a request can use. */
interface Claim {
  model: string;
  inputTokens: number;
  outputTokens: number;
  prices?: Prices;
}

/** Room that is kept for one request until it is settled. */
interface Reservation {
  /** Less than was claimed when the budget is nearly spent. */
  outputTokens: number;
  settle(usage: Usage): Promise<void>;
}

export interface Budget extends Readonly<Caps> {
  /** Everything in the ledger, earlier runs included. */
  spent(): Usage;
  /** Waits while requests in flight hold the room that this one needs. Throws once the budget is spent. */
  reserve(claim: Claim, signal?: AbortSignal): Promise<Reservation>;
  /** The error that ends a run at its cap. */
  reached(): HeldoutError;
}

/** Opens a ledger of spending. Raising a cap and reopening it continues a run. */
export async function openBudget({ ledger, maxCostUsd, maxTokens }: Caps & { ledger: string }): Promise<Budget> {
  for (const [flag, cap] of Object.entries({ "--max-cost": maxCostUsd, "--max-tokens": maxTokens })) {
    if (cap !== undefined && !(cap >= 0)) throw inputError("bad-cap", `${flag} is ${cap}.`, "Give zero or more.");
  }
  const held = new Set<Claim>();
  const settlements = new EventEmitter().setMaxListeners(0);
  let spent = NO_USAGE;
  let knownCostUsd = 0;

  function count(usage: Usage): void {
    spent = addUsage(spent, usage);
    knownCostUsd += usage.costUsd ?? 0;
  }

  /** How many output tokens the claim could have if every request in flight used all of its own. */
  function room(claim: Claim): number {
    const promised = [...held, { ...claim, outputTokens: 0 }];
    let tokens = (maxTokens ?? Infinity) - spent.inputTokens - spent.outputTokens;
    let usd = (maxCostUsd ?? Infinity) - knownCostUsd;
    for (const { inputTokens, outputTokens, prices } of promised) {
      tokens -= inputTokens + outputTokens;
      if (prices) usd -= costOf(prices, inputTokens, outputTokens);
    }
    if (maxCostUsd === undefined) return tokens;
    // A request whose price is told only afterwards could cost all that is left, so it goes alone.
    if (promised.some(({ prices }) => !prices)) return held.size === 0 && usd > 0 ? tokens : 0;
    const usdPerToken = claim.prices ? costOf(claim.prices, 0, 1) : 0;
    if (usd < 0) return 0;
    return usdPerToken === 0 ? tokens : Math.min(tokens, Math.floor(usd / usdPerToken));
  }

  function reached(): HeldoutError {
    const used = [
      maxTokens !== undefined && `${spent.inputTokens + spent.outputTokens} of ${maxTokens} tokens`,
      maxCostUsd !== undefined && `$${knownCostUsd.toFixed(4)} of $${maxCostUsd}`,
    ];
    return new HeldoutError(
      "budget",
      "budget-reached",
      `The budget has no room for another model call: ${used.filter(Boolean).join(" and ")} spent.`,
      "Finished work is kept. Repeat the command with a higher --max-cost or --max-tokens to continue.",
    );
  }

  async function reserve(claim: Claim, signal?: AbortSignal): Promise<Reservation> {
    while (held.size > 0 && room(claim) < claim.outputTokens) await once(settlements, "settled", { signal });
    const granted = { ...claim, outputTokens: Math.min(claim.outputTokens, room(claim)) };
    if (granted.outputTokens < Math.min(claim.outputTokens, LEAST_OUTPUT_TOKENS)) throw reached();
    held.add(granted);
    return {
      outputTokens: granted.outputTokens,
      async settle(usage) {
        held.delete(granted);
        count(usage);
        settlements.emit("settled");
        if (usage.calls === 0) return;
        await mkdir(dirname(ledger), { recursive: true });
        await appendFile(ledger, `${JSON.stringify({ format: 1, model: claim.model, ...usage })}\n`);
      },
    };
  }

  (await readLedger(ledger)).forEach(count);
  return { maxCostUsd, maxTokens, spent: () => spent, reserve, reached };
}

async function readLedger(path: string): Promise<Usage[]> {
  if (!existsSync(path)) return [];
  const bytes = await readFile(path);
  // A killed writer can leave half a line, which would spoil the next one appended.
  const whole = bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
  const entries = whole
    .toString()
    .split("\n")
    .slice(0, -1)
    .map((line, index) => {
      try {
        return entrySchema.parse(JSON.parse(line));
      } catch (error) {
        const remedy = "Mend or remove the line. If a later heldout wrote it, upgrade.";
        throw inputError("invalid-ledger", `Line ${index + 1} of ${path} is not a record of spending.`, remedy, error);
      }
    });
  if (whole.length < bytes.length) await truncate(path, whole.length);
  return entries;
}
