import { clip } from "../../../runtime/excerpt.ts";
import { fenced } from "./fences.ts";

const REPORT_CHARACTERS = 2500;

export const CROSSOVER =
  "The two scripts come from different lines of work. Bring into the current script what is strongest in the other: its features, its handling of the target, or its model as part of a blend. The result must be one script that keeps within the time limit.";

/** For a script that several changes have failed to improve. */
export const BOLDER_CHANGE =
  "Several changes to this script have been tried already, so small ones are unlikely to help. Make one larger change that is not listed above: another family of models, another way to represent the data or the target, or a blend of different models.";

/** Candidates that are written at the same time cannot see each other, so each is pointed another way. */
const ANGLES = [
  "features made from the meaning of the columns or the content",
  "a different family of models",
  "the model's capacity, learning rate and regularisation",
  "a loss, target transform or decision threshold that fits the metric",
  "a small blend of different models",
  "the encoding of categories, text, dates or media",
  "noisy, missing, rare or extreme values",
  "how the test rows differ from the training rows",
  "averaging over seeds, resamples or augmented copies",
  "removing inputs or complexity that only add variance",
];

export function candidateInstruction(variant: number): string {
  const again = variant < ANGLES.length ? "" : " Pass over the most obvious idea.";
  return `Make one change that is likely to improve the score and has not been tried above. Others are covering other angles; yours is ${ANGLES[variant % ANGLES.length]}.${again}`;
}

export const DATA_REPORT = `# Your job
Write no code. In at most 250 words, report what matters about this data when choosing a method: its size, the kinds of input, the target's distribution, missing values, and how the test rows relate to the training rows. Say what each fact implies for modelling. State only what the text above supports.`;

/** The judge sees no plans and no scores, so that it weighs the code and not its author's claims. */
export function judgePrompt(report: string | undefined, first: string, second: string): string {
  const data = report ? `# Report on the data\n${clip(report, REPORT_CHARACTERS)}\n\n` : "";
  return `${data}# Script A
${fenced(first, "python")}

# Script B
${fenced(second, "python")}

# Your job
Write no code. Predict which script will get the better score, from how each method suits this data. A script that would crash or run out of time loses, and complexity is no merit in itself. Give brief reasoning, the winner, and your confidence: 0.5 for a guess, 1 for certainty.`;
}
