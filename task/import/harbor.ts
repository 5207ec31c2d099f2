import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { inputError } from "../../runtime/errors.ts";
import type { ImportFormat } from "./format.ts";

/** Only heldout's own exports can be read, and those are restored without a definition. */
export const harbor: ImportFormat = {
  name: "harbor",
  layout: "task.toml",
  async locate(root) {
    if (!existsSync(join(root, "task.toml"))) return undefined;
    return { name: basename(root), root, public: join(root, "environment", "input"), private: join(root, "tests") };
  },
  async define({ root }) {
    throw inputError(
      "foreign-harbor-task",
      `${root} was not exported by heldout. A Harbor task's test is a shell script for its own container, with no metric to call.`,
      "Run it with Harbor, or write it as a task by hand.",
    );
  },
};
