import {
  dataMutations,
  denseParts,
  densePreparingSeconds,
  doubled,
  encodingMutations,
  isForecast,
  MANY_ROWS,
  outputs,
  predictsNumbers,
  recencyMutations,
  suitsDenseModels,
  toggle,
  width,
} from "../columns.ts";
import { type Family, rowsUsed, steps } from "../family.ts";

const WIDE = 100;

export const forest: Family = {
  name: "forest",
  applies: suitsDenseModels,
  drafts(brief) {
    const priority = brief.trainRows > MANY_ROWS || isForecast(brief) ? 54 : 80;
    const share = brief.featureColumns > WIDE ? 0.1 : 0.5;
    // Probabilities need larger leaves than means and votes do.
    const leaf = predictsNumbers(brief) || brief.scoring.prediction === "class" ? 1 : 4;
    const usual = { trees: 100, leaf, share, encode: isForecast(brief) ? "categories" : "telling" };
    return [
      { plan: "Extremely randomised trees.", priority, parameters: { ...usual, randomCuts: true } },
      { plan: "A random forest.", priority: priority - 32, parameters: { ...usual, share: share * 0.6, leaf: 4 } },
    ];
  },
  mutations: (parent, brief) => [
    ...steps(parent, "leaf", [1, 2, 4, 10, 25]),
    ...doubled(parent, "trees", 800),
    ...steps(parent, "share", [0.03, 0.1, 0.3, 0.5, 0.9]),
    ...encodingMutations(parent),
    ...dataMutations(parent, brief),
    ...recencyMutations(parent, brief),
    toggle(parent, "randomCuts", true, "random cuts"),
  ],
  seconds(parameters, brief) {
    const { fits, each } = outputs(brief);
    const rows = rowsUsed(parameters, brief);
    const cuts = width(parameters, brief) * Number(parameters.share) * (parameters.randomCuts ? 1 : 4);
    const tree = 6e-4 + rows * Math.log2(rows) * (cuts + 6 + each / 2) * 6e-9 + brief.testRows * 1.5e-7;
    return densePreparingSeconds(parameters, brief) + fits * Number(parameters.trees) * tree;
  },
  parts: (parameters, brief) => [...denseParts(parameters, brief), "forest"],
};
