import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isOwnInputError } from "../../runtime/errors.ts";
import { rebuildTask } from "../../task/build/rebuild.ts";
import type { Finding } from "../../task/finding.ts";
import { changedFiles, hashTaskFiles } from "../../task/hashes.ts";
import { readLeaderboard } from "../../task/leaderboard.ts";
import { TASK_FILES, type Task } from "../../task/schema.ts";
import { combine, type Gate, type GateContext, type GateResult } from "../gate.ts";
import { listed } from "../wording.ts";

const COMMENTS = /^\s*("""[\s\S]*?"""|'''[\s\S]*?'''|#.*|pass\s*$|\.\.\.)/gm;

/** Are the files the ones that task.json vouches for, and is its custom code really there? */
export const provenanceGate: Gate = {
  name: "provenance",
  run: async ({ task }) =>
    combine([{ defects: await checkHashes(task) }, { defects: await checkCode(task) }, await checkLeaderboard(task)]),
};

/** Does a generated task's recipe still give this task? */
export const rebuildGate: Gate = {
  name: "rebuild",
  run: async (context) => combine([await checkRebuild(context)]),
};

async function checkHashes({ path, spec }: Task): Promise<Finding[]> {
  const changed = spec.hashes ? changedFiles(spec.hashes, await hashTaskFiles(path)) : [];
  if (changed.length === 0) return [];
  return [
    {
      code: "task-changed",
      message: `Since the hashes in task.json were taken, these were changed, added or removed: ${listed(changed)}.`,
      fix: 'Restore them. If the change is meant, remove "hashes" from task.json and verify with --write.',
    },
  ];
}

async function checkCode({ path, scoring }: Task): Promise<Finding[]> {
  const defects: Finding[] = [];
  for (const file of [TASK_FILES.prepare, TASK_FILES.metric]) {
    if (existsSync(join(path, file))) {
      if ((await readFile(join(path, file), "utf8")).replace(COMMENTS, "").trim() !== "") continue;
      defects.push({ code: "empty-code", message: `${file} holds no code.`, fix: "Write it, or remove the file." });
    } else if (file === TASK_FILES.metric && scoring.prediction === "custom" && !scoring.grader) {
      defects.push({
        code: "missing-file",
        message: `The metric is custom, but there is no ${file}.`,
        fix: `Add ${file}.`,
      });
    }
  }
  return defects;
}

async function checkLeaderboard(task: Task): Promise<Partial<GateResult>> {
  try {
    await readLeaderboard(task);
    return {};
  } catch (error) {
    if (!isOwnInputError(error)) throw error;
    return { warnings: [{ code: "bad-leaderboard", message: error.message, fix: error.remedy }] };
  }
}

async function checkRebuild({ task, executor, workFolder, signal }: GateContext): Promise<Partial<GateResult>> {
  if (![TASK_FILES.recipe, TASK_FILES.build].every((file) => existsSync(join(task.path, file)))) {
    return { notChecked: ["The task has no recipe to rebuild it from."] };
  }
  const fix = `Edit ${TASK_FILES.recipe} and rebuild instead of editing the files, or remove it to keep the task as hand-written.`;
  const failed = (why: string) => ({
    defects: [{ code: "rebuild-failed", message: `The recipe no longer builds. ${why}`, fix }],
  });
  const rebuilt = await rebuildTask(task.path, { into: join(workFolder, "rebuilt"), executor, signal }).catch(
    (error) => {
      if (isOwnInputError(error)) return { ok: false as const, defects: [error] };
      throw error;
    },
  );
  if ("sourceMissing" in rebuilt) return { notChecked: [`The task was not rebuilt. ${rebuilt.sourceMissing}`] };
  if (!rebuilt.ok) return failed(rebuilt.defects.map(({ message }) => message).join(" "));

  if (task.spec.source && !isDeepStrictEqual(task.spec.source.files, rebuilt.task.spec.source?.files)) {
    return { notChecked: ["The task was not compared with a rebuild, because its source has changed since."] };
  }

  const changed = changedFiles(await hashTaskFiles(task.path), rebuilt.task.spec.hashes ?? {});
  const rules = ({ scoring, spec }: Task) =>
    JSON.parse(JSON.stringify([scoring, spec.split, spec.media, spec.sideTables]));
  if (!isDeepStrictEqual(rules(task), rules(rebuilt.task))) changed.push(TASK_FILES.spec);
  if (changed.length === 0) return { evidence: ["The task rebuilds from its source to the same content."] };
  const message = `Rebuilt from its unchanged source, the task differs in ${listed(changed)}.`;
  return { defects: [{ code: "rebuild-differs", message, fix }] };
}
