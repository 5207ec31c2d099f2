import { counted } from "../runtime/figures.ts";
import type { Finding } from "../task/finding.ts";
import type { Recipe } from "../task/recipe.ts";
import type { Revision } from "./roles.ts";

/** Adds the copies that the defects name to the recipe. Any other change deals the ids afresh, so this one comes alone. */
export function withoutCopies(recipe: Recipe, defects: Finding[]): Revision | undefined {
  const ids = new Set(defects.flatMap(({ repair }) => (repair?.kind === "drop-copies" ? repair.ids.map(Number) : [])));
  if (ids.size === 0) return undefined;
  const copies = [...(recipe.copies ?? []), ...ids].sort((a, b) => a - b);
  return { recipe: { ...recipe, copies }, summary: `Dropped ${counted(ids.size, "copied row")}.` };
}
