import { expect, test } from "vitest";
import { metricGate } from "../../verifier/metric/index.ts";
import { needsSandbox } from "../support/executor.ts";
import { writeFiles } from "../support/folders.ts";
import { codes, edit, runGate, soundRows, taskWith } from "./fixtures.ts";

test("refuses a metric for classes on a quantity", async () => {
  const { defects } = await runGate(metricGate, await taskWith({}, { metric: "accuracy" }));
  expect(defects).toMatchObject([{ code: "metric-unfit", repair: { metric: "rmse" } }]);
});

test("requires a sample that grades, but lets zeros stand in for classes", async () => {
  const rows = soundRows((row) => ({ ...row, y: Number(row.y) > 10 ? "up" : "down" }));
  const withSample = async (cell: string) =>
    runGate(
      metricGate,
      await edit(await taskWith(rows, { metric: "accuracy" }), "public/sample_submission.csv", (text) =>
        text.replace(/up|down/g, cell),
      ),
    );
  expect(await withSample("0")).toMatchObject({ defects: [], warnings: [{ code: "sample-invalid" }] });
  expect(codes((await withSample("nan")).defects)).toEqual(["sample-invalid"]);
});

const customMetrics: [string, string, string[]][] = [
  ["a sound metric", "np.abs(a - p).mean()", []],
  ["an error that is to be maximised", "-np.abs(a - p).mean()", ["metric-direction"]],
  ["a score that depends on row order", "np.abs(a - p)[:50].mean()", ["metric-order-dependent"]],
  ["a random score", "np.abs(a - p).mean() + np.random.rand()", ["metric-unstable"]],
  ["a constant score", "1.0", ["metric-constant"]],
  ["a metric that an extreme prediction wins", "np.maximum(a - p, 0).mean()", ["metric-gameable"]],
  ["a metric whose best is beside the answers", "np.abs(a + 0.5 - p).mean()", ["perfect-not-best"]],
];
for (const [name, expression, expected] of customMetrics) {
  needsSandbox.test(`judges ${name}`, async () => {
    const code = `import numpy as np\ndef score(answers, submission):\n    a, p = (t["y"].to_numpy(float) for t in (answers, submission))\n    return ${expression}\n`;
    const folder = await writeFiles(await taskWith({}, { metric: "custom", direction: "lower" }), {
      "private/metric.py": code,
    });
    expect(codes((await runGate(metricGate, folder)).defects)).toEqual(expected);
  });
}
