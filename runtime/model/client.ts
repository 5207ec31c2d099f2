import { sharedInputError } from "../errors.ts";
import { requireRoom } from "../files.ts";
import { type CallerOptions, openCaller } from "./caller.ts";
import { type Environment, resolveEndpoint } from "./endpoint.ts";
import { type JournalEntry, readEntry, writeEntry } from "./journal.ts";
import { promptText } from "./request.ts";
import { checkSpec } from "./spec.ts";
import type { Transport } from "./transport.ts";
import type { ChatCall, ChatReply, ModelClient, ModelSpec } from "./types.ts";
import { estimateTokens } from "./usage.ts";

export type { ModelSpec };

/** Shorter prompts fit any context, and their counts are mostly the chat template's. */
const LEAST_TRUNCATED_TOKENS = 2048;

/** Tokenizers rarely fall this far below our estimate on ordinary text. */
const LEAST_SHARE_READ = 0.7;

/** Free disk space required before a call, because a reply that cannot be journalled would be paid for twice. */
const ENTRY_BYTES = 2 ** 18;

interface ConnectOptions extends CallerOptions {
  /** Refuse any host but loopback. */
  localOnly?: boolean;
  env?: Environment;
}

/** Checks a model's settings at once. Nothing is loaded or sent before the first call that the journal lacks. */
export function connectModel(settings: ModelSpec, options: ConnectOptions = {}): ModelClient {
  const { budget, onEvent, env = process.env } = options;
  const spec = checkSpec(settings);
  const endpoint = resolveEndpoint(spec, env, options.localOnly);
  const { remote, url } = endpoint;
  const model = spec.model;
  const needsCost = budget?.maxCostUsd !== undefined;
  const unpriced = () =>
    sharedInputError(
      "unknown-prices",
      `--max-cost cannot be kept, because the prices of ${model} are unknown.`,
      "Give the model's prices, or cap the run with --max-tokens.",
    );
  if (needsCost && !endpoint.prices && !endpoint.reportsCost) throw unpriced();

  let transport: Promise<Transport> | undefined;
  let warned = false;

  async function announceAndOpen(): Promise<Transport> {
    onEvent?.({ type: "announce", model, host: url.host, servedAs: endpoint.name, remote });
    const { openTransport } = await import("./transport.ts");
    return openTransport(endpoint, spec, env);
  }

  const send: Transport = async (body, signal) => {
    transport ??= announceAndOpen();
    return (await transport)(body, signal);
  };
  const ask = openCaller(spec, endpoint, send, options);

  /** Ollama drops the start of a prompt that overflows its context, and says nothing. */
  function warnIfTruncated(prompt: string, { usage }: ChatReply): void {
    const sent = estimateTokens(prompt);
    if (warned || usage.calls === 0 || sent < LEAST_TRUNCATED_TOKENS || usage.inputTokens > sent * LEAST_SHARE_READ)
      return;
    warned = true;
    const message = `${url.host} seems to have cut a prompt of about ${sent} tokens to ${usage.inputTokens}. Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH).`;
    onEvent?.({ type: "model-warning", model, code: "prompt-truncated", message });
  }

  async function record(folder: string, call: ChatCall): Promise<JournalEntry> {
    await requireRoom(folder, ENTRY_BYTES);
    const answered = await ask(call).catch((error) => {
      // Timers and waits reject with an error of their own, which would hide the caller's reason.
      call.signal?.throwIfAborted();
      throw error;
    });
    const { request, reply } = answered;
    const entry = { format: 1 as const, key: call.key, model, host: url.host, ...answered };
    await writeEntry(folder, entry);
    if (needsCost && reply.usage.costUsd === null) throw unpriced();
    warnIfTruncated(promptText(request), reply);
    return entry;
  }

  return {
    id: model,
    host: url.host,
    remote,
    offersWebSearch: endpoint.webSearch !== undefined,
    journalled: (folder) => ({
      id: model,
      async complete(call) {
        call.signal?.throwIfAborted();
        const stored = await readEntry(folder, call.key);
        const { key, reply, seconds } = stored ?? (await record(folder, call));
        const { finish, usage } = reply;
        onEvent?.({ type: "model-reply", model, key, finish, usage, seconds, replayed: stored !== undefined });
        return reply;
      },
    }),
  };
}
