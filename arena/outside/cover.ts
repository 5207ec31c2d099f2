import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { buildRecordSchema } from "../../task/build/record.ts";
import { TASK_FILES, type Task } from "../../task/schema.ts";
import { readIfThere } from "../store.ts";

/**
 * What could tell an agent a task's answers: the task, the tasks beside it, which may share its rows, its dataset, and
 * the other contestants' work. The folder that the agent starts in is never among them.
 */
export async function secretsOf(task: Task, arena: string, cwd: string): Promise<string[]> {
  const build = await readIfThere(join(task.path, TASK_FILES.build), buildRecordSchema.pick({ dataset: true }));
  const shelf = dirname(task.path);
  const paths = [task.path, existsSync(join(shelf, "index.json")) && shelf, build?.dataset, arena];
  const real = paths.flatMap((path) => (path && existsSync(path) ? [realpathSync(path)] : []));
  const holds = (folder: string, path: string) => `${path}${sep}`.startsWith(`${folder}${sep}`);
  const hidable = [...new Set(real)].filter((path) => !holds(path, realpathSync(cwd)));
  const own = join(realpathSync(task.path), TASK_FILES.private);
  const secrets = hidable.some((path) => holds(path, own)) ? hidable : [...hidable, own];
  return secrets.filter((path) => !secrets.some((other) => other !== path && holds(other, path)));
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
