import { z } from "zod";
import { findingSchema } from "../task/finding.ts";

/** How the task came to be: its proposal, what intake and the builder changed, and each repair. */
export const HISTORY_FILE = "private/history.json";

/** One trip back from the gates. */
export const repairRecordSchema = z.object({
  by: z.enum(["refactor", "designer"]),
  findings: z.array(findingSchema),
  summary: z.string(),
});
export type RepairRecord = z.infer<typeof repairRecordSchema>;

const branchFields = { order: z.number(), repairs: z.array(repairRecordSchema) };

/** How one proposal ended. `id` is null where there was not even a proposal. */
export const outcomeSchema = z.discriminatedUnion("verdict", [
  z.object({ ...branchFields, verdict: z.literal("verified"), id: z.string(), warnings: z.array(findingSchema) }),
  z.object({
    ...branchFields,
    verdict: z.literal("rejected"),
    id: z.string().nullable(),
    defects: z.array(findingSchema),
  }),
]);
export type Outcome = z.infer<typeof outcomeSchema>;
