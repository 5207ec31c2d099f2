import { z } from "zod";
import { clip } from "../../../runtime/excerpt.ts";
import { fenced } from "../../engineers/llm/fences.ts";
import { failureSection, outputExcerpt, section } from "../../engineers/llm/operator-prompts.ts";
import type { Facts, Operator, SearchNode } from "../../search/node.ts";
import type { Entry } from "../knowledge/index.ts";
import { questionPrompt } from "../question-prompt.ts";
import { advice, roleFor } from "./prompts.ts";

const PLAN_CHARACTERS = 2000;
const GOAL_CHARACTERS = 600;
/** The share of its usual length that output gets beside the code of several steps. */
const OUTPUT_ROOM = 0.5;

/** A plan to be turned into a script. It is undefined where the model gave none. */
export interface Work {
  operator: Operator;
  parent?: SearchNode;
  plan: string | undefined;
  knowledge?: Entry[];
  notes?: Facts;
}

/** The steps written so far, and what they printed. */
export interface Progress {
  code: string;
  output: string;
}

export interface Position {
  work: Work;
  steps: string[];
  place: number;
  progress: Progress;
}

/** Why the last try at a step was not taken. */
export interface Mistake {
  detail: string;
  ran?: Progress;
}

const stepSchema = z.object({ goal: z.string().min(1), trains: z.boolean() });
export type Step = z.infer<typeof stepSchema>;

const rating = z.number().min(1).max(5);

export function carryOut(plan: string): string {
  return `Carry out this plan, and nothing beyond it:\n${clip(plan, PLAN_CHARACTERS)}`;
}

export function complexity(work: Work) {
  return {
    role: roleFor("complexity", work.parent),
    schema: z.object({ task: rating, plan: rating }),
    prompt: questionPrompt(
      [planSection(work)],
      `Rate how hard the "task" and the "plan" are to code, each from 1 to 5, half points allowed:
1: one clean table and a stock model
2: the usual cleaning, features or tuning
3: several inputs or stages, all with well-known libraries
4: a custom network, loss or training loop, or media that need their own processing
5: a new method, with many parts that depend on each other`,
    ),
  };
}

export function splitting(work: Work, most: number) {
  return {
    role: roleFor("steps", work.parent),
    schema: z.object({ steps: z.array(stepSchema).min(1) }),
    prompt: questionPrompt(
      [failure(work), planSection(work)],
      `We will write the whole script from its start, one step at a time, and run it after each step. Split it into at most ${most} "steps", such as loading, preparing, defining the model and training. Give each a "goal" of one sentence, and say whether it "trains" the model. Train, predict and write submission.csv in the last step.`,
    ),
  };
}

export function step({ work, steps, place, progress }: Position, attempt: number, mistake: Mistake | undefined) {
  const goals = steps.map((goal, at) => `${at + 1}. ${clip(goal, GOAL_CHARACTERS)}`).join("\n");
  const soFar = progress.code && `${fenced(progress.code, "python")}\n${outputExcerpt(progress.output, OUTPUT_ROOM)}`;
  const ending =
    place === steps.length - 1
      ? "It is the last, so it must train, predict and write submission.csv."
      : "Do not train yet. End by printing the shapes or types of what it made, in a line or two.";
  return {
    role: roleFor(`step-${place + 1}-try-${attempt + 1}`, work.parent),
    prompt: questionPrompt(
      [
        advice(work.knowledge ?? []),
        failure(work),
        planSection(work),
        section("Steps", goals),
        section("The script so far", soFar),
        section("Your last try at this step, which was dropped", mistake ? describe(mistake) : ""),
      ],
      `Write step ${place + 1} alone, in one \`\`\`python block. It is added to the end of the script so far, so use that script's names and repeat none of it. ${ending}`,
    ),
  };
}

function describe({ detail, ran }: Mistake): string {
  return ran
    ? `${fenced(ran.code, "python")}\nIt failed: ${detail}\n${outputExcerpt(ran.output, OUTPUT_ROOM)}`
    : detail;
}

function planSection({ plan = "" }: Work): string {
  return section("Plan", clip(plan, PLAN_CHARACTERS));
}

function failure({ parent }: Work): string {
  return parent ? failureSection(parent, OUTPUT_ROOM) : "";
}
