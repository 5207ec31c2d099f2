import { HeldoutError } from "../../runtime/errors.ts";
import type { Finding } from "../../task/finding.ts";
import { quotedList } from "../../task/grading/refusal.ts";
import type { Task } from "../../task/schema.ts";
import { openGateContext } from "../../verifier/context.ts";
import { leakGate } from "../../verifier/leaks/index.ts";

/** What the leak gate finds, as sentences. It stops nothing, since only the user knows what is at hand when they predict. */
export async function leakNotes(task: Task, options: Parameters<typeof openGateContext>[1]): Promise<string[]> {
  try {
    using context = await openGateContext(task, options);
    return (await leakGate.run(context)).defects.map(noteOn);
  } catch (error) {
    if (!(error instanceof HeldoutError && error.code === "leak-probes-failed")) throw error;
    return ["The check for leaks did not finish; `heldout verify` on the run's task/ says why."];
  }
}

function noteOn({ message, repair }: Finding): string {
  const remedy = repair?.kind === "withhold" ? ` Give --drop for ${quotedList(repair.columns)}.` : "";
  return `Likely leak, which would make the scores too good: ${message}${remedy}`;
}
