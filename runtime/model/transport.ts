import OpenAI from "openai";
import { Agent, EnvHttpProxyAgent, fetch } from "undici";
import { z } from "zod";
import { messageOf } from "../errors.ts";
import type { RequestBody } from "./dialect.ts";
import type { Endpoint, Environment } from "./endpoint.ts";
import type { Failure } from "./failure.ts";
import { type Completion, completionSchema } from "./reply.ts";
import type { ModelSpec } from "./types.ts";

const DEFAULT_TIMEOUT_SECONDS = 3600;
const MAX_MESSAGE_LENGTH = 600;

type Exchange = { ok: true; completion: Completion } | { ok: false; failure: Failure };

/** Sends one request, once. It throws only if the signal aborts. */
export type Transport = (body: RequestBody, signal?: AbortSignal) => Promise<Exchange>;

const detailsSchema = z.object({
  message: z.string(),
  code: z.unknown().optional(),
  param: z.unknown().optional(),
  /** OpenRouter passes on the upstream provider's words here. */
  metadata: z.object({ raw: z.string() }).optional().catch(undefined),
});
const errorSchema = z.preprocess(
  (error) => (error && typeof error === "string" ? { message: error } : error),
  detailsSchema,
);
const carrierSchema = z.object({ error: errorSchema });
const hiddenErrorSchema = z.union([
  carrierSchema,
  z.object({ choices: z.tuple([carrierSchema]) }).transform(({ choices }) => choices[0]),
]);

export function openTransport(endpoint: Endpoint, spec: ModelSpec, env: Environment): Transport {
  const { url, key } = endpoint;
  const timeoutMs = Math.ceil((spec.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000);
  const dispatcher = dispatcherFor(endpoint, env);
  const headers = new Headers({ "content-type": "application/json", accept: "application/json" });
  if (key) headers.set("authorization", `Bearer ${key.value}`);
  for (const [name, value] of Object.entries(spec.headers ?? {})) headers.set(name, value);

  const client = new OpenAI({
    baseURL: url.origin + url.pathname,
    defaultQuery: Object.fromEntries(url.searchParams),
    apiKey: "set-in-fetch",
    maxRetries: 0,
    timeout: timeoutMs,
    logLevel: "off",
    // The SDK would add headers from OPENAI_* variables, which are not meant for other hosts, so ours replace them all.
    fetch: (address, init) =>
      fetch(String(address), {
        method: "POST",
        body: String(init?.body),
        signal: init?.signal,
        headers: [...headers],
        redirect: "manual",
        dispatcher,
      }) as Promise<Response>,
  });

  function failed(failure: Failure): Exchange {
    // Servers quote the key that they refuse.
    const secrets = [key?.value ?? "", ...Object.values(spec.headers ?? {})].filter(({ length }) => length >= 8);
    const message = secrets.reduce((text, secret) => text.replaceAll(secret, "[hidden]"), failure.message);
    return { ok: false, failure: { ...failure, message: message.slice(0, MAX_MESSAGE_LENGTH) } };
  }

  return async (body, signal) => {
    const deadline = AbortSignal.timeout(timeoutMs);
    try {
      const options = { body, signal: AbortSignal.any(signal ? [signal, deadline] : [deadline]) };
      const response = await client.post("/chat/completions", options).asResponse();
      const answer: unknown = await response.json();
      const hidden = hiddenErrorSchema.safeParse(answer).data?.error;
      if (!hidden) return { ok: true, completion: completionSchema.parse(answer) };
      const status = Number(hidden.code);
      return failed({ status: status >= 400 && status < 600 ? status : 502, message: describeError(hidden) });
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof SyntaxError || error instanceof z.ZodError) {
        return failed({ message: `the answer from ${url.pathname}/chat/completions is not a chat completion` });
      }
      if (deadline.aborted) return failed({ message: `no reply within ${timeoutMs / 1000} s` });
      if (!(error instanceof OpenAI.APIError) || error.status === undefined)
        return failed({ message: rootCause(error) });
      const detail = errorSchema.safeParse(error.error).data;
      const message = detail ? describeError(detail) : error.message.replace(/^\d+ /, "");
      return failed({ status: error.status, message, headers: error.headers });
    }
  };
}

export function dispatcherFor(
  { remote }: Pick<Endpoint, "remote">,
  env: Environment,
  limits: Pick<Agent.Options, "maxResponseSize"> = {},
): Agent | EnvHttpProxyAgent {
  // By default a request is dropped after five silent minutes, which a local model on a CPU can exceed.
  const patient = { headersTimeout: 0, bodyTimeout: 0, ...limits };
  if (!remote) return new Agent(patient);
  return new EnvHttpProxyAgent({
    ...patient,
    httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? "",
    httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? "",
    noProxy: env.no_proxy ?? env.NO_PROXY ?? "",
  });
}

function describeError({ message, code, param, metadata }: z.infer<typeof errorSchema>): string {
  const tags = [code, param, metadata?.raw].filter((tag) => typeof tag === "string" && tag !== "");
  return tags.length === 0 ? message : `${message} (${tags.join(", ")})`;
}

export function rootCause(error: unknown): string {
  if (error instanceof AggregateError) return rootCause(error.errors[0]);
  return error instanceof Error && error.cause ? rootCause(error.cause) : messageOf(error);
}
