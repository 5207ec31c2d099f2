import { join } from "node:path/posix";
import { z } from "zod";
import { usageSchema } from "../../../runtime/model/usage.ts";
import { nodeFiles, savedNodeSchema } from "../../../solver/search/tree.ts";
import type { ModelCall, NodeDocument } from "../../documents.ts";
import type { FolderReader } from "../folder-reader.ts";
import type { Place } from "../survey/survey.ts";
import { treeNodeOf } from "./search.ts";
import { subjectOf } from "./subject.ts";

/** Only the messages of a request are shown. Its other fields are the user's own, and may hold a key. */
const callSchema = z.object({
  key: z.object({ role: z.string() }),
  model: z.string(),
  reply: z.object({ text: z.string(), reasoning: z.string(), finish: z.string(), usage: usageSchema }),
  seconds: z.number(),
  request: z.object({ messages: z.array(z.object({ role: z.string(), content: z.unknown() })).default([]) }),
});

export function nodeDocument(reader: FolderReader, { folder }: Place, index: number): NodeDocument | undefined {
  const read = (which: number) => reader.json(nodeFiles(folder, which).node, savedNodeSchema);
  const saved = read(index);
  if (!saved) return undefined;
  const { parent, author, plan, code, detail, output, foldScores = [], usage, confined } = saved.node;
  return {
    ...treeNodeOf(saved),
    ...{ plan, code, detail, output, foldScores, usage, confined },
    author: author ?? subjectOf(reader, folder).engineer,
    parentCode: parent === null ? null : (read(parent)?.node.code ?? null),
    calls: callsOf(reader, join(folder, "journal"), index),
    problems: reader.problems,
    withheld: [],
  };
}

function callsOf(reader: FolderReader, journal: string, index: number): ModelCall[] {
  // A question that is asked once for the whole run is shown with its first node.
  const isOwn = (name: string) => name.startsWith(`node-${index}-`) || (index === 0 && name.startsWith("run-"));
  const answeredAt = (file: string) => reader.stat(file)?.mtimeMs ?? 0;
  return (reader.kept([journal], callsOf, () => reader.list(journal, "files")) ?? [])
    .filter((name) => isOwn(name) && name.endsWith(".json"))
    .map((name) => join(journal, name))
    .sort((a, b) => answeredAt(a) - answeredAt(b))
    .flatMap((file) => reader.json(file, callSchema) ?? [])
    .map(({ key, model, request, reply: { text, reasoning, finish, usage }, seconds }) => ({
      ...{ role: key.role, model, reply: text, reasoning, finish, usage, seconds },
      messages: request.messages.map(({ role, content }) => ({
        role,
        text: typeof content === "string" ? content : JSON.stringify(content ?? ""),
      })),
    }));
}
