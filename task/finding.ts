import { z } from "zod";
import { splitSchema } from "./schema.ts";

/** A change to a recipe that would remove a finding, in a form that code can apply. */
export const repairSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("withhold"), columns: z.array(z.string()) }),
  z.object({ kind: z.literal("split"), split: splitSchema }),
  z.object({ kind: z.literal("drop-side-table"), file: z.string() }),
  z.object({ kind: z.literal("metric"), metric: z.string() }),
  z.object({ kind: z.literal("enlarge-test") }),
  /** The idea itself is at fault, so it goes back to the Designer. */
  z.object({ kind: z.literal("redesign") }),
]);
export type Repair = z.infer<typeof repairSchema>;

/** A defect, which rejects a task, or a warning, which does not. */
export const findingSchema = z.object({
  /** Stable, in kebab case. */
  code: z.string(),
  /** The evidence, in a sentence that a person can act on. */
  message: z.string(),
  /** The next thing to do. */
  fix: z.string(),
  repair: repairSchema.optional(),
});
export type Finding = z.infer<typeof findingSchema>;
