import type { Endpoint } from "./endpoint.ts";

/** What an endpoint accepts. It starts from the provider's preset and narrows with each refusal. */
export interface Dialect {
  replyFormat: Endpoint["replyFormat"];
  /** Cap fields that have not been refused, the one in use first. */
  capFields: Endpoint["capField"][];
  /** The highest output cap that has not been refused. */
  outputTokens: number;
  temperature: boolean;
  tools: boolean;
  /** Whether reasoning is sent back with the tool calls that it led to. */
  reasoning: boolean;
  systemRole: boolean;
}

export type RequestBody = Record<string, unknown> & { model: string; messages: Record<string, unknown>[] };

export interface Adaptation {
  change: string;
  narrowed: Partial<Dialect>;
}

/** Below this, a server that still refuses the cap has no room for the prompt either. */
const LEAST_CAP = 256;

export function firstDialect({ replyFormat, capField }: Endpoint): Dialect {
  return {
    replyFormat,
    capFields: [capField, capField === "max_tokens" ? "max_completion_tokens" : "max_tokens"],
    outputTokens: Infinity,
    temperature: true,
    tools: true,
    reasoning: true,
    systemRole: true,
  };
}

/** A lower output cap, if the refusal says that the one sent is more than the model or its context allows. */
export function lowerCap(dialect: Dialect, body: RequestBody, refusal: string): Adaptation | undefined {
  const [field] = dialect.capFields;
  const cap = field && body[field];
  if (!field || typeof cap !== "number" || cap <= LEAST_CAP) return undefined;
  const tooHigh = refusal.includes(field) && /too (large|high|big)|range|less than|at most|exceed|>/i.test(refusal);
  const crowdsContext = new RegExp(`\\b${cap} (in the (completion|output)|output tokens|for the completion)`);
  if (!tooHigh && !crowdsContext.test(refusal)) return undefined;
  const outputTokens = 2 ** Math.ceil(Math.log2(cap) - 1);
  return { change: `capped replies at ${outputTokens} tokens`, narrowed: { outputTokens } };
}

/**
 * The features of a request that it could do without, each with the words that servers blame it by. Servers share no
 * error codes, so their messages are all there is to go on.
 */
function optionalFeatures(dialect: Dialect, body: RequestBody): (Adaptation & { blame: RegExp })[] {
  const [capField = "", ...capFields] = dialect.capFields;
  const replyFormat = dialect.replyFormat === "json_schema" ? "json_object" : "text";
  const features: (Adaptation & { sent: boolean; blame: RegExp })[] = [
    {
      sent: dialect.replyFormat !== "text" && "response_format" in body,
      blame: /response.format|json|schema|grammar|structured|guided/i,
      change: `asked for ${replyFormat} replies`,
      narrowed: { replyFormat },
    },
    {
      sent: dialect.tools && ("tools" in body || body.messages.some(({ role }) => role === "tool")),
      blame: /tool|function|jinja/i,
      change: "stopped offering tools",
      narrowed: { tools: false },
    },
    {
      sent: body.messages.some((message) => "reasoning_content" in message),
      blame: /reasoning/i,
      change: "stopped sending reasoning back",
      narrowed: { reasoning: false },
    },
    {
      sent: body.messages.some(({ role }) => role === "system"),
      blame: /system (role|message|prompt|instruction)|'system'|developer instruction|roles must alternate/i,
      change: "sent instructions as the user",
      narrowed: { systemRole: false },
    },
    {
      sent: capField in body,
      blame: new RegExp(capField),
      change: `stopped sending ${capField}`,
      narrowed: { capFields },
    },
    {
      sent: dialect.temperature && "temperature" in body,
      blame: /temperature/i,
      change: "stopped sending temperature",
      narrowed: { temperature: false },
    },
  ];
  return features.filter(({ sent }) => sent);
}

/**
 * Drops the feature that the server's error names. The list is searched from the end, where the patterns are more
 * specific.
 */
export function dropBlamed(dialect: Dialect, body: RequestBody, refusal: string): Adaptation | undefined {
  return optionalFeatures(dialect, body).findLast(({ blame }) => blame.test(refusal));
}

/** For an error that names no feature: drops one that does not affect the model's settings. */
export function dropLikeliest(dialect: Dialect, body: RequestBody): Adaptation | undefined {
  return optionalFeatures(dialect, body).find(({ narrowed }) => "replyFormat" in narrowed || "tools" in narrowed);
}
