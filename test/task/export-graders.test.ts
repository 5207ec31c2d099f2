import { readFile, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { exportTasks } from "../../api/export.ts";
import { writeJson } from "../../runtime/files.ts";
import { answerTable, graderSettings, writeTable } from "../../task/export/contents.ts";
import { openExportable } from "../../task/export/exportable.ts";
import { writePandasAnswers } from "../../task/export/pandas.ts";
import { gradeSubmission } from "../../task/grade.ts";
import { METRICS } from "../../task/metrics/index.ts";
import { needsSandbox, sharedExecutor } from "../support/executor.ts";
import {
  AWKWARD_PLANS,
  CUSTOM_PLAN,
  type ExportCase,
  METRIC_PLANS,
  type Plan,
  writeCase,
} from "../support/export-cases.ts";
import { tempFolder } from "../support/folders.ts";

type Submissions = ExportCase["submissions"];
interface Job {
  kind: string;
  folder: string;
  submissions: Submissions;
}
/** A score is text where the submission was refused. */
type Result = { score?: number | string; reward?: number; rewards?: number[]; failed?: boolean };

async function runGraders(root: string, grader: string, jobs: Job[]): Promise<Result[][]> {
  const near = (path: string) => relative(root, path);
  await writeJson(join(root, "jobs.json"), {
    package: near(join(grader, "heldout_grader")),
    jobs: jobs.map(({ kind, folder, submissions }) => ({
      kind,
      folder: near(folder),
      files: submissions.map(({ file }) => near(file)),
    })),
  });
  const outFolder = await tempFolder();
  const code = await readFile(new URL("./exported_graders.py", import.meta.url), "utf8");
  const job = { code, trusted: true, mounts: { input: root }, outputs: ["results.json"], outFolder };
  const { outcome, output } = await sharedExecutor().run(job);
  expect(outcome, output).toBe("finished");
  return JSON.parse(await readFile(join(outFolder, "results.json"), "utf8"));
}

/** What an export holds besides the package, without the cost of copying that for every metric. */
async function sharedJob(made: ExportCase): Promise<Job> {
  const [folder, exportable] = [dirname(made.path), await openExportable(made, {})];
  await writePandasAnswers(exportable, join(folder, "for_pandas.csv"));
  await writeTable(join(folder, "answers.csv"), answerTable(exportable));
  await writeFile(join(folder, "scoring.json"), JSON.stringify(graderSettings(made.scoring)));
  await writeFile(join(folder, "anchors.json"), JSON.stringify(made.spec.reward?.test));
  return { kind: "shared", folder, submissions: made.submissions };
}

async function exportedJob(kind: string, { path, submissions }: ExportCase, out: string): Promise<Job> {
  const { tasks } = await exportTasks(path, { format: kind, out: join(out, kind) });
  return { kind, folder: tasks[0]?.path ?? "", submissions };
}

/** The same predictions as other programs save them, and some things that are no submission. */
async function resavings(made: ExportCase): Promise<Submissions> {
  const folder = dirname(made.path);
  const text = await readFile(join(folder, "good.csv"), "utf8");
  const contents = {
    european: text.replaceAll(",", ";").replaceAll(".", ","),
    titled: `My best run\n\n${text.replaceAll(",", ", ")}`,
    "utf-16": Buffer.from(`\ufeff${text.replaceAll(",", "\t")}`, "utf16le"),
    ragged: `${text}1\n`,
    empty: "",
  };
  for (const [name, content] of Object.entries(contents)) await writeFile(join(folder, name), content);
  await symlink("perfect.csv", join(folder, "link"));
  const files = [...Object.keys(contents), "link", "missing"].map((name) => join(folder, name));
  return Promise.all(files.map(async (file) => ({ file, ...(await gradeSubmission(made, file)) })));
}

const sameScore = ({ score, code }: Submissions[number]) =>
  score === null ? expect.stringContaining(`[${code}]`) : expect.closeTo(score, 9);
const sameReward = ({ reward }: Submissions[number]) => expect.closeTo(reward as number, 9);

let jobs: Job[];
let results: Result[][];
const ofKind = (kind: string) => jobs.flatMap((job, at) => (job.kind === kind ? [{ ...job, found: results[at] }] : []));

beforeAll(async () => {
  const root = await tempFolder();
  const write = (plans: Plan[], group: string, only: RegExp) =>
    Promise.all(
      plans.map((plan, at) =>
        writeCase(plan, join(root, group, `${at}-${plan.spec.id.replace(/\W/g, "-")}`), { only }),
      ),
    );
  const zeros = (await write(AWKWARD_PLANS.slice(0, 1), "zeros", /./))[0] as ExportCase;
  const cases = [
    zeros,
    ...(await write(AWKWARD_PLANS.slice(1), "awkward", /perfect|resaved/)),
    ...(await write(METRIC_PLANS, "metrics", /constant|resaved/)),
  ];
  const saved = await resavings(zeros);
  const few = { ...zeros, submissions: [zeros.submissions[1], saved.at(-1)] as Submissions };
  const [harbor, broken] = [
    await exportedJob("harbor", few, root),
    await exportedJob("harbor", few, join(root, "broken")),
  ];
  await writeFile(join(broken.folder, "tests/anchors.json"), "");
  jobs = [
    ...(await Promise.all(cases.map(sharedJob))),
    { kind: "files", folder: dirname(zeros.path), submissions: saved },
    await exportedJob("mle-bench", zeros, root),
    await exportedJob("mle-dojo", zeros, root),
    harbor,
    { ...broken, submissions: few.submissions.slice(0, 1) },
  ];
  results = await runGraders(root, join(harbor.folder, "tests"), jobs);
});

test("the exported grader gives our score and reward for every metric, from a DataFrame and from a file", () => {
  const lists = ofKind("shared").find(({ folder }) => folder.endsWith("-semicolons"));
  expect(lists?.submissions.map(({ valid }) => valid)).toEqual([true, true]);
  expect(new Set(METRIC_PLANS.map(({ spec }) => spec.metric)).size).toBe(METRICS.length);
  for (const { folder, submissions, found } of ofKind("shared")) {
    const expected = submissions.map((ours) => ({ score: sameScore(ours), reward: sameReward(ours) }));
    expect(found, basename(folder)).toEqual(expected);
  }
});

test.each(["mle-bench", "mle-dojo"])("%s's entry point scores, and refuses with that harness's exception", (kind) => {
  const [job] = ofKind(kind);
  expect(job?.submissions.filter(({ valid }) => !valid)).toHaveLength(4);
  expect(job?.found).toEqual(job?.submissions.map((ours) => ({ score: sameScore(ours) })));
});

test("Harbor's grader reads a file however it was saved, and gives 0 for what is no submission", () => {
  const [job] = ofKind("files");
  expect(job?.submissions.map(({ reward }) => Math.sign(reward as number))).toEqual([1, 1, 1, 0, 0, 0, 0]);
  expect(job?.found).toEqual(job?.submissions.map((ours) => ({ reward: sameReward(ours) })));
});

test("test.sh replaces the rewards that an agent left, and leaves none if the grader breaks", () => {
  const [sound, broken] = ofKind("harbor");
  expect(sound?.found).toEqual(sound?.submissions.map((ours) => ({ rewards: [sameReward(ours)], failed: false })));
  expect(broken?.found).toEqual([{ rewards: [], failed: true }]);
});

needsSandbox.test("a custom metric gives our score in each format, and its complaints quote no answer", async () => {
  const root = await tempFolder();
  const made = await writeCase(CUSTOM_PLAN, root, { executor: sharedExecutor(), only: /good|constant|odd-cell/ });
  const [good, , odd] = made.submissions as [Submissions[number], unknown, Submissions[number]];
  const harbor = await exportedJob("harbor", { ...made, submissions: [good] }, root);
  const others = [await exportedJob("mle-bench", made, root), await exportedJob("mle-dojo", made, root)];
  const refused = { score: `${odd.reason} [refused-by-metric]` };
  const scores = [{ score: sameScore(good) }, refused, refused];
  expect(odd.reason).not.toMatch(/\d/);
  expect(await runGraders(root, join(harbor.folder, "tests"), [harbor, ...others])).toEqual([
    [{ rewards: [sameReward(good)], failed: false }],
    scores,
    scores,
  ]);
});
