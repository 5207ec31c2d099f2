import { existsSync, globSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWithin } from "../../../runtime/files.ts";
import { buildRecordSchema } from "../../../task/build/record.ts";
import { TASK_FILES, type Task } from "../../../task/schema.ts";
import { readIfThere } from "../../folder/store.ts";

/**
 * What could tell an agent a task's answers: the task, the tasks beside it, which may share its rows, its dataset, and
 * the other contestants' work. The folder that the agent starts in is never among them.
 */
export async function secretsOf(task: Task, arena: string, cwd: string): Promise<string[]> {
  const build = await readIfThere(join(task.path, TASK_FILES.build), buildRecordSchema.pick({ dataset: true }));
  const start = realpathSync(cwd);
  const paths = [join(task.path, TASK_FILES.private), task.path, ...neighbours(task, start), build?.dataset, arena];
  const real = paths.flatMap((path) => (path && existsSync(path) ? [realpathSync(path)] : []));
  const hidable = [...new Set(real)].filter((path) => !isWithin(start, path));
  return hidable.filter((path) => !hidable.some((other) => other !== path && isWithin(path, other)));
}

/** A folder of generated tasks is covered whole, since bubblewrap takes only a few thousand arguments. */
function neighbours(task: Task, start: string): string[] {
  const shelf = realpathSync(dirname(task.path));
  if (existsSync(join(shelf, "index.json")) && !isWithin(start, shelf)) return [shelf];
  return globSync([".heldout", `*/${TASK_FILES.answers}`], { cwd: shelf }).map((found) =>
    join(shelf, found.split("/")[0] ?? found),
  );
}

/**
 * The start of a command line that runs a program on the user's own machine, network included, with `secrets` covered
 * and `work` shown at `workAs`. All that the program starts ends with it.
 */
export function coveredCommand(secrets: string[], work: string, workAs: string): [string, ...string[]] {
  const covers = secrets.flatMap((path) =>
    statSync(path).isDirectory() ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path],
  );
  return [
    "bwrap",
    ...["--dev-bind", "/", "/", "--unshare-user", "--unshare-pid", "--proc", "/proc"],
    ...["--cap-drop", "ALL", "--die-with-parent", "--bind", work, workAs],
    ...covers,
    "--",
  ];
}
