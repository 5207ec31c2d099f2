import { BaseChatModel, type BindToolsInput } from "@langchain/core/language_models/chat_models";
import { AIMessage, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { ChatResult } from "@langchain/core/outputs";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { z } from "zod";
import { parseStructured } from "../model/structured.ts";
import type { ChatCall, ChatMessage, ChatModel, ChatReply } from "../model/types.ts";
import { addUsage, NO_USAGE } from "../model/usage.ts";

const argumentsSchema = z.record(z.string(), z.unknown());

/** How a model with no tool calling asks for a tool. */
const textActionSchema = z.object({ tool: z.string(), arguments: argumentsSchema });

/** More calls than this in one reply would get round the step budget. */
const MAX_CALLS_IN_REPLY = 4;
const NOT_RUN = `Not run: one reply may make at most ${MAX_CALLS_IN_REPLY} calls.`;

const TEXT_ACTION_ID = "text-action-";

/** A conversation as our client takes it. What was asked for in text is answered in text. */
export function toChatMessages(messages: BaseMessage[]): ChatMessage[] {
  let unrun: ChatMessage[] = [];
  return messages.flatMap((message, at): ChatMessage | ChatMessage[] => {
    const content = message.text;
    if (ToolMessage.isInstance(message)) {
      const toolCallId = message.tool_call_id;
      if (toolCallId.startsWith(TEXT_ACTION_ID))
        return { role: "user", content: `Result of ${message.name}:\n${content}` };
      return [{ role: "tool", content, toolCallId }, ...(messages[at + 1]?.type === "tool" ? [] : unrun)];
    }
    if (!AIMessage.isInstance(message)) return { role: message.type === "system" ? "system" : "user", content };
    const toolCalls = (message.tool_calls ?? [])
      .map(({ id = "", name, args }) => ({ id, name, arguments: JSON.stringify(args) }))
      .filter(({ id }) => !id.startsWith(TEXT_ACTION_ID));
    if (toolCalls.length === 0) return { role: "assistant", content };
    const { reasoning, native, toolCalls: asked } = message.additional_kwargs.reply as ChatReply;
    // A native turn goes back whole, and the providers want a result for every call in it.
    const excess = native ? asked.slice(MAX_CALLS_IN_REPLY) : [];
    unrun = excess.map(({ id }) => ({ role: "tool", content: NOT_RUN, toolCallId: id }));
    return { role: "assistant", content, toolCalls: [...toolCalls, ...excess], reasoning, native };
  });
}

function toolCallsOf(reply: ChatReply, attempt: number) {
  if (reply.finish !== "complete") return [];
  if (reply.toolCalls.length === 0) {
    const action = parseStructured(reply.text, textActionSchema);
    return action.ok
      ? [{ id: `${TEXT_ACTION_ID}${attempt}`, name: action.value.tool, args: action.value.arguments }]
      : [];
  }
  return reply.toolCalls.slice(0, MAX_CALLS_IN_REPLY).map((call) => {
    // With no arguments, the tool's own check tells the model what it should have sent.
    const parsed = parseStructured(call.arguments, argumentsSchema);
    return { id: call.id, name: call.name, args: parsed.ok ? parsed.value : {} };
  });
}

/** Lets a LangChain agent talk through heldout's model client, and so through its journal, budget and retries. */
export class JournalledChatModel extends BaseChatModel {
  readonly #model: ChatModel;
  readonly #place: { node: string; role: string; signal?: AbortSignal };
  #tools: ChatCall["tools"];
  /** The latest reply, which says how the conversation ended. */
  lastReply: ChatReply | undefined;
  usage = NO_USAGE;

  constructor(model: ChatModel, place: { node: string; role: string; signal?: AbortSignal }) {
    super({});
    this.#model = model;
    this.#place = place;
  }

  _llmType(): string {
    return "heldout";
  }

  override bindTools(tools: BindToolsInput[]): this {
    this.#tools = tools.map((tool) => {
      const { name, description = "", parameters } = convertToOpenAITool(tool).function;
      const { $schema, ...schema } = parameters as Record<string, unknown>;
      return { name, description, parameters: schema };
    });
    return this;
  }

  async _generate(messages: BaseMessage[]): Promise<ChatResult> {
    const { node, role, signal } = this.#place;
    const attempt = messages.filter(AIMessage.isInstance).length;
    const call = { key: { node, role, attempt }, messages: toChatMessages(messages), tools: this.#tools, signal };
    const reply = await this.#model.complete(call);
    this.lastReply = reply;
    this.usage = addUsage(this.usage, reply.usage);
    const message = new AIMessage({
      content: reply.text,
      tool_calls: toolCallsOf(reply, attempt),
      additional_kwargs: { reply },
    });
    return { generations: [{ text: reply.text, message }] };
  }
}
