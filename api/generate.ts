import { join, resolve } from "node:path";
import { withTemporal } from "../cluster/sdk.ts";
import type { IntakeOptions } from "../intake/types.ts";
import { builtinBrainstormer } from "../pipeline/builtin/brainstormer.ts";
import { builtinDesigner } from "../pipeline/builtin/designer.ts";
import { builtinRefactor } from "../pipeline/builtin/refactor.ts";
import { type Generation, generateTasks, type Workshop } from "../pipeline/generate.ts";
import { rolesForRecipe } from "../pipeline/given-recipe.ts";
import { runDataset } from "../pipeline/graph/run.ts";
import type { Roles } from "../pipeline/roles.ts";
import { checkSteering, type Steering } from "../pipeline/steering.ts";
import { inputError } from "../runtime/errors.ts";
import { readJson } from "../runtime/files.ts";
import type { ModelChoice, ModelOptions } from "../runtime/model/choice.ts";
import { isLlm, nameOf } from "../runtime/model/choice.ts";
import type { Usage } from "../runtime/model/types.ts";
import { openResources, type Resources } from "../runtime/resources.ts";
import { runName } from "../runtime/runs/names.ts";
import { chooseEngineer } from "../solver/engineers/choose.ts";
import { TASKS_FOLDER, WORK_FOLDER } from "../task/collection.ts";
import { recipeSchema } from "../task/recipe.ts";
import { checkNumbers } from "./check.ts";
import { intakeOptions } from "./inspect.ts";
import type { ExecutionOptions } from "./options.ts";
import { listDatasets, type SourceOptions, withSources } from "./sources.ts";

const ROLE_NAMES = ["brainstormer", "designer", "refactor", "reviewer", "engineer"] as const;
export type RoleName = (typeof ROLE_NAMES)[number];

/** Models spend most of their time waiting, so more datasets are in progress than scripts can run. */
const DATASETS_PER_WORKER_WITH_MODELS = 2;

export interface GenerateOptions extends Steering, IntakeOptions, SourceOptions, ExecutionOptions, ModelOptions {
  /** A file that lists further datasets, one a line. */
  from?: string;
  /** The folder that gets the tasks. Default: `generated-tasks`. */
  out?: string;
  seed?: number;
  /** For each dataset. Default: 3. */
  maxTasks?: number;
  /** For each task. Default: 3. */
  maxRepairs?: number;
  /** The replies that an agent may spend on exploring. Default: 6. */
  agentSteps?: number;
  /** Training and test rows together. */
  maxRows?: number;
  /** Of a task's public files. */
  maxBytes?: number;
  /** Reject a task that has warnings. */
  strict?: boolean;
  /** A recipe file to build, in place of the agents' own. */
  recipe?: string;
  /** Fills every role. Default: the built-in rules. */
  model?: ModelChoice;
  /** A model, or `builtin`, for one role. */
  roles?: Partial<Record<RoleName, ModelChoice>>;
  /** The `host:port` of a Temporal server, whose workers then take the datasets. */
  temporal?: string;
  /** How long a worker may be silent before its dataset goes to another. Default: 30. */
  heartbeatSeconds?: number;
}

export interface GenerateResult extends Generation {
  /** Everything that the command has spent, before any resume too. */
  usage: Usage;
}

type Tools = Pick<Resources, "executor" | "connect">;

export const tasksFolder = (options: GenerateOptions) => resolve(options.out ?? TASKS_FOLDER);

const choiceFor = (role: RoleName, options: GenerateOptions) => options.roles?.[role] ?? options.model;

/** One command has one ledger, whatever else has been generated into the same folder. */
export function ledgerOf(datasets: readonly string[], options: GenerateOptions): string {
  const models = ROLE_NAMES.map((role) => nameOf(choiceFor(role, options) ?? "builtin"));
  const name = runName("spending", [datasets.map((path) => resolve(path)).sort(), models]);
  return join(tasksFolder(options), WORK_FOLDER, `${name}.jsonl`);
}

