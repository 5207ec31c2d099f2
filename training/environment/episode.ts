import { isBetter } from "../../task/reward.ts";
import { closingText, FAULT_TEXT, feedbackText, infoText, openingText } from "./observation-text.ts";
import type { PreparedTask } from "./prepared-task.ts";
import type { Action, Final, Outcome, Progress, State, StepRecord, StepResult } from "./protocol.ts";

/** An episode so far. A step makes a new one, so a step that is given up half way leaves no mark. */
export interface Episode {
  id: string;
  prepared: PreparedTask;
  mostSteps: number;
  history: State["history"];
  /** The script that would be submitted now. The earlier one wins a tie. */
  best?: { step: number; code: string; score: number; reward: number | null };
  final?: Final;
}

interface Transition {
  episode: Episode;
  result: StepResult;
}

export function begin(id: string, prepared: PreparedTask, mostSteps: number): Transition {
  const episode = { id, prepared, mostSteps, history: [] };
  return report(episode, openingText(prepared, mostSteps), unscored("started", null), false);
}

/** `mostSeconds` can shorten the script's limit. This throws for our own faults, and when `signal` aborts. */
export async function advance(episode: Episode, action: Action, mostSeconds: number, signal: AbortSignal) {
  const { prepared } = episode;
  if (action.action === "submit") {
    const final = await submitBest(episode, signal);
    const record = { ...unscored(final.outcome, prepared.unscoredReward), valid: final.valid };
    return report({ ...withStep(episode, action, record), final }, closingText(final), record, true);
  }
  const { text, record } = await perform(prepared, action, Math.min(mostSeconds, prepared.brief.scriptSeconds), signal);
  const next = withStep(episode, action, record);
  if (next.history.length < next.mostSteps) return report(next, text, record, false);
  const final = await submitBest(next, signal);
  return report({ ...next, final }, `${text}\n\n${closingText(final)}`, record, true);
}

/** A fault of ours ends the episode without a reward, since going on would leave the policy a step short. */
export function abandon(episode: Episode, action: Action): Transition {
  const record = unscored("fault", null);
  return report(withStep(episode, action, record), FAULT_TEXT, record, true);
}

export function progressOf({ id, prepared, mostSteps, history, best, final }: Episode, over: boolean): Progress {
  return {
    episode_id: id,
    task: prepared.task.spec.id,
    seed: prepared.seed,
    step_count: history.length,
    steps_left: over ? 0 : mostSteps - history.length,
    best_validation_score: best?.score ?? null,
    best_validation_reward: best?.reward ?? prepared.unscoredReward,
    confined: prepared.confined,
    final: final ?? null,
  };
}

async function perform(
  prepared: PreparedTask,
  action: Exclude<Action, { action: "submit" }>,
  seconds: number,
  signal: AbortSignal,
): Promise<{ text: string; record: StepRecord }> {
  if (action.action === "request_info") {
    return {
      text: await infoText(prepared, action.params.info_type),
      record: unscored("informed", prepared.unscoredReward),
    };
  }
  const run = action.action === "execute_code" ? prepared.execute : prepared.validate;
  const step = await run(action.params.code, seconds, signal);
  const { detail: _detail, output: _output, ...record } = step;
  return { text: feedbackText(prepared, step), record };
}

function withStep(episode: Episode, action: Action, record: StepRecord): Episode {
  const { prepared, best } = episode;
  const { validation_score: score, validation_reward: reward } = record;
  const history = [...episode.history, { action: action.action, ...record }];
  const improves = score !== null && (!best || isBetter(score, best.score, prepared.task.scoring.direction));
  if (!improves || action.action !== "execute_code") return { ...episode, history };
  return { ...episode, history, best: { step: history.length, code: action.params.code, score, reward } };
}

async function submitBest({ prepared, best }: Episode, signal: AbortSignal): Promise<Final> {
  if (best) return { ...(await prepared.submit(best.code, signal)), submitted_step: best.step };
  const nothing = { submitted_step: null, test_score: null, test_reward: prepared.unscoredReward };
  return { outcome: "nothing-to-submit", valid: false, detail: "No script was scored.", ...nothing };
}

function unscored(outcome: Outcome, reward: 0 | null): StepRecord {
  return { outcome, valid: null, validation_score: null, validation_reward: reward, seconds: 0 };
}

function report(episode: Episode, text: string, record: StepRecord, done: boolean): Transition {
  const reward = episode.final ? episode.final.test_reward : record.validation_reward;
  return { episode, result: { observation: { text, ...record, ...progressOf(episode, done) }, reward, done } };
}
