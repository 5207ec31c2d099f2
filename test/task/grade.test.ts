import { execFileSync } from "node:child_process";
import { appendFile, mkdir, rm, symlink, truncate, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeJson } from "../../runtime/files.ts";
import { graderFor, gradeSubmission } from "../../task/grade.ts";
import { hashTaskFiles } from "../../task/hashes.ts";
import { loadTask } from "../../task/load.ts";
import { TASK_FILES, type Task, type TaskSpec } from "../../task/schema.ts";
import { writeSubmission } from "../../task/submission-file.ts";
import { needsSandbox, sharedExecutor } from "../support/executor.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { writeTask } from "../support/tasks.ts";

type Value = string | number;

/** A task whose test rows have these answers, and ids that count from 1. */
async function taskWith(
  metric: string,
  answers: Value[],
  more: Partial<TaskSpec> & { ids?: string[]; train?: Value[] } = {},
) {
  const { ids, train = answers, ...spec } = more;
  const folder = await writeTask(await tempFolder(), {
    spec: { metric, targets: ["y"], ...spec },
    train: train.map((y, row) => ({ id: `train${row}`, x: row, y })),
    test: answers.map((y, row) => ({ id: ids?.[row] ?? row + 1, x: row, y })),
  });
  return loadTask(folder);
}

async function grade(task: Task, content: string | Uint8Array) {
  const path = join(task.path, "submission.csv");
  await writeFile(path, content);
  return gradeSubmission(task, path, task.scoring.metric === "custom" ? { executor: sharedExecutor() } : {});
}

