import type { TaskBrief } from "../../../brief.ts";
import {
  dataMutations,
  denseParts,
  densePreparingSeconds,
  doubled,
  encodingMutations,
  isForecast,
  isGrouped,
  isMostlyText,
  outputs,
  predictsNumbers,
  recencyMutations,
  suitsDenseModels,
  toggle,
  width,
} from "../columns.ts";
import { type Draft, type Family, type Parameters, rowsUsed, steps } from "../family.ts";

const hasLightGbm = (brief: TaskBrief) => "lightgbm" in brief.packages;

function forecastDrafts(usual: Parameters, brief: TaskBrief): Draft[] {
  const numbers = predictsNumbers(brief);
  const counts = numbers && { loss: "poisson" };
  const trend = numbers && { trend: true };
  const past = { ...usual, share: 0.3, history: true };
  return [
    { plan: "Boosted trees, with any trend taken out.", priority: 100, parameters: { ...usual, ...counts, ...trend } },
    {
      plan: "Boosted trees with random cuts, on the features' recent past and no column that counts time.",
      priority: 96,
      parameters: { ...past, ...counts, dropCounters: true, randomCuts: hasLightGbm(brief) },
    },
    {
      plan: "Small boosted trees, with any trend taken out.",
      priority: 83,
      parameters: {
        ...usual,
        rounds: 2 * Number(usual.rounds),
        leaves: 12,
        ...trend,
        ...(numbers && { target: "root" }),
      },
    },
    { plan: "Boosted trees on the features' recent past.", priority: 76, parameters: { ...past, ...counts, ...trend } },
    { plan: "Boosted trees that favour recent rows.", priority: 68, parameters: { ...usual, halfLife: 0.4 } },
  ];
}

function drafts(brief: TaskBrief): Draft[] {
  const { fits, each } = outputs(brief);
  const numbers = predictsNumbers(brief);
  // Each class takes a tree in every round, so many classes get fewer rounds.
  const rounds = (forOne: number) => Math.max(30, Math.round(forOne / Math.sqrt(fits * each)));
  const leaves = brief.trainRows > 100_000 ? 64 : 24;
  const usual = {
    rounds: rounds(200),
    leaves,
    leaf: 20,
    share: 0.6,
    penalty: 2,
    encode: isForecast(brief) ? "categories" : "telling",
  };
  const small = { ...usual, rounds: rounds(300), leaves: leaves / 3, share: 0.4 };
  const general: Draft[] = [
    { plan: "Gradient-boosted trees.", priority: 100, parameters: usual },
    {
      plan: "Small boosted trees, told the target's mean for repeated values.",
      priority: 92,
      parameters: { ...small, encode: fits * each > 1 ? "telling" : "values", ...(numbers && { loss: "poisson" }) },
    },
    {
      plan: "Many large boosted trees.",
      priority: 74,
      parameters: {
        ...usual,
        rounds: rounds(600),
        leaves: 2 * leaves,
        leaf: 10,
        share: 0.5,
        encode: "categories",
        ...(numbers && { loss: "squared" }),
      },
    },
    {
      plan: "Boosted trees with random cuts.",
      priority: 66,
      parameters: { ...usual, rounds: rounds(400), leaf: 8, randomCuts: hasLightGbm(brief) },
    },
    {
      plan: "Boosted trees, told the target's mean for pairs of values.",
      priority: 58,
      parameters: { ...usual, share: 0.3, encode: "pairs" },
    },
  ];
  const peers = { plan: "Boosted trees that compare a row with its group.", parameters: { ...small, peers: true } };
  const ranking = { plan: "Boosted trees that learn each query's order.", parameters: { ...usual, loss: "ranking" } };
  const discount = isForecast(brief) ? 22 : isMostlyText(brief) ? 12 : 0;
  return [
    ...(isForecast(brief) ? forecastDrafts(usual, brief) : []),
    ...general.map((draft) => ({ ...draft, priority: draft.priority - discount })),
    ...(isGrouped(brief) ? [{ ...peers, priority: 78 - discount }] : []),
    ...(brief.scoring.prediction === "rank-score" && hasLightGbm(brief) ? [{ ...ranking, priority: 94 }] : []),
  ];
}

/** LightGBM, or scikit-learn's histogram boosting in its absence. */
export const boosting: Family = {
  name: "boosting",
  applies: suitsDenseModels,
  drafts,
  mutations: (parent, brief) => [
    ...doubled(parent, "rounds", 4000),
    ...steps(parent, "leaves", [3, 6, 12, 24, 48, 100, 250]),
    ...dataMutations(parent, brief),
    ...steps(parent, "share", [0.1, 0.2, 0.3, 0.4, 0.6, 0.9]),
    ...encodingMutations(parent),
    ...steps(parent, "leaf", [2, 5, 20, 60, 200]),
    ...(predictsNumbers(brief) ? [toggle(parent, "loss", "poisson", "a loss for counts and amounts")] : []),
    ...recencyMutations(parent, brief),
    ...(hasLightGbm(brief)
      ? [
          toggle(parent, "rowShare", 0.7, "a sample of the rows for each tree"),
          toggle(parent, "randomCuts", true, "random cuts"),
          toggle(parent, "bins", 1023, "finely cut numbers"),
        ]
      : []),
    ...steps(parent, "penalty", [0.2, 2, 20]),
  ],
  seconds(parameters, brief) {
    const { fits, each } = outputs(brief);
    const columns = width(parameters, brief) * Number(parameters.share);
    const cuts =
      Math.min(Number(parameters.leaves), brief.trainRows / (10 * each) + 4) *
      (2e-5 + columns * (parameters.bins ? 5e-6 : 2e-6));
    const tree = cuts + rowsUsed(parameters, brief) * (6e-8 + columns * 4e-9) + brief.testRows * 5e-8;
    const trees = 1.3 * fits * each * Number(parameters.rounds);
    return densePreparingSeconds(parameters, brief) + trees * tree * (hasLightGbm(brief) ? 1 : 3);
  },
  parts: (parameters, brief) => [
    ...denseParts(parameters, brief),
    hasLightGbm(brief) ? "boosting_lightgbm" : "boosting_sklearn",
  ],
};
