import { readJson } from "../runtime/files.ts";
import { isLlm } from "../runtime/model/choice.ts";
import type { Resources } from "../runtime/resources.ts";
import { type Recipe, recipeSchema } from "../task/recipe.ts";
import { builtinBrainstormer } from "./builtin/brainstormer.ts";
import { builtinDesigner } from "./builtin/designer.ts";
import { builtinRefactor } from "./builtin/refactor.ts";
import { recipeIsGiven } from "./findings.ts";
import { modelFor, type PipelineOptions, ROLE_NAMES } from "./options.ts";
import type { Roles } from "./roles.ts";

const DEFAULT_AGENT_STEPS = 6;
/** What a task records as its author when a person wrote its recipe. */
const AUTHOR = "recipe";

/** Fills each role with the model that the options name for it, or else with the built-in rules. */
export async function chooseRoles(options: PipelineOptions, resources: Resources): Promise<Roles> {
  const [brainstormer, designer, refactor, reviewer] = ROLE_NAMES.map((role) => {
    const choice = modelFor(role, options);
    return isLlm(choice) ? resources.connect(choice) : undefined;
  });
  if (options.recipe) return rolesForRecipe(await readJson(options.recipe, recipeSchema), reviewer);
  const roles = { brainstormer: builtinBrainstormer, designer: builtinDesigner, refactor: builtinRefactor, reviewer };
  if (!brainstormer && !designer && !refactor) return roles;

  const { executor } = resources;
  // LangChain is slow to load, so only a run with an agent loads it.
  const [agents] = await Promise.all([import("./agents/index.ts"), executor.requireUntrusted()]);
  const setup = { executor, steps: options.agentSteps ?? DEFAULT_AGENT_STEPS };
  if (brainstormer) roles.brainstormer = agents.llmBrainstormer({ ...setup, client: brainstormer });
  if (designer) roles.designer = agents.llmDesigner({ ...setup, client: designer });
  if (refactor) roles.refactor = agents.llmRefactor({ ...setup, client: refactor });
  return roles;
}

/** Roles for a recipe that a person wrote: it is built as it is, and its defects go back to that person. */
function rolesForRecipe(recipe: Recipe, reviewer: Roles["reviewer"]): Roles {
  const { id, targets, metric, source, description } = recipe;
  const table = source.kind === "table" ? source.table : "";
  const proposal = { id, name: id, table, targets, metric, idea: description.title, reason: "Given as a recipe." };
  const unchanged = { ok: false, defect: recipeIsGiven({}) } as const;
  return {
    recipe,
    reviewer,
    brainstormer: { id: AUTHOR, brainstorm: async () => ({ ok: true, value: [proposal] }) },
    designer: {
      id: AUTHOR,
      design: async ({ rejected }) => (rejected ? unchanged : { ok: true, value: { recipe, warnings: [] } }),
    },
    refactor: { id: AUTHOR, repair: async () => unchanged },
  };
}
