// Gemini's own API. It caches repeated openings unasked, and wants each tool call back with its thought signature.
import {
  ApiError,
  type GenerateContentParameters,
  type GenerateContentResponse,
  GoogleGenAI,
  type Part,
  type ThinkingConfig,
} from "@google/genai";
import type { Answer } from "../reply.ts";
import { argumentsOf, type ModelRequest, turnsOf } from "../request.ts";
import type { ChatMessage } from "../types.ts";
import { type Api, type Link, NO_KEY } from "./api.ts";

/** What Google says to send with a call that has no signature, such as one from a journal that kept none. */
const NO_SIGNATURE = "skip_thought_signature_validator";

/** Gemini 2 takes a number of tokens, and later models a level. */
const THINKING_BUDGETS: Record<string, number> = { none: 0, minimal: 1024, low: 1024, medium: 8192, high: 24_576 };

/** Each request brings its own address and key. Without `vertexai`, a variable could turn the SDK to Google Cloud. */
const client = new GoogleGenAI({ apiKey: NO_KEY, vertexai: false, apiVersion: "" });

export const api: Api = {
  headers: (key): Record<string, string> => (key ? { "x-goog-api-key": key } : {}),
  async send(request, link, answer) {
    try {
      for await (const chunk of await client.models.generateContentStream(parametersOf(request, link)))
        read(chunk, answer);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      // The SDK keeps an error's body only as JSON at the end of its message.
      answer.error = JSON.parse(error.message.slice(error.message.indexOf("{")));
    }
  },
};

function parametersOf(request: ModelRequest, { baseUrl, fetch, signal }: Link): GenerateContentParameters {
  const { model, messages, temperature, format } = request;
  const { reasoning_effort: effort, ...body } = request.body;
  const turns = turnsOf(messages, (message) => partsOf(message, messages));
  const system = turns.flatMap(({ role, parts }) => (role === "system" ? parts : []));
  const functionDeclarations = request.tools.map(({ parameters, ...tool }) => ({
    ...tool,
    parametersJsonSchema: parameters,
  }));
  // The cap is set last, so that the budget holds whatever the user's fields say.
  const generationConfig = { ...(body.generationConfig as object), maxOutputTokens: request.outputTokens };
  return {
    model,
    contents: turns.flatMap(({ role, parts }) =>
      role === "system" ? [] : { role: role === "user" ? role : "model", parts },
    ),
    config: {
      temperature,
      ...(system.length > 0 && { systemInstruction: { parts: system } }),
      ...(functionDeclarations.length > 0 && { tools: [{ functionDeclarations }] }),
      ...(format && { responseMimeType: "application/json" }),
      ...(format?.type === "json_schema" && { responseJsonSchema: format.schema }),
      ...(typeof effort === "string" && { thinkingConfig: thinkingFor(model, effort) }),
      // The SDK would otherwise send further requests, for which no budget is reserved.
      automaticContinuation: false,
      abortSignal: signal,
      httpOptions: { baseUrl, fetch, extraBody: { ...body, generationConfig } },
    },
  };
}

function thinkingFor(model: string, effort: string): ThinkingConfig {
  const thinkingBudget = THINKING_BUDGETS[effort];
  if (thinkingBudget === 0 || (thinkingBudget && model.includes("gemini-2"))) return { thinkingBudget };
  return { thinkingLevel: effort.toUpperCase() as ThinkingConfig["thinkingLevel"] };
}

function partsOf(message: ChatMessage, messages: ChatMessage[]): Part[] {
  const text = message.content === "" ? [] : [{ text: message.content }];
  if (message.role === "tool") {
    const asker = messages.slice(0, messages.indexOf(message)).findLast((earlier) => earlier.role === "assistant");
    const name = asker?.toolCalls?.find(({ id }) => id === message.toolCallId)?.name;
    // The id goes back only if it is Gemini's own.
    const id = asker?.native?.parts.map((part: Part) => part.functionCall?.id).find((id) => id === message.toolCallId);
    return [{ functionResponse: { id, name, response: { output: message.content } } }];
  }
  if (message.role !== "assistant") return text;
  if (message.native) return message.native.parts;
  const calls = (message.toolCalls ?? []).map((call) => ({ name: call.name, args: argumentsOf(call) }));
  return [...text, ...calls.map((functionCall) => ({ functionCall, thoughtSignature: NO_SIGNATURE }))];
}

function read(
  { candidates, promptFeedback, usageMetadata: usage, modelVersion }: GenerateContentResponse,
  answer: Answer,
): void {
  const [candidate] = candidates ?? [];
  answer.native ??= { api: "gemini", parts: [] };
  for (const part of candidate?.content?.parts ?? []) {
    const { text = "", thought, functionCall: call, thoughtSignature } = part;
    answer[thought ? "reasoning" : "text"] += text;
    if (call)
      answer.toolCalls.push({ id: call.id ?? "", name: call.name ?? "", arguments: JSON.stringify(call.args ?? {}) });
    if (text || call || thoughtSignature) answer.native.parts.push({ ...part });
  }
  answer.stopReason = promptFeedback?.blockReason ? "content_filter" : (candidate?.finishReason ?? answer.stopReason);
  answer.servedModel ||= modelVersion;
  if (!usage?.promptTokenCount) return;
  answer.counts = {
    input: usage.promptTokenCount + (usage.toolUsePromptTokenCount ?? 0),
    output: (usage.candidatesTokenCount ?? 0) + (usage.thoughtsTokenCount ?? 0),
    cacheRead: usage.cachedContentTokenCount,
  };
}
