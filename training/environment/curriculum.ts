// Which task an episode gets, and what each task's rewards say about how much there is to learn from it.
import { clip } from "../../runtime/excerpt.ts";
import { type Random, seededRandom } from "../../runtime/random.ts";
import { mean, sum } from "../../runtime/statistics.ts";
import type { Difficulty } from "../../task/schema.ts";
import { whyUnselected } from "../../task/selection.ts";
import type { ServedTask } from "./catalogue.ts";
import { RequestError, type Reset } from "./protocol.ts";

/** A task is judged by this many of its latest rollouts, so that it comes back once the policy has changed. */
const RECENT_ROLLOUTS = 64;
/** A group whose rewards all lie this close together gives a trainer nothing to prefer. */
const FLAT_RANGE = 0.01;
/** Each task counts as having this many rollouts in groups that were not flat, so that one flat group decides little. */
const PRIOR_ROLLOUTS = 4;
const LEAST_WEIGHT = 0.1;
const MOST_REMEMBERED_DRAWS = 100_000;

export interface CurriculumOptions {
  /** For a reset that gives none. */
  seed: number;
  /** How often a task of each difficulty is drawn. A difficulty that is not named, and a task that has none, count 1. */
  mix?: Partial<Record<Difficulty, number>>;
  /** Draws that have no seed take less often the tasks on which a group's rollouts all score the same. */
  curriculum?: boolean;
}

/** Over a task's latest rollouts. */
interface Spread {
  mean_reward: number | null;
  /** Those of two rollouts or more. */
  groups: number;
  flat_groups: number;
  /** The pooled standard deviation of the rewards within a group. */
  spread: number | null;
  /** The share of rollouts that were in groups with something to prefer, with the prior. */
  promise: number;
}

export interface TaskReport extends Omit<Spread, "promise"> {
  id: string;
  rewarded: boolean;
  difficulty: Difficulty | null;
  headroom: number | null;
  /** Since the server started. */
  rollouts: number;
  /** How often a draw without a seed takes it, relative to the others. */
  weight: number;
}

interface Draw {
  task: ServedTask;
  seed: number;
}

export interface Rollout {
  task: string;
  seed: number;
  group: string | null;
  reward: number;
}

export interface Curriculum {
  /** Throws a `RequestError` if the request fits no task. */
  draw(request: Reset): Draw;
  record(rollout: Rollout): void;
  report(): TaskReport[];
}

