import type { z } from "zod";
import { parseStructured } from "./json-reply.ts";
import { jsonSchemaOf, plainSchemaOf } from "./json-schema.ts";
import type { ChatMessage, ChatModel, ChatReply, Usage } from "./types.ts";
import { addUsage, NO_USAGE } from "./usage.ts";

export { jsonSchemaOf, parseStructured };

const DEFAULT_ATTEMPTS = 3;

/** How much of a bad reply, and of what was wrong with it, goes into the request for a better one. */
const MAX_ECHO_LENGTH = 6000;

const LIMITS = {
  "cut-off": "The reply was cut off at the output limit, so it must be shorter.",
  filtered: "The provider's content filter stopped the reply.",
  "prompt-too-long": "The prompt does not fit the model's context.",
};

interface StructuredRequest<T> {
  node: string;
  role: string;
  messages: ChatMessage[];
  name: string;
  schema: z.ZodType<T>;
  /** What is wrong with a value that fits the schema, in words for the model. */
  check?: (value: T) => string | undefined | Promise<string | undefined>;
  maxAttempts?: number;
  signal?: AbortSignal;
}

type Outcome<T> = { ok: true; value: T } | { ok: false; reason: "malformed" | keyof typeof LIMITS; detail: string };

/** Asks for a value, and shows the model its mistake until the value is valid or the attempts are used. */
export async function askStructured<T>(
  model: ChatModel,
  request: StructuredRequest<T>,
): Promise<Outcome<T> & { usage: Usage }> {
  const { node, role, name, schema, signal, maxAttempts = DEFAULT_ATTEMPTS } = request;
  const replySchema = { name, schema: jsonSchemaOf(schema) };
  const instruction = `Reply with one JSON value and nothing else. It must fit this JSON Schema:\n${JSON.stringify(plainSchemaOf(schema))}`;
  const question: ChatMessage[] = [...request.messages, { role: "user", content: instruction }];
  let messages = question;
  let usage = NO_USAGE;
  for (let attempt = 0; ; attempt++) {
    const reply = await model.complete({ key: { node, role, attempt }, messages, replySchema, signal });
    usage = addUsage(usage, reply.usage);
    const outcome = await judge(reply, request);
    const mendable = !outcome.ok && (outcome.reason === "malformed" || outcome.reason === "cut-off");
    if (!mendable || attempt + 1 >= maxAttempts) return { ...outcome, usage };
    // Only the latest mistake is shown, so that repairs do not outgrow a small context.
    const complaint = `That reply cannot be used:\n${outcome.detail.slice(0, MAX_ECHO_LENGTH)}\nSend the whole corrected JSON.`;
    messages = [
      ...question,
      { role: "assistant", content: reply.text.slice(0, MAX_ECHO_LENGTH) },
      { role: "user", content: complaint },
    ];
  }
}

async function judge<T>(reply: ChatReply, { schema, check }: StructuredRequest<T>): Promise<Outcome<T>> {
  if (reply.finish !== "complete") return { ok: false, reason: reply.finish, detail: LIMITS[reply.finish] };
  const parsed = parseStructured(reply.text || (reply.toolCalls[0]?.arguments ?? ""), schema);
  if (!parsed.ok) return { ...parsed, reason: "malformed" };
  const detail = await check?.(parsed.value);
  return detail ? { ok: false, reason: "malformed", detail } : parsed;
}
