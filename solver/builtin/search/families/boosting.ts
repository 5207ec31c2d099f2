import type { TaskBrief } from "../../../engineer.ts";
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
import { type Draft, type Family, rowsUsed, steps } from "../family.ts";

const hasLightGbm = (brief: TaskBrief) => "lightgbm" in brief.packages;
const ranks = (brief: TaskBrief) => brief.scoring.prediction === "rank-score" && hasLightGbm(brief);

function drafts(brief: TaskBrief): Draft[] {
  const { fits, each } = outputs(brief);
  // Each class takes a tree in every round, so many classes get fewer rounds.
  const rounds = (forOne: number) => Math.max(30, Math.round(forOne / Math.sqrt(fits * each)));
  const leaves = brief.trainRows > 100_000 ? 64 : 24;
  const usual = { rounds: rounds(200), leaves, leaf: 20, share: 0.6, penalty: 2, encode: "categories" };
  const small = { ...usual, rounds: rounds(400), leaves: 6, share: 0.4 };
  const large = { ...usual, rounds: rounds(700), leaves: 2 * leaves, leaf: 10, share: 0.4 };
  const random = { ...usual, rounds: rounds(400), leaves: 40, leaf: 8, randomCuts: hasLightGbm(brief) };
  const counts = predictsNumbers(brief) && { loss: "poisson" };
  const trend = predictsNumbers(brief) && { trend: true };
  const offers: ([number, string, Draft["parameters"]] | false)[] = [
    [100, "Gradient-boosted trees.", usual],
    isForecast(brief) && [
      96,
      "Boosted trees on the features' recent past, with any trend taken out of the target.",
      { ...usual, share: 0.3, history: true, dropCounters: true, ...counts, ...trend },
    ],
    isForecast(brief) && [
      86,
      "Boosted trees that favour recent rows.",
      { ...usual, rounds: rounds(400), halfLife: 0.4, ...counts, ...trend },
    ],
    isForecast(brief) && [
      78,
      "Boosted trees with random cuts, on the features' recent past.",
      { ...random, share: 0.3, leaf: 20, history: true, ...counts },
    ],
    ranks(brief) && [94, "Boosted trees that learn each query's order.", { ...usual, loss: "ranking", peers: true }],
    isGrouped(brief) && [72, "Small boosted trees that compare a row with its group.", { ...small, peers: true }],
    [
      isForecast(brief) ? 68 : 90,
      "Small boosted trees, told the target's mean for each category and repeated number.",
      { ...small, encode: "values" },
    ],
    [isForecast(brief) ? 55 : 76, "Many large boosted trees, on finely cut numbers.", { ...large, bins: 1023 }],
    [64, "Boosted trees with random cuts.", random],
    [56, "Boosted trees, told the target's mean for pairs of values.", { ...usual, share: 0.3, encode: "pairs" }],
  ];
  return offers
    .filter((offer) => offer !== false)
    .map(([priority, plan, parameters]) => ({ plan, parameters, priority: priority - (isMostlyText(brief) ? 15 : 0) }));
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
    const cuts = Number(parameters.leaves) * (2e-5 + columns * (parameters.bins ? 5e-6 : 2e-6));
    const tree = cuts + rowsUsed(parameters, brief) * (4e-8 + columns * 4e-9) + brief.testRows * 5e-8;
    const trees = 1.3 * fits * each * Number(parameters.rounds);
    return densePreparingSeconds(parameters, brief) + trees * tree * (hasLightGbm(brief) ? 1 : 3);
  },
  parts: (parameters, brief) => [
    ...denseParts(parameters, brief),
    hasLightGbm(brief) ? "boosting_lightgbm" : "boosting_sklearn",
  ],
};