/** `tasks` is asked at each draw, so the list may grow. It is in order of id. */
export function openCurriculum(tasks: () => readonly ServedTask[], options: CurriculumOptions): Curriculum {
  const unseeded = seededRandom("serve", options.seed);
  /** What each group and seed drew, so that neither a new task nor a new weight splits a group. Oldest first. */
  const draws = new Map<string, Draw>();
  const records = new Map<string, { rollouts: number; recent: Rollout[]; spread?: Spread }>();

  function spreadOn({ id }: ServedTask): Spread {
    const record = records.get(id);
    if (!record) return UNTRIED;
    record.spread ??= spreadOf(record.recent);
    return record.spread;
  }
  const fixedWeight = ({ calibration }: ServedTask) =>
    (calibration?.difficulty && options.mix?.[calibration.difficulty]) ?? 1;
  const weightNow = (task: ServedTask) =>
    fixedWeight(task) * (options.curriculum ? Math.max(LEAST_WEIGHT, spreadOn(task).promise) : 1);

  function remembered(key: unknown[], make: () => Draw): Draw {
    const name = JSON.stringify(key);
    const drawn = draws.get(name) ?? make();
    draws.delete(name);
    draws.set(name, drawn);
    if (draws.size > MOST_REMEMBERED_DRAWS) draws.delete(draws.keys().next().value as string);
    return drawn;
  }

  function drawAlone(request: Reset): Draw {
    const { task: id, seed, difficulty, min_headroom: minHeadroom } = request;
    if (typeof id === "string") {
      const task = tasks().find((each) => each.id === id);
      if (!task) throw new RequestError("unknown-task", `There is no task "${clip(id, 200)}". GET /tasks lists them.`);
      return { task, seed: seed ?? options.seed };
    }
    const selection = { difficulty: difficulty ?? undefined, minHeadroom: minHeadroom ?? undefined };
    const selected = () => tasks().filter((task) => !whyUnselected(task, selection));
    if (typeof seed !== "number") return { task: pick(selected(), weightNow, unseeded), seed: options.seed };
    // Rewards arrive in no fixed order, so they must not move a draw that is meant to be repeatable.
    return remembered([seed, selection], () => ({
      task: pick(selected(), fixedWeight, seededRandom("task", seed)),
      seed,
    }));
  }

  return {
    draw(request) {
      const { group, task, seed } = request;
      if (typeof group !== "string") return drawAlone(request);
      const drawn = remembered([group], () => drawAlone(request));
      if ((task ?? drawn.task.id) === drawn.task.id && (seed ?? drawn.seed) === drawn.seed) return drawn;
      const has = `The group "${group}" has the task ${drawn.task.id} and the seed ${drawn.seed}.`;
      throw new RequestError("bad-request", `${has} Give another group another name.`);
    },
    record(rollout) {
      const { rollouts = 0, recent = [] } = records.get(rollout.task) ?? {};
      records.set(rollout.task, { rollouts: rollouts + 1, recent: [...recent.slice(1 - RECENT_ROLLOUTS), rollout] });
    },
    report: () =>
      tasks().map((task) => {
        const { id, rewarded, calibration } = task;
        const { promise: _promise, ...spread } = spreadOn(task);
        const calibrated = { difficulty: calibration?.difficulty ?? null, headroom: calibration?.headroom ?? null };
        const rollouts = records.get(id)?.rollouts ?? 0;
        return { id, rewarded, ...calibrated, rollouts, ...spread, weight: weightNow(task) };
      }),
  };
}

/** Rollouts are compared within the group that the trainer named, or else with the others of their task and seed. */
export function groupOf({ task, seed, group }: Omit<Rollout, "reward">): string {
  return JSON.stringify([task, seed, group]);
}

export function isFlat(rewards: readonly number[]): boolean {
  return Math.max(...rewards) - Math.min(...rewards) <= FLAT_RANGE;
}

const UNTRIED = spreadOf([]);

function spreadOf(rollouts: readonly Rollout[]): Spread {
  const rewardsOf = (some: readonly Rollout[]) => some.map(({ reward }) => reward);
  const groups = [...Map.groupBy(rollouts, groupOf).values()].map(rewardsOf).filter(({ length }) => length > 1);
  const flat = groups.filter(isFlat);
  const [grouped, wasted] = [groups.flat().length, flat.flat().length];
  const squares = groups.flatMap((rewards) => {
    const middle = mean(rewards);
    return rewards.map((reward) => (reward - middle) ** 2);
  });
  return {
    mean_reward: rollouts.length > 0 ? mean(rewardsOf(rollouts)) : null,
    groups: groups.length,
    flat_groups: flat.length,
    spread: groups.length > 0 ? Math.sqrt(sum(squares) / (grouped - groups.length)) : null,
    promise: 1 - wasted / (grouped + PRIOR_ROLLOUTS),
  };
}

function pick(tasks: readonly ServedTask[], weightOf: (task: ServedTask) => number, random: Random): ServedTask {
  const last = tasks.at(-1);
  if (!last) throw new RequestError("unknown-task", "No task has that difficulty and headroom. GET /tasks lists them.");
  const weights = tasks.map(weightOf);
  let left = random() * sum(weights);
  for (const [place, weight] of weights.entries()) {
    left -= weight;
    if (left < 0) return tasks[place] as ServedTask;
  }
  return last;
}
