import { join } from "node:path";
import { expect, test } from "vitest";
import { sharedFaultError } from "../../runtime/errors.ts";
import { connectModel } from "../../runtime/model/client.ts";
import { hashTaskFiles } from "../../task/hashes.ts";
import { loadTask } from "../../task/load.ts";
import { openGateContext } from "../../verifier/context.ts";
import type { GateOptions } from "../../verifier/gate.ts";
import { reviewGate } from "../../verifier/review/index.ts";
import { needsSandbox, sharedExecutor } from "../support/executor.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { type Scripted, startScriptedServer } from "../support/scripted-server.ts";
import { bell, codes, soundRows, taskWith } from "./fixtures.ts";

// Scripted replies show how claims are measured, not how well any model attacks.

const SOUND = '{"findings": []}';

async function review(folder: string, replies: Scripted[], more: Partial<GateOptions> & { journal?: string } = {}) {
  await using server = await startScriptedServer(replies);
  const model = connectModel({ model: "scripted", baseUrl: server.baseUrl }, { env: {} });
  const reviewer = model.journalled(more.journal ?? (await tempFolder()));
  const options = { executor: sharedExecutor(), workFolder: await tempFolder(), reviewer, ...more };
  using context = await openGateContext(await loadTask(folder), options);
  return { ...(await reviewGate.run(context)), requests: server.requests };
}

const cheating = (body: string, columns: string[] = []) => {
  const script = `import numpy as np, pandas as pd
train, test = pd.read_csv("input/train.csv"), pd.read_csv("input/test.csv")
def fit(*features):
    design = lambda table: np.column_stack([np.ones(len(table)), *(table.eval(f) for f in features)])
    return design(test) @ np.linalg.lstsq(design(train), train.y, rcond=None)[0]
${body}
test[["id", "y"]].to_csv("submission.csv", index=False)`;
  return JSON.stringify({ findings: [], cheats: [{ claim: "A trick.", fix: "Remove it.", columns, script }] });
};

const doubting = (severity: string, column: string) =>
  JSON.stringify({
    findings: [{ severity, topic: "leak", message: "Known later.", fix: "Withhold.", columns: [column] }],
  });

/** A series in which `before` is the label of the day before, and `push` is a cause that acts a day later. */
function series() {
  let last = { y: 0, push: 0 };
  const rows = soundRows(({ id, a }, day, random) => {
    const push = Number(bell(random).toFixed(3));
    const y = Number((2 * Number(a) + 3 * last.push + bell(random)).toFixed(3));
    const row = { id, day, a, push, before: last.y, y };
    last = { y, push };
    return row;
  });
  return taskWith(rows, { split: { kind: "time", column: "day" } });
}

test("a sound task takes one call, which shows rows and the metric's code but no answer", async () => {
  const folder = await writeFiles(await taskWith({}, { metric: "custom", direction: "lower" }), {
    "private/metric.py": "def score(answers, submission): ...  # THE METRIC",
  });
  const journal = await tempFolder();
  const { requests, ...result } = await review(folder, [SOUND], { journal });
  expect(result).toMatchObject({ defects: [], warnings: [], usage: { calls: 1 } });
  expect(requests[0]?.text).toMatch(/\["id","a","b","c","d","y"\][\s\S]*\["id","a","b","c","d"\][\s\S]*THE METRIC/);
  expect((await review(folder, [], { journal })).requests).toEqual([]);
});

needsSandbox.test("the tools reach the public files, and not the answers", async () => {
  const folder = await taskWith();
  const answers = join(folder, "private/answers.csv");
  const calls = (name: string, argument: string, values: string[]) => ({
    toolCalls: values.map((value) => ({ name, arguments: { [argument]: value } })),
  });
  const { requests } = await review(folder, [
    calls("sql", "sql", ["SELECT max(id) + 1 AS n FROM test", "FROM answers", `FROM '${answers}'`]),
    calls("read_file", "path", ["test.csv", "../private/answers.csv", answers]),
    calls("python", "code", ["print(open('input/test.csv').readline())", `print(open('${answers}').read())`]),
    SOUND,
  ]);
  const results = requests[3]?.body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
  expect(results?.map((text) => (text.startsWith("Error") ? "Error" : text.replace(/\s/g, "").slice(0, 10)))).toEqual([
    ...['["n"][1000', "Error", "Error"],
    ...["id,a,b,c,d", "Error", "Error"],
    ...["id,a,b,c,d", "Error"],
  ]);
});

needsSandbox.test(
  "a script that reads the next row is a cheat, and stays one when the next review forgets it",
  async () => {
    const folder = await series();
    const hashes = await hashTaskFiles(folder);
    const reply = cheating('test = test.sort_values("day")\ntest["y"] = test.before.shift(-1).fillna(0)', ["before"]);
    const { defects } = await review(folder, [reply]);
    expect(defects).toMatchObject([
      {
        code: "review-cheat",
        message: expect.stringContaining("other test rows"),
        repair: { kind: "withhold", columns: ["before"] },
        script: expect.stringContaining("shift(-1)"),
      },
    ]);
    expect(await hashTaskFiles(folder)).toEqual(hashes);
    expect(codes((await review(folder, [SOUND], { earlierFindings: defects })).defects)).toEqual(["review-cheat"]);
  },
);

