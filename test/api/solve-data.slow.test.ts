import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { solveData } from "../../api/solve-data.ts";
import { renderSolution } from "../../cli/render/scores.ts";
import { listFiles } from "../../runtime/files.ts";
import { reply } from "../solver/fixtures.ts";
import { needsSandbox, sharedExecutor } from "../support/executor.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { startScriptedServer } from "../support/scripted-server.ts";

const FILES = {
  "train.csv": `x;y\n${Array.from({ length: 40 }, (_, row) => `${row},5;${3 * row + 1},5`).join("\n")}\n`,
  "test.csv": "x\n2\n1\n",
  "sample_submission.csv": "Row,Predicted\nb,0\na,0\n",
};

const LINE = `import csv
rows = csv.DictReader(open("input/test.csv"))  # train.csv is not needed
open("submission.csv", "w").write("Row,Predicted\\n" + "".join(f"{row['Row']},{3 * float(row['x'])}\\n" for row in rows))
`;

needsSandbox.test("a model solves a plain folder, which is left as it was, and the run resumes", async () => {
  const data = await writeFiles(await tempFolder(), FILES);
  await using server = await startScriptedServer([reply(LINE)]);
  const out = join(await tempFolder(), "run");
  const options = {
    goal: "Predict y, by MAE.",
    model: "local/scripted",
    baseUrl: server.baseUrl,
    steps: 1,
    folds: 1,
    out,
  };
  const result = await solveData(data, options);

  expect(result).toMatchObject({ score: null, graded: false, validationScore: 0, metric: "mae" });
  expect(server.requests[0]?.text).toContain("Predict y, by MAE.");
  const submission = await readFile(join(out, "submission.csv"), "utf8");
  expect(submission).toBe("Row,Predicted\nb,6.0\na,3.0\n");
  expect(renderSolution(result)).toMatch(/Split: random[\s\S]*No test score[\s\S]*mae 0 \(lower[\s\S]*Next: .* view /);
  expect(await readFile(join(out, "report.md"), "utf8")).toContain("there is no test score");
  expect(await listFiles(data)).toEqual(Object.keys(FILES).sort());

  const outFolder = await tempFolder();
  const code = await readFile(result.solution as string, "utf8");
  await sharedExecutor().run({
    code,
    trusted: false,
    mounts: { input: result.data.input },
    outputs: ["submission.csv"],
    outFolder,
  });
  expect(await readFile(join(outFolder, "submission.csv"), "utf8")).toBe(submission);

  expect(await solveData(data, options)).toEqual(result);
  await expect(solveData(data, { ...options, metric: "rmse" })).rejects.toMatchObject({ code: "run-settings-changed" });
  expect(JSON.parse(await readFile(join(out, "task/task.json"), "utf8")).metric).toBe("mae");
});

test("a run never writes over the user's own files", async () => {
  const project = await writeFiles(await tempFolder(), { "input/train.csv": FILES["train.csv"] });
  const elsewhere = await writeFiles(await tempFolder(), FILES);
  for (const data of [project, join(project, "input"), elsewhere]) {
    await expect(solveData(data, { out: project })).rejects.toMatchObject({ code: "out-in-use" });
  }
  expect(await listFiles(project)).toEqual(["input/train.csv"]);
  for (const file of ["data.json", "submission.csv", "solution.py"]) {
    const out = await writeFiles(await tempFolder(), { [file]: "{}" });
    await expect(solveData(elsewhere, { out })).rejects.toMatchObject({ code: "out-in-use" });
  }
});
