import { askStructured } from "../../../runtime/model/structured.ts";
import type { ChatMessage, ChatReply, ModelClient, Usage } from "../../../runtime/model/types.ts";
import { addUsage } from "../../../runtime/model/usage.ts";
import { askTheWeb } from "../../../runtime/model/web-search.ts";
import { nodeScope } from "../../run-folder.ts";
import type { TaskBrief } from "../brief.ts";
import type { Engineer } from "../engineer.ts";
import type { AskRequest, WriteRequest, Written } from "../requests.ts";
import { operatorPrompt, parentPrompt, retryPrompt } from "./operator-prompts.ts";
import { readBlock, readReply } from "./reply.ts";
import { SYSTEM_PROMPT, taskPrompt, timePrompt } from "./task-prompt.ts";

type Answer = Exclude<Written, { kind: "exhausted" }>;

/** The share of their usual length that excerpts get once a model has run out of context. */
const TIGHT_ROOM = 0.3;

const UNFINISHED = {
  "cut-off": "The reply reached the model's length limit before it ended.",
  filtered: "The provider withheld the reply.",
  "prompt-too-long": "The prompt does not fit the model's context.",
};

/** An engineer that makes one model call for a node, and one more if the reply cannot be used. */
export function llmEngineer(client: ModelClient): Engineer {
  return {
    id: client.id,
    trusted: false,
    write: (request) => write(client, request),
    ask: (request) => ask(client, request),
  };
}

async function write(client: ModelClient, request: WriteRequest): Promise<Written> {
  const { operator, index, parent, others = [], variant, brief, signal } = request;
  const model = client.journalled(request.journalFolder, request.onLostTime);
  // A run resumed with more steps or workers may choose another parent, and must not get the edits meant for the old one.
  const parents = (parent ? [parent, ...others] : others).map((node) => node.index);
  const role = [operator, ...parents, ...(variant === undefined ? [] : [`as-${variant}`])].join("-");

  async function attempt(number: number, room: number, ...notes: string[]): Promise<Answer> {
    const messages = conversation(brief, room, parentPrompt(request), [operatorPrompt(request, room), ...notes]);
    const key = { node: nodeScope(index), role, attempt: number };
    return interpret(await model.complete({ key, messages, signal }), request);
  }

  const first = await attempt(0, 1);
  if (first.kind === "script" || first.reason === "filtered") return first;
  const second =
    first.reason === "prompt-too-long"
      ? await attempt(1, TIGHT_ROOM)
      : await attempt(1, first.reason === "cut-off" ? TIGHT_ROOM : 1, retryPrompt(first.detail, request));
  return { ...second, usage: addUsage(first.usage, second.usage) };
}

/** A reply that was cut off is never read: half a script can run, and even write a plausible submission. */
function interpret({ finish, text, usage }: ChatReply, { parent, block }: WriteRequest): Answer {
  if (finish !== "complete") return { kind: "failed", reason: finish, detail: UNFINISHED[finish], usage };
  return { ...(parent && block ? readBlock(text, parent.code, block) : readReply(text, parent?.code)), usage };
}

async function ask<T>(client: ModelClient, request: AskRequest<T>): Promise<{ answer: T | undefined; usage: Usage }> {
  const { scope: node, role, schema, check, attempts: maxAttempts, signal } = request;
  if (request.web) {
    const { answer, usage } = await askTheWeb(client, { ...request, key: { node, role, attempt: 0 } });
    return { answer: answer as T | undefined, usage };
  }
  const model = client.journalled(request.journalFolder, request.onLostTime);
  const messages = conversation(request.brief, 1, "", [request.prompt]);
  if (schema) {
    const outcome = await askStructured(model, {
      node,
      role,
      messages,
      name: "answer",
      schema,
      check,
      maxAttempts,
      signal,
    });
    return { answer: outcome.ok ? outcome.value : undefined, usage: outcome.usage };
  }
  const { finish, text, usage } = await model.complete({ key: { node, role, attempt: 0 }, messages, signal });
  // A question without a schema is one for text.
  return { answer: finish === "complete" && text.trim() !== "" ? (text.trim() as T) : undefined, usage };
}

/** The parts go from the most repeated to the least, so that a provider's prompt cache can serve the opening. */
function conversation(brief: TaskBrief, room: number, parent: string, parts: string[]): ChatMessage[] {
  return [
    { role: "system", content: SYSTEM_PROMPT },
    ...[taskPrompt(brief, room), parent]
      .filter(Boolean)
      .map((content) => ({ role: "user" as const, content, cached: true })),
    { role: "user", content: [timePrompt(brief), ...parts].join("\n\n") },
  ];
}
