import { columnParts, dataMutations, hasColumns, outputs, preparingSeconds, width } from "../columns.ts";
import { type Family, rowsUsed, steps } from "../family.ts";

export const neighbours: Family = {
  name: "neighbours",
  applies: (brief) => hasColumns(brief) && outputs(brief).fits <= 3,
  drafts: ({ scoring }) => [
    {
      plan: "Borrow from the most similar training rows.",
      priority: scoring.prediction === "text" ? 110 : scoring.prediction === "custom" ? 85 : 52,
      parameters: { count: 20 },
    },
  ],
  mutations: (parent, brief) =>
    brief.scoring.prediction === "text"
      ? []
      : [...steps(parent, "count", [5, 20, 60]), ...dataMutations(parent, brief)],
  seconds(parameters, brief) {
    const pair = 3e-9 + width(parameters, brief) * 2e-10 + brief.textCharacters * 2e-9;
    const fit = 0.1 + rowsUsed(parameters, brief) * brief.testRows * pair;
    return preparingSeconds(parameters, brief) + outputs(brief).fits * fit;
  },
  parts: (parameters) => [...columnParts(parameters), "neighbours"],
};
