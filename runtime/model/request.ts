import type { Endpoint } from "./endpoint.ts";
import { isStrict } from "./json-schema.ts";
import type { ChatCall, ChatMessage, JsonSchema, ModelSpec } from "./types.ts";

/** What an endpoint accepts. It starts from the provider's preset and narrows with each refusal. */
export interface Dialect {
  replyFormat: Endpoint["replyFormat"];
  /** Cap fields that have not been refused, the one in use first. */
  capFields: Endpoint["capField"][];
  /** The highest output cap that has not been refused. */
  outputTokens: number;
  temperature: boolean;
  tools: boolean;
  /** Whether reasoning is sent back with the tool calls that it led to. */
  reasoning: boolean;
  systemRole: boolean;
  stream: boolean;
  streamUsage: boolean;
  cacheMarks: boolean;
}

/** A call cut down to what its endpoint accepts. Each API turns it into a body of its own. */
export interface ModelRequest {
  model: string;
  messages: ChatMessage[];
  tools: NonNullable<ChatCall["tools"]>;
  format?: { type: "json_object" } | { type: "json_schema"; name: string; schema: JsonSchema; strict: boolean };
  temperature?: number;
  /** The cap on the reply. */
  outputTokens: number;
  /** The cap's name in chat completions. Absent once a server has refused both names. */
  capField?: Endpoint["capField"];
  stream: boolean;
  /** Whether a chat completions stream is asked to end with its token counts. */
  streamUsage: boolean;
  cacheMarks: boolean;
  webSearch?: Endpoint["webSearch"];
  /** The user's own fields. */
  body: Record<string, unknown>;
}

export function requestFor(call: ChatCall, endpoint: Endpoint, spec: ModelSpec, dialect: Dialect): ModelRequest {
  const { api, name } = endpoint;
  const tools = dialect.tools ? (call.tools ?? []) : [];
  // With no tools on offer, Anthropic and Gemini get earlier calls as text: their signatures belong to a turn with tools.
  const toolTurns = dialect.tools && (tools.length > 0 || api === "chat" || api === "responses");
  // Many chat templates fail without a user turn.
  const systemRole = dialect.systemRole && call.messages.some(({ role }) => role === "user");
  return {
    model: name,
    messages: call.messages.map((message) => accepted(message, api, { ...dialect, tools: toolTurns, systemRole })),
    tools,
    format: formatOf(call, dialect),
    temperature: dialect.temperature ? spec.temperature : undefined,
    outputTokens: Math.min(spec.maxOutputTokens ?? endpoint.outputTokens, dialect.outputTokens),
    capField: dialect.capFields[0],
    stream: dialect.stream && spec.body?.stream !== false,
    streamUsage: dialect.streamUsage,
    cacheMarks: dialect.cacheMarks,
    webSearch: call.webSearch ? endpoint.webSearch : undefined,
    body: spec.body ?? {},
  };
}

function formatOf({ replySchema }: ChatCall, { replyFormat: type }: Dialect): ModelRequest["format"] {
  if (!replySchema || type === "text" || replySchema.schema.type !== "object") return undefined;
  if (type === "json_object") return { type };
  const { name, schema } = replySchema;
  return { type, name: name.replace(/[^\w-]/g, "_").slice(0, 64), schema, strict: isStrict(schema) };
}

function accepted(message: ChatMessage, api: Endpoint["api"], dialect: Dialect): ChatMessage {
  const { content } = message;
  if (message.role === "tool") {
    return dialect.tools ? message : { role: "user", content: `Result of the tool call:\n${content}` };
  }
  if (message.role !== "assistant") {
    return { role: dialect.systemRole ? message.role : "user", content, cached: dialect.cacheMarks && message.cached };
  }
  const { role, toolCalls = [], reasoning, native } = message;
  if (toolCalls.length === 0 || !dialect.tools) {
    const lines = [content, ...toolCalls.map((call) => `Tool call: ${call.name}(${call.arguments})`)];
    // Some providers refuse a turn with no text.
    return { role, content: lines.join("\n").trim() || "(no reply)" };
  }
  if (!dialect.reasoning) return { role, content, toolCalls };
  return { role, content, toolCalls, reasoning, native: native?.api === api ? native : undefined };
}

/** One side's messages in a row, as one turn: many servers refuse two. The tools' results are the user's side. */
export function turnsOf<Part>(
  messages: ChatMessage[],
  partsOf: (message: ChatMessage) => Part[],
): { role: "system" | "user" | "assistant"; parts: Part[] }[] {
  const turns: ReturnType<typeof turnsOf<Part>> = [];
  for (const message of messages) {
    const role = message.role === "tool" ? "user" : message.role;
    const last = turns.at(-1);
    if (last?.role === role) last.parts.push(...partsOf(message));
    else turns.push({ role, parts: partsOf(message) });
  }
  return turns;
}

export function isCached(message: ChatMessage): boolean {
  return "cached" in message && message.cached === true;
}

/** A tool call's arguments, for an API that takes them as an object. */
export function argumentsOf(call: { arguments: string }): Record<string, unknown> {
  try {
    return { ...JSON.parse(call.arguments) };
  } catch {
    return {};
  }
}

/** The text of a request that the model reads, for counting tokens. */
export function promptText({ messages, tools }: ModelRequest): string {
  const parts = messages.flatMap((message) => [
    message.content,
    message.role === "assistant" && JSON.stringify(message.toolCalls),
  ]);
  return [...parts, tools.length > 0 && JSON.stringify(tools)].filter(Boolean).join("\n");
}
