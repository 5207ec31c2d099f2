import { isBetter } from "../../task/reward.ts";
import type { Course } from "./course.ts";
import type { Action, Final, Outcome, Progress, State, StepRecord, StepResult } from "./protocol.ts";
import { closing, FAULT_TEXT, feedback, information, opening } from "./wording.ts";

/** An episode so far. A step makes a new one, so a step that is given up half way leaves no mark. */
export interface Episode {
  id: string;
  course: Course;
  mostSteps: number;
  history: State["history"];
  /** The script that would be submitted now. The earlier one wins a tie. */
  best?: { step: number; code: string; score: number; reward: number | null };
  final?: Final;
}

export interface Turn {
  episode: Episode;
  result: StepResult;
}

export function begin(id: string, course: Course, mostSteps: number): Turn {
  const episode = { id, course, mostSteps, history: [] };
  return report(episode, opening(course, mostSteps), unscored("started", null), false);
}

/** `mostSeconds` can shorten the script's limit. This throws for our own faults, and when `signal` aborts. */
export async function advance(episode: Episode, action: Action, mostSeconds: number, signal: AbortSignal) {
  const { course } = episode;
  if (action.action === "submit") {
    const final = await submitBest(episode, signal);
    const record = { ...unscored(final.outcome, course.unearned), valid: final.valid };
    return report({ ...withStep(episode, action, record), final }, closing(final), record, true);
  }
  const { text, record } = await perform(course, action, Math.min(mostSeconds, course.brief.scriptSeconds), signal);
  const next = withStep(episode, action, record);
  if (next.history.length < next.mostSteps) return report(next, text, record, false);
  const final = await submitBest(next, signal);
  return report({ ...next, final }, `${text}\n\n${closing(final)}`, record, true);
}

/** A fault ends the episode, since whatever it earned afterwards would still bear the loss of a step. */
export function abandon(episode: Episode, action: Action): Turn {
  const record = unscored("fault", null);
  return report(withStep(episode, action, record), FAULT_TEXT, record, true);
}

export function progressOf({ id, course, mostSteps, history, best, final }: Episode, over: boolean): Progress {
  return {
    episode_id: id,
    task: course.task.spec.id,
    seed: course.seed,
    step_count: history.length,
    steps_left: over ? 0 : mostSteps - history.length,
    best_validation_score: best?.score ?? null,
    best_validation_reward: best?.reward ?? course.unearned,
    confined: course.confined,
    final: final ?? null,
  };
}

async function perform(
  course: Course,
  action: Exclude<Action, { action: "submit" }>,
  seconds: number,
  signal: AbortSignal,
): Promise<{ text: string; record: StepRecord }> {
  if (action.action === "request_info") {
    return { text: await information(course, action.params.info_type), record: unscored("informed", course.unearned) };
  }
  const run = action.action === "execute_code" ? course.execute : course.validate;
  const trial = await run(action.params.code, seconds, signal);
  const { detail: _detail, output: _output, ...record } = trial;
  return { text: feedback(course, trial), record };
}

function withStep(episode: Episode, action: Action, record: StepRecord): Episode {
  const { course, best } = episode;
  const { validation_score: score, validation_reward: reward } = record;
  const history = [...episode.history, { action: action.action, ...record }];
  const improves = score !== null && (!best || isBetter(score, best.score, course.task.scoring.direction));
  if (!improves || action.action !== "execute_code") return { ...episode, history };
  return { ...episode, history, best: { step: history.length, code: action.params.code, score, reward } };
}

async function submitBest({ course, best }: Episode, signal: AbortSignal): Promise<Final> {
  if (best) return { ...(await course.submit(best.code, signal)), submitted_step: best.step };
  const nothing = { submitted_step: null, test_score: null, test_reward: course.unearned };
  return { outcome: "nothing-to-submit", valid: false, detail: "No script was scored.", ...nothing };
}

function unscored(outcome: Outcome, reward: 0 | null): StepRecord {
  return { outcome, valid: null, validation_score: null, validation_reward: reward, seconds: 0 };
}

function report(episode: Episode, text: string, record: StepRecord, done: boolean): Turn {
  const reward = episode.final ? episode.final.test_reward : record.validation_reward;
  return { episode, result: { observation: { text, ...record, ...progressOf(episode, done) }, reward, done } };
}
