import { isBetter } from "../../../task/reward.ts";
import type { ScoredNode, SearchNode } from "../../search/node.ts";
import { defineStrategy } from "../strategy.ts";
import { findModels } from "./models.ts";
import * as orders from "./orders.ts";
import * as questions from "./questions.ts";
import { fitToSteps, settingsSchema } from "./settings.ts";
import { ask, carryOut, rank, type Search } from "./steps.ts";
import { type Procedure, takeJob, together } from "./waves.ts";

/** One of the solutions that are developed side by side, with what its earlier rounds looked at. */
interface Solution {
  number: number;
  script?: ScoredNode;
  ablations: SearchNode[];
  blocks: string[];
}

/** MLE-STAR (Nam et al., 2025): search for models, merge them, refine the block that matters most, then ensemble. */
export const mleStar = defineStrategy(settingsSchema, async (turn, given) =>
  takeJob(turn, schedule({ turn, settings: await fitToSteps(turn, given) })),
);

async function* schedule(search: Search): Procedure<void> {
  const { solutions: length, outerRounds, repeat } = search.settings;
  const solutions = Array.from({ length }, (_, number): Solution => ({ number, ablations: [], blocks: [] }));
  const ensembles: SearchNode[] = [];

  async function* develop(solution: Solution): Procedure<void> {
    solution.script ??= yield* firstScript(search, solution.number);
    for (let round = 0; solution.script && round < outerRounds; round++) {
      solution.script = yield* refine(search, solution.script, solution);
    }
  }

  do {
    yield* together(solutions.map(develop));
    const scripts = solutions.flatMap(({ script }) => script ?? []);
    if (scripts.length > 1) yield* ensemble(search, rank(search, scripts), ensembles);
  } while (repeat);
}

/** A script for each model, merged into the best one by one. A merge is kept unless it is worse. */
async function* firstScript(search: Search, number: number): Procedure<ScoredNode | undefined> {
  const { direction } = search.turn.brief.scoring;
  const models = await findModels(search, number);
  const candidates = yield* together(models.map((model) => carryOut(search, orders.candidate(model))));
  let [script, ...others] = rank(search, candidates);
  if (!script) return undefined;

  for (const other of others) {
    const [merged] = rank(search, [yield* carryOut(search, orders.merge(script, other))]);
    if (merged && !isBetter(script.validationScore, merged.validationScore, direction)) script = merged;
  }

  const usage = search.settings.usageCheck ? await ask(search, questions.dataUsage(script)) : undefined;
  if (!usage?.unused.length) return script;
  const [fuller] = rank(search, [yield* carryOut(search, orders.useAllData(script, usage.unused))]);
  return fuller ?? script;
}

/** One outer round: an ablation study, then K + 1 rewrites of one block. The best is adopted if it is strictly better. */
async function* refine(
  search: Search,
  script: ScoredNode,
  { number, ablations, blocks }: Solution,
): Procedure<ScoredNode> {
  const { ablations: count, innerRounds } = search.settings;
  const round = { name: `${number}-${blocks.length}`, script, direction: search.turn.brief.scoring.direction };

  const proposed = count > 0 ? await ask(search, questions.ablations(round, ablations, count)) : undefined;
  const changes = orders.ablations(script, proposed?.changes ?? [], ablations.length, count);
  const study = yield* together(changes.map((change) => carryOut(search, change)));
  ablations.push(...study);

  const target = await ask(search, questions.target(round, study, blocks));
  const block = target && questions.linesOf(script.code, target);
  blocks.push(block ?? "");

  const variants = [yield* carryOut(search, orders.rewrite(script, block, target?.plan))];
  for (let inner = 0; inner < innerRounds; inner++) {
    const next = await ask(search, questions.nextPlan(round, inner, block, topPlans(search, variants)));
    variants.push(yield* carryOut(search, orders.rewrite(script, block, next?.plan)));
  }
  return rank(search, [script, ...variants])[0] ?? script;
}

/** R + 1 ways to combine the solutions, each planned in the light of the best so far. */
async function* ensemble(search: Search, scripts: ScoredNode[], tried: SearchNode[]): Procedure<void> {
  for (let round = 0; round <= search.settings.ensembleRounds; round++) {
    const next = await ask(search, questions.ensemblePlan(tried.length, scripts, topPlans(search, tried)));
    tried.push(yield* carryOut(search, orders.combine(scripts, next?.plan)));
  }
}

/** Failed plans fill the places that scored ones leave, so that they are not proposed again. */
function topPlans(search: Search, tried: SearchNode[]): SearchNode[] {
  return [...new Set([...rank(search, tried), ...tried.toReversed()])].slice(0, search.settings.plansShown);
}
