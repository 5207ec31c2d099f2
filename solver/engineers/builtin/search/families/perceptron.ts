import {
  dataMutations,
  denseParts,
  densePreparingSeconds,
  doubled,
  encodingMutations,
  isForecast,
  isMostlyText,
  MANY_ROWS,
  outputs,
  predictsNumbers,
  recencyMutations,
  suitsDenseModels,
  toggle,
  width,
} from "../columns.ts";
import { type Family, rowsUsed, steps } from "../family.ts";

/** Small neural nets that need only NumPy. Their errors are unlike those of trees, which an ensemble gains from. */
export const perceptron: Family = {
  name: "perceptron",
  applies: suitsDenseModels,
  drafts(brief) {
    const epochs = brief.trainRows > MANY_ROWS ? 6 : brief.trainRows > 2000 ? 15 : 30;
    const usual = {
      members: 3,
      width: 96,
      depth: 2,
      epochs,
      rate: 0.005,
      decay: 0.05,
      ramps: 0,
      encode: isForecast(brief) ? "categories" : "telling",
    };
    const forecast = isForecast(brief) && { dropCounters: true, history: true };
    const [first, second] = isMostlyText(brief) ? [60, 45] : [87, 70];
    // Slopes need many rows.
    const large = brief.trainRows > MANY_ROWS && !forecast;
    return [
      { plan: "Small neural nets.", priority: large ? second : first, parameters: { ...usual, ...forecast } },
      {
        plan: "Small neural nets that read each number as a staircase of slopes.",
        priority: large ? first : second,
        parameters: forecast
          ? { ...usual, ramps: 24, trend: predictsNumbers(brief) }
          : {
              ...usual,
              ramps: 8,
              encode: outputs(brief).each > 1 ? "telling" : "values",
              ...(predictsNumbers(brief) && { loss: "poisson" }),
            },
      },
    ];
  },
  mutations: (parent, brief) => [
    ...doubled(parent, "epochs", 250),
    ...doubled(parent, "members", 12),
    ...steps(parent, "ramps", [0, 8, 24]),
    ...dataMutations(parent, brief),
    ...steps(parent, "decay", [0.01, 0.05, 0.3, 1.5]),
    ...steps(parent, "width", [48, 96, 192, 384]),
    ...steps(parent, "depth", [1, 2, 3]),
    ...encodingMutations(parent),
    ...steps(parent, "ranks", [1, 0]),
    ...steps(parent, "rate", [0.002, 0.005, 0.012]),
    ...(predictsNumbers(brief) ? [toggle(parent, "loss", "poisson", "a loss for counts and amounts")] : []),
    ...recencyMutations(parent, brief),
  ],
  seconds(parameters, brief) {
    const rows = rowsUsed(parameters, brief);
    const { fits, each } = outputs(brief);
    const [units, columns] = [Number(parameters.width), width(parameters, brief)];
    const inputs = 3 * columns + Math.min(800, (columns * Number(parameters.ramps)) / 2);
    const weights = units * (inputs + units * (Number(parameters.depth) - 1) + fits * each);
    const epoch = Math.max(40, rows / 256) * (1e-4 + weights * 3e-9) + rows * weights * 1.7e-10;
    const nets = Number(parameters.members) * (predictsNumbers(brief) || brief.textCharacters > 0 ? fits : 1);
    return densePreparingSeconds(parameters, brief) + nets * Number(parameters.epochs) * epoch;
  },
  parts: (parameters, brief) => [...denseParts(parameters, brief), "perceptron"],
};
