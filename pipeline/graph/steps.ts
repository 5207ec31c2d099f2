import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { LimitFunction } from "p-limit";
import type { Dataset } from "../../intake/types.ts";
import { removeTree } from "../../runtime/runs/leftovers.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";
import { sum } from "../../runtime/statistics.ts";
import type { Engineer } from "../../solver/engineers/engineer.ts";
import { buildTask } from "../../task/build/build.ts";
import type { Finding } from "../../task/finding.ts";
import type { Recipe } from "../../task/recipe.ts";
import { isDisputable } from "../../verifier/review/index.ts";
import { verifyTask } from "../../verifier/verify.ts";
import { fingerprintOf } from "../evaluation-split/fingerprint.ts";
import type { PipelineControl } from "../events.ts";
import { callsFolder, draftsFolder, type Fingerprint } from "../factory/folder.ts";
import { taskIds } from "../factory/task-ids.ts";
import type { PipelineSettings } from "../options.ts";
import { recipeColumns } from "../recipe-columns.ts";
import type { Proposal, RoleRequest, Roles } from "../roles.ts";
import { apartFromSiblings, asSiblings } from "../siblings.ts";
import { type Steering, steer } from "../steering.ts";
import { publishTask } from "./publish.ts";
import type { Branch, BranchUpdate, DatasetValues } from "./state.ts";

const LARGE_CELLS = 5_000_000;

export interface StepContext extends PipelineControl {
  dataset: Dataset;
  steering: Steering;
  settings: PipelineSettings;
  /** Not among the settings that name a run, since it does not change which tasks come out. */
  calibrationSteps?: number;
  roles: Roles;
  /** A model that tries a task in which the built-in engineer finds no signal. */
  engineer?: Engineer;
  executor: Executor;
  /** Tasks of large datasets wait here to be built, verified or calibrated, so that few are in memory at once. */
  largeTurn?: LimitFunction;
  /** Where verified tasks go. */
  out: string;
  /** The folder of this version of the dataset, for its model calls and drafts. */
  folder: string;
}

export type Steps = ReturnType<typeof pipelineSteps>;

