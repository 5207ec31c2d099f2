import type { CallKey, ModelClient, Usage } from "./types.ts";
import { NO_USAGE } from "./usage.ts";

interface WebQuestion {
  /** All of it may reach a search engine. */
  prompt: string;
  key: CallKey;
  journalFolder: string;
  onLostTime?: (seconds: number) => void;
  signal?: AbortSignal;
}

/**
 * Has the endpoint search the web, and gives its answer with the pages cited. Many servers ignore the request and answer
 * from memory, so a reply that cites nothing is no answer.
 */
export async function askTheWeb(
  client: ModelClient,
  { prompt, key, journalFolder, onLostTime, signal }: WebQuestion,
): Promise<{ answer: string | undefined; usage: Usage }> {
  if (!client.offersWebSearch) return { answer: undefined, usage: NO_USAGE };
  const call = { key, messages: [{ role: "user" as const, content: prompt }], webSearch: true, signal };
  const { finish, text, citations, usage } = await client.journalled(journalFolder, onLostTime).complete(call);
  const found = finish === "complete" && citations;
  return { answer: found ? `${text}\n\nSources: ${found.join(" ")}` : undefined, usage };
}
