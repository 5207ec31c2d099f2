import { isCached, type ModelRequest } from "../request.ts";
import type { ChatMessage } from "../types.ts";

type WireMessage = Record<string, unknown> & { role: string };

/** A request as a chat completions body. The journal stores every request in this form, without `marks` for the cache. */
export function chatBody(request: ModelRequest, marks = false): Record<string, unknown> {
  const { model, temperature, tools, format, capField, stream } = request;
  return {
    ...(temperature !== undefined && { temperature }),
    ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: "function", function: tool })) }),
    ...(format && { response_format: responseFormat(format) }),
    ...(stream && { stream }),
    ...(stream && request.streamUsage && { stream_options: { include_usage: true } }),
    ...request.body,
    ...request.webSearch,
    ...(capField && { [capField]: request.outputTokens }),
    model,
    messages: wireMessages(request.messages, marks),
  };
}

function responseFormat({ type, ...json_schema }: NonNullable<ModelRequest["format"]>): object {
  return type === "json_schema" ? { type, json_schema } : { type };
}

function wireMessages(messages: ChatMessage[], marks: boolean): WireMessage[] {
  // Many chat templates fail on two turns in a row from the same side.
  const groups: [ChatMessage, ...ChatMessage[]][] = [];
  for (const message of messages) {
    const last = groups.at(-1);
    if (last?.[0].role === message.role && ["user", "system"].includes(message.role)) last.push(message);
    else groups.push([message]);
  }
  return groups.map((group) => {
    const marked = marks && group.some(isCached);
    const content = marked ? group.map(markedPart) : group.map((message) => message.content).join("\n\n");
    return { role: group[0].role, content, ...toolFields(group[0]) };
  });
}

function markedPart(message: ChatMessage): object {
  return { type: "text", text: message.content, ...(isCached(message) && { cache_control: { type: "ephemeral" } }) };
}

function toolFields(message: ChatMessage): object {
  if (message.role === "tool") return { tool_call_id: message.toolCallId };
  if (message.role !== "assistant" || !message.toolCalls) return {};
  const { toolCalls, reasoning, native } = message;
  const [ofMessage, ...ofCalls] = native?.parts ?? [];
  return {
    tool_calls: toolCalls.map(({ id, ...called }, at) => ({ id, type: "function", function: called, ...ofCalls[at] })),
    // Servers read one name or the other.
    ...(reasoning && { reasoning, reasoning_content: reasoning }),
    ...ofMessage,
  };
}