/** The work that the graph's nodes do. */
export function pipelineSteps(context: StepContext) {
  const { dataset, steering, settings, roles, executor, folder, signal, onEvent } = context;
  const journalFolder = callsFolder(folder);
  const limits = { maxRows: settings.maxRows, maxBytes: settings.maxBytes };
  const request = (node: string): RoleRequest => ({ dataset, steering, ...limits, node, journalFolder, signal });
  const round = ({ id, repairs }: Branch) => `${id}.${repairs.length}`;
  // A dispute changes no file, so the review that it disputes is replayed. A new one might just not repeat the finding.
  const checksJournal = ({ id, repairs }: Branch) =>
    join(journalFolder, `${id}.${repairs.findLastIndex(({ disputed }) => !disputed) + 1}`);
  const disputedIn = ({ repairs }: Branch) => repairs.flatMap(({ disputed = [] }) => disputed);
  const draftFolder = ({ id }: Branch) => join(draftsFolder(folder), id);
  const enter = ({ id }: Branch, stage: "design" | "build" | "verify" | "refactor") =>
    onEvent?.({ type: "stage", dataset: dataset.name, task: id, stage });
  async function steered(recipe: Recipe, { id, proposal }: Branch): Promise<Recipe> {
    const columns = await recipeColumns(recipe, dataset);
    return apartFromSiblings(steer({ ...recipe, id }, steering, columns), proposal, columns);
  }

  /** The ids of the drafts that this command has built and verified. */
  const checked = new Set<string>();
  let fingerprinting: Promise<Fingerprint> | undefined;
  const fingerprint = () => (fingerprinting ??= fingerprintOf(dataset));

  async function brainstorm(): Promise<Partial<DatasetValues>> {
    const answer = await roles.brainstormer.brainstorm({ ...request("brainstorm"), ...settings, executor });
    if (!answer.ok) {
      const defects = [answer.defect];
      onEvent?.({ type: "task-rejected", dataset: dataset.name, task: dataset.name, defects });
      return { proposals: [], outcomes: [{ verdict: "rejected", order: 0, id: null, repairs: [], defects }] };
    }
    const proposals = await asSiblings(answer.value.slice(0, settings.maxTasks), dataset, steering);
    onEvent?.({ type: "proposed", dataset: dataset.name, proposals });
    return { proposals };
  }

  function branches(proposals: Proposal[]): BranchUpdate[] {
    const ids = taskIds(
      dataset.name,
      proposals.map(({ name }) => name),
    );
    const fresh = { recipe: null, doubts: [], defects: [], warnings: [], notes: [], repairs: [], stuck: false };
    return proposals.map((proposal, order) => ({ ...fresh, order, id: proposal.id ?? ids[order], proposal }));
  }

  /** Records a repair. If the role returned the recipe unchanged, the branch is stuck instead. */
  function revised(branch: Branch, by: "refactor" | "designer", recipe: Recipe, summary: string): BranchUpdate {
    if (isDeepStrictEqual(JSON.parse(JSON.stringify(recipe)), JSON.parse(JSON.stringify(branch.recipe))))
      return { stuck: true };
    const findings = branch.defects;
    onEvent?.({ type: "repaired", dataset: dataset.name, task: branch.id, findings, summary });
    return { recipe, repairs: [...branch.repairs, { by, findings, summary }] };
  }

  /** A role's refusal is added to the defects of a task that is failing anyway. A task that has passed still passes. */
  function gaveUp({ defects, recipe }: Branch, defect: Finding): BranchUpdate {
    const explains = !recipe || (defects.length > 0 && defect.code !== "no-repair");
    return { stuck: true, defects: explains ? [...defects, defect] : defects };
  }

  async function design(branch: Branch): Promise<BranchUpdate> {
    enter(branch, "design");
    const rejected = branch.recipe ? { recipe: branch.recipe, defects: branch.defects } : undefined;
    // No repair need have come between the two designs, and the journal would answer the second with the first.
    const node = rejected ? `${round(branch)}.again` : round(branch);
    const answer = await roles.designer.design({ ...request(node), proposal: branch.proposal, rejected });
    if (!answer.ok) return gaveUp(branch, answer.defect);
    const recipe = await steered(answer.value.recipe, branch);
    const update = rejected ? revised(branch, "designer", recipe, "Designed the task again.") : { recipe };
    return { ...update, doubts: answer.value.warnings };
  }

  async function check(branch: Branch): Promise<BranchUpdate> {
    enter(branch, "build");
    const { brainstormer, designer, refactor, reviewer } = roles;
    const authors = { brainstormer: brainstormer.id, designer: designer.id, refactor: refactor.id };
    const { strict } = settings;
    const built = await buildTask(dataset, branch.recipe as Recipe, {
      ...settings,
      folder: draftFolder(branch),
      executor,
      signal,
      authors: reviewer ? { ...authors, reviewer: reviewer.id } : authors,
    });
    if (!built.ok) return { defects: built.defects, warnings: [] };

    enter(branch, "verify");
    const workFolder = draftsFolder(folder);
    const { defects, warnings, gates } = await verifyTask(built.task.path, {
      executor,
      workFolder,
      strict,
      signal,
      engineer: context.engineer,
      card: dataset.card?.text,
      reviewer: reviewer?.journalled(checksJournal(branch)),
      journalFolder: checksJournal(branch),
      earlierFindings: branch.repairs.flatMap(({ findings }) => findings),
      disputed: disputedIn(branch),
      write: true,
      onEvent,
      rebuild: false,
      dataset,
    });
    checked.add(branch.id);
    // A column that looks like a record of the outcome stays only on someone's word: an author's or a reviewer's.
    const isJudged = roles.recipe || gates.some(({ name, status }) => name === "review" && status === "passed");
    const isSuspect = ({ code, repair }: Finding) => !isJudged && code === "strong-column" && repair !== undefined;
    const counts = (doubt: Finding) => strict || (defects.length === 0 && isSuspect(doubt));
    const doubts = [...warnings, ...branch.doubts];
    return {
      notes: built.notes,
      defects: [...defects, ...doubts.filter(counts)],
      warnings: doubts.filter((doubt) => !counts(doubt)),
    };
  }

  async function refactor(branch: Branch): Promise<BranchUpdate> {
    enter(branch, "refactor");
    const { defects, warnings } = branch;
    const recipe = branch.recipe as Recipe;
    const codes = new Set(defects.filter(isDisputable).map(({ code }) => code));
    const disputable = [...codes].filter((code) => !disputedIn(branch).includes(code));
    const answer = await roles.refactor.repair({ ...request(round(branch)), recipe, defects, warnings, disputable });
    if (!answer.ok) return gaveUp(branch, answer.defect);
    const { disputed } = answer.value;
    if (disputed) {
      const summary = `Disputed ${disputed.join(" and ")}: ${answer.value.summary}`;
      onEvent?.({ type: "repaired", dataset: dataset.name, task: branch.id, findings: defects, summary });
      return { repairs: [...branch.repairs, { by: "refactor", findings: defects, summary, disputed }] };
    }
    return revised(branch, "refactor", await steered(answer.value.recipe, branch), answer.value.summary);
  }

  async function publish(branch: Branch): Promise<BranchUpdate> {
    // Drafts are not flushed, so one from an earlier command may be torn or gone. Building it again gives the same bytes,
    // and the journal gives the same review.
    if (!checked.has(branch.id)) {
      const { defects = [] } = await check(branch);
      if (defects.length > 0) return reject({ ...branch, defects });
    }
    const { order, repairs, warnings } = branch;
    const destination = { ...context, fingerprint: await fingerprint() };
    const { id, content } = await publishTask(draftFolder(branch), branch, destination);
    const withheld = (branch.recipe?.withheld ?? []).map(({ column, reason }) => `Withheld ${column}: ${reason}`);
    const notes = [...withheld, ...branch.notes];
    onEvent?.({ type: "task-verified", dataset: dataset.name, task: id, path: join(context.out, id), warnings, notes });
    return { outcomes: [{ verdict: "verified", order, id, repairs, warnings, content }] };
  }

  async function reject(branch: Branch): Promise<BranchUpdate> {
    const { order, id, repairs, defects } = branch;
    await removeTree(draftFolder(branch));
    onEvent?.({ type: "task-rejected", dataset: dataset.name, task: id, defects });
    return { outcomes: [{ verdict: "rejected", order, id, repairs, defects }] };
  }

  const cells = sum(dataset.tables.map(({ rows, columns }) => rows * columns.length));
  function inTurn(step: (branch: Branch) => Promise<BranchUpdate>): typeof step {
    const { largeTurn } = context;
    if (!largeTurn || cells < LARGE_CELLS) return step;
    return (branch) =>
      largeTurn(() => {
        signal?.throwIfAborted();
        return step(branch);
      });
  }

  // LangGraph gives up at a branch's first fault while other branches are still writing, so they are tracked.
  const running = new Set<Promise<unknown>>();
  function tracked<Input, Output>(step: (input: Input) => Promise<Output>) {
    return (input: Input) => {
      signal?.throwIfAborted();
      const work = step(input);
      running.add(work);
      return work;
    };
  }

  return {
    brainstorm: tracked(brainstorm),
    design: tracked(design),
    check: tracked(inTurn(check)),
    refactor: tracked(refactor),
    publish: tracked(inTurn(publish)),
    reject: tracked(reject),
    branches,
    settled: () => Promise.allSettled(running),
  };
}
