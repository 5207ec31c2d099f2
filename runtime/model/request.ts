import type { Dialect, RequestBody } from "./dialect.ts";
import { isStrict } from "./json-schema.ts";
import type { ChatCall, ChatMessage, ModelSpec } from "./types.ts";

type WireMessage = Record<string, unknown> & { role: string; content: string };

/** A call as the endpoint accepts it, still without an output cap. */
export function requestBody(call: ChatCall, name: string, spec: ModelSpec, dialect: Dialect): RequestBody {
  const tools = dialect.tools ? (call.tools ?? []) : [];
  const format = responseFormat(call, dialect);
  return {
    ...(dialect.temperature && spec.temperature !== undefined && { temperature: spec.temperature }),
    ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: "function", function: tool })) }),
    ...(format && { response_format: format }),
    ...spec.body,
    model: name,
    messages: wireMessages(call.messages, dialect),
  };
}

function responseFormat({ replySchema }: ChatCall, { replyFormat }: Dialect): object | undefined {
  if (!replySchema || replyFormat === "text" || replySchema.schema.type !== "object") return undefined;
  if (replyFormat === "json_object") return { type: replyFormat };
  const name = replySchema.name.replace(/[^\w-]/g, "_").slice(0, 64);
  return { type: replyFormat, json_schema: { name, schema: replySchema.schema, strict: isStrict(replySchema.schema) } };
}

function wireMessages(messages: ChatMessage[], dialect: Dialect): WireMessage[] {
  // Many chat templates fail without a user turn, or on two turns in a row from the same side.
  const systemRole = dialect.systemRole && messages.some(({ role }) => role === "user");
  const turns: WireMessage[] = [];
  for (const message of messages) {
    const turn = wireMessage(message, { ...dialect, systemRole });
    const last = turns.at(-1);
    if (last?.role === turn.role && ["user", "system"].includes(turn.role)) last.content += `\n\n${turn.content}`;
    else turns.push(turn);
  }
  return turns;
}

function wireMessage(message: ChatMessage, dialect: Dialect): WireMessage {
  const { role, content } = message;
  if (message.role === "tool") {
    return dialect.tools
      ? { role, content, tool_call_id: message.toolCallId }
      : { role: "user", content: `Result of the tool call:\n${content}` };
  }
  if (message.role !== "assistant") return { role: dialect.systemRole ? role : "user", content };
  const { toolCalls: calls = [], reasoning } = message;
  if (calls.length === 0 || !dialect.tools) {
    const lines = [content, ...calls.map((call) => `Tool call: ${call.name}(${call.arguments})`)];
    // Some providers refuse a turn with no text.
    return { role, content: lines.join("\n").trim() || "(no reply)" };
  }
  return {
    role,
    content,
    tool_calls: calls.map(({ id, ...called }) => ({ id, type: "function", function: called })),
    // Servers read one name or the other.
    ...(dialect.reasoning && reasoning && { reasoning, reasoning_content: reasoning }),
  };
}

/** The text of a request that the model reads, for counting tokens. */
export function promptText({ messages, tools }: RequestBody): string {
  const parts = messages.flatMap(({ content, tool_calls }) => [content, JSON.stringify(tool_calls)]);
  return [...parts, JSON.stringify(tools)].filter(Boolean).join("\n");
}
