// A server on loopback for all four APIs, with streams in the shapes that their makers' SDKs declare.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { ApiName } from "../../runtime/model/types.ts";

type Event = Record<string, unknown>;

/** Either a status with a body, or a stream. */
export interface WireReply {
  status?: number;
  body?: unknown;
  headers?: Record<string, string>;
  /** Text is sent as it is. */
  events?: (Event | string)[];
  /** After the events the connection is closed properly, unless it is reset or left open. */
  end?: "reset" | "hang";
}

export interface WireRequest {
  path: string;
  headers: IncomingHttpHeaders;
  // biome-ignore lint/suspicious/noExplicitAny: tests reach into the bodies of four APIs
  body: any;
}

export type WireScript = WireReply[] | ((request: WireRequest) => WireReply | undefined);

export async function startProviderServer(script: WireScript) {
  const requests: WireRequest[] = [];
  const server = createServer(async (incoming, response) => {
    const request = { path: incoming.url ?? "", headers: incoming.headers, body: await json(incoming) };
    const count = requests.push(request);
    const scripted = Array.isArray(script) ? script[count - 1] : script(request);
    const { status = 200, body, headers, events, end } = scripted ?? errorReply(401, "The script has no more replies.");
    response.writeHead(status, { "content-type": events ? "text/event-stream" : "application/json", ...headers });
    const text = events ? events.map(framed).join("") : typeof body === "string" ? body : JSON.stringify(body ?? "");
    if (!end) response.end(text);
    else response.write(text, () => end === "reset" && response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

function framed(event: Event | string): string {
  if (typeof event === "string") return event;
  return `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
}

export function errorReply(status: number, message: string, fields: object = {}): WireReply {
  return { status, body: { error: { message, ...fields } } };
}

export interface Said {
  text?: string;
  /** Arguments of calls to the tool `sql`, which follow reasoning that is signed `SIGNATURE`. */
  calls?: object[];
  /** In the API's own word. */
  finish?: string;
  /** `cacheRead` and `cacheWrite` are part of `input`. */
  tokens?: { input: number; output: number; cacheRead?: number; cacheWrite?: number };
}

export const SIGNATURE = "c2lnbmVk";

const halves = (text: string) => [text.slice(0, text.length / 2), text.slice(text.length / 2)].filter(Boolean);

/** A whole reply as a stream. Its last event is the one that ends it. */
export function streamOf(api: ApiName, { text = "", calls = [], finish, tokens }: Said): { events: Event[] } {
  const counts = { input: 10, output: 5, cacheRead: 0, cacheWrite: 0, ...tokens };
  return { events: STREAMS[api]({ text, calls, finish, ...counts }) };
}

type Filled = Required<NonNullable<Said["tokens"]>> & { text: string; calls: object[]; finish?: string };

const STREAMS: Record<ApiName, (said: Filled) => Event[]> = {
  chat({ text, calls, finish = calls.length > 0 ? "tool_calls" : "stop", input, output, cacheRead }) {
    const chunk = (delta: object) => ({ choices: [{ index: 0, delta }] });
    const extra_content = { google: { thought_signature: SIGNATURE } };
    const usage = {
      prompt_tokens: input,
      completion_tokens: output,
      prompt_tokens_details: { cached_tokens: cacheRead },
    };
    return [
      ...halves(text).map((content) => chunk({ content })),
      ...calls.flatMap((values, index) => [
        chunk({ tool_calls: [{ index, id: `id${index}`, function: { name: "sql" }, extra_content }] }),
        ...halves(JSON.stringify(values)).map((part) =>
          chunk({ tool_calls: [{ index, function: { arguments: part } }] }),
        ),
      ]),
      { choices: [{ index: 0, delta: {}, finish_reason: finish }], usage },
    ];
  },

  responses({ text, calls, finish, input, output, cacheRead, cacheWrite }) {
    const items = [
      calls.length > 0 && { type: "reasoning", id: "rs_1", summary: [], encrypted_content: SIGNATURE },
      text && {
        type: "message",
        id: "msg_1",
        role: "assistant",
        content: [{ type: "output_text", text, annotations: [] }],
      },
      ...calls.map((values, index) => ({
        type: "function_call",
        call_id: `id${index}`,
        name: "sql",
        arguments: JSON.stringify(values),
      })),
    ].filter(Boolean);
    const input_tokens_details = { cached_tokens: cacheRead, cache_write_tokens: cacheWrite };
    const usage = { input_tokens: input, output_tokens: output, input_tokens_details };
    const status = finish ? "incomplete" : "completed";
    const response = {
      model: "served",
      status,
      output: items,
      usage,
      incomplete_details: finish && { reason: finish },
    };
    return [
      { type: "response.created", response: { status: "in_progress", output: [] } },
      ...halves(text).map((delta) => ({ type: "response.output_text.delta", delta })),
      ...items.map((item) => ({ type: "response.output_item.done", item })),
      { type: `response.${status}`, response },
    ];
  },

  messages({ text, calls, finish = calls.length > 0 ? "tool_use" : "end_turn", input, output, cacheRead, cacheWrite }) {
    const blocks: [object, object[]][] = calls.map((values, index) => [
      { type: "tool_use", id: `id${index}`, name: "sql", input: {} },
      halves(JSON.stringify(values)).map((partial_json) => ({ type: "input_json_delta", partial_json })),
    ]);
    if (text)
      blocks.unshift([{ type: "text", text: "" }, halves(text).map((part) => ({ type: "text_delta", text: part }))]);
    const thoughts = [
      { type: "thinking_delta", thinking: "Hm" },
      { type: "signature_delta", signature: SIGNATURE },
    ];
    if (calls.length > 0) blocks.unshift([{ type: "thinking", thinking: "", signature: "" }, thoughts]);
    const cache = { cache_read_input_tokens: cacheRead, cache_creation_input_tokens: cacheWrite };
    const usage = { input_tokens: input - cacheRead - cacheWrite, output_tokens: 1, ...cache };
    return [
      { type: "message_start", message: { id: "msg_1", role: "assistant", model: "served", content: [], usage } },
      ...blocks.flatMap(([content_block, deltas], index) => [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason: finish }, usage: { output_tokens: output } },
      { type: "message_stop" },
    ];
  },

  gemini({ text, calls, finish = "STOP", input, output, cacheRead }) {
    const parts = [
      ...halves(text).map((part) => ({ text: part })),
      // Of calls made together, only the first is signed.
      ...calls.map((args, index) => ({
        functionCall: { name: "sql", args },
        ...(index === 0 && { thoughtSignature: SIGNATURE }),
      })),
    ];
    const usageMetadata = {
      promptTokenCount: input,
      cachedContentTokenCount: cacheRead,
      candidatesTokenCount: 1,
      thoughtsTokenCount: output - 1,
    };
    return [
      ...parts.map((part) => ({ candidates: [{ content: { role: "model", parts: [part] } }] })),
      { candidates: [{ finishReason: finish }], usageMetadata, modelVersion: "served" },
    ];
  },
};
