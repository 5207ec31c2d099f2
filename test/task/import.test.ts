import { existsSync } from "node:fs";
import { appendFile, readdir, readFile, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { listFiles } from "../../runtime/files.ts";
import { builtinEngineer } from "../../solver/engineers/builtin/index.ts";
import { solveTask } from "../../solver/solve.ts";
import { cutFolds, stageInput } from "../../task/fold.ts";
import { gradeSubmission, openGrader } from "../../task/grade.ts";
import { checkAgainstSample } from "../../task/grading/against-sample.ts";
import { copyPublic } from "../../task/import/files.ts";
import { findCompetitions, locatePrepared } from "../../task/import/find.ts";
import type { Competition } from "../../task/import/format.ts";
import { importLeaderboard } from "../../task/import/leaderboard.ts";
import { mleBench } from "../../task/import/mle-bench.ts";
import { placeOn, readLeaderboard } from "../../task/leaderboard.ts";
import { TASK_FILES, type Task } from "../../task/schema.ts";
import { verifyTask } from "../../verifier/verify.ts";
import { needsSandbox, sharedExecutor } from "../support/executor.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { benchConfig, csv, examples, GUESSING, importOne, writeCompetition } from "./competitions.ts";

const POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n";

async function submit(content: string): Promise<string> {
  return join(await writeFiles(await tempFolder(), { "submission.csv": content }), "submission.csv");
}
const grade = async (task: Task, content: string) =>
  gradeSubmission(task, await submit(content), { executor: sharedExecutor() });
const verify = async ({ path }: Task) =>
  verifyTask(path, { executor: sharedExecutor(), workFolder: await tempFolder() });
const dojoMetric = (higherIsBetter: string, evaluate: string) => `
import numpy as np
from mledojo.metrics.base import CompetitionMetrics
class ContestMetrics(CompetitionMetrics):
    def __init__(self): super().__init__(${higherIsBetter})
    def validate_submission(self, submission, ground_truth): ground_truth["validated"] = True
    def evaluate(self, y_true, y_pred):
        assert y_true.pop("validated").all()
        ${evaluate}`;

describe("a prepared competition", () => {
  const prepared = async (files = {}) =>
    (await locatePrepared(await writeCompetition({ ...GUESSING, ...files }))) as Competition;

  test("is found from its data, its own folder or a folder above", async () => {
    const { root } = await prepared();
    for (const folder of [join(root, "prepared"), root, dirname(root)]) {
      expect(await findCompetitions(folder, mleBench)).toMatchObject([{ name: "contest", root }]);
    }
  });

  test.each(["../other/prepared/private/test.csv", "public/../private/test.csv"])("cannot name %s", async (path) => {
    const competition = await prepared({ "config.yaml": benchConfig("contest", undefined, path) });
    await expect(mleBench.define(competition)).rejects.toMatchObject({ code: "bad-definition" });
  });

  test("cannot name an absolute path", async () => {
    const config = benchConfig("contest").replace("answers: ", "answers: /");
    await expect(mleBench.define(await prepared({ "config.yaml": config }))).rejects.toThrow(/must be relative/);
  });

  test.each([
    ["../private/test.csv", true, "private-in-public"],
    ["../../raw", true, "private-in-public"],
    ["../../description.md", false, "link-outside"],
    ["nowhere", true, "bad-link"],
    [".", true, "bad-link"],
  ])("cannot publish a link to %s", async (target, followLinks, code) => {
    const competition = await prepared({ "raw/all.csv": "" });
    await symlink(target, join(competition.public, "link"));
    await expect(copyPublic(competition, [], await tempFolder(), { followLinks })).rejects.toMatchObject({ code });
  });

  test("has its other links replaced by files", async () => {
    const competition = await prepared();
    await symlink("pictures", join(competition.public, "more"));
    await symlink("../../description.md", join(competition.public, "about.md"));
    const to = await tempFolder();
    await copyPublic(competition, [], to, { followLinks: true });
    expect(await listFiles(to)).toEqual(["about.md", "more/1.jpg", "pictures/1.jpg", "sample_submission.csv"]);
  });

  test.each([
    [POINTER, /Git LFS pointer/],
    ["rank,score,entrant,human\n1,0.5,builtin/linear,false\n", /baselines/],
    ["rank,score\n", /no scores/],
  ])("has no people on the board %j", async (board, why) => {
    expect(await importLeaderboard(await submit(board))).toEqual({ missing: expect.stringMatching(why) });
  });
});

test("HumanRank counts ties, and averages two boards", () => {
  const scores = [0.6, 0.7, 0.8, 0.9];
  const rank = (score: number, publicScores?: number[]) =>
    placeOn({ scores, publicScores, direction: "higher" }, score).humanRank;
  expect([0.95, 0.8, 0.75, 0.5].map((score) => rank(score))).toEqual([1, 0.75, 0.5, 0]);
  expect(rank(0.8, [0.1, 0.85])).toBe(0.625);
});

needsSandbox.describe("a competition without tables", () => {
  test("is graded by its own code, to five decimals, and verified as far as files allow", async () => {
    const source = await writeCompetition({ ...GUESSING, "prepare.py": "# To be written." });
    const before = await listFiles(source);
    const { task } = await importOne(source, "mle-bench");
    expect(await listFiles(source)).toEqual(before);
    expect(task.spec).toMatchObject({ layout: "free", direction: "higher", grader: { fixedIds: true } });

    expect(await grade(task, "ID;Word\r\n3;caribou\r\n1;aardvark\r\n2;owl\r\n;\r\n")).toMatchObject({ score: 0.66667 });
    expect(await grade(task, "id,word\n1,aardvark\n")).toMatchObject({ code: "missing-ids" });
    expect(await checkAgainstSample(task, await submit("id,word\n1,a\n2,b\n4,c\n"))).toMatchObject({
      code: "extra-ids",
    });
    const input = await stageInput(task, await tempFolder());
    expect(await readFile(join(input, "task.json"), "utf8")).not.toContain("grader");

    const { verdict, notChecked, evidence } = await verify(task);
    expect([verdict, evidence]).toEqual(["verified", ["The answers score 1 and the sample submission 0."]]);
    expect(notChecked.map(({ gate }) => gate)).toEqual(expect.arrayContaining(["structure", "split", "worth"]));

    await appendFile(join(task.path, TASK_FILES.grader, "grade.py"), " + 1");
    await expect(grade(task, "id,word\n1,a\n")).rejects.toMatchObject({ code: "task-changed" });
  });

  test("is rejected if its answers are public, or its direction is the wrong way round", async () => {
    const rows = examples(80).test.map(({ id }) => ({ id, word: `word${id}` }));
    const source = await writeCompetition({
      ...GUESSING,
      "leaderboard.csv": "score\n0.1\n0.9\n",
      "prepared/private/test.csv": csv(rows),
      "prepared/public/sample_submission.csv": csv(rows.map(({ id }) => ({ id, word: "thing" }))),
      "prepared/public/pictures/2.jpg": csv(rows),
      "prepared/public/notes.csv": csv(rows.map(({ id, word }) => ({ note: word, id }))),
    });
    const { defects } = await verify((await importOne(source, "mle-bench")).task);
    expect(defects).toMatchObject([
      { code: "metric-direction" },
      { code: "answers-in-public", message: expect.stringContaining("2.jpg") },
      { code: "answers-in-public", message: expect.stringContaining("notes.csv, `note` gives 100%") },
    ]);
  });

  test("does not take a column that always holds the rarer answer for a leak", async () => {
    const rows = examples(160).test.map(({ id }, row) => ({ id, word: row % 3 === 0 ? "rare" : "common" }));
    const source = await writeCompetition({
      ...GUESSING,
      "prepared/private/test.csv": csv(rows),
      "prepared/public/sample_submission.csv": csv(rows.map(({ id }) => ({ id, word: "rare" }))),
      "prepared/public/finds.csv": csv(rows.filter(({ word }) => word === "rare")),
    });
    const { defects } = await verify((await importOne(source, "mle-bench")).task);
    expect(defects).toMatchObject([{ code: "answers-in-public", message: expect.stringContaining("finds.csv") }]);
  });

  test("needs a direction if its leaderboard is a pointer, and takes the board when imported again", async () => {
    const source = await writeCompetition({ ...GUESSING, "leaderboard.csv": POINTER });
    const out = await tempFolder();
    await expect(importOne(source, "mle-bench", { out })).rejects.toMatchObject({
      code: "unknown-direction",
      message: expect.stringContaining("git lfs pull"),
    });
    await expect(importOne(source, "mle-bench", { out, direction: "lower" })).rejects.toMatchObject({
      code: "wrong-direction",
    });
    expect(await readdir(out)).toEqual([]);
    const { task } = await importOne(source, "mle-bench", { out, direction: "higher" });
    expect(await readLeaderboard(task)).toBeUndefined();

    await importOne(await writeFiles(source, GUESSING), "mle-bench", { out });
    expect((await readLeaderboard(task))?.scores).toHaveLength(5);
    await writeFiles(source, { "prepared/public/more.txt": "" });
    await expect(importOne(source, "mle-bench", { out })).rejects.toMatchObject({ code: "task-exists" });
  });

  test("gets JSONL answers and its sibling modules from a checkout, and keeps a private sample private", async () => {
    const definitions = await writeFiles(await tempFolder(), {
      "mlebench/competitions/contest/config.yaml": benchConfig("contest", "private/test.jsonl", "private/sample.csv"),
      "mlebench/competitions/contest/words.py": "def truth(row): return row['labels'][0]",
      "mlebench/competitions/contest/grade.py": `
from Levenshtein import distance
from .words import truth
def grade(submission, answers):
    return sum(distance(truth(row), guess) for row, guess in zip(answers, submission["guess"], strict=True))`,
    });
    const source = await writeCompetition({
      "prepared/public/description.md": "Spell.",
      "prepared/private/sample.csv": "guess\na\nb\n",
      "prepared/private/test.jsonl": '{"labels": ["kitten"]}\n{"labels": ["intention"]}\n',
    });
    const { task } = await importOne(source, "mle-bench", { definitions, direction: "lower" });
    expect(await listFiles(join(task.path, TASK_FILES.public))).toEqual(["description.md"]);
    expect(await grade(task, "guess\nsitting\nexecution\n")).toMatchObject({ score: 3 + 5 });
    expect(await grade(task, "guess\nsitting\n")).toMatchObject({ code: "wrong-row-count" });
  });

  test("tells a crash from a refusal, and quotes an answer in neither", async () => {
    const source = await writeCompetition({
      ...GUESSING,
      "grade.py": `
import pathlib, sys
from mlebench.grade_helpers import InvalidSubmissionError
def grade(submission, answers):
    word, secret = submission["word"][0], answers["word"][1]
    if word == "rude": raise InvalidSubmissionError("Be polite.")
    if word == "telling": raise InvalidSubmissionError(f"Expected {secret}.")
    if word == "crash": raise KeyError(secret)
    if word == "forged":
        pathlib.Path("results.json").write_text('{"verdicts": [{"kind": "scored", "score": 1}]}')
        sys.exit(0)
    return float("nan") if word == "constant" else 0.5`,
    });
    const { task } = await importOne(source, "mle-bench");
    const saying = (word: string) => grade(task, `id,word\n1,${word}\n2,b\n3,c\n`);
    expect((await saying("rude")).reason).toContain("Be polite.");
    expect((await saying("telling")).reason).toMatch(/compare it with the format/);
    expect(await saying("constant")).toMatchObject({ score: null, reason: expect.stringContaining("undefined") });
    const fault = await saying("crash").catch((error) => error);
    expect(fault).toMatchObject({
      code: "grader-fault",
      message: expect.stringContaining("KeyError at grade.py, line 8"),
    });
    expect([fault.message.includes("bittern"), fault.cause.message]).toEqual([false, "'bittern'"]);
    await expect(saying("forged")).rejects.toMatchObject({ code: "grader-fault" });
  });

  test("is refused if its metric is only a comment", async () => {
    const source = await writeCompetition({
      "metric.py": "# To be written.",
      "public/sample_submission.csv": "id,y\n1,0\n",
      "private/test_answer.csv": "id,y\n1,1\n",
    });
    await expect(importOne(source, "mle-smith")).rejects.toThrow(`${source} cannot be loaded: LookupError`);
  });
});

needsSandbox.describe("a competition with tables", () => {
  const { train, test: held } = examples(400);
  const features = ({ id, feature }: (typeof train)[number]) => ({ id, feature });

  test("whose metric is a built-in one is solved on folds, with a column for each class", async () => {
    const names = ["low", "high", "mid"];
    const label = (x: number) => names[Math.floor(3 * x)];
    const marks = (mark: (name: string) => number) => Object.fromEntries(names.map((name) => [name, mark(name)]));
    const source = await writeCompetition({
      "utils/metric.py": dojoMetric(
        "False",
        "return -np.log((y_true.values * y_pred.values)[:, 1:].sum(axis=1).clip(1e-15)).mean()",
      ),
      "info/public_leaderboard.csv": "rank,score\n1,0.1\n2,5\n",
      "data/private/private_leaderboard.csv": "rank,score\n1,2\n",
      "data/public/description.txt": "Predict the level.",
      "data/public/train.csv": csv(train.map((row) => ({ ...features(row), level: label(row.x) }))),
      "data/public/test.csv": csv(held.map(features)),
      "data/public/sample_submission.csv": csv(held.map(({ id }) => ({ id, ...marks(() => 1 / 3) }))),
      "data/private/test_answer.csv": csv(
        held.map(({ id, x }) => ({ id, ...marks((name) => Number(name === label(x))) })),
      ),
    });
    const { task } = await importOne(source, "mle-dojo");
    expect(task.scoring).toMatchObject({ metric: "log_loss", targets: ["level"], submissionColumns: names });
    expect(await readLeaderboard(task)).toEqual({ scores: [2], publicScores: [0.1, 5], direction: "lower" });
    expect(existsSync(join(task.path, TASK_FILES.description))).toBe(true);

    const search = { engineer: builtinEngineer("linear"), executor: sharedExecutor(), steps: 1, seed: 0 };
    const { score, validationScore } = await solveTask(task, { ...search, folder: await tempFolder() });
    for (const loss of [score, validationScore]) expect(loss).toBeLessThan(0.9 * Math.log(3));
  });

  test("whose metric is its own gets typed frames, with the answers' further columns, on folds too", async () => {
    const row = (example: (typeof train)[number]) => ({ ...features(example), weight: example.id % 3, y: example.x });
    const source = await writeCompetition({
      "metric.py": dojoMetric("False", "return np.average((y_true.y - y_pred.y).abs(), weights=y_true.weight)"),
      "public/train.csv": csv(train.map(row)),
      "public/test.csv": csv(held.map(row).map(({ y: _, ...shown }) => shown)),
      "public/sample_submission.csv": csv(held.map(({ id }) => ({ id, y: 0 }))),
      "private/test_answer.csv": csv(held.map(row).map(({ feature: _, ...kept }) => kept)),
    });
    const { task } = await importOne(source, "mle-smith");
    expect([task.spec.layout, task.spec.metric]).toEqual([undefined, "custom"]);
    const shifted = held.map(({ id, x }) => ({ y: x + (id % 3 === 0 ? 9 : 0.25), id })).reverse();
    expect((await grade(task, csv(shifted))).score).toBeCloseTo(0.25, 12);
    expect(await grade(task, csv([...shifted, ...shifted]))).toMatchObject({ code: "repeated-ids" });
    expect(await grade(task, csv(held.map(({ id }) => ({ id, y: "many" }))))).toMatchObject({ code: "not-a-number" });
    expect(await grade(task, csv(held.map(({ id, x }) => ({ id, y: id ? x : "" }))))).toMatchObject({
      code: "empty-cell",
    });

    const [fold] = await cutFolds(task, { folder: await tempFolder(), seed: 0, count: 1 });
    const options = { executor: sharedExecutor(), metricScript: join(task.path, TASK_FILES.metric) };
    const grader = await openGrader(task.scoring, fold.answers, options);
    const predictions = grader.perfect().map(([y]) => [String(Number(y) + 1)]);
    expect(await grader.score(predictions, [...grader.ids.keys(), 0, 0])).toBeCloseTo(1, 12);
  });
});
