import { expect, test } from "vitest";
import { noSignal } from "../../verifier/worth/findings.ts";
import { isUseful } from "../../verifier/worth/signal.ts";

test.each([
  [0.1, 0.1],
  [0.1, 0.4],
])("with errors of %s and %s, a finding states the gain that the gate would pass", (error, testError) => {
  const signal = { score: 0, blind: 0, folds: 1, gain: 0, error, testError, noise: 0 };
  const { message } = noSignal({ ...signal, script: "linear", gainError: error });
  const enough = Number(/must exceed ([\d.]+),/.exec(message)?.[1]);
  expect([0.999, 1.001].map((share) => isUseful({ ...signal, gain: share * enough }))).toEqual([false, true]);
});

test("a script that only repeats the blind guess is given no bar to pass", () => {
  const facts = { script: "linear", score: 0.9, blind: 0.9, folds: 1, gain: 0, gainError: 0, testError: 0 };
  expect(noSignal(facts).message).toMatch(/submission 0\.9\. Its predictions tell no more than that guess does\.$/);
});
