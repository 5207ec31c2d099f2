import { setTimeout as sleep } from "node:timers/promises";
import { fetch } from "undici";
import { faultError, HeldoutError, inputError } from "../../runtime/errors.ts";
import { type Environment, isLoopback } from "../../runtime/model/endpoint.ts";
import { retrySeconds } from "../../runtime/model/failure.ts";
import { dispatcherFor, rootCause } from "../../runtime/model/transport.ts";
import type { DownloadEvent } from "../events.ts";
import { secretsIn } from "./addresses.ts";
import { isWebPage, REPEAT_REMEDY, refusalError } from "./failures.ts";
import type { Credential, ErrorReply, Http, HttpRequest, Remote } from "./source.ts";

const MOST_REDIRECTS = 10;
/** Hugging Face counts requests in windows of five minutes. A longer wait is the user's to choose. */
const LONGEST_WAIT_SECONDS = 300;
const MESSAGE_LENGTH = 200;

export interface HttpSettings {
  env: Environment;
  localOnly?: boolean;
  /** Default: 3. */
  retries?: number;
  /** How long a server may send nothing. Default: 60. */
  silentSeconds?: number;
  signal?: AbortSignal;
  onEvent?: (event: DownloadEvent) => void;
}

/** Throws unless a request may go to `url`. `from` is the address that sent us there. */
export function checkDestination(url: URL, from: URL, localOnly = false): void {
  const isLocal = isLoopback(url.hostname);
  if (localOnly && !isLocal) {
    const message = `The dataset is on ${url.host}, and --local-only allows only this machine.`;
    throw inputError("remote-dataset", message, "Download it once without --local-only. It then comes from the cache.");
  }
  if (url.protocol !== "https:" && !(url.protocol === "http:" && isLocal)) {
    const message = `${url.protocol}//${url.host} is not https, so anyone on the way could change the data.`;
    throw inputError("insecure-url", message, "Use an https:// address, or download the file yourself and name it.");
  }
  if (url.username || url.password || (isLocal && !isLoopback(from.hostname))) {
    const message = `${from.host} points to ${isLocal ? "this machine" : "a URL with a password"}, which is not followed.`;
    throw inputError("unsafe-redirect", message, "If you trust it, download the file yourself and name it.");
  }
}

/** Hugging Face tells the wait in the RateLimit header. */
function withRetryAfter(given: Headers): Headers {
  const headers = new Headers(given);
  const reset = /;\s*r=0\s*;\s*t=(\d+)/.exec(headers.get("ratelimit") ?? "")?.[1];
  if (reset && !headers.has("retry-after")) headers.set("retry-after", reset);
  return headers;
}

/** Requests on behalf of one dataset, whose events call it `dataset`. */
export async function openHttp(
  remote: Remote,
  dataset: string,
  { env, localOnly, retries = 3, silentSeconds = 60, signal, onEvent }: HttpSettings,
): Promise<Http & AsyncDisposable> {
  let credential: Credential | undefined;
  const [near, far] = [dispatcherFor({ remote: false }, env), dispatcherFor({ remote: true }, env)];
  const timeouts = { headersTimeout: silentSeconds * 1000, bodyTimeout: silentSeconds * 1000 };
  const secrets = secretsIn(remote.endpoint);
  const shown = (text: string) =>
    secrets
      .filter(Boolean)
      .reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), text)
      .replace(/\s+/g, " ")
      .trim()
      .slice(0, MESSAGE_LENGTH);

  /**
   * Redirects are followed by hand, so that each address is checked, and so that the credential is never sent again
   * once one has left the endpoint.
   */
  async function follow({ url, json, secret }: HttpRequest): Promise<Response> {
    if (secret) secrets.push(secret);
    let [from, isHome] = [remote.endpoint, true];
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      checkDestination(url, from, localOnly);
      isHome &&= url.origin === remote.endpoint.origin;
      const agent = isLoopback(url.hostname) ? near : far;
      const reply = (await fetch(url, {
        ...(json && { method: "POST", body: JSON.stringify(json) }),
        headers: {
          "user-agent": "heldout",
          "accept-encoding": "identity",
          ...(json && { "content-type": "application/json" }),
          ...(isHome && credential && { authorization: credential.authorization }),
        },
        redirect: "manual",
        dispatcher: agent.compose((dispatch) => (options, handler) => dispatch({ ...options, ...timeouts }, handler)),
        signal,
      })) as Response;
      const location = reply.status >= 300 && reply.status < 400 && reply.headers.get("location");
      const next = location && URL.parse(location, url.href);
      if (!next || secret) return reply;
      await reply.body?.cancel();
      [from, url, json] = [url, next, reply.status >= 307 ? json : undefined];
    }
    const remedy = "The site may want a login or cookies. Download the file in a browser and name it.";
    throw inputError("redirect-loop", `${from.host} redirects without end.`, remedy);
  }

  async function statusOf(reply: Response): Promise<number> {
    if (!remote.statusIn || reply.status !== 200 || !reply.headers.get("content-type")?.includes("json"))
      return reply.status;
    return remote.statusIn(await reply.clone().json()) ?? reply.status;
  }

  async function refusalIn(reply: Response, status: number): Promise<ErrorReply> {
    const reader = reply.body?.getReader();
    const start = new TextDecoder().decode((await reader?.read())?.value);
    await reader?.cancel();
    const words = /"(?:message|error)"\s*:\s*"((?:[^"\\]|\\.)*)"/.exec(start)?.[1] ?? (isWebPage(start) ? "" : start);
    const message = shown(reply.headers.get("x-error-message") ?? words);
    return { status, headers: withRetryAfter(reply.headers), message };
  }

  function errorFor(refusal: ErrorReply, { origin, host }: URL): HeldoutError {
    const own = origin === remote.endpoint.origin ? remote.explain?.(refusal, credential) : undefined;
    return own ?? refusalError(refusal, dataset, host);
  }

  const http: Http & AsyncDisposable = {
    async send(request, read) {
      for (let retry = 1; ; retry++) {
        let [refusal, failure]: [ErrorReply?, HeldoutError?] = [];
        try {
          const reply = await follow(request);
          const status = await statusOf(reply);
          if (status === 200) return await read(reply);
          refusal = await refusalIn(reply, status);
          failure = errorFor(refusal, new URL(reply.url));
        } catch (error) {
          signal?.throwIfAborted();
          // fetch wraps network errors, so a bare system error must come from writing to the disk.
          if (error instanceof HeldoutError || (error instanceof Error && "syscall" in error)) throw error;
          const message = `Cannot download ${dataset} from ${request.url.host}: ${shown(rootCause(error))}.`;
          failure = faultError("download-failed", message, `Check the network and HTTPS_PROXY. ${REPEAT_REMEDY}`);
        }
        const isLong = Number(refusal?.headers.get("retry-after")) > LONGEST_WAIT_SECONDS;
        if (failure.kind !== "fault" || retry > retries || isLong) throw failure;
        const waitSeconds = retrySeconds(refusal ?? failure, retry);
        onEvent?.({ type: "download-retry", dataset, reason: failure.message, retry, waitSeconds });
        await sleep(waitSeconds * 1000, undefined, { signal });
      }
    },
    [Symbol.asyncDispose]: async () => void (await Promise.all([near.destroy(), far.destroy()])),
  };
  credential = await remote.credential?.(http).catch(async (error) => {
    await http[Symbol.asyncDispose]();
    throw error;
  });
  secrets.push(...(credential?.secrets ?? []));
  return http;
}
