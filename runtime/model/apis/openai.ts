// What chat completions and Responses share.
import OpenAI from "openai";
import type { Answer } from "../reply.ts";
import type { ModelRequest } from "../request.ts";
import { type Api, clientOptions, type Link } from "./api.ts";

export function openAiApi(
  ask: (client: OpenAI, request: ModelRequest, link: Link, answer: Answer) => Promise<void>,
): Api {
  return {
    headers: (key): Record<string, string> => (key ? { authorization: `Bearer ${key}` } : {}),
    async send(request, link, answer) {
      try {
        await ask(new OpenAI(clientOptions(link)), request, link, answer);
      } catch (error) {
        if (!(error instanceof OpenAI.APIError && (error.status || error.error))) throw error;
        answer.error = error.error ?? error.message.replace(/^\d+ /, "");
      }
    },
  };
}
