import { describe, expect, test } from "vitest";
import { rewardOf } from "../../task/reward.ts";
import { anchorsFor, difficultyOf, moveAnchors, type Scores } from "../../verifier/calibration/anchors.ts";
import { measureCalibration, type ScoredRows } from "../../verifier/calibration/measure.ts";
import { resample } from "../../verifier/worth/noise.ts";

const errors: Scores = { blind: 10, baseline: 6, best: 5, perfect: 0, gainError: 0.2 };
const rewards = (scores: Scores, headroom: number, at: number[]) => {
  const direction = scores.perfect > scores.blind ? "higher" : "lower";
  const anchors = anchorsFor(scores, headroom, direction);
  return at.map((score) => Number(rewardOf(score, anchors, direction).toFixed(6)));
};

describe("formula 2", () => {
  test("gives half of the range to real headroom, and still rises beyond it, in either direction", () => {
    expect(rewards(errors, 2, [11, 10, 8, 6, 5.5, 5, 2.5, 0, -1])).toEqual([0, 0, 0.2, 0.4, 0.65, 0.9, 0.95, 1, 1]);
    const areas = { blind: 0.5, baseline: 0.7, best: 0.8, perfect: 1, gainError: 0.01 };
    expect(rewards(areas, 5, [0.4, 0.6, 0.7, 0.75, 0.8, 0.9, 1])).toEqual([0, 0.2, 0.4, 0.65, 0.9, 0.95, 1]);
  });

  test("does not stretch headroom that may be noise", () => {
    expect(rewards(errors, 1.99, [10, 6, 5])).toEqual([0, 0.72, 0.9]);
  });

  test("does not stretch a gain over the blind score that may be noise", () => {
    expect(rewards({ ...errors, baseline: 9.9, best: 9.9 }, 0, [9.9, 9.6])).toEqual([0.225, 0.9]);
    expect(rewards({ ...errors, baseline: 11, best: 10.5 }, 3, [10.5, 9.8, 9.6])).toEqual([0, 0.45, 0.9]);
  });

  test("never lifts a weak baseline, nor stretches the last errors of a nearly perfect score", () => {
    expect(rewards({ ...errors, baseline: 9 }, 9, [9, 5])).toEqual([0.18, 0.9]);
    expect(rewards({ ...errors, baseline: 1, best: 0.2 }, 9, [1, 0.2, 0.1])).toEqual([0.4, 0.98, 0.99]);
    expect(rewards({ ...errors, baseline: 1, best: 0 }, 9, [1, 0.5, 0])).toEqual([0.4, 0.7, 1]);
  });
});

test("the baseline is the best yardstick on each set of rows, so neither yardstick passes for skill", async () => {
  const entrant = (name: string, validation: number, test: number) => ({
    name,
    validation: { score: validation },
    test: { score: test },
  });
  const rows = {
    grader: { perfect: () => [], score: async () => 0 },
    resampling: resample(10),
  } as unknown as ScoredRows;
  const { reward, calibration } = await measureCalibration(
    {
      blind: entrant("blind", 10, 10),
      yardsticks: [entrant("linear", 6, 8), entrant("boosted", 7, 5)],
      others: [entrant("search", 4, 4)],
    },
    { validation: rows, test: rows },
    "lower",
  );
  expect([reward.validation.baseline, reward.test.baseline, reward.test.best]).toEqual([6, 5, 4]);
  expect(calibration).toMatchObject({ baseline: "boosted", best: "search" });
});

test("a task is easy without headroom, and hard if its baseline gets under nine tenths of the best gain", () => {
  const found = [difficultyOf(errors, 1.9), difficultyOf({ ...errors, baseline: 5.4 }, 2), difficultyOf(errors, 2)];
  expect(found).toEqual(["easy", "medium", "hard"]);
});

test("on other rows the best score keeps its place beside the baseline, and an unlucky fold is not stretched", () => {
  const frozen = anchorsFor(errors, 3, "lower");
  const placesOn = (baseline: number) =>
    moveAnchors(frozen, { blind: 20, baseline, perfect: 0 }).points.map(({ score, reward }) => [
      +score.toFixed(3),
      reward,
    ]);
  expect(placesOn(9).flat()).toEqual([20, 0, 9, 0.4, 7.5, 0.9, 0, 1]);
  expect(placesOn(19.9).flat()).toEqual([20, 0, 16, 0.4, 13.333, 0.9, 0, 1]);
});
