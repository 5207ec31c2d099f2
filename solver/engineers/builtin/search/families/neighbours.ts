import { columnParts, dataMutations, hasColumns, MANY_ROWS, outputs, preparingSeconds, width } from "../columns.ts";
import { type Family, rowsUsed, steps } from "../family.ts";

/** Kinds of prediction that may have to be copied whole from a similar training row. */
const BORROWING: Record<string, number> = { text: 110, custom: 85 };

export const neighbours: Family = {
  name: "neighbours",
  applies: (brief) => hasColumns(brief) && outputs(brief).fits <= 3,
  drafts: ({ scoring, trainRows, textCharacters }) => [
    {
      plan: "Borrow from the most similar training rows.",
      priority: BORROWING[scoring.prediction] ?? (trainRows < MANY_ROWS && textCharacters === 0 ? 69 : 50),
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
