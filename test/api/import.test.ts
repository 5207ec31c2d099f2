import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { grade } from "../../api/grade.ts";
import { gradeBatch } from "../../api/grade-batch.ts";
import { importTasks } from "../../api/import.ts";
import { needsSandbox } from "../support/executor.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { writeTask } from "../support/tasks.ts";
import { GUESSING, writeCompetition } from "../task/competitions.ts";

needsSandbox.test("of a data folder's competitions, one that is not prepared does not stop the others", async () => {
  const data = dirname(await writeCompetition(GUESSING));
  await writeFiles(data, { "another/prepared/public/a.txt": "", "another/prepared/private/a.txt": "" });
  const out = await tempFolder();
  expect(await importTasks(data, { format: "mle-bench", out })).toMatchObject({
    tasks: [{ path: join(out, "contest"), layout: "free", direction: "higher" }],
    rejected: [{ competition: "another", defects: [{ code: "no-definition" }] }],
  });
});

test.each([
  [{ format: "kaggle" }, "unknown-format"],
  [{ format: "mle-dojo" }, "no-competition"],
  [{ format: "harbor" }, "foreign-harbor-task"],
  [{ format: "harbor", competitions: ["other"] }, "no-competition"],
])("%j is refused as %s", async (options, code) => {
  const folder = await writeFiles(await tempFolder(), { "task.toml": "" });
  await expect(importTasks(folder, { ...options, out: await tempFolder() })).rejects.toMatchObject({ code });
});

async function gradingFolder(lines: string[]) {
  const folder = await tempFolder();
  const rows = { train: [{ id: 0, y: 0 }], test: [{ id: 1, y: 10 }] };
  for (const id of ["placed", "broken"])
    await writeTask(join(folder, id), { spec: { id, targets: ["y"], metric: "mae" }, ...rows });
  await writeFiles(folder, {
    "placed/private/leaderboard.csv": `score\n${[1, 2, 3, 4, 5, 6, 7, 8, 9, 10].join("\n")}\n`,
    "broken/private/answers.csv": "id,y\n1,ten\n",
    "near.csv": "id,y\n1,12\n",
    "bad.csv": "id,z\n1,12\n",
    "batch.jsonl": lines.join("\r\n"),
  });
  return [folder, join(folder, "batch.jsonl")] as const;
}
const line = (competition_id: string, submission_path: string | null) =>
  JSON.stringify({ competition_id, submission_path });

test("a batch gets MLE-bench's report, in which a task's fault is no verdict on a submission", async () => {
  const runs = [
    line("placed", "near.csv"),
    line("placed", "bad.csv"),
    line("placed", null),
    line("broken", "near.csv"),
  ];
  const [folder, batch] = await gradingFolder(["# A comment", "", ...runs]);
  const report = await gradeBatch(folder, batch, { out: folder });
  expect(report).toMatchObject({
    ...{ total_runs: 4, total_runs_with_submissions: 3, total_valid_submissions: 1, total_task_faults: 1 },
    ...{ total_medals: 1, total_gold_medals: 0, total_silver_medals: 1, total_above_median: 1 },
    competition_reports: [
      {
        ...{ score: 2, silver_medal: true, is_lower_better: true, human_rank: 0.9 },
        ...{ gold_threshold: 1, silver_threshold: 2, bronze_threshold: 4, median_threshold: 5.5 },
      },
      { score: null, submission_exists: true, valid_submission: false, any_medal: false },
      { score: null, submission_exists: false, task_fault: null },
      { score: null, reason: null, gold_threshold: null, task_fault: expect.stringContaining("line 2") },
    ],
  });
  expect(JSON.parse(await readFile(join(folder, "grading_report.json"), "utf8"))).toEqual(report);
  const { placing } = await grade(join(folder, "placed"), join(folder, "near.csv"));
  expect(placing).toMatchObject({ medal: "silver", humanRank: 0.9, beatRatio: 0.8 });
});

test.each([
  [["", line("unknown", "near.csv")], /line 2: there is no task unknown/],
  [['{"competition_id": "placed"}'], /line 1.*submission_path/s],
  [["// Nothing"], /lists no submissions/],
])("the batch %j is refused", async (lines, message) => {
  await expect(gradeBatch(...(await gradingFolder(lines)))).rejects.toThrow(message);
});
