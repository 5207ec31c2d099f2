import { z } from "zod";
import { type Random, shuffled } from "../../runtime/random.ts";

/** What `parts/learned.py` is told. A built-in script is those parts plus one of these. */
export const settingsSchema = z.object({
  /** The weight of each model in the blend. */
  models: z.partialRecord(z.enum(["linear", "boosted", "forest"]), z.number()),
  penalty: z.number(),
  rounds: z.number(),
  /** LightGBM's parameters. */
  trees: z.record(z.string(), z.number()),
  forestLeaf: z.number(),
  logTarget: z.boolean(),
  /** Whether texts are also read as runs of letters. */
  letters: z.boolean(),
});
export type Settings = z.infer<typeof settingsSchema>;

const COMMON = {
  penalty: 1,
  rounds: 100,
  // Without a penalty, LightGBM diverges on rare classes.
  trees: { learning_rate: 0.1, num_leaves: 31, min_data_in_leaf: 20, lambda_l2: 1 },
  forestLeaf: 2,
  logTarget: false,
  letters: false,
};

/** The yardsticks. Rewards and published ratings are anchored to them, so they never change. */
export const LINEAR: Settings = { ...COMMON, models: { linear: 1 } };
export const BOOSTED: Settings = { ...COMMON, models: { boosted: 1 } };

export interface Variant {
  plan: string;
  settings: Settings;
}

const GENTLE_TREES = { ...COMMON.trees, learning_rate: 0.04, num_leaves: 15, feature_fraction: 0.7 };

export const DRAFTS: Variant[] = [
  { plan: "Gradient-boosted trees.", settings: BOOSTED },
  {
    plan: "A blend of slowly boosted trees, a forest and a linear model.",
    settings: { ...COMMON, models: { boosted: 2, forest: 1, linear: 1 }, rounds: 250, trees: GENTLE_TREES },
  },
  { plan: "A linear model that also reads texts letter by letter.", settings: { ...LINEAR, letters: true } },
  { plan: "Extremely randomised trees.", settings: { ...COMMON, models: { forest: 1 } } },
];

type Mutation = (parent: Settings, up: boolean) => Variant | undefined;

function scaleTrees(parameter: string, factor: number, more: string, less: string): Mutation {
  return (parent, up) => {
    if (!parent.models.boosted) return undefined;
    const value = Math.max(2, Math.round((parent.trees[parameter] ?? 1) * (up ? factor : 1 / factor)));
    return { plan: up ? more : less, settings: { ...parent, trees: { ...parent.trees, [parameter]: value } } };
  };
}

function reweigh(model: keyof Settings["models"]): Mutation {
  return (parent, up) => {
    const weight = parent.models[model];
    if (weight && Object.keys(parent.models).length === 1) return undefined;
    const models = { ...parent.models, [model]: weight ? weight * (up ? 2.5 : 0.3) : 0.5 };
    return {
      plan: `Give the ${model} model ${up || !weight ? "more" : "less"} weight.`,
      settings: { ...parent, models },
    };
  };
}

const MUTATIONS: Mutation[] = [
  scaleTrees("num_leaves", 2.5, "Grow larger trees.", "Grow smaller trees."),
  scaleTrees("min_data_in_leaf", 3, "Ask for more rows in a leaf.", "Allow fewer rows in a leaf."),
  reweigh("boosted"),
  reweigh("forest"),
  reweigh("linear"),
  (parent, up) => {
    if (!parent.models.boosted) return undefined;
    const rounds = Math.min(1500, Math.ceil(parent.rounds * (up ? 2.5 : 0.5)));
    return { plan: `Boost for ${rounds} rounds.`, settings: { ...parent, rounds } };
  },
  (parent, up) => {
    if (!parent.models.linear) return undefined;
    const penalty = parent.penalty * (up ? 4 : 0.25);
    return { plan: `Set the linear model's penalty to ${penalty}.`, settings: { ...parent, penalty } };
  },
];

/** Every one-step change to some settings, in a random order. */
export function neighbours(parent: Settings, predictsNumbers: boolean, random: Random): Variant[] {
  const variants = MUTATIONS.flatMap((mutate) => [mutate(parent, true) ?? [], mutate(parent, false) ?? []].flat());
  if (predictsNumbers) {
    const plan = parent.logTarget ? "Fit the target as it is." : "Fit the logarithm of the target.";
    variants.push({ plan, settings: { ...parent, logTarget: !parent.logTarget } });
  }
  return shuffled(variants, random);
}
