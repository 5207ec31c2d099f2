export interface Prices {
  inputUsdPerMillion: number;
  outputUsdPerMillion: number;
}

export interface ModelSpec {
  /** `provider/name`, or with `baseUrl` any name that the server knows. */
  model: string;
  baseUrl?: string;
  /** The environment variable that holds the key. */
  apiKeyEnv?: string;
  temperature?: number;
  maxOutputTokens?: number;
  /** How long one request may take. */
  timeoutSeconds?: number;
  headers?: Record<string, string>;
  /** Extra fields of every request. */
  body?: Record<string, unknown>;
  prices?: Prices;
}

export interface ToolCall {
  id: string;
  name: string;
  /** JSON text as the model wrote it, which may be malformed. */
  arguments: string;
}

export type ChatMessage =
  | { role: "system" | "user"; content: string }
  | { role: "assistant"; content: string; toolCalls?: ToolCall[]; reasoning?: string }
  | { role: "tool"; content: string; toolCallId: string };

export type JsonSchema = Record<string, unknown>;

/** A call's place in its run. The journal stores replies under it, so a resumed run never pays twice. */
export interface CallKey {
  node: string;
  role: string;
  attempt: number;
}

export interface ChatCall {
  key: CallKey;
  messages: ChatMessage[];
  /** Offered where the endpoint takes tools. Where it refuses them, tool messages are sent as plain text. */
  tools?: { name: string; description: string; parameters: JsonSchema }[];
  /** Enforced where the endpoint can. The caller still validates the reply. */
  replySchema?: { name: string; schema: JsonSchema };
  /** Asks the endpoint to search the web first. If it will not, the reply is `filtered`. */
  webSearch?: boolean;
  signal?: AbortSignal;
}

export interface Usage {
  calls: number;
  inputTokens: number;
  outputTokens: number;
  /** Null where a price is unknown, which is not the same as free. */
  costUsd: number | null;
  /** Set when a server reported no token counts, so that some are worked out from the length of the text. */
  estimated?: boolean;
}

export interface ChatReply {
  /** The answer, with any reasoning taken out. */
  text: string;
  reasoning: string;
  toolCalls: ToolCall[];
  /** Only a `complete` reply may be used. The rest are the model's limits, not faults. */
  finish: "complete" | "cut-off" | "filtered" | "prompt-too-long";
  usage: Usage;
  /** The model that the server says answered. */
  servedModel?: string;
  /** The addresses of the pages that the server says it read. */
  citations?: string[];
}

/**
 * A model whose calls are journalled. `complete` throws a HeldoutError only for what is not the model's doing:
 * `model-unavailable` (an outage that outlasted the retries), a refused key or model name, or a spent budget.
 */
export interface ChatModel {
  /** As the user named it: `provider/name`. */
  readonly id: string;
  complete(call: ChatCall): Promise<ChatReply>;
}

/** A configured endpoint. Calls go through a journal, so each piece of work asks for its own. */
export interface ModelClient {
  readonly id: string;
  readonly host: string;
  readonly remote: boolean;
  /** Whether its provider has a web search, which a given model may still lack. */
  readonly offersWebSearch?: boolean;
  /** Stores every request, reply and token count in the folder, and answers a repeated key from there. */
  journalled(folder: string): ChatModel;
}
