import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import { createAgent, createMiddleware } from "langchain";
import type { z } from "zod";
import { askStructured, parseStructured } from "../../runtime/model/structured.ts";
import type { ChatMessage, ModelClient } from "../../runtime/model/types.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";
import { type AgentRole, NO_USABLE_ANSWER } from "../findings.ts";
import type { Answer, RoleRequest } from "../roles.ts";
import { JournalledChatModel, toChatMessages } from "./chat-model.ts";
import { explorationTools } from "./tools.ts";

export interface AgentSetup {
  client: ModelClient;
  executor: Executor;
  /** The most replies that an agent may spend on exploring before it must answer. */
  steps: number;
}

interface Question<T> {
  role: AgentRole;
  system: string;
  user: string;
  schema: z.ZodType<T>;
  /** What is wrong with an answer that fits the schema, in words for the model. */
  check?: (value: T) => string | undefined;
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
export async function askAgent<T>(setup: AgentSetup, request: RoleRequest, question: Question<T>): Promise<Answer<T>> {
  const { node, dataset, journalFolder } = request;
  // A tool's fault, such as a full disk, aborts the agent. LangChain would otherwise show it to the model, whose
  // reply to it the journal would then replay on every resume.
  const fault = new AbortController();
  const signal = AbortSignal.any(request.signal ? [request.signal, fault.signal] : [fault.signal]);
  const { role, system, user, schema, check } = question;
  const journalled = setup.client.journalled(journalFolder);
  const model = new JournalledChatModel(journalled, { node, role, signal });
  const tools = explorationTools(dataset, setup.executor, { signal, onFault: (error) => fault.abort(error) });
  const agent = createAgent({ model, tools, systemPrompt: system, middleware: [stepBudget(setup.steps)] });
  // The journal already makes the conversation resumable, so it stays out of the pipeline's checkpoints.
  const { messages } = await AsyncLocalStorageProviderSingleton.getInstance().run(undefined, () =>
    agent.invoke({ messages: [{ role: "user", content: user }] }, { recursionLimit: 4 * setup.steps + 10 }),
  );

  const reply = model.lastReply;
  let complaint = "There are no steps left for tools. Answer now.";
  if (reply && messages.at(-1)?.type === "ai") {
    const parsed = reply.finish === "complete" ? parseStructured(reply.text, schema) : undefined;
    const mistake = parsed?.ok ? check?.(parsed.value) : (parsed?.detail ?? `The reply ended as ${reply.finish}.`);
    if (parsed?.ok && !mistake) return parsed;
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
  if (asked.ok) return { ok: true, value: asked.value };
  return {
    ok: false,
    defect: NO_USABLE_ANSWER[role][asked.reason]({ model: setup.client.id, role, detail: asked.detail }),
  };
}
