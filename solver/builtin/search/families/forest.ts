import { type Family, rowsUsed, steps } from "../family.ts";

export const forest: Family = {
  name: "forest",
  applies: () => true,
  drafts: () => [{ plan: "Extremely randomised trees.", priority: 60, parameters: { trees: 150, leaf: 2, share: 0.5 } }],
  mutations: (parent) => [...steps(parent, "leaf", [1, 2, 5, 12]), ...steps(parent, "share", [0.2, 0.5, 1])],
  seconds: (parameters, brief) =>
    0.1 + rowsUsed(parameters, brief) * brief.featureColumns * Number(parameters.trees) * 1e-7,
  parts: () => ["forest"],
};
