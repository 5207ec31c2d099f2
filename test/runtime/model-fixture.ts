import { onTestFinished } from "vitest";
import { connectModel } from "../../runtime/model/client.ts";
import type { ModelEvent } from "../../runtime/model/events.ts";
import type { ChatCall, ModelSpec } from "../../runtime/model/types.ts";
import { tempFolder } from "../support/folders.ts";
import { startProviderServer, type WireScript } from "../support/provider-server.ts";
import { startScriptedServer } from "../support/scripted-server.ts";

type Options = Parameters<typeof connectModel>[1];

export async function scriptedModel(
  script: Parameters<typeof startScriptedServer>[0],
  spec: Partial<ModelSpec> = {},
  options: Options = {},
) {
  const server = await startScriptedServer(script);
  onTestFinished(() => server.close());
  return { server, ...(await clientAt(server, spec, options)), bodies: () => server.requests.map(({ body }) => body) };
}

/** The same for a server whose script gives the very events and bodies, of any API. */
export async function wiredModel(script: WireScript, spec: Partial<ModelSpec> = {}, options: Options = {}) {
  const server = await startProviderServer(script);
  onTestFinished(() => server[Symbol.asyncDispose]());
  return { server, ...(await clientAt(server, spec, options)), bodies: () => server.requests.map(({ body }) => body) };
}

/** A client that records its events, and its waits in place of waiting. */
export async function clientAt(server: { baseUrl: string }, spec: Partial<ModelSpec>, options: Options) {
  const events: ModelEvent[] = [];
  const waits: number[] = [];
  const client = connectModel(
    { model: "small", baseUrl: server.baseUrl, ...spec },
    { env: {}, onEvent: (event) => events.push(event), delay: async (seconds) => void waits.push(seconds), ...options },
  );
  const folder = await tempFolder();
  const model = client.journalled(folder);
  let calls = 0;
  const ask = (call: Partial<ChatCall> = {}) =>
    model.complete({
      key: { node: String(calls++), role: "engineer", attempt: 0 },
      messages: [{ role: "user", content: "Hello" }],
      ...call,
    });
  return { client, model, folder, events, waits, ask };
}
