import { existsSync } from "node:fs";
import { lstat } from "node:fs/promises";
import { join, relative } from "node:path";
import { irregularFiles, readJson } from "../runtime/files.ts";
import { defineFinding, type Finding, type Public } from "../task/finding.ts";
import { TASK_FILES, taskSpecSchema } from "../task/schema.ts";
import { asCodeList } from "./wording.ts";

const REQUIRED = [TASK_FILES.spec, TASK_FILES.train, TASK_FILES.test, TASK_FILES.sample, TASK_FILES.answers];

const notAFile = defineFinding("not-a-file", (f: { files: Public[] }) => ({
  message: `The task holds links or devices, which would not travel with it and may lead to answers: ${asCodeList(f.files)}.`,
  fix: "Put the files themselves there, or remove them.",
}));

const missingFile = defineFinding("missing-file", (f: { file: Public }) => ({
  message: `The task has no file ${f.file}.`,
  fix: `Add ${f.file}.`,
}));

/** A task.json that cannot be read is reported when the task is opened. */
async function requiredFiles(taskFolder: string): Promise<string[]> {
  const spec = await readJson(join(taskFolder, TASK_FILES.spec), taskSpecSchema).catch(() => undefined);
  if (spec?.layout !== "free") return REQUIRED;
  const keepsSample = existsSync(join(taskFolder, TASK_FILES.privateSample));
  return [
    spec.grader?.jsonl ? TASK_FILES.jsonlAnswers : TASK_FILES.answers,
    ...(keepsSample ? [] : [TASK_FILES.sample]),
  ];
}

/** What must hold before any file is opened: a link could lead anywhere, and a pipe would never end. */
export async function checkFiles(taskFolder: string): Promise<Finding[]> {
  const defects: Finding[] = [];
  const irregular = await irregularIn(taskFolder);
  if (irregular.length > 0) {
    defects.push(notAFile({ files: irregular }));
  }
  for (const file of irregular.includes(TASK_FILES.spec) ? REQUIRED : await requiredFiles(taskFolder)) {
    const found = await lstat(join(taskFolder, file)).catch(() => undefined);
    if (found && !found.isDirectory()) continue;
    defects.push(missingFile({ file }));
  }
  return defects;
}

async function irregularIn(taskFolder: string): Promise<string[]> {
  const parts = [TASK_FILES.spec, TASK_FILES.public, TASK_FILES.private];
  const found = await Promise.all(parts.map((part) => irregularFiles(join(taskFolder, part))));
  return found.flatMap((paths) => paths.map((path) => relative(taskFolder, path))).sort();
}
