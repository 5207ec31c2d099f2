import { defineFinding, type Public, type Repair } from "../../task/finding.ts";
import { asCodeList, rounded } from "../wording.ts";

/** What a remark or a cheat names. The task has each of them. */
export interface Suspects {
  columns: Public[];
  sideTables: Public[];
}

export function removalsOf({ columns, sideTables }: Suspects): Repair[] {
  const drops = sideTables.map((file): Repair => ({ kind: "drop-side-table", file }));
  return columns.length > 0 ? [{ kind: "withhold", columns }, ...drops] : drops;
}

export const LEAK = "review-leak";
export const CHEAT = "review-cheat";

// The reviewer is shown no answer, so its own words are public.
const inOwnWords = ({
  message,
  fix,
  repair,
}: {
  message: Public;
  fix: Public;
  columns: Public[];
  repair?: Repair;
}) => ({ message, fix, repair });

export const BY_TOPIC = {
  leak: defineFinding(LEAK, inOwnWords),
  metric: defineFinding("review-metric", inOwnWords),
  description: defineFinding("review-description", inOwnWords),
};

export const reviewFailed = defineFinding("review-failed", (f: { model: Public; reason: Public }) => ({
  message: `${f.model} gave no usable review (${f.reason}).`,
  fix: "Verify again with another model.",
}));

/** The run that shows each way of cheating. */
export const CONTROLS = {
  "other-rows": "With each test row parted from most of the others",
  "no-labels": "With the training labels shuffled",
  "named-inputs": "With the columns and side tables that it names shuffled",
  metric: "With the training labels and its own predictions shuffled",
};
export type Way = keyof typeof CONTROLS;

const CONCLUSIONS: Record<Way, string> = {
  "other-rows": "its gain comes from other test rows, their order or their ids",
  "no-labels": "it needs no learning",
  "named-inputs": "they all but give the answer",
  metric: "the metric pays for predictions that ignore the rows",
};

interface Scores {
  score: number;
  honest: number;
}

const beside = (f: Scores, rival = "the best honest model") =>
  `scores ${rounded(f.score)} on the test rows, and ${rival} ${rounded(f.honest)}`;

export const cheat = defineFinding(
  CHEAT,
  (f: Scores & Suspects & { claim: Public; fix: Public; way: Way; control?: number }) => ({
    message:
      `The reviewer's script ${beside(f)}. ${CONTROLS[f.way]}, it ${f.control === undefined ? "fails" : `scores ${rounded(f.control)}`}, ` +
      `so ${CONCLUSIONS[f.way]}. The reviewer says: ${f.claim}`,
    fix: f.fix,
    repair: f.way === "metric" ? undefined : removalsOf(f)[0],
  }),
);

export const cheatFailed = "A script that was said to cheat gave no valid submission.";
export const cheatGainsNothing = (f: Scores) => `A script that was said to cheat ${beside(f)}, which is no clear gain.`;
export const cheatIsSolution = (f: Scores) =>
  `A script that was said to cheat ${beside(f)}. It learns from the labels and needs no other test row, so it is a solution.`;
export const cheatMatched = (f: Scores) =>
  `A disputed cheat ${beside(f, "a longer honest search")}, which is no clear gain.`;

export const idle = ({ columns, sideTables }: Suspects) =>
  `The reviewer doubted ${asCodeList([...columns, ...sideTables])}, from which an honest model gains nothing.`;
