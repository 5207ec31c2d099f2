import { z } from "zod";
import { clip } from "../../../runtime/excerpt.ts";
import { figure } from "../../../runtime/figures.ts";
import { isBetter } from "../../../task/reward.ts";
import type { Direction } from "../../../task/schema.ts";
import { fenced } from "../../engineers/llm/fences.ts";
import { oneLine } from "../../engineers/llm/memory.ts";
import { scriptSection, section } from "../../engineers/llm/operator-prompts.ts";
import type { ScoredNode, SearchNode } from "../../search/node.ts";
import { questionPrompt } from "../question-prompt.ts";

const GOAL_CHARACTERS = 300;
const EARLIER_ABLATIONS_SHOWN = 6;
const EARLIER_BLOCKS_SHOWN = 3;
const BLOCK_CHARACTERS = 250;
/** Shorter run times are mostly noise, and would make the prompts of equal runs differ. */
const NOTABLE_SECONDS = 20;

const sentence = z.string().trim().min(1);
const planSchema = z.object({ plan: sentence });

/** A block is named by its lines, since few models can copy code into JSON exactly. */
const linesSchema = z.object({ firstLine: z.int(), lastLine: z.int() });
type Lines = z.infer<typeof linesSchema>;

const usageSchema = z.object({ unused: z.array(sentence) });
const ablationsSchema = z.object({ changes: z.array(sentence).min(1) });
const targetSchema = linesSchema.extend(planSchema.shape);
const leakageSchema = z.object({ leak: z.object({ reason: sentence, ...linesSchema.shape }).nullable() });

/** One outer round of one solution. */
interface Round {
  name: string;
  script: ScoredNode;
  direction: Direction;
}

export function dataUsage(script: SearchNode) {
  return {
    role: `data-usage-${script.index}`,
    schema: usageSchema,
    prompt: questionPrompt(
      [scriptSection("Current script", script)],
      'Compare the script with the data above. In "unused", name the files and columns that it ignores although they could help to predict the target. The id, the sample submission and task.json do not count. If it uses everything, give an empty list.',
    ),
  };
}

export function ablations({ name, script }: Round, earlier: SearchNode[], count: number) {
  return {
    role: `ablations-${name}`,
    schema: ablationsSchema,
    prompt: questionPrompt(
      [
        scriptSection("Current script", script),
        section("Studied already", results(earlier.slice(-EARLIER_ABLATIONS_SHOWN))),
      ],
      `Plan an ablation study, to find which part of the script its score depends on most. In "changes", give ${count}, a sentence each. Each removes or simplifies one part, such as a group of features, a preprocessing step or a model, that has not been studied. We will run each as a script of its own.`,
    ),
  };
}

export function target(round: Round, study: SearchNode[], earlier: string[]) {
  const { name, script } = round;
  const blocks = earlier.filter(Boolean).slice(-EARLIER_BLOCKS_SHOWN);
  return {
    role: `target-${name}`,
    schema: targetSchema,
    check: (lines: Lines) => faultIn(script.code, lines),
    prompt: questionPrompt(
      [
        section(`Current script (score ${figure(script.validationScore)})`, numbered(script.code)),
        section("Ablation study", results(study, round)),
        section(
          "Parts rewritten already",
          blocks.map((block) => fenced(clip(block, BLOCK_CHARACTERS), "python")).join("\n"),
        ),
      ],
      'Choose the one part of the script where a change would gain most, going by the study, and if you can, one not rewritten already. Give its "firstLine" and "lastLine", taking in whole statements, and a "plan" of two or three sentences that changes those lines alone. Avoid wide hyperparameter searches.',
    ),
  };
}

export function nextPlan(round: Round, inner: number, block: string | undefined, tried: SearchNode[]) {
  return {
    role: `plan-${round.name}-${inner}`,
    schema: planSchema,
    prompt: questionPrompt(
      [
        scriptSection("Current script", round.script),
        section("The part to improve", block ? fenced(block, "python") : ""),
        section("Plans tried", results(tried, round)),
      ],
      `Give another "plan" of two or three sentences for improving ${block ? "that part alone" : "the script"}. It starts from the code shown, and should differ from those tried and score better. Avoid wide hyperparameter searches.`,
    ),
  };
}

export function ensemblePlan(round: number, scripts: SearchNode[], tried: SearchNode[]) {
  return {
    role: `ensemble-${round}`,
    schema: planSchema,
    prompt: questionPrompt(
      [...scripts.map((script) => scriptSection("Script", script)), section("Plans tried", results(tried))],
      'Give a "plan" of two or three sentences for combining these scripts\' predictions, such as a weighted average, rank averaging or stacking on out-of-fold predictions. Leave their models as they are. It should differ from any plan tried, and all the training must fit in one run.',
    ),
  };
}

export function leakage(code: string) {
  return {
    role: "leakage",
    schema: leakageSchema,
    check: ({ leak }: { leak: Lines | null }) => (leak ? faultIn(code, leak) : undefined),
    prompt: questionPrompt(
      [section("Script to check", numbered(code))],
      'Check the script for data leakage: a feature made from its own row\'s label or from later rows; a scaler, imputer or model fitted on test rows; or rows held out for early stopping or tuning that were also trained on before that choice was made. Refitting on all training rows afterwards is fine. If there is none, give "leak": null. Otherwise give the "reason", and the "firstLine" and "lastLine" of the whole statements at fault.',
    ),
  };
}

export function linesOf(code: string, { firstLine, lastLine }: Lines): string {
  return code
    .split("\n")
    .slice(firstLine - 1, lastLine)
    .join("\n");
}

function faultIn(code: string, lines: Lines): string | undefined {
  const count = code.trimEnd().split("\n").length;
  if (lines.firstLine < 1 || lines.lastLine < lines.firstLine || lines.lastLine > count) {
    return `The lines must be in order, from 1 to ${count}.`;
  }
  const block = linesOf(code, lines);
  if (block.trim() === "") return "Those lines are empty.";
  const repeated = `\n${code}\n`.split(`\n${block}\n`).length > 2;
  return repeated ? "The same lines occur elsewhere in the script, so take in more." : undefined;
}

function numbered(code: string): string {
  const lines = code.trimEnd().split("\n");
  return fenced(lines.map((line, at) => `${at + 1}| ${line}`).join("\n"), "text");
}

/** What the harness measured for each node, beside what it set out to do. */
function results(nodes: SearchNode[], round?: Round): string {
  const line = ({ notes, validationScore: score, outcome, seconds, foldScores }: SearchNode) => {
    const each = seconds / (foldScores?.length ?? 1);
    const change = score !== null && round ? ` (${comparison(score, round)})` : "";
    const time = each < NOTABLE_SECONDS ? "" : `, ${Math.round(each)} seconds a run`;
    const result = score === null ? `failed (${outcome})` : `score ${figure(score)}${change}${time}`;
    return `- ${result}: ${oneLine(String(notes?.goal), GOAL_CHARACTERS)}`;
  };
  return nodes.map(line).join("\n");
}

/** In words, since small models misread a sign. */
function comparison(score: number, { script, direction }: Round): string {
  const gap = Math.abs(score - script.validationScore);
  if (gap === 0) return "no change";
  return `${isBetter(score, script.validationScore, direction) ? "better" : "worse"} by ${Number(gap.toPrecision(2))}`;
}
