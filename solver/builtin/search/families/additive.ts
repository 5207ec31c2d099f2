import type { TaskBrief } from "../../../engineer.ts";
import {
  columnParts,
  dataMutations,
  hasColumns,
  isForecast,
  isGrouped,
  isMostlyText,
  outputs,
  predictsNumbers,
  preparingSeconds,
  recencyMutations,
  toggle,
  width,
} from "../columns.ts";
import { type Draft, type Family, rowsUsed, steps } from "../family.ts";

function tableDrafts(brief: TaskBrief): Draft[] {
  // Few rows, many columns and a shift between training and test rows all favour a stiff model.
  const favoured = brief.trainRows < 100 * brief.featureColumns || brief.trainRows < 3000 || isGrouped(brief);
  const trend = isForecast(brief) && predictsNumbers(brief) && { trend: true, halfLife: 0.15 };
  return [
    {
      plan: "A sum of one broken line for each number and one weight for each category.",
      priority: favoured ? 89 : 70,
      parameters: { knots: 8, penalty: 3, ...trend },
    },
    { plan: "A plain linear model.", priority: favoured ? 73 : 50, parameters: { knots: 0, penalty: 10 } },
  ];
}

function textDrafts(brief: TaskBrief): Draft[] {
  const top = isMostlyText(brief) ? 102 : 92;
  const [words, letters] = [
    { knots: 4, penalty: 1 },
    { knots: 4, penalty: 1, letters: true },
  ];
  const drafts = [
    { plan: "A linear model on words and pairs of words.", priority: top, parameters: words },
    { plan: "A linear model on words and runs of letters.", priority: top - 22, parameters: letters },
  ];
  if (predictsNumbers(brief)) return drafts;
  return [
    ...drafts,
    {
      plan: "A support vector machine on words and runs of letters.",
      priority: top - (outputs(brief).fits > 1 ? 30 : 8),
      parameters: { ...letters, margins: true },
    },
    {
      plan: "A linear model on words and runs of letters, each weighted as naive Bayes would.",
      priority: top - 12,
      parameters: { ...letters, bayes: true },
    },
  ];
}

/** Linear models, which are also the models for text. */
export const additive: Family = {
  name: "additive",
  applies: hasColumns,
  drafts: (brief) => (brief.textCharacters > 0 ? textDrafts(brief) : tableDrafts(brief)),
  mutations: (parent, brief) => [
    ...steps(parent, "penalty", [0.03, 0.1, 0.3, 1, 3, 10, 40, 200, 1000]),
    ...dataMutations(parent, brief),
    ...(brief.textCharacters > 0 && !predictsNumbers(brief)
      ? [toggle(parent, "bayes", true, "naive Bayes weights"), toggle(parent, "margins", true, "a hinge loss")]
      : steps(parent, "knots", [0, 4, 8, 24])),
    ...recencyMutations(parent, brief),
  ],
  seconds(parameters, brief) {
    const { fits, each } = outputs(brief);
    const cells = 2 * width(parameters, brief) + brief.textCharacters * (parameters.letters ? 1.5 : 0.25);
    const perCell = brief.textCharacters > 0 ? 6e-8 : 2.5e-7;
    return preparingSeconds(parameters, brief) + fits * each * (0.005 + rowsUsed(parameters, brief) * cells * perCell);
  },
  parts: (parameters) => [...columnParts(parameters), "additive"],
};
