// A model that may use tools before it answers. This loads LangChain, which is slow, so import it only when needed.
import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import { tool } from "@langchain/core/tools";
import { createAgent, createMiddleware } from "langchain";
import { z } from "zod";
import { askStructured, parseStructured } from "../model/structured.ts";
import type { ChatMessage, ChatModel } from "../model/types.ts";
import { addUsage } from "../model/usage.ts";
import { JournalledChatModel, toChatMessages } from "./chat-model.ts";

export interface Tool {
  name: string;
  description: string;
  /** The name of its one argument, which is text. */
  argument: string;
  /** A model's mistake comes back as text, so whatever this throws is a fault. */
  run(value: string, signal: AbortSignal): Promise<string>;
}

export interface Question<T> {
  role: string;
  system: string;
  user: string;
  schema: z.ZodType<T>;
  /** What is wrong with an answer that fits the schema, in words for the model. */
  check?: (value: T) => string | undefined | Promise<string | undefined>;
}

interface AgentOptions {
  /** With the role, names the conversation in the journal. */
  node: string;
  tools: Tool[];
  /** The most replies that may be spent on tools. */
  steps: number;
  signal?: AbortSignal;
}

/** Ends the loop once the budget is spent. The last tool results stay, so that the answer can use them. */
function stepBudget(steps: number) {
  return createMiddleware({
    name: "StepBudget",
    beforeModel: {
      canJumpTo: ["end"],
      hook: ({ messages }) =>
        messages.filter(({ type }) => type === "ai").length >= steps ? { jumpTo: "end" } : undefined,
    },
  });
}

/**
 * Lets a model explore with tools until it answers. An answer that is missing or invalid is asked for again without
 * tools, under the schema, which small models follow far more reliably.
 */
export async function runAgent<T>(
  journalled: ChatModel,
  question: Question<T>,
  options: AgentOptions,
): ReturnType<typeof askStructured<T>> {
  const { node, steps } = options;
  // A tool's fault, such as a full disk, aborts the agent. LangChain would otherwise show it to the model, whose
  // reply to it the journal would then replay on every resume.
  const fault = new AbortController();
  const signal = AbortSignal.any(options.signal ? [options.signal, fault.signal] : [fault.signal]);
  const { role, system, user, schema, check } = question;
  const model = new JournalledChatModel(journalled, { node, role, signal });
  function reportFault(error: unknown): never {
    fault.abort(error);
    throw error;
  }
  const tools = options.tools.map(({ name, description, argument, run }) =>
    tool((values) => run(values[argument] as string, signal).catch(reportFault), {
      name,
      description,
      schema: z.object({ [argument]: z.string() }),
    }),
  );
  const agent = createAgent({ model, tools, systemPrompt: system, middleware: [stepBudget(steps)] });
  // The journal already makes the conversation resumable, so it stays out of the pipeline's checkpoints.
  const { messages } = await AsyncLocalStorageProviderSingleton.getInstance().run(undefined, () =>
    agent.invoke({ messages: [{ role: "user", content: user }] }, { recursionLimit: 4 * steps + 10 }),
  );

  const reply = model.lastReply;
  let complaint = "There are no steps left for tools. Answer now.";
  if (reply && messages.at(-1)?.type === "ai") {
    const parsed = reply.finish === "complete" ? parseStructured(reply.text, schema) : undefined;
    const mistake = parsed?.ok
      ? await check?.(parsed.value)
      : (parsed?.detail ?? `The reply ended as ${reply.finish}.`);
    if (parsed?.ok && !mistake) return { ...parsed, usage: model.usage };
    complaint = `That answer cannot be used:\n${mistake}`;
  }
  // An unfinished reply would only fill the context again.
  const conversation =
    reply?.finish === "complete" ? messages : messages.slice(0, reply?.finish === "prompt-too-long" ? 1 : -1);
  const history: ChatMessage[] = [
    { role: "system", content: system },
    ...toChatMessages(conversation),
    { role: "user", content: complaint },
  ];
  const asked = await askStructured(journalled, {
    node,
    role: `${role}-answer`,
    messages: history,
    name: role,
    schema,
    check,
    maxAttempts: 2,
    signal,
  });
  return { ...asked, usage: addUsage(model.usage, asked.usage) };
}
