import { rm } from "node:fs/promises";
import { HeldoutError } from "../runtime/errors.ts";
import type { Engineer } from "../solver/engineer.ts";
import type { SearchOptions } from "../solver/options.ts";
import { solveTask } from "../solver/solve.ts";
import { graderFor } from "../task/grade.ts";
import { requireUnchangedGrader } from "../task/hashes.ts";
import type { Task } from "../task/schema.ts";
import type { Outcome } from "./store.ts";

/** Errors that are nobody's loss and need not end the arena. */
const EXCUSES = new Map<string, Exclude<Outcome["status"], "finished">>([
  ["model-unavailable", "outage"],
  ["budget-reached", "budget"],
  ["grader-fault", "broken-task"],
  ["task-changed", "broken-task"],
  ["cannot-cut-fold", "broken-task"],
]);

/** One contestant's run on one task. It resumes from whatever its folder holds. */
export async function playMatch(task: Task, options: SearchOptions): Promise<Outcome> {
  try {
    // Grading checks both too, but only after the search has been paid for.
    await requireUnchangedGrader(task);
    await graderFor(task, options);
    const { engineer, wasSilent } = watched(options.engineer);
    const solution = await solveTask(task, { ...options, engineer });
    const { score, reason, reward, nodes, usage, executionSeconds, confined } = solution;
    if (nodes === 0 && wasSilent()) {
      // The folder holds no work, only a result that would stop the match from being played again.
      await rm(options.folder, { recursive: true });
      return { status: "outage", detail: `${engineer.id} gave no reply within the time limit.` };
    }
    const earned = task.spec.reward ? (reward ?? 0) : null;
    return { status: "finished", score, reason, reward: earned, nodes, usage, executionSeconds, confined };
  } catch (error) {
    const status = error instanceof HeldoutError && EXCUSES.get(error.code);
    if (!status) throw error;
    return { status, detail: error.message };
  }
}

/** A time limit can end a search while the client still waits or retries, before an outage is reported as one. */
function watched(engineer: Engineer): { engineer: Engineer; wasSilent(): boolean } {
  let unanswered = 0;
  const write: Engineer["write"] = async (request) => {
    unanswered++;
    const written = await engineer.write(request);
    unanswered--;
    return written;
  };
  return { engineer: { id: engineer.id, trusted: engineer.trusted, write }, wasSilent: () => unanswered > 0 };
}
