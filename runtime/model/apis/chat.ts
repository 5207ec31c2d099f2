// Chat completions, for every compatible server. Their replies are read leniently, since servers leave out, null or
// retype nearly every field.
import { Stream } from "openai/core/streaming";
import { z } from "zod";
import type { Answer } from "../reply.ts";
import { chatBody } from "./chat-body.ts";
import { openAiApi } from "./openai.ts";

const text = z.string().catch("");
const amount = z.number().nonnegative().max(Number.MAX_SAFE_INTEGER).optional().catch(undefined);
const optional = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).optional().catch(undefined);
const fields = z.record(z.string(), z.unknown());

const toolCallSchema = z.object({
  index: amount,
  id: text,
  function: optional({ name: text, arguments: z.unknown().optional() }),
  /** Gemini's thought signature. */
  extra_content: fields.optional().catch(undefined),
});

const messageSchema = optional({
  content: z.union([z.string(), z.array(z.object({ text }))]).catch(""),
  refusal: text,
  reasoning: text,
  reasoning_content: text,
  /** OpenRouter's form of the makers' signed reasoning. */
  reasoning_details: z.array(fields).catch([]),
  tool_calls: z.array(toolCallSchema).catch([]),
  annotations: z.array(z.object({ url_citation: optional({ url: text }) })).catch([]),
});

const usageSchema = optional({
  prompt_tokens: amount,
  completion_tokens: amount,
  total_tokens: amount,
  prompt_tokens_details: optional({ cached_tokens: amount, cache_write_tokens: amount }),
  prompt_cache_hit_tokens: amount,
  cost: amount,
  is_byok: z.boolean().catch(false),
  cost_details: optional({ upstream_inference_cost: amount }),
});

const error = z.unknown().optional();
const choiceSchema = z.object({ finish_reason: text, message: messageSchema, delta: messageSchema, error });

/** A whole completion, or one chunk of a stream. */
const pieceSchema = z.object({
  model: text,
  system_fingerprint: text,
  choices: z.array(choiceSchema).catch([]),
  usage: usageSchema,
  error,
});

export const api = openAiApi(async (client, request, { signal }, answer) => {
  const body = chatBody(request, request.cacheMarks);
  let response = await client.post("/chat/completions", { body, signal }).asResponse();
  const add = pieceReader(answer);
  if (!response.headers.get("content-type")?.includes("event-stream")) {
    // Some servers ignore `stream`, and some stream under another content type.
    const whole = await response.text();
    if (!/^\s*(data|event)?:/.test(whole)) return add(JSON.parse(whole), true);
    response = new Response(whole);
  }
  for await (const chunk of Stream.fromSSEResponse(response, new AbortController(), client)) add(chunk, false);
});

/** Returns a function that adds a completion, or the next chunk of one, to the answer. */
export function pieceReader(answer: Answer): (piece: unknown, whole: boolean) => void {
  const details: Record<string, unknown>[] = [];
  const calls: { index?: number; call: Answer["toolCalls"][number]; extra: Record<string, unknown> }[] = [];
  let refused = false;

  function addCall({ index, id, function: called, extra_content }: z.infer<typeof toolCallSchema>, whole: boolean) {
    // Gemini numbers every call 0, so a new id also starts a new call.
    let open = whole ? undefined : calls.findLast((earlier) => earlier.index === index);
    if (!open || (id && open.call.id && id !== open.call.id)) {
      open = { index, call: { id, name: "", arguments: "" }, extra: {} };
      calls.push(open);
      answer.toolCalls.push(open.call);
    }
    const given = called?.arguments ?? (whole ? {} : "");
    open.call.name ||= called?.name ?? "";
    open.call.arguments += typeof given === "string" ? given : JSON.stringify(given);
    if (extra_content) open.extra.extra_content = extra_content;
  }

  return (piece, whole) => {
    const { choices, model, system_fingerprint, usage, error } = pieceSchema.parse(piece);
    const [choice] = choices;
    answer.error ||= error || choice?.error || undefined;
    answer.servedModel ||= model;
    answer.fingerprint ||= system_fingerprint;
    if (usage) addCounts(answer, usage);
    const message = whole ? choice?.message : choice?.delta;
    if (message) {
      const { content, refusal } = message;
      answer.text += (typeof content === "string" ? content : content.map((part) => part.text).join("")) || refusal;
      answer.reasoning += message.reasoning_content || message.reasoning;
      answer.citations.push(...message.annotations.map(({ url_citation }) => url_citation?.url ?? ""));
      refused ||= refusal !== "";
      for (const call of message.tool_calls) addCall(call, whole);
      for (const detail of message.reasoning_details) addDetail(details, detail, whole);
      if (details.length > 0 || calls.some(({ extra }) => extra.extra_content)) {
        const ofMessage = details.length > 0 ? { reasoning_details: details } : {};
        answer.native = { api: "chat", parts: [ofMessage, ...calls.map(({ extra }) => extra)] };
      }
    }
    // A body that parses is known to be whole. A stream is only if it says so.
    const reason = choice?.finish_reason || (whole && choice ? "stop" : "");
    if (reason && (answer.stopReason ?? "stop") === "stop") answer.stopReason = refused ? "refusal" : reason;
  };
}

/** A stream sends a block of reasoning in pieces, and its signature last. */
function addDetail(details: Record<string, unknown>[], detail: Record<string, unknown>, whole: boolean): void {
  const last = details.at(-1);
  if (
    whole ||
    !last ||
    last.signature ||
    "data" in detail ||
    last.type !== detail.type ||
    last.index !== detail.index
  ) {
    details.push(detail);
    return;
  }
  for (const [name, value] of Object.entries(detail)) {
    last[name] = name === "text" || name === "summary" ? `${last[name] ?? ""}${value ?? ""}` : value || last[name];
  }
}

function addCounts(answer: Answer, usage: NonNullable<z.infer<typeof usageSchema>>): void {
  const { prompt_tokens: input = 0, prompt_tokens_details: cache, cost, is_byok } = usage;
  const cacheRead = cache?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0;
  // Some servers count reasoning in the total only.
  const output = Math.max(usage.completion_tokens ?? 0, input ? (usage.total_tokens ?? 0) - input : 0);
  // Some gateways count only the input that was not cached.
  const allInput = cacheRead > input ? cacheRead + input : input;
  answer.counts = { input: allInput, output, cacheRead, cacheWrite: cache?.cache_write_tokens };
  // With the user's own key, OpenRouter's cost is only its fee. Without one, the upstream cost is already part of it.
  const upstream = is_byok ? usage.cost_details?.upstream_inference_cost : undefined;
  answer.reportedUsd = upstream ? (cost ?? 0) + upstream : cost;
  answer.billedApart = is_byok && !upstream;
}
