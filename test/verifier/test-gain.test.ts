import { expect, test } from "vitest";
import { seededRandom } from "../../runtime/random.ts";
import { graderFor } from "../../task/grade.ts";
import { loadTask } from "../../task/load.ts";
import { resample } from "../../verifier/worth/noise.ts";
import { checkTestGain } from "../../verifier/worth/test-gain.ts";
import { taskWith } from "./fixtures.ts";

const random = seededRandom("test gain");

test.each([
  ["unrelated to the answers", "group", () => random(), "defects"],
  ["off by a level", "group", (y: number) => y + 9, "warnings"],
  ["off by a level", "random", (y: number) => y + 9, "defects"],
] as const)("losing predictions that are %s, under a %s split", async (_, kind, predict, severity) => {
  const task = await loadTask(await taskWith({}, { split: { kind, column: kind === "group" ? "c" : undefined } }));
  const grader = await graderFor(task);
  const predictions = grader.answers.map(([y]) => [String(predict(Number(y)))]);
  const score = await grader.score(predictions);
  const results = {
    scripts: [{ name: "builtin/linear", score }],
    proved: { grader, predictions, score },
    resampling: resample(predictions.length, (row) => Math.floor(row / 10)),
  };
  expect(checkTestGain(task, { ...results, blind: score - 1 })).toMatchObject({
    [severity]: [{ code: "no-test-gain" }],
  });
  expect(checkTestGain(task, { ...results, blind: score + 1 })).toEqual({});
});
