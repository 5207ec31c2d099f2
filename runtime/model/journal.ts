import { join } from "node:path";
import { z } from "zod";
import { sha256, writeJson } from "../files.ts";
import { mending } from "../runs/reader.ts";
import { API_NAMES, type CallKey } from "./types.ts";
import { usageSchema } from "./usage.ts";

export const entrySchema = z.object({
  format: z.literal(1),
  key: z.object({ node: z.string(), role: z.string(), attempt: z.number() }),
  model: z.string(),
  host: z.string(),
  /** The request that was answered, as a chat completions body whatever the API. Headers, and so keys, are never stored. */
  request: z.record(z.string(), z.unknown()),
  reply: z.object({
    text: z.string(),
    reasoning: z.string(),
    toolCalls: z.array(z.object({ id: z.string(), name: z.string(), arguments: z.string() })),
    finish: z.enum(["complete", "cut-off", "filtered", "prompt-too-long"]),
    usage: usageSchema,
    servedModel: z.string().optional(),
    citations: z.array(z.string()).optional(),
    native: z.object({ api: z.enum(API_NAMES), parts: z.array(z.record(z.string(), z.unknown())) }).optional(),
  }),
  /** Of the request that was answered, without retries and waits. */
  seconds: z.number(),
  /** Why each request that was sent again failed. */
  retries: z.array(z.string()),
  /** What the server said of each request that it would not take. */
  refusals: z.array(z.string()),
});
export type JournalEntry = z.infer<typeof entrySchema>;

export async function readEntry(folder: string, key: CallKey): Promise<JournalEntry | undefined> {
  return mending.json(entryPath(folder, key), entrySchema);
}

export function writeEntry(folder: string, entry: JournalEntry): Promise<void> {
  return writeJson(entryPath(folder, entry.key), entry);
}

/** Readable, with a hash to keep apart keys that differ only in what a file name cannot hold. */
function entryPath(folder: string, { node, role, attempt }: CallKey): string {
  const label = `${node}-${role}`.replace(/[^\w-]+/g, "_").slice(0, 80);
  return join(folder, `${label}-${attempt}-${sha256(JSON.stringify([node, role])).slice(0, 8)}.json`);
}