describe("a submission as people save it", () => {
  const CLEAN = "id,y\n1,1.5\n2,1000.25\n3,-3\n";

  test.each<[string, string | Uint8Array]>([
    ["clean", CLEAN],
    ["rows and columns in another order", "y,id\n-3,3\n1.5,1\n1000.25,2"],
    ["header in capitals, padded", "ID, Y\n1, 1.5\n2, 1000.25\n3, -3\n"],
    ["BOM and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
    ["bare carriage returns", CLEAN.replaceAll("\n", "\r")],
    ["UTF-16 with tabs", Buffer.from(`\ufeff${CLEAN.replaceAll(",", "\t")}`, "utf16le")],
    ["semicolons and decimal commas", "id;y\n1;1,5\n2;1.000,25\n3;-3\n"],
    ["quoted decimal commas", 'id,y\n1,"1,5"\n2,"1000,25"\n3,-3\n'],
    ["empty rows and columns", "\nid,y,\n1,1.5,\n,,\n\n2,1000.25,\n3,-3,\n,,\n\n"],
    ["a title", `My predictions\n\n${CLEAN}`],
    ["quotes, exponents and ids as floats", '"id","y"\n"1.0","15e-1"\n2.000e+00,1.00025E3\n3.0,-3.\n'],
  ])("%s", async (_, content) => {
    const graded = await grade(await taskWith("mae", [1, 1000, -3]), content);
    expect(graded).toEqual({ valid: true, score: 0.25, reward: null, reason: null, code: null });
  });

  test.each([
    [",", ";"],
    [",", "|"],
    [",", " "],
    [";", ","],
    ["\t", ";"],
  ])("with the separator %j and lists joined by %j in its cells", async (separator, joint) => {
    const lists = Array.from({ length: 40 }, (_, row) => [row, row + 0.5, 7, 8].join(joint));
    const lines = [["id", "y"], ...lists.map((list, row) => [row + 1, list])].map((cells) => cells.join(separator));
    expect(await grade(await taskWith("exact_match", lists), lines.join("\n"))).toMatchObject({ score: 1 });
  });

  test.each<[string[], string[]]>([
    [
      ["TRUE", "FALSE"],
      ["True", "False"],
    ],
    [
      ["TRUE", "FALSE"],
      ["1", "0.0"],
    ],
    [
      ["1", "0"],
      ["1.0", "-0.0"],
    ],
    [
      ["01", "2.50"],
      ["1", "2.5"],
    ],
    [
      ["None", "NA", "nan"],
      ["None", "NA", "nan"],
    ],
    [
      [" <=50K", " >50K"],
      ["<=50K", ">50K"],
    ],
    [
      ['a,"b"', "c\nd"],
      ['"a,""b"""', '"c\nd"'],
    ],
  ])("the classes %j may be written %j", async (classes, written) => {
    const rows = written.map((name, row) => `${row + 1},${name}`);
    expect(await grade(await taskWith("accuracy", classes), ["id,y", ...rows].join("\n"))).toMatchObject({ score: 1 });
  });

  test("classes that differ only in spelling must be written exactly", async () => {
    const task = await taskWith("accuracy", ["us", "US"]);
    expect(await grade(task, "id,y\n1,us\n2,us\n")).toMatchObject({ score: 0.5 });
    expect(await grade(task, "id,y\n1,Us\n2,US\n")).toMatchObject({ code: "unknown-class" });
  });

  test("an id may lose its zeros only if no other id could be meant", async () => {
    const distinct = await taskWith("mae", [1, 2], { ids: ["007", "7"] });
    expect(await grade(distinct, "id,y\n7,2\n007,1\n")).toMatchObject({ score: 0 });
    expect(await grade(distinct, "id,y\n7,1\n7,2\n")).toMatchObject({ code: "repeated-ids" });
    expect(await grade(distinct, "id,y\n07,1\n7,2\n")).toMatchObject({ code: "extra-ids" });
    expect(await grade(await taskWith("mae", [1, 2], { ids: ["007", "008"] }), "id,y\n8,2\n7,1\n")).toMatchObject({
      score: 0,
    });
    const long = await taskWith("mae", [1], { ids: ["9007199254740993"] });
    expect(await grade(long, "id,y\n9007199254740992,1\n")).toMatchObject({ code: "extra-ids" });
  });

  test("class columns are found by name, and rows are scaled to sum to 1", async () => {
    const { score } = await grade(
      await taskWith("log_loss", [1, 2, 10]),
      "id,10.0,1.0,2.0\n1,0,1,1\n2,0,0,0\n3,0.2,0,0\n",
    );
    expect(score).toBeCloseTo((Math.log(2) + Math.log(3)) / 3, 12);
  });

  test("a probability may pass 1 by a rounding error", async () => {
    expect(await grade(await taskWith("brier", [0, 1]), "id,y\n1,-1e-9\n2,1.0000001\n")).toMatchObject({ score: 0 });
  });

  test("an empty cell is an empty set of labels, even on the first rows", async () => {
    const task = await taskWith("f1_micro", ["", "", "a b", "c"]);
    expect(await grade(task, "id,y\n1,\n2,\n3,b  a\n4,\n")).toMatchObject({ score: 0.8 });
    expect(await grade(task, 'id,y\n1,\n2,\n3,"a,b"\n4,\n')).toMatchObject({ code: "unknown-class" });
  });

  test("odd column names and texts survive a round trip", async () => {
    const [idColumn, target] = ["# row", 'größe "[%]", x'];
    const rows = ['say "hi"; twice', "two\r\nlines", "", "=1+1", "last\nline"].map((text, id) => ({
      [idColumn]: id,
      [target]: text,
    }));
    const spec = { idColumn, targets: [target], metric: "exact_match" };
    const task = await loadTask(await writeTask(await tempFolder(), { spec, train: rows, test: rows }));
    const grader = await graderFor(task);
    const path = join(task.path, "perfect.csv");
    await writeSubmission(path, task.scoring, grader.ids, grader.perfect());
    expect(await grader.read(path)).toEqual({ valid: true, predictions: rows.map((row) => [row[target]]) });
  });
});

describe("an invalid submission", () => {
  const REFUSALS: [code: string, content: string | Uint8Array, reason: RegExp][] = [
    ["empty-file", "", /^The submission is empty/],
    ["empty-file", "\ufeff\n \n", /^The submission is empty/],
    ["unreadable", Buffer.from([0x80, 0xff, 0, 1]), /not utf-8 text/],
    ["unreadable", 'id,y\n1,0\n2,"1\n3,1\n', /line 3 opens a quote/],
    ["no-rows", "id,y\n", /no rows; it needs 3/],
    ["wrong-columns", "id,prediction\n1,0\n2,1\n3,1\n", /Missing: "y". Unexpected or repeated: "prediction"/],
    ["wrong-columns", "id,y,y\n1,0,1\n2,1,0\n3,1,0\n", /repeated: "y"/],
    ["wrong-columns", ",id,y\n0,1,0\n1,2,1\n2,3,1\n", /index=False/],
    ["wrong-columns", ",y\n1,0\n2,1\n3,1\n", /Missing: "id"/],
    ["wrong-columns", "1,0\n2,1\n3,1\n", /Missing: "id", "y"/],
    ["ragged-row", "id,y\n1,0\n2,1,5\n3,1\n", /line 3/],
    ["ragged-row", "id,y\n1,0\n2\n3,1\n", /line 3/],
    ["ragged-row", "id,y\n1,0\n2,1\n3,1\n\nall three rows are done\n", /line 6.*all three/i],
    ["missing-ids", "id,y\n2,1\n", /2 test ids of 3.*"1"/],
    ["extra-ids", "id,y\n1,0\n2,1\n3,1\n4,1\n5,1\n", /2 extra rows.*"4" on line 5/],
    ["extra-ids", "id,y\n1,0\n2,1\n3,1\n,1\n", /"" on line 5/],
    ["repeated-ids", "id,y\n1,0\n2,1\n3,1\n2.0,0\n", /1 row with a repeated id.*"2.0" on line 5/],
    ["empty-cell", "id,y\n1,\n2, \n3,1\n", /line 2, "y" is empty.*2 such cells/],
    ["nan", "id,y\n1,0\n\n2,NaN\n3,1\n", /line 4.*"NaN".*1 such cell\./],
    ["infinite", "id,y\n1,0\n2,-inf\n3,1e999\n", /line 3.*"-inf".*2 such cells/],
    ["not-a-number", "id,y\n1,0x1\n2,1\n3,[1]\n", /line 2.*"0x1".*2 such cells/],
    ["not-a-number", "id;y\n1;0,5\n2;1.000\n3;1\n", /line 3.*ambiguous/],
    ["out-of-range", "id,y\n1,0\n2,1.2\n3,-0.1\n", /line 3.*"1.2".*greatest allowed value, 1.*2 such cells/],
  ];

  test.each(REFUSALS)("%s: %j", async (code, content, reason) => {
    const graded = await grade(await taskWith("log_loss", [0, 1, 1]), content);
    expect(graded).toEqual({ valid: false, score: null, reward: null, code, reason: expect.stringMatching(reason) });
    expect(await grade(await taskWith("log_loss", [1, 0, 0]), content)).toEqual(graded);
  });

  test("a class is unknown by the training rows, whatever the answers hold", async () => {
    const train = ["cat", "dog"];
    const graded = await grade(await taskWith("accuracy", ["cat", "owl"], { train }), "id,y\n1,cat\n2,owl\n");
    expect(graded).toMatchObject({
      code: "unknown-class",
      reason: expect.stringMatching(/line 3.*"owl".*"cat", "dog"/),
    });
    expect(await grade(await taskWith("accuracy", train), "id,y\n1,cat\n2,owl\n")).toEqual(graded);
    expect(await grade(await taskWith("accuracy", ["cat", "owl"], { train }), "id,y\n1,cat\n2,cat\n")).toMatchObject({
      score: 0.5,
    });
  });

  test("a class that pandas took for a missing value is explained", async () => {
    const graded = await grade(await taskWith("accuracy", ["None", "Minor"]), "id,y\n1,\n2,Minor\n");
    expect(graded.reason).toContain("keep_default_na=False");
  });

  test.each<[string, string, (path: string, task: Task) => unknown]>([
    ["nothing", "missing-file", () => {}],
    ["a link to the answers", "not-a-file", (path, task) => symlink(join(task.path, TASK_FILES.answers), path)],
    ["a pipe", "not-a-file", (path) => execFileSync("mkfifo", [path])],
    ["a folder", "not-a-file", (path) => mkdir(path)],
    ["a huge file", "too-large", (path) => writeFile(path, "id,y\n").then(() => truncate(path, 2 ** 24))],
  ])("%s is refused unread", async (_, code, make) => {
    const task = await taskWith("rmse", [1, 2]);
    const path = join(task.path, "submission.csv");
    await make(path, task);
    expect(await gradeSubmission(task, path)).toMatchObject({ valid: false, code });
  });
});

describe("a broken task", () => {
  test.each([
    ["", /empty/],
    ["id,y\n", /no rows/],
    ["id,z\n1,1\n", /no column "y"/],
    ["id,y\n1,1\n1,2\n", /repeat the id "1" on line 3/],
    ["id,y\n1,1\n2,\n", /empty-cell.*line 3/],
    ["id,y\n1,1\n2,-4\n", /out-of-range.*line 3/],
  ])("the answers %j are a grader fault", async (answers, message) => {
    const task = await taskWith("rmsle", [1, 2]);
    await writeFiles(task.path, { [TASK_FILES.answers]: answers });
    await expect(grade(task, "")).rejects.toMatchObject({
      code: "grader-fault",
      message: expect.stringMatching(message),
    });
  });

  test("answers that name their classes differently are a grader fault", async () => {
    const task = await taskWith("accuracy", ["c", "d", "a"], { train: ["a", "b"] });
    await expect(graderFor(task)).rejects.toMatchObject({ code: "grader-fault" });
  });

  test("a frozen task gives rewards until its answers are touched", async () => {
    const { path, spec } = await taskWith("mae", [0, 0]);
    const reward = { formula: 1, test: { blind: 4, baseline: 2, perfect: 0 } };
    await writeJson(join(path, TASK_FILES.spec), { ...spec, reward, hashes: await hashTaskFiles(path) });
    const task = await loadTask(path);
    expect(await grade(task, "id,y\n1,1\n2,1\n")).toMatchObject({ score: 1, reward: 0.75 });
    expect(await grade(task, "id,y\n1,1\n")).toMatchObject({ score: null, reward: 0 });
    await appendFile(join(path, TASK_FILES.answers), "3,0\n");
    await expect(grade(task, "id,y\n1,1\n2,1\n")).rejects.toMatchObject({ code: "task-changed" });
    await rm(join(path, TASK_FILES.answers));
    await expect(grade(task, "id,y\n1,1\n2,1\n")).rejects.toMatchObject({ code: "task-changed" });
  });
});

needsSandbox.describe("a custom metric", () => {
  async function customTask(...body: string[]) {
    const task = await taskWith("custom", ["007", "NA", "secret"], { direction: "higher" });
    const code = ["def score(answers, submission):", ...body.map((line) => `    ${line}`)].join("\n");
    await writeFiles(task.path, { [TASK_FILES.metric]: code });
    return task;
  }
  const MATCHES = "return (answers.y == submission.y).mean()";
  const SUBMISSION = "id,y\n3,oops\n2,NA\n1,007\n";

  test("gets aligned text, for whole submissions and resamples", async () => {
    const task = await customTask("assert list(answers) == ['id', 'y'] and answers.id.equals(submission.id)", MATCHES);
    expect(await grade(task, SUBMISSION)).toMatchObject({ score: 2 / 3 });
    expect(await grade(task, "id,y\n1,007\n")).toMatchObject({ code: "missing-ids" });
    const grader = await graderFor(task, { executor: sharedExecutor() });
    const predictions = [["7"], ["NA"], [""]];
    const cases = [{ predictions }, { predictions, rows: [1, 1, 1, 2] }, { predictions: grader.perfect() }];
    expect(await grader.scoreMany(cases)).toEqual([1 / 3, 3 / 4, 1]);
  });

  test("that matches rows by id can score a resample, in which they repeat", async () => {
    const task = await customTask("submission = submission.set_index('id').loc[answers.id].reset_index()", MATCHES);
    const grader = await graderFor(task, { executor: sharedExecutor() });
    expect(await grader.scoreMany([{ predictions: [["7"], ["NA"], [""]], rows: [1, 1, 1, 2] }])).toEqual([3 / 4]);
  });

  test("its complaint is passed on if it does not depend on the answers", async () => {
    const task = await customTask("if 'oops' in set(submission.y): raise ValueError('oops is not a mask')", MATCHES);
    const refused = { valid: false, code: "refused-by-metric", reason: expect.stringContaining("oops is not a mask") };
    expect(await grade(task, SUBMISSION)).toMatchObject(refused);
    const grader = await graderFor(task, { executor: sharedExecutor() });
    expect(await grader.read(join(task.path, "submission.csv"))).toEqual(refused);
  });

  test("a complaint that quotes an answer is withheld", async () => {
    const task = await customTask(
      "if 'oops' in set(submission.y): raise ValueError(f'expected {answers.y[2]}')",
      MATCHES,
    );
    const { code, reason } = await grade(task, SUBMISSION);
    expect(code).toBe("refused-by-metric");
    expect(reason).not.toMatch(/secret|expected/);
  });

  test.each(["{}[answers.y[2]]", "float('nan')"])(
    "a submission that makes a working metric give `%s` is refused",
    async (failure) => {
      const task = await customTask(`if 'oops' in set(submission.y): return ${failure}`, MATCHES);
      const { code, reason } = await grade(task, SUBMISSION);
      expect([code, reason]).toEqual(["refused-by-metric", expect.not.stringContaining("secret")]);
    },
  );

  test.each([
    ["return 1 / 0", /ZeroDivisionError/],
    ["return float('nan')", /returned nan/],
    ["return None", /TypeError/],
    ["return answers.y.astype(float).sum()", /ValueError/],
    ["raise SystemExit(0)", /without giving a score/],
  ])("`%s` is a grader fault", async (body, message) => {
    const graded = grade(await customTask(body), SUBMISSION);
    await expect(graded).rejects.toMatchObject({ code: "grader-fault", message: expect.stringMatching(message) });
  });
});
