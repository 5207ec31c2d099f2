import { onTestFinished } from "vitest";
import { connectModel } from "../../runtime/model/client.ts";
import type { ModelEvent } from "../../runtime/model/events.ts";
import type { ChatCall, ModelSpec } from "../../runtime/model/types.ts";
import { tempFolder } from "../support/folders.ts";
import { startScriptedServer } from "../support/scripted-server.ts";

/** A client of a scripted server that records its events, and its waits in place of waiting. */
export async function scriptedModel(
  script: Parameters<typeof startScriptedServer>[0],
  spec: Partial<ModelSpec> = {},
  options: Parameters<typeof connectModel>[1] = {},
) {
  const server = await startScriptedServer(script);
  onTestFinished(() => server.close());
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
  const bodies = () => server.requests.map(({ body }) => body);
  return { server, client, model, folder, events, waits, ask, bodies };
}
