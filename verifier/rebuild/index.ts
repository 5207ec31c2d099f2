import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isOwnInputError } from "../../runtime/errors.ts";
import { rebuildTask } from "../../task/build/rebuild.ts";
import { defineFinding, type Public, type Secret, withSecretQuotes } from "../../task/finding.ts";
import { changedFiles, hashTaskFiles } from "../../task/hashes.ts";
import { TASK_FILES, type Task } from "../../task/schema.ts";
import { combine, type Gate, skipped } from "../gate.ts";
import { asCodeList } from "../wording.ts";

const FIX = `Edit ${TASK_FILES.recipe} and rebuild instead of editing the files, or remove it to keep the task as hand-written.`;

const rebuildFailed = defineFinding("rebuild-failed", (f: { reasons: Secret[] }, show) => ({
  message: `The recipe no longer builds. ${f.reasons.map((reason) => show(reason)).join(" ")}`,
  fix: FIX,
}));

const rebuildDiffers = defineFinding("rebuild-differs", (f: { files: Public[] }) => ({
  message: `Rebuilt from its unchanged source, the task differs in ${asCodeList(f.files)}.`,
  fix: FIX,
}));

/** Does a generated task's recipe still give this task? */
export const rebuildGate: Gate = {
  name: "rebuild",
  skipReason: ({ rebuild }) => (rebuild === false ? "The task has only just been built from its source." : undefined),
  async run({ task, executor, workFolder, signal }) {
    if (![TASK_FILES.recipe, TASK_FILES.build].every((file) => existsSync(join(task.path, file)))) {
      return skipped("The task has no recipe to rebuild it from.");
    }
    const rebuilt = await rebuildTask(task.path, { into: join(workFolder, "rebuilt"), executor, signal }).catch(
      (error) => {
        if (isOwnInputError(error)) return { ok: false as const, defects: [error] };
        throw error;
      },
    );
    if ("sourceMissing" in rebuilt) return skipped(`The task was not rebuilt. ${rebuilt.sourceMissing}`);
    if (!rebuilt.ok) {
      const reasons = rebuilt.defects.map(({ message }) => withSecretQuotes(message));
      return combine([{ defects: [rebuildFailed({ reasons })] }]);
    }
    if (task.spec.source && !isDeepStrictEqual(task.spec.source.files, rebuilt.task.spec.source?.files)) {
      return skipped("The task was not compared with a rebuild, because its source has changed since.");
    }

    const files = changedFiles(await hashTaskFiles(task.path), rebuilt.task.spec.hashes ?? {});
    if (!isDeepStrictEqual(rulesOf(task), rulesOf(rebuilt.task))) files.push(TASK_FILES.spec);
    if (files.length > 0) return combine([{ defects: [rebuildDiffers({ files })] }]);
    return combine([{ evidence: ["The task rebuilds from its source to the same content."] }]);
  },
};

/** Through JSON, so that a field which is undefined equals one which is absent. */
function rulesOf({ scoring, spec }: Task): unknown {
  return JSON.parse(JSON.stringify([scoring, spec.split, spec.media, spec.sideTables]));
}
