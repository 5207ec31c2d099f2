import { createRequire } from "node:module";
import type * as PriceList from "@pydantic/genai-prices";
import type { Endpoint } from "./endpoint.ts";
import type { Prices } from "./types.ts";
import { costOf } from "./usage.ts";

const require = createRequire(import.meta.url);

/** What OpenAI and Anthropic charge for writing to their caches, as a multiple of the price of input. */
const CACHE_WRITE_FACTOR = 1.25;

/** What a request is billed for. The tokens read from a cache and written to it are part of `input`. */
export interface Counts {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  webSearches?: number;
}

/** The dollars that a request costs. */
export type Tariff = (counts: Counts) => number;

interface Listing {
  tariff: Tariff;
  contextTokens?: number;
  chargesCacheWrites: boolean;
}

type Listed = Pick<Endpoint, "listedAs" | "name">;

/** A model's entry in the price list, which is bundled and never fetched. */
export function listingOf({ listedAs: providerId, name }: Listed): Listing | undefined {
  if (providerId === undefined) return undefined;
  // The list takes a tenth of a second to load, which a command without a hosted model should not pay.
  const { calcPrice }: typeof PriceList = require("@pydantic/genai-prices");
  const entry = calcPrice({}, name, { providerId });
  if (!entry) return undefined;
  const tariff: Tariff = ({ input, output, cacheRead = 0, cacheWrite = 0, webSearches = 0 }) => {
    const cached = { cache_read_tokens: cacheRead, cache_write_tokens: cacheWrite };
    const usage = { input_tokens: input, output_tokens: output, ...cached, web_searches: webSearches };
    return (calcPrice(usage, name, { providerId }) ?? entry).total_price;
  };
  const chargesCacheWrites = "cache_write_mtok" in entry.model_price;
  return { tariff, contextTokens: entry.model.context_window, chargesCacheWrites };
}

/** The user's prices, or else the list's. Given no price for cached input, it gets the discount that the list shows. */
export function tariffOf(endpoint: Listed & Pick<Endpoint, "prices">): Tariff | undefined {
  const { prices } = endpoint;
  const listed = listingOf(endpoint)?.tariff;
  if (!prices) return listed;
  return ({ input, output, cacheRead = 0, cacheWrite = 0 }) => {
    const plain = listed?.({ input, output: 0 });
    const readShare = listed && plain ? listed({ input, output: 0, cacheRead: input }) / plain : 1;
    const readPrice = prices.cachedInputUsdPerMillion ?? prices.inputUsdPerMillion * readShare;
    const uncached = input - cacheRead + cacheWrite * (CACHE_WRITE_FACTOR - 1);
    return costOf(prices, uncached, output) + (cacheRead * readPrice) / 1e6;
  };
}

/** The prices of a request with this much input, since some models charge more for long prompts. */
export function pricesAt(tariff: Tariff, { input, cacheWrite }: Pick<Counts, "input" | "cacheWrite">): Prices {
  const prompt = { input: Math.max(input, 1), cacheWrite };
  const promptUsd = tariff({ ...prompt, output: 0 });
  return {
    inputUsdPerMillion: (promptUsd * 1e6) / prompt.input,
    outputUsdPerMillion: tariff({ ...prompt, output: 1e6 }) - promptUsd,
  };
}
