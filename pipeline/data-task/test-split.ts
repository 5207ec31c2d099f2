import type { Column } from "../../intake/types.ts";
import { identifier } from "../../runtime/sql.ts";
import { type Split, splitColumns } from "../../task/schema.ts";
import type { Choice } from "../builtin/choice.ts";
import { queryNumbers } from "../builtin/measure.ts";
import { keyedSplits } from "../builtin/splits.ts";
import { type Steering, steeredSplit } from "../steering.ts";
import type { Study } from "../study/index.ts";
import { reasonFor } from "./request.ts";

/** Whether the user's own test rows stand to their training rows as this split would have them. */
async function testRowsAreNew({ dataset, table }: Study, split: Split): Promise<boolean> {
  const keys = splitColumns(split).map(identifier);
  const [train, test] = ["IS NULL", "IS NOT NULL"].map(
    (placed) => `(
      SELECT {${keys.map((key, at) => `key${at}: ${key}`)}} AS key FROM source.${identifier(table.name)}
      WHERE ${identifier(dataset.testRows?.placeColumn ?? "")} ${placed} AND ${keys.map((key) => `${key} IS NOT NULL`).join(" AND ")})`,
  );
  const areLater = `(SELECT min(key) FROM ${test}) >= (SELECT max(key) FROM ${train})`;
  const areOthers = `NOT EXISTS (${test} INTERSECT ${train})`;
  return (await queryNumbers(dataset, [split.kind === "time" ? areLater : areOthers]))[0] === 1;
}

/** The split that cuts validation rows as the user's test rows were cut. `stratify` is for a target of classes. */
export async function splitLikeTestRows(
  study: Study,
  { targets, shown, steering, stratify }: { targets: string[]; shown: Column[]; steering: Steering; stratify: boolean },
): Promise<Choice<Split>> {
  const asked = steeredSplit(steering);
  const isShown = (key: string) => shown.some(({ name }) => name === key);
  for (const { split } of asked ? [] : keyedSplits(study, targets, steering)) {
    if (splitColumns(split).every(isShown) && (await testRowsAreNew(study, split)))
      return {
        value: split,
        reason: `since the test rows ${split.kind === "time" ? "come later" : "are of other groups"}`,
      };
  }
  const value = asked ?? { kind: stratify ? "stratified" : "random" };
  return { value, reason: reasonFor(value, steering) };
}
