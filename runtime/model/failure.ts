import { z } from "zod";

/** A request that brought no reply, as the server or the connection told it. `fault.ts` decides what it means. */
export interface Failure {
  /** Absent if no answer came. For an error sent inside an HTTP 200, the status that the error stands for. */
  status?: number;
  message: string;
  /** The error's typed fields, in lower case and the most specific first. */
  codes?: string[];
  /** The field of the request that the server blames. */
  param?: string;
  /** A wait that the error's body asks for. */
  waitSeconds?: number;
  headers?: Headers;
}

const word = z.string().optional().catch(undefined);

/** The fields of all the providers' errors. */
const errorSchema = z.object({
  message: word,
  code: z.union([z.string(), z.number()]).optional().catch(undefined),
  type: word,
  status: word,
  param: word,
  /** OpenRouter passes on the upstream provider's words here, or the part of a prompt that its moderation flagged. */
  metadata: z.object({ raw: word, flagged_input: word }).catch({}),
  /** Google's. */
  details: z.array(z.object({ reason: word, retryDelay: word })).catch([]),
});

/** An error inside a stream has only its code to say what kind it is. Any other code is the server's own trouble. */
const STATUSES: [RegExp, number][] = [
  [/^rate_limit/, 429],
  [/^(insufficient_quota|billing_error)$/, 402],
  [/^authentication_error$/, 401],
  [/^(context_length_exceeded|invalid_prompt|invalid_request_error|content_filter|\w+_policy(_violation)?)$/, 400],
];

export function readFailure(body: unknown, httpStatus: number | undefined, headers?: Headers): Failure {
  const inner = innermost(body);
  const error = errorSchema.safeParse(inner).data ?? errorSchema.parse({});
  const { code, param, metadata, details } = error;
  const flagged = metadata.flagged_input === undefined ? undefined : "flagged_input";
  const codes = [flagged, ...details.map(({ reason }) => reason), code, error.type, error.status]
    .filter((each) => typeof each === "string")
    .map((each) => each.toLowerCase());
  const numbered = Number(code) >= 400 && Number(code) < 600 ? Number(code) : undefined;
  const named = STATUSES.find(([pattern]) => codes.some((each) => pattern.test(each)))?.[1];
  // A validation error quotes its `input`, and the words of a prompt must not be read as the server's.
  const whole = JSON.stringify(inner, (name, value) => (name === "input" ? undefined : value)) ?? "no message";
  const words = error.message ?? (typeof inner === "string" ? inner : whole);
  const tags = [code, param, metadata.raw].filter((tag) => typeof tag === "string" && tag !== "");
  const [, amount, unit] = /try again in ([\d.]+) ?(ms|s)/i.exec(words) ?? [];
  const waits = [
    ...details.map(({ retryDelay = "" }) => Number.parseFloat(retryDelay)),
    Number(amount) / (unit === "ms" ? 1000 : 1),
  ];
  return {
    status: httpStatus ?? numbered ?? named ?? 502,
    message: tags.length === 0 ? words : `${words} (${tags.join(", ")})`,
    codes,
    param,
    waitSeconds: waits.find(Number.isFinite),
    headers,
  };
}

/** Servers wrap an error in `error`, and Google's compatible one in a list as well. */
function innermost(body: unknown): unknown {
  if (Array.isArray(body)) return innermost(body[0]);
  if (typeof body !== "object" || body === null || !("error" in body) || !body.error) return body;
  return typeof body.error === "string" && "message" in body ? body : innermost(body.error);
}

export function describeFailure({ status, message }: Failure): string {
  return status === undefined ? message : `HTTP ${status}: ${message}`;
}

/** What the server asks for, up to `mostSeconds`; otherwise a wait that doubles from a second to a minute, less some jitter. */
export function retrySeconds({ headers, waitSeconds }: Failure, retry: number, mostSeconds = 120): number {
  const after = headers?.get("retry-after") ?? "";
  const asked = [
    Number(headers?.get("retry-after-ms") || Number.NaN) / 1000,
    Number(after || Number.NaN),
    (Date.parse(after) - Date.now()) / 1000,
    waitSeconds,
  ].find(Number.isFinite);
  if (asked === undefined) return Math.min(2 ** (retry - 1), 60) * (1 - Math.random() / 4);
  return Math.min(Math.max(asked, 0), mostSeconds);
}
