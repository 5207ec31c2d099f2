import type { Counts, Tariff } from "./prices.ts";
import { splitReasoning } from "./reasoning.ts";
import type { ChatReply, NativeTurn, ToolCall, Usage } from "./types.ts";
import { estimateTokens } from "./usage.ts";

/** What has arrived of a reply, in no API's terms. It is filled in as a stream is read, so a broken one leaves a trace. */
export interface Answer {
  text: string;
  reasoning: string;
  toolCalls: ToolCall[];
  citations: string[];
  /** The server's word for why the reply ended. Absent until it says. */
  stopReason?: string;
  /** The body of an error, whether it came with an error's status or inside a stream. */
  error?: unknown;
  counts: Partial<Counts>;
  /** What the server says it charged. */
  reportedUsd?: number;
  /** Set if the tokens are billed apart from that, to the user's own account with the model's maker. */
  billedApart?: boolean;
  servedModel?: string;
  /** Names the server's software, where it says. */
  fingerprint?: string;
  native?: NativeTurn;
}

export function emptyAnswer(): Answer {
  return { text: "", reasoning: "", toolCalls: [], citations: [], counts: {} };
}

/** The words of all four APIs, and of the servers that copy them. With any other word, a server gave up part-way. */
const FINISHES: [RegExp, ChatReply["finish"]][] = [
  [/^(stop(_sequence)?|eos(_token)?|end(_turn)?|completed?|finished|tool_(calls?|use)|function_call)$/, "complete"],
  // The reply is validated here in any case, and its author is shown the mistake.
  [/^schema_enforcement_failed$/, "complete"],
  [/^(length|max_(output_)?tokens|model_length|model_context_window_exceeded|continuation)$/, "cut-off"],
  [/^(content_filter.*|safety|refusal|recitation|blocklist|prohibited_content|spii|language)$/, "filtered"],
];

/** The model's reply, or undefined if the server sent none, or did not say that it was over. */
export function readReply(answer: Answer, usage: Usage): ChatReply | undefined {
  const { stopReason = "", toolCalls, servedModel, native } = answer;
  const finish = FINISHES.find(([words]) => words.test(stopReason.toLowerCase()))?.[1];
  if (!finish || (finish === "complete" && answer.text.trim() === "" && toolCalls.length === 0)) return undefined;
  const split = splitReasoning(answer.text);
  const citations = [...new Set(answer.citations)].filter(Boolean);
  return {
    text: split.text,
    reasoning: answer.reasoning || split.reasoning,
    toolCalls: toolCalls.map((call, index) => ({ ...call, id: call.id || `call_${index}` })),
    finish: finish === "complete" && split.unclosed ? "cut-off" : finish,
    usage,
    ...(servedModel && { servedModel }),
    ...(citations.length > 0 && { citations }),
    ...(native && toolCalls.length > 0 && { native }),
  };
}

/** All that the model is seen to have written. */
export function writtenText({ text, reasoning, toolCalls }: Answer): string {
  return [text, reasoning, ...toolCalls.map((call) => call.name + call.arguments)].join("");
}

export function readUsage(answer: Answer, prompt: string, tariff: Tariff | undefined): Usage {
  const { counts, reportedUsd, billedApart } = answer;
  const input = counts.input || estimateTokens(prompt);
  const output = counts.output || estimateTokens(writtenText(answer));
  const cacheRead = Math.min(counts.cacheRead ?? 0, input);
  const cacheWrite = Math.min(counts.cacheWrite ?? 0, input - cacheRead);
  const listedUsd = tariff?.({ ...counts, input, output, cacheRead, cacheWrite }) ?? null;
  // A charge of nothing for a model that has a price means that the bill goes elsewhere.
  const costUsd = billedApart
    ? listedUsd && listedUsd + (reportedUsd ?? 0)
    : reportedUsd || (listedUsd ?? reportedUsd ?? null);
  return {
    calls: 1,
    inputTokens: input,
    outputTokens: output,
    ...(cacheRead > 0 && { cachedTokens: cacheRead }),
    costUsd,
    ...((!counts.input || (counts.output ?? 0) !== output) && { estimated: true }),
  };
}
