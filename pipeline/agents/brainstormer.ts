import { z } from "zod";
import { clip } from "../../runtime/excerpt.ts";
import { findMetric } from "../../task/metrics/index.ts";
import { tryIdeas } from "../builtin/ideas.ts";
import { chooseTargets } from "../builtin/targets.ts";
import { noTargetFromModel } from "../findings.ts";
import { brainstormerPrompt } from "../prompts/brainstormer.ts";
import { datasetBrief } from "../prompts/dataset.ts";
import { limitText } from "../prompts/sections.ts";
import { findingsForIdeas } from "../prompts/study.ts";
import type { Brainstormer, Proposal, RoleRequest } from "../roles.ts";
import { studyOf } from "../study/index.ts";
import { type AgentSetup, askAgent } from "./agent.ts";
import { metricName, nameAmong, unknownMetric, unknownTable } from "./design.ts";

const proposalSchema = z.object({
  name: z.string(),
  table: z.string(),
  targets: z.array(z.string()).min(1),
  derived: z.boolean().optional(),
  metric: metricName,
  split: z.enum(["time", "group"]).optional(),
  idea: z.string(),
  reason: z.string(),
});

function answerSchema({ dataset, steering }: RoleRequest) {
  const proposal = proposalSchema.extend({
    table: nameAmong(dataset.tables.map(({ name }) => name)),
    targets: z.array(steering.targets ? nameAmong(steering.targets) : z.string()).min(1),
  });
  return z.object({ proposals: z.array(proposal), whyNone: z.string().optional() });
}

function faultOf(proposal: z.infer<typeof proposalSchema>, { dataset, steering }: RoleRequest): string | undefined {
  const { table, targets, derived, metric } = proposal;
  if (steering.targets && steering.targets.toSorted().join() !== targets.toSorted().join()) {
    return `The targets must be ${JSON.stringify(steering.targets)}.`;
  }
  const columns = dataset.tables.find(({ name }) => name === table)?.columns.map(({ name }) => name);
  const invented = derived ? undefined : targets.find((target) => !columns?.includes(target));
  return (
    unknownTable(table, dataset) ??
    unknownMetric(steering.metric ?? metric) ??
    (invented &&
      `Table ${table} has no column "${invented}". Name one of ${clip(String(columns), 300)}, or set derived and give the rule.`)
  );
}

/** The same labels under another metric are the same task. For later times and for new groups, they are two. */
function distinct(proposals: Proposal[]): Proposal[] {
  const labels = ({ table, targets, split }: Proposal) => JSON.stringify([table, targets.toSorted(), split]);
  return proposals.filter(
    (proposal, index) => proposals.findIndex((other) => labels(other) === labels(proposal)) === index,
  );
}

export function llmBrainstormer(setup: AgentSetup): Brainstormer {
  return {
    id: setup.client.id,
    async brainstorm(request) {
      const { dataset, steering, maxTasks } = request;
      const { table, ranked } = chooseTargets(dataset, steering);
      const findings = findingsForIdeas(
        await studyOf(dataset, ranked[0]?.table ?? table),
        await tryIdeas(request, ranked),
      );
      const answer = await askAgent(setup, request, {
        role: "brainstormer",
        ...brainstormerPrompt({
          dataset: await datasetBrief(dataset, undefined, findings),
          steering,
          limit: limitText(request),
          maxTasks: steering.targets ? 1 : maxTasks,
        }),
        schema: answerSchema(request),
        // One sound proposal is enough to go on with.
        check: ({ proposals }) => {
          const faults = proposals.map((proposal) => faultOf(proposal, request));
          return faults.every(Boolean) ? [...new Set(faults)].join("\n") || undefined : undefined;
        },
      });
      if (!answer.ok) return answer;
      const proposals = answer.value.proposals
        .filter((proposal) => !faultOf(proposal, request))
        .map(({ derived, ...proposal }) => ({
          ...proposal,
          metric: steering.metric ?? findMetric(proposal.metric)?.name ?? proposal.metric,
        }));
      if (proposals.length > 0) return { ok: true, value: distinct(proposals) };
      return {
        ok: false,
        defect: noTargetFromModel({ model: setup.client.id, dataset: dataset.name, why: answer.value.whyNone }),
      };
    },
  };
}
