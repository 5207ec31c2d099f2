// Calibrates tasks as the `calibrate` command asks: with a longer search or a model, in a folder that resumes.
import { join } from "node:path";
import { inputError } from "../../runtime/errors.ts";
import { isLlm, type ModelChoice, type ModelOptions, nameOf } from "../../runtime/model/choice.ts";
import { type ToolsetOptions, toolsetSettings } from "../../runtime/python/toolset.ts";
import type { Resources } from "../../runtime/resources.ts";
import { RUNS_FOLDER, runName } from "../../runtime/runs/names.ts";
import { withToolset } from "../../runtime/sandbox/executor.ts";
import { chooseEngineer } from "../../solver/engineers/choose.ts";
import type { SolverEvent } from "../../solver/events.ts";
import { DEFAULT_MODEL } from "../../solver/request.ts";
import { requireUnchanged, taskVersion } from "../../task/hashes.ts";
import { needOf } from "../../task/need.ts";
import { type Calibrated, isReviewed, type Task } from "../../task/schema.ts";
import type { LeftOutTask } from "../../task/selection.ts";
import { writeCalibration } from "../../task/verification.ts";
import type { VerifierEvent } from "../events.ts";
import { calibrateTask } from "./calibrate.ts";

const DEFAULT_STEPS = { builtin: 40, model: 20 };

export interface CalibrateRequest extends Pick<ModelOptions, "baseUrl" | "temperature">, ToolsetOptions {
  /** Who searches. Default: `builtin/search`. */
  model?: ModelChoice;
  /** The nodes in each task's search. Default: 40, or 20 for a model. With 0, only the yardsticks are ranked. */
  steps?: number;
  /** Where the searches are kept. Default: `runs/calibrate`. */
  out?: string;
}

export type CalibratedTask = Pick<Calibrated, "reward"> &
  Calibrated["calibration"] & {
    path: string;
    id: string;
    reviewed: boolean;
    /** False where the search did not beat the best score known, which leaves the rewards as they were. */
    changed: boolean;
  };

const searchesRoot = (options: CalibrateRequest) => options.out ?? join(RUNS_FOLDER, "calibrate");

export function calibrationLedger(tasks: Task[], options: CalibrateRequest): string {
  const command = [tasks.map(({ path }) => path), nameOf(options.model ?? DEFAULT_MODEL)];
  return join(searchesRoot(options), `${runName("spending", command)}.jsonl`);
}

/** Sets aside the tasks that have no rewards, and refuses one that has changed, before any search is paid for. */
export async function calibratable(given: Task[]): Promise<{ tasks: Task[]; leftOut: LeftOutTask[] }> {
  const tasks = given.filter(({ spec }) => spec.reward && spec.layout !== "free");
  const reasonFor = ({ spec }: Task) =>
    spec.layout === "free" ? "No validation rows can be cut from it." : "It has not been through `verify --write`.";
  const leftOut = given
    .filter((task) => !tasks.includes(task))
    .map((task) => ({ path: task.path, reason: reasonFor(task) }));
  if (tasks.length === 0) {
    const message = `No task can be calibrated. ${leftOut[0]?.path}: ${leftOut[0]?.reason}`;
    throw inputError("nothing-to-calibrate", message, "Give tasks that `generate` or `verify --write` has verified.");
  }
  for (const task of tasks) await requireUnchanged(task);
  return { tasks, leftOut };
}

export async function calibrateAsRequested(
  task: Task,
  resources: Resources,
  options: CalibrateRequest & { signal?: AbortSignal; onEvent?: (event: VerifierEvent | SolverEvent) => void },
): Promise<CalibratedTask> {
  const { model = DEFAULT_MODEL, baseUrl, temperature, signal, onEvent } = options;
  const { steps = DEFAULT_STEPS[isLlm(model) ? "model" : "builtin"] } = options;
  const { path, spec } = task;
  const engineer = chooseEngineer(model, resources);
  const toolset = await resources.executor.toolsetFor({ ...needOf(spec, !engineer.trusted), portable: true });
  const executor = withToolset(resources.executor, toolset);
  const given = Object.entries(toolsetSettings(options)).filter(([, value]) => value !== undefined);
  const name = runName(`${spec.id}-${engineer.id}`, [await taskVersion(task), baseUrl, temperature, ...given]);
  const folder = join(searchesRoot(options), name);

  onEvent?.({ type: "calibration-started", path });
  const { reward, calibration } = await calibrateTask(task, { engineer, executor, folder, steps, signal, onEvent });
  const changed = reward !== spec.reward;
  if (changed || calibration !== spec.calibration) await writeCalibration(path, { reward, calibration });
  onEvent?.({ type: "calibration-finished", path });
  return { path, id: spec.id, ...calibration, reviewed: isReviewed(spec), reward, changed };
}
