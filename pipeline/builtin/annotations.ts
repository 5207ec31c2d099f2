import type { Annotates } from "../../intake/types.ts";
import { identifier, literal } from "../../runtime/sql.ts";
import type { Recipe } from "../../task/recipe.ts";
import type { Split } from "../../task/schema.ts";
import { type Steering, steeredSplit } from "../steering.ts";
import type { Study } from "../study/index.ts";
import { queryNumbers } from "./measure.ts";

/** The publisher's test rows, unless a group has rows both in them and outside them. */
async function soundGiven({ dataset, table }: Study, given: Split["given"], group: string): Promise<Split["given"]> {
  if (!given) return undefined;
  const isTest = `coalesce(${identifier(given.column)}::VARCHAR IN (${given.test.map(literal)}), false)`;
  const key = identifier(group);
  const surplus = `count(DISTINCT row(${key}, ${isTest})) - count(DISTINCT row(${key}))`;
  const [shared] = await queryNumbers(dataset, [surplus], `FROM source.${identifier(table.name)}`);
  return shared === 0 ? given : undefined;
}

/**
 * Fits an ordinary recipe to a target of annotations. Those are predicted from their input alone: any other column may
 * have been worked out from them, as an area, a count or a class is.
 */
export async function designForAnnotations(
  study: Study,
  { input, given = [], group }: Annotates,
  usual: Recipe,
  steering: Steering,
): Promise<Recipe> {
  const { table } = study;
  const shown = [...usual.targets, input, ...given];
  const reason = "An annotation is predicted from its input alone, and this may have been worked out from it.";
  const own = table.columns.map(({ name }) => name);
  const withheld = table.columns
    .filter(({ name }) => !shown.includes(name))
    .map(
      ({ name, annotates }) =>
        usual.withheld.find(({ column }) => column === name && !annotates) ?? { column: name, reason },
    );
  const isText = table.columns.some(({ name, type }) => name === input && type === "text");
  const recipe: Recipe = {
    ...usual,
    withheld,
    sideTables: [],
    unlabelled: undefined,
    ...(isText && group === undefined && { withoutNearTexts: true }),
  };
  if (group === undefined || steeredSplit(steering)) {
    return { ...recipe, withheld: [...withheld, ...usual.withheld.filter(({ column }) => !own.includes(column))] };
  }
  const split = { kind: "group", column: group, given: await soundGiven(study, usual.split.given, group) } as const;
  return { ...recipe, source: { kind: "table", table: table.name }, split };
}
