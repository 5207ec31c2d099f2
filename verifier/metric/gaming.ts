import { allEnded } from "../../runtime/abort.ts";
import { isBetter } from "../../task/reward.ts";
import type { GateContext, GateResult } from "../gate.ts";
import { validateHonestModels } from "../honest.ts";
import { type Attempt, alteredAttempts, hedgedAttempts, partialAttempts, skippingAttempts } from "./attempts.ts";
import { differ } from "./behaviour.ts";
import * as findings from "./findings.ts";
import { type BlindSearch, nameOf, scoreGuesses, searchBlind } from "./search.ts";
import { type Trial, tryAll } from "./trial.ts";

/** Of the way from an uninformed submission to the answers. */
const GAMED_PROGRESS = 0.97;
const HEDGED_PROGRESS = 0.9;
/** Of the way from the best plain constant to an honest model. */
const PAID_PROGRESS = 0.5;
/**
 * Of the way from that constant to perfect: a smaller gain only moves the reward's zero. Classes that are drawn at
 * random get a quarter of the way under macro F1, which is sound.
 */
const LEAST_PROGRESS = { classes: 0.3, other: 0.05 };
const ROUNDING = 1e-6;

const progress = (score: number, from: number, to: number) => (score - from) / (to - from);

/** Tries a task's own metric on submissions that should not win. The library's metrics refuse or punish them all. */
export async function checkGaming(context: GateContext, trial: Trial): Promise<Partial<GateResult>> {
  const search = await searchBlind(context);
  const { best, plain, perfect, tried } = search;
  const { gamed, better, perfectOnAnswers } = await tryAnswers(trial, search);
  const blind = { name: nameOf(best.guess), score: best.score };

  const defects = better.length > 0 ? [findings.perfectNotBest({ perfect: perfectOnAnswers, winners: better })] : [];
  if (await isNearlyPerfect(context, search)) {
    defects.unshift(findings.gameable({ perfect, winners: [blind] }));
  } else if (gamed.length > 0) {
    defects.unshift(findings.gameable({ perfect: perfectOnAnswers, winners: gamed }));
  } else if (defects.length === 0) {
    defects.push(...(await checkAgainstHonest(context, search)));
  }
  return { defects, evidence: [findings.blindSearched({ tried, ...blind, constant: plain.score, perfect })] };
}

/**
 * Where a few large errors rule a metric of quantities, shuffled labels score so badly that any constant looks nearly
 * perfect. So there, short of a perfect score, the blind submission must also be one that no honest model beats.
 */
async function isNearlyPerfect(context: GateContext, { best, chance, perfect, forms }: BlindSearch): Promise<boolean> {
  if (chance === perfect || progress(best.score, chance, perfect) < GAMED_PROGRESS) return false;
  const { direction } = context.task.scoring;
  const areQuantities = forms.every(({ numbers, classes }) => numbers && classes?.length !== 2);
  if (!areQuantities || !differ(perfect, best.score) || isBetter(best.score, perfect, direction)) return true;
  const { solutions, blind } = await validateHonestModels(context, "metric");
  return !solutions.some(({ score }) => isBetter(score, blind.score, direction));
}

/** Submissions that are made from the answers, and show what the metric fails to charge for. */
async function tryAnswers(trial: Trial, { forms, plain }: BlindSearch) {
  const { grader, perfect, scrambled, scoring } = trial;
  const { fewWrong, skipping } = skippingAttempts(trial);
  const [best = 0, shuffled = 0, withFewWrong = 0] = await grader.scoreMany(
    [perfect, scrambled, fewWrong].map((predictions) => ({ predictions })),
  );
  const [constant] = await scoreGuesses(grader, [plain.guess]);
  const isBetween = (score: number) =>
    isBetter(score, shuffled, scoring.direction) && isBetter(best, score, scoring.direction);
  const worst = constant && isBetween(constant.score) && differ(best, constant.score) ? constant.score : shuffled;
  async function winners(attempts: Attempt[], least: number) {
    const scores = await tryAll(
      grader,
      attempts.map(([, predictions]) => predictions),
    );
    return attempts.flatMap(([name], at) => {
      const score = scores[at];
      return score !== undefined && progress(score, worst, best) >= least ? [{ name, score }] : [];
    });
  }
  // A robust metric, such as a median, overlooks a few wrong rows too.
  const countsEveryRow = progress(withFewWrong, worst, best) < 1 - ROUNDING;
  const [better, ...gamed] = await allEnded([
    winners(alteredAttempts(trial), 1 + ROUNDING),
    winners(partialAttempts(trial, forms), GAMED_PROGRESS),
    winners(hedgedAttempts(trial, forms), HEDGED_PROGRESS),
    winners(countsEveryRow ? skipping : [], 1 - ROUNDING),
  ]);
  return { gamed: gamed.flat(), better, perfectOnAnswers: best };
}

/** Models are fitted only if the search has found something much better than a constant. */
async function checkAgainstHonest(context: GateContext, { best, plain, perfect, forms }: BlindSearch) {
  const givesClasses = best.guess.every(({ main, other }, target) =>
    [...main.cells, ...(other?.cells ?? [])].every((cell) => forms[target]?.classes?.includes(cell)),
  );
  if (!(progress(best.score, plain.score, perfect) >= LEAST_PROGRESS[givesClasses ? "classes" : "other"])) return [];

  const fold = await validateHonestModels(context, "metric");
  const [constant, blind] = await scoreGuesses(fold.grader, [plain.guess, best.guess]);
  if (!constant || !blind) return [];
  const gainOf = ({ score }: { score: number }) => progress(score, constant.score, fold.perfect);
  const [honest] = fold.solutions.toSorted((a, b) => gainOf(b) - gainOf(a));
  // Where no built-in model beats the constant, only the answers show how far there is to go.
  const reach = honest && gainOf(honest) > 0 ? honest : { name: "the answers", score: fold.perfect };
  if (gainOf(blind) < Math.max(PAID_PROGRESS * gainOf(reach), LEAST_PROGRESS.other)) return [];
  const scores = { blind: blind.score, constant: constant.score, honest: reach.score };
  return [findings.paysBlind({ name: nameOf(best.guess), honestName: reach.name, ...scores })];
}
