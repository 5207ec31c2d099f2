import { z } from "zod";
import { splitReasoning } from "./reasoning.ts";
import type { ChatReply, Prices, Usage } from "./types.ts";
import { costOf, estimateTokens } from "./usage.ts";

const text = z.string().catch("");
const count = z.number().nonnegative().max(Number.MAX_SAFE_INTEGER).optional().catch(undefined);

const toolCallSchema = z.object({ id: text, function: z.object({ name: text, arguments: z.unknown().optional() }) });

const annotationSchema = z.object({ url_citation: z.object({ url: text }).catch({ url: "" }) });

const choiceSchema = z.object({
  finish_reason: text,
  message: z.object({
    content: z.union([z.string(), z.array(z.object({ text }))]).catch(""),
    refusal: text,
    reasoning: text,
    reasoning_content: text,
    tool_calls: z.array(toolCallSchema).catch([]),
    annotations: z.array(annotationSchema).catch([]),
  }),
});

/** Lenient, since servers leave out, null or retype nearly every field. */
export const completionSchema = z.object({
  model: text,
  choices: z.array(choiceSchema).catch([]),
  usage: z.object({ prompt_tokens: count, completion_tokens: count, total_tokens: count, cost: count }).catch({}),
});
export type Completion = z.infer<typeof completionSchema>;

const FINISHES = new Map<string, ChatReply["finish"]>([
  ["length", "cut-off"],
  ["max_tokens", "cut-off"],
  ["model_length", "cut-off"],
  ["content_filter", "filtered"],
  ["safety", "filtered"],
  ["refusal", "filtered"],
]);

/** Finish reasons with which a server admits that it gave up part-way. */
const ABANDONED = new Set(["error", "abort", "insufficient_system_resource"]);

/** The model's reply, or undefined if the server sent none. */
export function readReply({ choices: [choice], model }: Completion, usage: Usage): ChatReply | undefined {
  if (!choice || ABANDONED.has(choice.finish_reason)) return undefined;
  const { message } = choice;
  const content = typeof message.content === "string" ? message.content : message.content.map((p) => p.text).join("");
  const limit = message.refusal ? "filtered" : FINISHES.get(choice.finish_reason.toLowerCase());
  if (!limit && content.trim() === "" && message.tool_calls.length === 0) return undefined;
  const split = splitReasoning(content);
  const citations = [...new Set(message.annotations.map(({ url_citation }) => url_citation.url))].filter(Boolean);
  return {
    text: split.text || message.refusal,
    reasoning: message.reasoning_content || message.reasoning || split.reasoning,
    toolCalls: message.tool_calls.map(({ id, function: called }, index) => ({
      id: id || `call_${index}`,
      name: called.name,
      arguments: typeof called.arguments === "string" ? called.arguments : JSON.stringify(called.arguments ?? {}),
    })),
    finish: limit ?? (split.unclosed ? "cut-off" : "complete"),
    usage,
    ...(model && { servedModel: model }),
    ...(citations.length > 0 && { citations }),
  };
}

export function readUsage({ usage, choices }: Completion, prompt: string, prices: Prices | undefined): Usage {
  const written = choices.flatMap(({ message }) => Object.values(message));
  const output = written.map((part) => (typeof part === "string" ? part : part.map((item) => JSON.stringify(item))));
  const inputTokens = usage.prompt_tokens || estimateTokens(prompt);
  // Some servers count reasoning in the total only.
  const unlisted = usage.prompt_tokens ? (usage.total_tokens ?? 0) - usage.prompt_tokens : 0;
  const reported = Math.max(usage.completion_tokens ?? 0, unlisted);
  const outputTokens = reported || estimateTokens(output.flat().join(""));
  return {
    calls: 1,
    inputTokens,
    outputTokens,
    costUsd: usage.cost ?? (prices ? costOf(prices, inputTokens, outputTokens) : null),
    ...((!usage.prompt_tokens || reported !== outputTokens) && { estimated: true }),
  };
}
