import { splitFences } from "../../engineers/llm/fences.ts";
import type { Question } from "../../engineers/requests.ts";
import type { ScoredNode, SearchNode } from "../../search/node.ts";
import { claimBrokenLeaf, rootOf } from "../lineage.ts";
import { defineStrategy, type Proposal, type Turn } from "../strategy.ts";
import { codeAdaptively, codeAtOnce } from "./coding.ts";
import * as prompts from "./prompts.ts";
import { chooseTrick, sampleMethods } from "./retrieval.ts";
import { type Settings, settingsSchema } from "./settings.ts";

/** AutoMind (Ou et al., 2025): a tree search that plans from a knowledge base, and codes a hard plan step by step. */
export const automind = defineStrategy(settingsSchema, (turn, settings) => {
  if (turn.index < settings.drafts) return draft(turn, settings);

  const broken = turn.random() < settings.debugProbability && claimBrokenLeaf(turn, settings.maxDebugDepth);
  if (broken) return debug(turn, broken, settings);

  const [best] = turn.ranked;
  if (!best) return draft(turn, settings);

  const trees = [...Map.groupBy(turn.ranked, (node) => rootOf(node, turn.nodes).index).values()];
  const tuning = Math.min(settings.maxTuningProbability, settings.tuningProbability * trees.length);
  if (turn.random() < tuning) return tune(turn, best);
  if (turn.random() < settings.greedyProbability) return improve(turn, best, settings);
  const [bestOfTree = best] = trees[Math.floor(turn.random() * trees.length)] ?? [];
  return improve(turn, bestOfTree, settings);
});

async function draft(turn: Turn, settings: Settings): Promise<Proposal> {
  const knowledge = await sampleMethods(turn, settings);
  const plan = await askForPlan(turn, prompts.draftPlan(turn, knowledge));
  const notes = { methods: knowledge.map(({ id }) => id) };
  return codeAdaptively(turn, { operator: "draft", plan, knowledge, notes }, settings);
}

async function debug(turn: Turn, parent: SearchNode, settings: Settings): Promise<Proposal> {
  const plan = await askForPlan(turn, prompts.debugPlan(parent));
  return codeAdaptively(turn, { operator: "debug", parent, plan }, settings);
}

async function improve(turn: Turn, parent: ScoredNode, settings: Settings): Promise<Proposal> {
  const { knowledge, notes } = await chooseTrick(turn, parent, settings);
  const plan = await askForPlan(turn, prompts.improvePlan(turn, parent, knowledge));
  return codeAtOnce(turn, { operator: "improve", parent, plan, knowledge, notes });
}

async function tune(turn: Turn, parent: ScoredNode): Promise<Proposal> {
  const plan = (await askForPlan(turn, prompts.tuningPlan(turn, parent))) ?? prompts.TUNING;
  return { ...(await codeAtOnce(turn, { operator: "improve", parent, plan })), stage: "tuning" };
}

/** Some models write the script although they were asked not to. Only their prose is the plan. */
async function askForPlan(turn: Turn, question: Question): Promise<string | undefined> {
  return splitFences((await turn.ask(question))?.split("\n") ?? []).prose || undefined;
}
