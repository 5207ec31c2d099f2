import { dirname } from "node:path";
import { explorationTools } from "../../intake/exploration.ts";
import type { Dataset } from "../../intake/types.ts";
import { type Question, runAgent, type Tool } from "../../runtime/agent/loop.ts";
import type { ModelClient } from "../../runtime/model/types.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";
import { stageDataset } from "../../task/build/stage-dataset.ts";
import { type AgentRole, NO_USABLE_ANSWER } from "../findings.ts";
import type { Answer, RoleRequest } from "../roles.ts";

export interface AgentSetup {
  client: ModelClient;
  executor: Executor;
  /** The most replies that an agent may spend on exploring before it must answer. */
  steps: number;
}

function datasetTools(dataset: Dataset, executor: Executor): Tool[] {
  // Only files that intake itself met can be read: a lone file's folder may hold anything.
  const files = [...dataset.files.map(({ path }) => path), ...dataset.skipped.map(({ file }) => file)];
  if (dataset.card) files.push(dataset.card.file);
  return explorationTools({
    database: async () => dataset.database,
    root: dataset.root,
    files,
    sandbox: {
      executor,
      workFolder: dirname(dataset.database),
      stage: (folder) => stageDataset(dataset, folder),
      contents: "tables/<name>.csv and raw/",
    },
  });
}

/** Puts a role's question to its model, which may first explore the dataset. */
export async function askAgent<T>(
  { client, executor, steps }: AgentSetup,
  { node, dataset, journalFolder, signal }: RoleRequest,
  question: Question<T> & { role: AgentRole },
): Promise<Answer<T>> {
  const tools = datasetTools(dataset, executor);
  const asked = await runAgent(client.journalled(journalFolder), question, { node, tools, steps, signal });
  if (asked.ok) return { ok: true, value: asked.value };
  const { role } = question;
  return { ok: false, defect: NO_USABLE_ANSWER[role][asked.reason]({ model: client.id, role, detail: asked.detail }) };
}
