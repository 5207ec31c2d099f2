import type { Scripted, ScriptedRequest } from "../support/scripted-server.ts";

// The scripted model that the release talked to, and that today's code talks to when it continues the release's runs.

export const ridgeOn = (features: string[], first = "") => `Fit a ridge regression on ${features.join(", ")}.
\`\`\`python
import pandas as pd
from sklearn.linear_model import Ridge
${first}
train, test = pd.read_csv("input/train.csv"), pd.read_csv("input/test.csv")
features = ${JSON.stringify(features)}
test["takings"] = Ridge().fit(train[features], train.takings).predict(test[features])
test[["id", "takings"]].to_csv("submission.csv", index=False)
\`\`\``;

/** Each role has a model of its own name, so that a reworded prompt is still answered. */
export const ROLES = { brainstormer: "brainstormer", designer: "designer", refactor: "refactor", reviewer: "reviewer" };

const NOISE_IDEA = "Foretell the raffle ticket that is drawn.";
const proposal = (target: string, idea: string) => ({
  ...{ name: target, table: "kiosk", targets: [target], metric: "rmse" },
  ...{ idea, reason: "The owner asked." },
});
const design = (target: string, withheld: string[]) => ({
  ...{ table: "kiosk", targets: [target], metric: "rmse", split: { kind: "random" } },
  withheld: withheld.map((column) => ({ column, reason: "Known only afterwards." })),
  ...{ title: `A kiosk's ${target}`, story: "Each row is one day at a seaside kiosk." },
});

/** The Designer leaves a leak in `takings`, which the Refactor mends. Nothing predicts `raffle`, so it is rejected. */
export function replyTo({ body, text }: ScriptedRequest): Scripted {
  switch (body.model) {
    case ROLES.brainstormer:
      return JSON.stringify({
        proposals: [proposal("takings", "Predict a day's takings."), proposal("raffle", NOISE_IDEA)],
      });
    case ROLES.designer:
      return JSON.stringify(text.includes(NOISE_IDEA) ? design("raffle", ["cash"]) : design("takings", ["raffle"]));
    case ROLES.refactor: {
      const { withheld } = design("takings", ["raffle", "cash", "card"]);
      return JSON.stringify({ summary: "Withheld the parts of the total.", changes: { withheld } });
    }
    case ROLES.reviewer:
      return JSON.stringify({ findings: [] });
    default:
      return ridgeOn(["warmth", "rain", "staff"]);
  }
}
