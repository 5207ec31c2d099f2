import { join } from "node:path";
import { describeTask } from "../../pipeline/factory/folder.ts";
import { isOwnInputError } from "../../runtime/errors.ts";
import { scratchFolder } from "../../runtime/files.ts";
import type { Resources } from "../../runtime/resources.ts";
import { briefOnFolds } from "../../solver/engineers/brief.ts";
import { openValidation } from "../../solver/scoring/validation.ts";
import type { SearchNode } from "../../solver/search/node.ts";
import { requireUnchanged, taskVersion } from "../../task/hashes.ts";
import { loadTask } from "../../task/load.ts";
import { rewardOf, testReward } from "../../task/reward.ts";
import type { Anchors, Task } from "../../task/schema.ts";
import { measureAnchors } from "../anchors.ts";
import type { TrainingEvent } from "../events.ts";
import type { StoredRun } from "./runs.ts";

/** How one run's validation scores become rewards. */
export interface Rewards {
  taskId: string;
  /** Why every reward is null, if it is. */
  lacking?: "task-not-found" | "no-anchors" | "self-reported";
  /** The submission's, under the anchors that the task has now. As it was stored, if the task is not found. */
  test: number | null;
  of(node: Pick<SearchNode, "validationScore">): Promise<number | null>;
}

/** Runs with the same folds, as the contestants of an arena have, share one measurement of the anchors. */
export async function openRewards(
  taskPaths: readonly string[],
  resources: Resources,
  { signal, onEvent }: { signal?: AbortSignal; onEvent?: (event: TrainingEvent) => void },
) {
  const listed = [];
  for (const path of taskPaths) listed.push({ path, id: (await describeTask(path).catch(unlessBroken))?.id });
  const pathsById = Map.groupBy(listed, ({ id }) => id);
  const versions = new Map<string, string | undefined>();
  const measured = new Map<string, Anchors>();

  async function findTask({ version, id, path: recorded }: StoredRun["task"]): Promise<Task | undefined> {
    const named = (pathsById.get(id) ?? []).map(({ path }) => path);
    for (const path of [recorded, ...named]) {
      if (!versions.has(path)) versions.set(path, await loadTask(path).then(taskVersion).catch(unlessBroken));
      if (versions.get(path) === version) return unchangedTask(path);
    }
    // A damaged copy is refused, since passing over it would silently leave the run without rewards.
    for (const path of [recorded, ...named]) if (versions.get(path)) await unchangedTask(path);
    return undefined;
  }

  async function anchorsOf(task: Task, { seed, maxRows, foldCount }: StoredRun): Promise<Anchors> {
    const key = JSON.stringify([task.path, seed, maxRows, foldCount]);
    const known = measured.get(key);
    if (known) return known;
    onEvent?.({ type: "anchors-measuring", task: task.spec.id, seed });
    await using scratch = await scratchFolder();
    const { executor } = resources;
    const options = { executor, folder: scratch.path, signal };
    const cutting = { folder: join(scratch.path, "folds"), seed, maxRows, ...foldCount };
    const validation = await openValidation(task, { ...options, ...cutting });
    const anchors = await measureAnchors(task, validation, await briefOnFolds(task, validation, executor), options);
    measured.set(key, anchors);
    return anchors;
  }

  return async (run: StoredRun): Promise<Rewards> => {
    const task = await findTask(run.task);
    const taskId = task?.spec.id ?? run.task.id;
    const { solution } = run;
    const test = task && solution ? testReward(task, solution.score) : (solution?.reward ?? null);
    const without = (lacking: Rewards["lacking"]) => ({ taskId, test, lacking, of: async () => null });
    if (task?.spec.layout === "free" || run.nodes.some((node) => node.selfReported)) return without("self-reported");
    if (!task) return without("task-not-found");
    if (!task.spec.reward) return without("no-anchors");
    let anchors: Anchors | undefined;
    return {
      taskId,
      test,
      async of({ validationScore: score }) {
        if (score === null) return 0;
        anchors ??= await anchorsOf(task, run);
        return rewardOf(score, anchors, task.scoring.direction);
      },
    };
  };
}

async function unchangedTask(path: string): Promise<Task> {
  const task = await loadTask(path);
  await requireUnchanged(task);
  return task;
}

/** A task that is gone or cannot be read is not the one that is looked for. */
function unlessBroken(error: unknown): undefined {
  if (!isOwnInputError(error)) throw error;
}
