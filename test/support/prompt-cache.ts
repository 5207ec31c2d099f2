import { Tiktoken } from "js-tiktoken/lite";
import ranks from "js-tiktoken/ranks/o200k_base";
import type { WireRequest } from "./provider-server.ts";

const tokenizer = new Tiktoken(ranks);

/** By OpenAI's tokenizer. */
export const tokensOf = (text = "") => tokenizer.encode(text).length;

/** Neither OpenAI nor Anthropic's Sonnet caches a shorter opening. */
const LEAST_CACHED_TOKENS = 1024;
const MOST_MARKS = 4;

/**
 * Counts a request of Responses or Messages as their caches do: a prompt is stored up to each of its marked blocks, and
 * the longest of those that was stored before is read. Nothing expires.
 */
export function promptCache() {
  const stored = new Set<string>();
  return ({ body }: WireRequest) => {
    const turns: { content: Record<string, unknown>[] }[] = body.input ?? [
      { content: body.system ?? [] },
      ...body.messages,
    ];
    let prompt = "";
    const marked: string[] = [];
    for (const block of turns.flatMap(({ content }) => content)) {
      prompt += block.text;
      if (block.cache_control || block.prompt_cache_breakpoint) marked.push(prompt);
    }
    if (marked.length > MOST_MARKS) throw new Error(`A request may have ${MOST_MARKS} marks.`);
    const cacheable = marked.filter((opening) => tokensOf(opening) >= LEAST_CACHED_TOKENS);
    const cacheRead = tokensOf(cacheable.findLast((opening) => stored.has(opening)));
    for (const opening of cacheable) stored.add(opening);
    return { input: tokensOf(prompt), cacheRead, cacheWrite: tokensOf(cacheable.at(-1)) - cacheRead };
  };
}
