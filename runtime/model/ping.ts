import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ModelClient, Usage } from "./types.ts";

/** Makes one real, tiny call. Throws what any call would for a bad key, name or address. */
export async function pingModel(
  client: ModelClient,
  signal?: AbortSignal,
): Promise<{ servedModel: string | null; seconds: number; usage: Usage }> {
  const folder = await mkdtemp(join(tmpdir(), "heldout-ping-"));
  try {
    const started = performance.now();
    const { servedModel = null, usage } = await client.journalled(folder).complete({
      key: { node: "ping", role: "doctor", attempt: 0 },
      messages: [{ role: "user", content: "Reply with the one word: ready" }],
      signal,
    });
    return { servedModel, seconds: (performance.now() - started) / 1000, usage };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
