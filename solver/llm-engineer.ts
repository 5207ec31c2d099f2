import type { ChatMessage, ChatReply, ModelClient } from "../runtime/model/types.ts";
import { addUsage } from "../runtime/model/usage.ts";
import type { Engineer, WriteRequest, Written } from "./engineer.ts";
import { operatorPrompt, retryPrompt } from "./llm/operator-prompts.ts";
import { readReply } from "./llm/reply.ts";
import { SYSTEM_PROMPT, taskPrompt } from "./llm/task-prompt.ts";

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
  return { id: client.id, trusted: false, write: (request) => write(client, request) };
}

async function write(client: ModelClient, request: WriteRequest): Promise<Written> {
  const { operator, index, parent, brief, signal } = request;
  const model = client.journalled(request.journalFolder);
  // A run resumed with more steps or workers may choose another parent, and must not get the edits meant for the old one.
  const role = parent ? `${operator}-${parent.index}` : operator;

  async function ask(attempt: number, room: number, ...notes: string[]): Promise<Answer> {
    const prompt = [taskPrompt(brief, room), operatorPrompt(request, room), ...notes].join("\n\n");
    const messages: ChatMessage[] = [
      { role: "system", content: SYSTEM_PROMPT },
      { role: "user", content: prompt },
    ];
    return interpret(
      await model.complete({ key: { node: `node-${index}`, role, attempt }, messages, signal }),
      parent?.code,
    );
  }

  const first = await ask(0, 1);
  if (first.kind === "script" || first.reason === "filtered") return first;
  const second =
    first.reason === "prompt-too-long"
      ? await ask(1, TIGHT_ROOM)
      : await ask(1, first.reason === "cut-off" ? TIGHT_ROOM : 1, retryPrompt(first.detail));
  return { ...second, usage: addUsage(first.usage, second.usage) };
}

/** A reply that was cut off is never read: half a script can run, and even write a plausible submission. */
function interpret({ finish, text, usage }: ChatReply, parentCode: string | undefined): Answer {
  if (finish !== "complete") return { kind: "failed", reason: finish, detail: UNFINISHED[finish], usage };
  return { ...readReply(text, parentCode), usage };
}
