import { z } from "zod";
import type { Prices, Usage } from "./types.ts";

export const usageSchema = z.object({
  calls: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedTokens: z.number().optional(),
  costUsd: z.number().nullable(),
  estimated: z.boolean().optional(),
}) satisfies z.ZodType<Usage>;

export const NO_USAGE: Usage = Object.freeze({ calls: 0, inputTokens: 0, outputTokens: 0, costUsd: 0 });

/** One unknown cost makes the sum unknown. */
export function addUsage(a: Usage, b: Usage): Usage {
  const cachedTokens = (a.cachedTokens ?? 0) + (b.cachedTokens ?? 0);
  return {
    calls: a.calls + b.calls,
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    ...(cachedTokens > 0 && { cachedTokens }),
    costUsd: a.costUsd === null || b.costUsd === null ? null : a.costUsd + b.costUsd,
    ...((a.estimated || b.estimated) && { estimated: true }),
  };
}

export function costOf(prices: Prices, inputTokens: number, outputTokens: number): number {
  return (inputTokens * prices.inputUsdPerMillion + outputTokens * prices.outputUsdPerMillion) / 1e6;
}

/** A typical count for English and code. */
export function estimateTokens(text: string): number {
  return Math.ceil(text.length / 4);
}

/** A count that tokenizers rarely exceed: a token for every three letters, and for every digit, mark and line. */
export function generousTokens(text: string): number {
  return text.match(/[A-Za-z]{1,3}| {2,}|[^ ]/g)?.length ?? 0;
}
