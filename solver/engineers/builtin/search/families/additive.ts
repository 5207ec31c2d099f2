import type { TaskBrief } from "../../../brief.ts";
import {
  columnParts,
  dataMutations,
  doubled,
  hasColumns,
  isForecast,
  isGrouped,
  isMostlyText,
  MANY_ROWS,
  outputs,
  predictsNumbers,
  preparingSeconds,
  recencyMutations,
  toggle,
  width,
} from "../columns.ts";
import { type Draft, type Family, type Parameters, rowsUsed, steps, type Variant } from "../family.ts";

/** Past this many classes or labels, they are fitted together. */
const FEW_OUTPUTS = 4;

function tableDrafts(brief: TaskBrief): Draft[] {
  // Few rows, many columns and a shift between training and test rows all favour a stiff model.
  const favoured = brief.trainRows < 100 * brief.featureColumns || brief.trainRows < 3000 || isGrouped(brief);
  const usual = { knots: 8, penalty: 10 };
  const levels = { ...usual, penalty: 40, levels: true, dropCounters: true };
  return [
    {
      plan: "A sum of one broken line for each number and one weight for each category.",
      priority: favoured ? 93 : brief.trainRows < MANY_ROWS ? 85 : 60,
      parameters: { ...usual, ...(isForecast(brief) && { dropCounters: true, trend: predictsNumbers(brief) }) },
    },
    { plan: "A plain linear model.", priority: favoured ? 83 : 65, parameters: { knots: 0, penalty: 10, ranks: 0 } },
    ...(isForecast(brief)
      ? [{ plan: "A sum of broken lines on where each series last stood.", priority: 90, parameters: levels }]
      : []),
  ];
}

function textDrafts(brief: TaskBrief): Draft[] {
  const { fits, each } = outputs(brief);
  const top = isMostlyText(brief) ? 102 : 92;
  const separate = { knots: 4, penalty: 1, letters: true };
  const joint = !predictsNumbers(brief) && fits * each > FEW_OUTPUTS && { epochs: 3, penalty: fits > 1 ? 3 : 1 };
  const drafts = [
    { plan: "A linear model on words.", priority: top, parameters: { knots: 4, penalty: 1, ...joint } },
    { plan: "A linear model on words and runs of letters.", priority: top - 6, parameters: { ...separate, ...joint } },
  ];
  if (predictsNumbers(brief)) return drafts;
  return [
    ...drafts,
    {
      plan: "A linear model on words and runs of letters, each weighted as naive Bayes would.",
      priority: top - (joint ? 30 : 14),
      parameters: { ...separate, bayes: true },
    },
    {
      plan: "A support vector machine on words and runs of letters.",
      priority: top - (fits > 1 ? 45 : 24),
      parameters: { ...separate, margins: true },
    },
  ];
}

function solverMutations(parent: Parameters, brief: TaskBrief): Variant[] {
  if (parent.epochs) return doubled(parent, "epochs", 24);
  if (brief.textCharacters === 0 || predictsNumbers(brief)) return steps(parent, "knots", [0, 4, 8, 24]);
  return [toggle(parent, "bayes", true, "naive Bayes weights"), toggle(parent, "margins", true, "a hinge loss")];
}

/** Linear models, which are also the models for text. */
export const additive: Family = {
  name: "additive",
  applies: hasColumns,
  drafts: (brief) => (brief.textCharacters > 0 ? textDrafts(brief) : tableDrafts(brief)),
  mutations: (parent, brief) => [
    ...steps(parent, "penalty", [0.03, 0.1, 0.3, 1, 3, 10, 40, 200, 1000]),
    ...dataMutations(parent, brief),
    ...solverMutations(parent, brief),
    ...recencyMutations(parent, brief),
  ],
  seconds(parameters, brief) {
    const { fits, each } = outputs(brief);
    const cells =
      (1 + Number(parameters.knots) / 4) * width(parameters, brief) +
      brief.textCharacters * (parameters.letters ? 3 : 0.4);
    const perCell = parameters.epochs ? Number(parameters.epochs) * 5e-9 : brief.textCharacters > 0 ? 8e-8 : 2.5e-7;
    const fit = (parameters.epochs ? 0 : 0.005) + rowsUsed(parameters, brief) * cells * perCell;
    return preparingSeconds(parameters, brief) + fits * each * fit;
  },
  parts: (parameters, brief) => [...columnParts(parameters, brief), "additive"],
};
