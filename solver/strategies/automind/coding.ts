import { clip } from "../../../runtime/excerpt.ts";
import { NO_USAGE } from "../../../runtime/model/usage.ts";
import { readReply, standsAlone } from "../../engineers/llm/reply.ts";
import type { Written } from "../../engineers/requests.ts";
import type { Proposal, Turn } from "../strategy.ts";
import type { Mistake, Position, Progress, Step, Work } from "./coding-prompts.ts";
import * as prompts from "./coding-prompts.ts";
import type { Settings } from "./settings.ts";

const PLAN_CHARACTERS = 1000;
const HIGHEST_COMPLEXITY = 5;

/** Codes a plan step by step if it is rated as complex, and otherwise at once. */
export async function codeAdaptively(turn: Turn, work: Work, settings: Settings): Promise<Proposal> {
  const { coding, complexityThreshold, answerAttempts: attempts } = settings;
  if (coding === "one-shot" || work.plan === undefined) return codeAtOnce(turn, work);

  const rating = coding === "adaptive" ? await turn.ask({ ...prompts.complexity(work), attempts }) : undefined;
  const complexity = rating ? (rating.task + rating.plan) / 2 : HIGHEST_COMPLEXITY;
  const rated = coding === "adaptive" ? { ...work, notes: { ...work.notes, complexity } } : work;
  if (coding === "adaptive" && complexity <= complexityThreshold) return codeAtOnce(turn, rated);

  const split = await turn.ask({ ...prompts.splitting(work, settings.maxCodingSteps), attempts });
  if (!split) return codeAtOnce(turn, rated);
  const steps = trainingLast(split.steps, settings.maxCodingSteps);
  const written = withPlan(await codeStepwise(turn, work, steps, settings), work.plan);
  return {
    operator: work.operator,
    parent: work.parent?.index ?? null,
    stage: "stepwise",
    notes: rated.notes,
    written,
  };
}

export async function codeAtOnce(turn: Turn, { operator, parent, plan, knowledge, notes }: Work): Promise<Proposal> {
  // Without a plan the operator's own instruction and memory serve.
  const planned = plan === undefined ? {} : { instruction: prompts.carryOut(plan), memory: [] };
  const steering = { ...planned, knowledge, notes, edits: operator === "debug" };
  const proposal = await (parent && operator !== "draft" ? turn[operator](parent, steering) : turn.draft(steering));
  return { ...proposal, written: withPlan(proposal.written, plan) };
}

/** Each step's check runs all the steps before it, so training and whatever follows it must be one step, the last. */
function trainingLast(steps: Step[], most: number): string[] {
  const training = steps.findIndex(({ trains }) => trains);
  const last = Math.min(training < 0 ? steps.length - 1 : training, most - 1);
  const goals = steps.map(({ goal }) => goal);
  return [...goals.slice(0, last), goals.slice(last).join(" Then: ")];
}

/** If a step cannot be made to run, the script ends with it, so that the node fails where a debugger can see why. */
async function codeStepwise(turn: Turn, work: Work, steps: string[], settings: Settings): Promise<Written> {
  let progress: Progress = { code: "", output: "" };
  for (const place of steps.keys()) {
    const next = await codeStep(turn, { work, steps, place, progress }, settings);
    progress = next.progress;
    if (next.ends) break;
  }
  if (progress.code !== "") return { kind: "script", plan: "", code: progress.code, usage: NO_USAGE };
  return { kind: "failed", reason: "no-code", detail: "No reply held the code of the first step.", usage: NO_USAGE };
}

async function codeStep(
  turn: Turn,
  position: Position,
  { stepAttempts, trialSeconds }: Settings,
): Promise<{ progress: Progress; ends: boolean }> {
  const { steps, place, progress: before } = position;
  let progress = before;
  let mistake: Mistake | undefined;
  for (let attempt = 0; attempt < stepAttempts; attempt++) {
    const parsed = readReply((await turn.ask(prompts.step(position, attempt, mistake))) ?? "");
    if (parsed.kind === "failed") {
      mistake = { detail: parsed.detail };
      continue;
    }
    const code = before.code === "" ? parsed.code : `${before.code}\n${parsed.code}`;
    // Some models write the whole script when they are asked for a step.
    const trains = place === steps.length - 1 || standsAlone(parsed.code.replace(/#.*/g, ""));
    // The harness is about to run the training in full, so here it only has to get going.
    const trial = await turn.tryOut(code, trains ? trialSeconds : undefined);
    progress = { code, output: trial.output };
    if (trial.ok || (trains && trial.outcome === "timeout")) return { progress, ends: trains };
    mistake = { detail: trial.detail, ran: { code: parsed.code, output: trial.output } };
  }
  return { progress, ends: true };
}

function withPlan(written: Written, plan: string | undefined): Written {
  return written.kind === "script" && plan !== undefined ? { ...written, plan: clip(plan, PLAN_CHARACTERS) } : written;
}
