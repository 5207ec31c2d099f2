import type { Recipe } from "../task/recipe.ts";
import { type Roles, refusal } from "./roles.ts";

const AUTHOR = "recipe";

/** Roles for a recipe that a person wrote: it is built as it is, and its defects go back to that person. */
export function rolesForRecipe(recipe: Recipe, reviewer: Roles["reviewer"]): Roles {
  const { id, targets, metric, source, description } = recipe;
  const table = source.kind === "table" ? source.table : "";
  const proposal = { id, name: id, table, targets, metric, idea: description.title, reason: "Given as a recipe." };
  const unchanged = refusal("no-repair", "A given recipe is never changed.", "Edit the recipe.");
  return {
    recipe,
    reviewer,
    brainstormer: { id: AUTHOR, brainstorm: async () => ({ ok: true, value: [proposal] }) },
    designer: {
      id: AUTHOR,
      design: async ({ rejected }) => (rejected ? unchanged : { ok: true, value: { recipe, warnings: [] } }),
    },
    refactor: { id: AUTHOR, heeds: () => false, repair: async () => unchanged },
  };
}
