import { z } from "zod";
import { faultError, sharedInputError } from "../errors.ts";
import { isLoopback } from "./endpoint.ts";

const TIMEOUT_SECONDS = 30;
const MOST_BYTES = 5_000_000;

const text = z.string().catch("");
const answerSchema = z.object({ results: z.array(z.object({ url: text, title: text, content: text })) });

/** What a search engine says of a page. The page itself is never fetched. */
export type SearchResult = z.infer<typeof answerSchema>["results"][number];

/** The search endpoint of a SearXNG server, given with or without its `/search`. */
export function searchAddress(address: string, localOnly = false): URL {
  const url = URL.parse(address);
  if (url?.username || url?.password) {
    throw sharedInputError(
      "bad-search-url",
      `The URL for ${url.host} holds a password.`,
      "Use a server that needs none.",
    );
  }
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw sharedInputError(
      "bad-search-url",
      `"${address}" is not an HTTP URL.`,
      "Write it like http://127.0.0.1:8888.",
    );
  }
  if (localOnly && !isLoopback(url.hostname)) {
    throw sharedInputError(
      "remote-search",
      `The search service is at ${url.host}, and --local-only allows only this machine.`,
      "Drop --search-url to use the knowledge base, or drop --local-only.",
    );
  }
  url.pathname = url.pathname.replace(/(\/search)?\/*$/, "/search");
  return url;
}

/** Sends one query to SearXNG's JSON API. An outage throws, so that a run never changes its source unnoticed. */
export async function searchService(address: URL, query: string, signal?: AbortSignal): Promise<SearchResult[]> {
  const url = new URL(address);
  url.searchParams.set("q", query);
  url.searchParams.set("format", "json");
  const { status, body } = await get(url, signal);
  if (status === 429 || status >= 500) throw unavailable(url, `HTTP ${status}`);
  const results = status === 200 ? parseResults(body) : undefined;
  if (results) return results;
  throw sharedInputError(
    "search-refused",
    `${url.origin}${url.pathname} answered HTTP ${status}, without search results in JSON.`,
    "Give --search-url the address of a SearXNG server that has json under search.formats in its settings.yml.",
  );
}

async function get(url: URL, signal: AbortSignal | undefined): Promise<{ status: number; body: string }> {
  const [{ fetch }, { dispatcherFor, rootCause }] = await Promise.all([import("undici"), import("./transport.ts")]);
  const dispatcher = dispatcherFor({ remote: !isLoopback(url.hostname) }, process.env, { maxResponseSize: MOST_BYTES });
  const deadline = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    const signals = signal ? [signal, deadline] : [deadline];
    const response = await fetch(url, { dispatcher, redirect: "manual", signal: AbortSignal.any(signals) });
    return { status: response.status, body: await response.text() };
  } catch (error) {
    signal?.throwIfAborted();
    throw unavailable(url, rootCause(error));
  } finally {
    await dispatcher.destroy();
  }
}

function parseResults(body: string): SearchResult[] | undefined {
  try {
    return answerSchema.parse(JSON.parse(body)).results;
  } catch {
    return undefined;
  }
}

function unavailable(url: URL, reason: string) {
  return faultError(
    "search-unavailable",
    `The search service at ${url.host} gave no results: ${reason}`,
    "Repeat the command to continue, or drop --search-url to do without it.",
  );
}