function steeringOf({ targets, metric, group, time, drop, goal }: GenerateOptions): Steering {
  return checkSteering({ targets, metric, group, time, drop, goal });
}

/** Refuses what is wrong on any machine. */
export function checkRequest(datasets: readonly string[], options: GenerateOptions): void {
  if (datasets.length === 0)
    throw inputError(
      "no-dataset",
      "No dataset was given.",
      "Give a file, folder, archive or address, or --from a list.",
    );
  const unknown = Object.keys(options.roles ?? {}).find((role) => !ROLE_NAMES.includes(role as RoleName));
  if (unknown) throw inputError("unknown-role", `There is no role "${unknown}".`, `Use ${ROLE_NAMES.join(", ")}.`);
  steeringOf(options);
}

async function castRoles(options: GenerateOptions, resources: Tools): Promise<Roles> {
  const [brainstormer, designer, refactor, reviewer] = ROLE_NAMES.map((role) => {
    const choice = choiceFor(role, options);
    return isLlm(choice) ? resources.connect(choice) : undefined;
  });
  if (options.recipe) return rolesForRecipe(await readJson(options.recipe, recipeSchema), reviewer);
  const roles = { brainstormer: builtinBrainstormer, designer: builtinDesigner, refactor: builtinRefactor, reviewer };
  if (!brainstormer && !designer && !refactor) return roles;

  const { executor } = resources;
  const [agents] = await Promise.all([import("../pipeline/agents/index.ts"), executor.requireUntrusted()]);
  const setup = { executor, steps: options.agentSteps ?? 6 };
  if (brainstormer) roles.brainstormer = agents.llmBrainstormer({ ...setup, client: brainstormer });
  if (designer) roles.designer = agents.llmDesigner({ ...setup, client: designer });
  if (refactor) roles.refactor = agents.llmRefactor({ ...setup, client: refactor });
  return roles;
}

/** The pipeline on this machine, whether it is the user's own or a cluster's worker. */
export async function localWorkshop(resources: Tools, options: GenerateOptions): Promise<Workshop> {
  const { executor } = resources;
  const { seed = 0, maxTasks = 3, maxRepairs = 3, maxRows, maxBytes, strict } = options;
  const { localOnly = false, signal, onEvent } = options;
  const engineer = choiceFor("engineer", options);
  const waits = ROLE_NAMES.some((role) => isLlm(choiceFor(role, options)));
  const setup = {
    out: tasksFolder(options),
    intake: intakeOptions(options),
    steering: steeringOf(options),
    settings: { seed, maxTasks, maxRepairs, maxRows, maxBytes, strict },
    roles: await castRoles(options, resources),
    engineer: isLlm(engineer) ? chooseEngineer(engineer, resources) : undefined,
    ...{ localOnly, executor, signal, onEvent },
  };
  return {
    concurrency: executor.workers * (waits ? DATASETS_PER_WORKER_WITH_MODELS : 1),
    run: (path) => runDataset(path, setup),
  };
}

export async function generateWith(
  resources: Resources,
  datasets: readonly string[],
  options: GenerateOptions,
): Promise<GenerateResult> {
  checkRequest(datasets, options);
  const workshop = await localWorkshop(resources, options);
  const { names, run } = withSources(datasets, workshop.run, options);
  const generation = await generateTasks(names, { ...workshop, run }, { ...options, out: tasksFolder(options) });
  return { ...generation, usage: resources.spent() };
}

/**
 * Turns datasets into verified tasks. Repeating a call continues it. With several datasets, one that cannot be read
 * is listed under `rejected`; with one, that is an error.
 */
export async function generate(
  datasets: string | readonly string[],
  options: GenerateOptions = {},
): Promise<GenerateResult> {
  const all = await listDatasets(datasets, options.from);
  if (options.temporal !== undefined) {
    const { generateOnCluster } = await withTemporal(() => import("../cluster/generate.ts"));
    return generateOnCluster(options.temporal, all, options);
  }
  checkNumbers(options);
  await using resources = await openResources(options, ledgerOf(all, options));
  return await generateWith(resources, all, options);
}
