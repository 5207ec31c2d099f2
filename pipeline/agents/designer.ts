import { datasetBrief } from "../prompts/dataset.ts";
import { designerPrompt } from "../prompts/designer.ts";
import { limitText } from "../prompts/sections.ts";
import { findingsForDesign } from "../prompts/study.ts";
import type { Designer } from "../roles.ts";
import { studyOf } from "../study/index.ts";
import { type AgentSetup, askAgent } from "./agent.ts";
import { designSchema, toDesign, toRecipe, unknownMetric } from "./design.ts";

export function llmDesigner(setup: AgentSetup): Designer {
  return {
    id: setup.client.id,
    async design(request) {
      const { dataset, steering, proposal, rejected } = request;
      const table = dataset.tables.find(({ name }) => name === proposal.table);
      const findings = table && findingsForDesign(await studyOf(dataset, table), proposal, steering);
      const answer = await askAgent(setup, request, {
        role: "designer",
        ...designerPrompt({
          dataset: await datasetBrief(dataset, proposal.table, findings),
          steering,
          limit: limitText(request),
          proposal,
          rejected: rejected && { design: toDesign(rejected.recipe), defects: rejected.defects },
        }),
        schema: designSchema,
        check: ({ metric }) => unknownMetric(steering.metric ?? metric),
      });
      if (!answer.ok) return answer;
      return { ok: true, value: { recipe: toRecipe(answer.value, proposal.name, proposal.table), warnings: [] } };
    },
  };
}
