import { z } from "zod";
import { Secret } from "../../task/finding.ts";
import { withoutCopies } from "../copies.ts";
import { refactorGaveUp } from "../findings.ts";
import { datasetBrief } from "../prompts/dataset.ts";
import { refactorPrompt } from "../prompts/refactor.ts";
import { limitText } from "../prompts/sections.ts";
import type { Refactor } from "../roles.ts";
import { type AgentSetup, askAgent } from "./agent.ts";
import { designSchema, toDesign, toRecipe, type WrittenDesign } from "./design.ts";

const answerSchema = z.object({
  summary: z.string(),
  giveUp: z.boolean().optional(),
  dispute: z.boolean().optional(),
  changes: designSchema.partial().optional(),
  publishAgain: z.array(z.string()).optional(),
});

/** Withheld columns and meanings add up, so that a model which lists only its additions undoes no earlier repair. */
function amended(
  design: WrittenDesign,
  { changes = {}, publishAgain = [] }: z.infer<typeof answerSchema>,
): WrittenDesign {
  const given = Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined && value !== ""));
  const newSource = changes.table || changes.sql || changes.prepareScript;
  const withheld = new Map(
    [...(design.withheld ?? []), ...(changes.withheld ?? [])].map((entry) => [entry.column, entry]),
  );
  const columns = new Map([...(design.columns ?? []), ...(changes.columns ?? [])].map((entry) => [entry.name, entry]));
  return {
    ...design,
    ...(newSource && { table: undefined, sql: undefined, prepareScript: undefined }),
    ...given,
    withheld: [...withheld.values()].filter(({ column }) => !publishAgain.includes(column)),
    columns: [...columns.values()],
  };
}

export function llmRefactor(setup: AgentSetup): Refactor {
  return {
    id: setup.client.id,
    async repair(request) {
      const { dataset, steering, recipe, defects, warnings, disputable = [] } = request;
      // A model cannot write down which rows are copies, and the gate already has.
      const dropped = defects.every(({ repair }) => repair?.kind === "drop-copies") && withoutCopies(recipe, defects);
      if (dropped) return { ok: true, value: dropped };
      const { copies: _, ...whole } = recipe;
      const design = toDesign(whole);
      const answer = await askAgent(setup, request, {
        role: "refactor",
        ...refactorPrompt({
          dataset: await datasetBrief(dataset, design.table),
          steering,
          limit: limitText(request),
          design,
          defects,
          warnings,
          disputable,
        }),
        schema: answerSchema,
        check: ({ giveUp, dispute, changes, publishAgain }) => {
          if (giveUp || changes || publishAgain?.length || (dispute && disputable.length > 0)) return undefined;
          return `${dispute ? "These defects cannot be disputed. " : ""}Give changes, or set giveUp.`;
        },
      });
      if (!answer.ok) return answer;
      const { giveUp, dispute, changes = {}, publishAgain, summary } = answer.value;
      if (giveUp) {
        // A model that was shown an answer may repeat it in any form.
        const sawAnswers = [...defects, ...warnings].some((finding) => finding.withoutAnswers || finding.sentencesOnly);
        return { ok: false, defect: refactorGaveUp({ summary: sawAnswers ? new Secret(summary) : summary }) };
      }
      const changesNothing = !publishAgain?.length && Object.values(changes).every((value) => value === undefined);
      if (dispute && changesNothing && disputable.length > 0)
        return { ok: true, value: { recipe, summary, disputed: disputable } };
      return { ok: true, value: { recipe: toRecipe(amended(design, answer.value), recipe.id, ""), summary } };
    },
  };
}
