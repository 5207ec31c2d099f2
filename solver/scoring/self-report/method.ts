import { readFile } from "node:fs/promises";
import { inputError } from "../../../runtime/errors.ts";
import { writeAtomic } from "../../../runtime/files.ts";
import { isBuiltin } from "../../engineers/engineer.ts";
import type { Method } from "../../method.ts";
import { refitFiles } from "../../run-folder.ts";
import { rankNodes } from "../../search/node.ts";
import { growTree } from "../../search/runner.ts";
import { builtinWithoutTables } from "./builtin.ts";
import { openSelfReporting } from "./harness.ts";

/** For a task with no folds. Nothing is blended or refitted: the best node's submission is handed in as it is. */
export const selfReporting: Method = {
  async settle({ spec }, { folds }) {
    if (folds === undefined || folds === 1) return;
    const message = `${spec.id} has a free layout, so ${folds} folds cannot be cut from it.`;
    throw inputError("bad-setting", message, "Leave out --folds.");
  },

  async search(task, options) {
    const engineer = isBuiltin(options.engineer.id) ? builtinWithoutTables(options.engineer) : options.engineer;
    const { nodes, findings } = await growTree(task, { ...options, engineer, headStart: false }, openSelfReporting);
    // A submission that nobody has scored is still better than none.
    const node = rankNodes(nodes, task.scoring.direction)[0] ?? nodes.findLast(({ outcome }) => outcome === "no-score");
    const winner = node && {
      node,
      refitted: true,
      code: node.code,
      writeSubmission: async (path: string) =>
        writeAtomic(path, await readFile(refitFiles(options.folder, node.index).submission)),
    };
    return { nodes, findings, winner, refits: { seconds: 0, gpuSeconds: 0 }, scoredBy: { selfReported: true } };
  },
};
