import { counted } from "../../runtime/figures.ts";
import { defineFinding, type Public, type Secret, type Show } from "../../task/finding.ts";
import { asCode, percent, rounded } from "../wording.ts";

/** The best script's gain on validation, or else why no script scored. `engineer` is a model that was tried as well. */
type Unproven = { engineer?: Public } & (
  | { script: Public; score: number; blind: number; folds: number; gain: number; gainError: number; testError: number }
  | { failure?: Public }
);

/** In standard errors of the validation rows. The better of two solutions passes it by luck about once in a hundred. */
export const REAL_GAIN = 2.6;
/** In standard errors of the test set, so that a contestant as good as the solver seldom loses to a blind one. */
export const USEFUL_GAIN = 1.5;

function gainAndBar({ gain, gainError, testError }: { gain: number; gainError: number; testError: number }): string {
  if (gain === 0 && gainError === 0) return "Its predictions tell no more than that guess does.";
  const enough = Math.max(REAL_GAIN * gainError, USEFUL_GAIN * testError);
  return (
    `The gain is ${rounded(gain)} ± ${rounded(gainError)}, and its noise on the test set ${rounded(testError)}. ` +
    `It must exceed ${rounded(enough)}, to be both ${REAL_GAIN} times the ± and ${USEFUL_GAIN} times that noise.`
  );
}

function bestResult(f: Unproven): string {
  const result =
    "script" in f
      ? `${f.folds > 1 ? `Over ${f.folds} validation folds` : "On validation"}, ${f.script} scores ${rounded(f.score)} and a label-blind submission ${rounded(f.blind)}. ` +
        gainAndBar(f)
      : `No built-in script gave a valid submission (${f.failure}).`;
  return f.engineer === undefined ? result : `${result} ${f.engineer} did no better.`;
}

export const gainWithinTestNoise = defineFinding("test-too-small", (f: Unproven) => ({
  message: bestResult(f),
  fix: "Give the test set more rows.",
  repair: { kind: "enlarge-test" },
}));

export const signalUnproven = defineFinding("signal-unproven", (f: Unproven) => ({
  message: bestResult(f),
  fix: "The built-in engineer can only guess at a custom metric or generated text: verify with --model.",
}));

export const noScriptScored = defineFinding("solver-failed", (f: Unproven) => ({
  message: bestResult(f),
  fix: "Run `heldout solve` on the task to see why.",
}));

export const noSignal = defineFinding("no-signal", (f: Unproven) => ({
  message: bestResult(f),
  fix: "Choose a target that the features bear on, or add features that do.",
  repair: { kind: "redesign" },
}));

interface Headroom {
  script: Public;
  score: number;
  perfect: number;
  noise: number;
  shareLeft: number;
  isNumeric: boolean;
}

const roomLeft = (f: Headroom) => ({
  message:
    `${f.script} already scores ${rounded(f.score)} on validation, where perfect is ${rounded(f.perfect)} and the test set's noise is ` +
    `${rounded(f.noise)}. That leaves ${percent(f.shareLeft)} of ${f.isNumeric ? "the target's variance" : "the way from a blind score"}.`,
  fix: "Look for a leak, or choose a harder target.",
});

export const littleHeadroom = defineFinding("little-headroom", roomLeft);
export const noHeadroom = defineFinding("no-headroom", (f: Headroom) => ({
  ...roomLeft(f),
  repair: { kind: "redesign" },
}));

export const failedOnTestRows = defineFinding("solver-failed", (f: { script: Public; failure: Public }) => ({
  message: `${f.script} worked on validation but not on the test rows (${f.failure}).`,
  fix: "Compare the test rows' cells with the training rows'.",
}));

const LASTING_TARGET = "Choose a target whose causes last, or add more data.";
export const NO_TEST_GAIN = "no-test-gain";
export const noTestGain = defineFinding(NO_TEST_GAIN, (f: { script: Public; score: number; blind: number }) => ({
  message: `On the test set, ${f.script} scores ${rounded(f.score)} and a label-blind submission ${rounded(f.blind)}: what was learned on validation does not carry over.`,
  fix: LASTING_TARGET,
}));

/** The builder cannot misplace an answer, so a steep fall on its tasks is a change in the data itself. */
export const skillLost = defineFinding(NO_TEST_GAIN, (f: { script: Public; loss: number }) => ({
  message: `On the test set, ${f.script} loses ${percent(f.loss)} of its agreement with the labels: what was learned on validation does not carry over.`,
  fix: LASTING_TARGET,
}));

/** How much worse a script did on the test set than on validation. */
export interface Fall {
  script: Public;
  validationScore: number;
  testScore: number;
  validationAgreement: number;
  testAgreement: number;
}

function fall<Cause extends object>(code: string, cause: (facts: Cause, show: Show) => string) {
  return defineFinding(code, (f: Fall & Cause, show) => ({
    message: (
      `${f.script} scores ${rounded(f.validationScore)} on validation and ${rounded(f.testScore)} on the test set; ` +
      `its agreement with the labels (0 by chance, 1 at best) goes from ${rounded(f.validationAgreement)} to ` +
      `${rounded(f.testAgreement)}. ${cause(f, show)}`
    ).trim(),
    fix: "Check that each answer belongs to its id, in the training labels' units and classes. If the split is by time or group, declare it.",
  }));
}

export const unexplainedFall = fall("answers-mismatch", () => "");

export const answersShifted = fall(
  "answers-mismatch",
  (f: { rows: number }) => `The answers fit far better when moved by ${counted(f.rows, "row")}.`,
);

export const fallBeyondDrift = fall(
  "answers-mismatch",
  (f: { loss: number; allowedLoss: number }) =>
    `That loses ${percent(f.loss)}, and drift explains up to ${percent(f.allowedLoss)}.`,
);

export const classSwapped = fall(
  "answers-mismatch",
  (f: { label: Secret; validationPrecision: number; testPrecision: number }, show) =>
    `Of the rows predicted as ${show(f.label, asCode)}, ${percent(f.validationPrecision)} have that label on validation ` +
    `and ${percent(f.testPrecision)} on the test set.`,
);

export const answersRescaled = fall(
  "answers-mismatch",
  (f: { spreadRatio: number }) =>
    `The answers spread ${rounded(f.spreadRatio)} times as widely as the validation labels.`,
);

export const answersOffset = fall(
  "answers-mismatch",
  (f: { answerMean: number; predictionMean: number }) =>
    `The answers average ${rounded(f.answerMean)}, and the predictions ${rounded(f.predictionMean)}.`,
);

/** `column` is a feature that drifts, where the split does not already explain the fall. */
export const testHarder = fall("test-harder", (f: { column?: Public; splitKind?: Public }) =>
  f.column === undefined
    ? `This is a fall that a ${f.splitKind} split can cause.`
    : `This is a fall that the change in ${asCode(f.column)} from training to test may explain.`,
);
