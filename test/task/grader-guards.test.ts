import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeJson } from "../../runtime/files.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";
import { gradeSubmission } from "../../task/grade.ts";
import { hashTaskFiles, requireUnchanged } from "../../task/hashes.ts";
import { loadTask } from "../../task/load.ts";
import { TASK_FILES, type Task } from "../../task/schema.ts";
import { executorFor } from "../runtime/sandbox-jobs.ts";
import { needsSandbox, sharedExecutor } from "../support/executor.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { writeTask } from "../support/tasks.ts";
import { datasetOf, rowsOf, tryBuild } from "./recipes.ts";

const SUBMISSION = "id,y\n1,a\n";

async function taskScoredBy(...body: string[]): Promise<Task> {
  const spec = { targets: ["y"], metric: "custom", direction: "higher" as const };
  const folder = await writeTask(await tempFolder(), { spec, train: [{ id: 0, y: "a" }], test: [{ id: 1, y: "a" }] });
  const code = ["def score(answers, submission):", ...body.map((line) => `    ${line}`)].join("\n");
  return loadTask(await writeFiles(folder, { [TASK_FILES.metric]: code, "submission.csv": SUBMISSION }));
}

async function scoreOf(task: Task, executor: Executor, folder = task.path) {
  return (await gradeSubmission(task, join(folder, "submission.csv"), { executor })).score;
}

needsSandbox.test("metric.py and prepare.py cannot see a file that they find without the sandbox", async () => {
  const marker = join(await writeFiles(await tempFolder(), { marker: "" }), "marker");
  const probe = `__import__("os").path.exists(${JSON.stringify(marker)})`;
  const task = await taskScoredBy(`return float(${probe})`);
  const dataset = await datasetOf({ "data.csv": rowsOf(30, (row) => ({ x: row, y: row })) });
  const source = { kind: "script" as const, code: `raise KeyError("found", ${probe})` };
  const prepare = async (executor: Executor) => JSON.stringify(await tryBuild(dataset, { source }, { executor }));

  expect(await scoreOf(task, sharedExecutor())).toBe(0);
  expect(await prepare(sharedExecutor())).toContain("('found', False)");
  expect(await scoreOf(task, executorFor("unconfined"))).toBe(1);
  expect(await prepare(executorFor("unconfined"))).toContain("('found', True)");
});

needsSandbox.test("the grader loads nothing that a solution has planted", async () => {
  const executor = sharedExecutor();
  const task = await taskScoredBy("import importlib.util", "return float(bool(importlib.util.find_spec('planted')))");
  const outFolder = await tempFolder();
  const hooks = ["planted.py", "sitecustomize.py", "pandas.py", "metric.py"];
  const code = `
for name in ${JSON.stringify([...hooks, "/tmp/planted.py"])}: open(name, "w").write("raise SystemExit")
open("submission.csv", "w").write(${JSON.stringify(SUBMISSION)})`;
  const outputs = [...hooks, "submission.csv"];
  expect((await executor.run({ code, trusted: false, mounts: {}, outputs, outFolder })).collected).toEqual(outputs);
  expect(await scoreOf(task, executor, outFolder)).toBe(0);

  const sharingItsFolder: Executor = {
    ...executor,
    run: (job) => executor.run({ ...job, files: { ...job.files, "planted.py": "" } }),
  };
  expect(await scoreOf(task, sharingItsFolder, outFolder)).toBe(1);
});

test("an edited metric.py fails its hash check", async () => {
  const { path, spec } = await taskScoredBy("return 0.0");
  await writeJson(join(path, TASK_FILES.spec), { ...spec, hashes: await hashTaskFiles(path) });
  const task = await loadTask(path);
  await requireUnchanged(task);
  await appendFile(join(path, TASK_FILES.metric), " + 1");
  await expect(scoreOf(task, sharedExecutor())).rejects.toMatchObject({ code: "task-changed" });
});