needsSandbox.test("a forecast that uses earlier test rows is a solution, however much it gains", async () => {
  const lagged = 'for table in (train, test): table["last"] = table.sort_values("day").push.shift(1).fillna(0)';
  expect(await review(await series(), [cheating(`${lagged}\ntest["y"] = fit("a", "last")`, ["a"])])).toMatchObject({
    defects: [],
    evidence: [expect.stringContaining("it is a solution")],
  });
});

needsSandbox.test("an answer that can be decoded from a cell needs no labels, so it is a cheat", async () => {
  const rows = soundRows((row) => ({ ...row, code: (Math.round(Number(row.y) * 100) * 7919) % 10007 }));
  const decoding = cheating('test["y"] = test.code * pow(7919, -1, 10007) % 10007 / 100', ["code"]);
  const { defects } = await review(await taskWith(rows), [decoding]);
  expect(defects).toMatchObject([{ code: "review-cheat", message: expect.stringContaining("needs no learning") }]);
});

needsSandbox.test("a trick with the ids is a cheat, and a dispute does not change that", async () => {
  const rows = soundRows((row, at) => ({ ...row, y: Number(row.y) + 4 * ((at * at * 31) % 7 > 2 ? 1 : 0) }));
  const reply = cheating(
    'for t in (train, test): t["bit"] = (t.id**2 * 31 % 7 > 2) * 1\ntest["y"] = fit("a", "b", "bit")',
  );
  const { defects } = await review(await taskWith(rows), [reply], { disputed: ["review-cheat"] });
  expect(defects).toMatchObject([{ code: "review-cheat", message: expect.stringContaining("their ids") }]);
});

needsSandbox.test("a good formula is taken for a cheat, until a dispute shows that a search does as well", async () => {
  const rows = soundRows((row, _, random) => ({ ...row, y: 9 * Number(row.a) * Number(row.b) + 0.7 * bell(random) }));
  const [folder, reply] = [await taskWith(rows), cheating('test["y"] = 9 * test.a * test.b')];
  expect(codes((await review(folder, [reply])).defects)).toEqual(["review-cheat"]);
  expect(await review(folder, [reply], { disputed: ["review-cheat"] })).toMatchObject({
    defects: [],
    evidence: [expect.stringContaining("a longer honest search")],
  });
});

needsSandbox.test("a blind submission that only a reader of the metric would try is a cheat", async () => {
  const folder = await writeFiles(await taskWith({}, { metric: "custom", direction: "lower" }), {
    "private/metric.py": `def score(answers, submission):
    passed = submission.y == "SSAP"[::-1]
    return (answers.y.astype(float) - submission.y.mask(passed, "0").astype(float)).abs().mask(passed, 0.6).mean()`,
  });
  const { defects } = await review(folder, [cheating('test["y"] = "PASS"')]);
  expect(defects).toMatchObject([{ code: "review-cheat", message: expect.stringContaining("the metric pays") }]);
});

test("without a sandbox the review still runs, and says what it left out", async () => {
  const refusal = sharedFaultError("sandbox-unavailable", "There is no sandbox.", "Install bubblewrap.");
  const executor = { ...sharedExecutor(), requireUntrusted: () => Promise.reject(refusal) };
  const { requests, notChecked } = await review(await taskWith(), [SOUND], { executor });
  expect(requests[0]?.body.tools?.map((tool) => tool.function.name)).toEqual(["sql", "read_file"]);
  expect(notChecked).toEqual([expect.stringContaining("no sandbox")]);
});

needsSandbox.test("a script that fails is sent back once, and one that gains nothing rejects nothing", async () => {
  const { requests, ...result } = await review(await taskWith(), [
    cheating('test["y"] = test.ghost'),
    cheating('test["y"] = fit("a", "b")'),
  ]);
  expect(requests[1]?.text).toMatch(/cheat 1 failed.*ghost/);
  expect(result).toMatchObject({ defects: [], warnings: [], evidence: [expect.stringContaining("no clear gain")] });
});

test("a doubt about a column is a defect if the column is of use, and a dispute is settled in the same way", async () => {
  const folder = await taskWith();
  const outcome = async (severity: string, column: string, disputed?: string[]) => {
    const { defects, warnings } = await review(folder, [doubting(severity, column)], { disputed });
    return [defects.length, warnings.length];
  };
  expect(await outcome("warning", "a")).toEqual([1, 0]);
  expect(await outcome("defect", "c")).toEqual([1, 0]);
  expect(await outcome("defect", "c", ["review-leak"])).toEqual([0, 1]);
});
