import { setTimeout } from "node:timers/promises";
import type { Random } from "../../runtime/random.ts";
import { type ScriptedReply, startScriptedServer } from "../../test/support/scripted-server.ts";
import { requestName } from "./remains.ts";
import { replyTo } from "./replies.ts";

/** Long enough for a strike to find calls in flight. */
const LATENCY_MS = 60;
const FAILING_SHARE = 0.3;

const HALF_A_BODY = '{"choices":[{"message":{"content":"Fit a';
const FAILURES: Record<string, ScriptedReply> = {
  "429": { status: 429, headers: { "retry-after-ms": "50" } },
  "500": { status: 500 },
  "dropped connection": { drop: true },
  "cut-off body": { body: HALF_A_BODY },
  "cut-off transfer": { body: HALF_A_BODY, headers: { "content-length": "4000", connection: "close" } },
  "empty body": { body: "" },
  "empty reply": { content: "" },
};

/** The provider bills every request that it sets about answering, whether or not anyone is left to hear it. */
export interface Charge {
  request: string;
  answeredAtMs: number;
}

export interface Provider extends AsyncDisposable {
  baseUrl: string;
  charges: Charge[];
  /** The kind of each failure that was served. */
  failures: string[];
  /** While this is set, it decides which calls fail. */
  flakiness?: Random;
}

export async function startProvider(): Promise<Provider> {
  const server = await startScriptedServer(async (request) => {
    const { flakiness, failures, charges } = provider;
    if (flakiness && flakiness() < FAILING_SHARE) {
      const kinds = Object.keys(FAILURES);
      const kind = kinds[Math.floor(flakiness() * kinds.length)] as string;
      failures.push(kind);
      return FAILURES[kind];
    }
    const charge = { request: requestName(request.body), answeredAtMs: Infinity };
    charges.push(charge);
    await setTimeout(LATENCY_MS);
    charge.answeredAtMs = performance.now();
    return replyTo(request);
  });
  const provider: Provider = {
    baseUrl: server.baseUrl,
    charges: [],
    failures: [],
    [Symbol.asyncDispose]: server.close,
  };
  return provider;
}
