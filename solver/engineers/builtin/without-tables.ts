import { readFile } from "node:fs/promises";
import { NO_USAGE } from "../../../runtime/model/usage.ts";
import type { Engineer } from "../engineer.ts";

/** Replaces a built-in engineer on a task with a free layout, since built-in scripts need a train.csv and a test.csv. */
export function builtinWithoutTables({ id }: Engineer): Engineer {
  return {
    id,
    trusted: true,
    single: true,
    async write({ index, brief }) {
      if (index > 0) return { kind: "exhausted" };
      if (id === "builtin/constant" && brief.selfReport?.sampleFile) {
        const code = await readFile(new URL("./copy_sample.py", import.meta.url), "utf8");
        return { kind: "script", plan: "Submit the sample submission.", code, usage: NO_USAGE };
      }
      const detail = `${id} needs a train.csv and a test.csv that folds can be cut from. Give --model for this task.`;
      return { kind: "failed", reason: "unsupported-task", detail, usage: NO_USAGE };
    },
  };
}
