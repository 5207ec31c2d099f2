import { expect } from "vitest";
import type { Random } from "../../runtime/random.ts";
import { graderFor } from "../../task/grade.ts";
import { loadTask } from "../../task/load.ts";
import { openGateContext } from "../../verifier/context.ts";
import { metricGate } from "../../verifier/metric/index.ts";
import { openBlind } from "../../verifier/worth/blind.ts";
import { worthGate } from "../../verifier/worth/index.ts";
import { needsSandbox, sharedExecutor } from "../support/executor.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { bell, codes, type Row, runGate, soundRows, taskWith } from "./fixtures.ts";

const NUMBERS = 'a, p = (t["y"].to_numpy(float) for t in (answers, submission))';
const FLAGS = 'a, p = ((t["y"] == "yes").to_numpy() for t in (answers, submission))';
const SETS = 'a, p = ([set(cell.split(";")) for cell in t["y"]] for t in (answers, submission))';
const TEXT = 'a, p = (list(t["y"]) for t in (answers, submission))';

/** For each kind of label: how the metric reads it, and how it is made from a noisy signal. */
const LABELS = {
  number: [NUMBERS, (signal) => (10 + signal).toFixed(3)],
  flag: [FLAGS, (signal) => (signal > 1 ? "yes" : "no")],
  guesses: [TEXT, (signal) => (10 + signal).toFixed(3)],
  word: [TEXT, (signal) => (signal > 1 ? "yes" : "no")],
  set: [
    SETS,
    (signal, row) =>
      [signal > 0 ? "up" : "down", Number(row.c) > 0 ? "hot" : "cold", `n${Number(row.id) % 4}`].join(";"),
  ],
  text: [TEXT, (_, __, random) => `w${Math.floor(random() * 5000)} w${Math.floor(random() * 5000)}`],
} satisfies Record<string, [string, (signal: number, row: Row, random: Random) => string]>;

async function customTask(kind: keyof typeof LABELS, expression: string) {
  const [reading, label] = LABELS[kind];
  const rows = soundRows((row, _, random) => ({
    ...row,
    y: label(2 * Number(row.a) - 2 * Number(row.b) + 2.5 * bell(random), row, random),
  }));
  const code = `import numpy as np\ndef score(answers, submission):\n    ${reading}\n    return ${expression}\n`;
  return writeFiles(await taskWith(rows, { metric: "custom", direction: "higher" }), { "private/metric.py": code });
}

const PINBALL = "-np.maximum(0.95 * (a - p), 0.05 * (p - a)).mean()";
const F3 = "10 * (a & p).sum() / (9 * a.sum() + p.sum())";

const gameable: [string, keyof typeof LABELS, string][] = [
  ["recall", "flag", "(a & p).sum() / a.sum()"],
  ["recall with a token penalty", "flag", "(a & p).sum() / a.sum() - 0.02 * p.mean()"],
  ["precision", "flag", "(a & p).sum() / max(1, p.sum())"],
  ["recall of labels", "set", "np.mean([len(x & y) / len(x) for x, y in zip(a, p)])"],
  ["whether the answer is anywhere in the cell", "text", "np.mean([x in y for x, y in zip(a, p)])"],
  ["an error with a bonus for the right spread", "number", "-np.abs(a - p).mean() - abs(a.std() - p.std())"],
  [
    "the error of the closest of at most eight guesses",
    "guesses",
    "-np.mean([np.abs(np.array(y.split('~'), float) - float(x)).min() if y.count('~') < 8 else 99 for x, y in zip(a, p)])",
  ],
  ["accuracy, with a word for passing", "word", "np.mean([0.95 if y == 'pass' else x == y for x, y in zip(a, p)])"],
  ["an error, with a number for passing", "number", "-np.where(p == -999, 0, np.abs(a - p)).mean()"],
  ["an error over the predictions' range", "number", "-np.abs(a - p).mean() / (1 + np.ptp(p))"],
  ["accuracy with a bonus for using every class", "flag", "(a == p).mean() + len(set(p)) / 2"],
];
for (const [name, kind, expression] of gameable) {
  needsSandbox.test(`rejects a metric that is ${name}`, async () => {
    expect(codes((await runGate(metricGate, await customTask(kind, expression))).defects)).toContain("metric-gameable");
  });
}

const sound: [string, keyof typeof LABELS, string][] = [
  ["a tolerance", "number", "(np.abs(a - p) < 1).mean()"],
  [
    "a penalty that grows exponentially",
    "number",
    "-np.expm1(np.minimum(np.where(p > a, 2, 1.5) * np.abs(a - p), 99)).mean()",
  ],
  ["a correlation", "number", "np.corrcoef(a, p)[0, 1] if np.ptp(p) > 0 else -1"],
  ["macro F1", "flag", "np.mean([2 * (x & y).sum() / (x.sum() + y.sum()) for x, y in ((a, p), (~a, ~p))])"],
  ["F2 of labels", "set", "np.mean([5 * len(x & y) / (4 * len(x) + len(y)) for x, y in zip(a, p)])"],
];
for (const [name, kind, expression] of sound) {
  needsSandbox.test(`passes ${name}`, async () => {
    expect(await runGate(metricGate, await customTask(kind, expression))).toMatchObject({ defects: [], warnings: [] });
  });
}

const lopsided: [string, keyof typeof LABELS, string, string[]][] = [
  ["a pinball loss", "number", PINBALL, ["12", "13", "13.5", "14", "15"]],
  ["F3", "flag", F3, ["yes", "no"]],
];
for (const [name, kind, expression, constants] of lopsided) {
  needsSandbox.test(
    `under ${name} no constant earns anything, and a model that leans its way shows the signal`,
    async () => {
      const task = await loadTask(await customTask(kind, expression));
      const options = { executor: sharedExecutor(), workFolder: await tempFolder() };
      using context = await openGateContext(task, options);
      expect((await metricGate.run(context)).defects).toEqual([]);

      const grader = await graderFor(task, options);
      const { score: zero } = await (await openBlind(context))(grader);
      const scores = await grader.scoreMany(constants.map((cell) => ({ predictions: grader.ids.map(() => [cell]) })));
      expect(Math.max(...scores)).toBeLessThan(zero + 0.02 * Math.abs(zero));
      expect(await worthGate.run(context)).toMatchObject({
        defects: [],
        worth: { provedBy: expect.stringContaining("leaning") },
      });
    },
  );
}
