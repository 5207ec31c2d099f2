import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { inputError } from "../../runtime/errors.ts";
import { isWithin, moveIntoPlace } from "../../runtime/files.ts";
import { lockFolder } from "../../runtime/runs/run-folder.ts";
import type { Finding } from "../finding.ts";
import type { CustomMetricOptions } from "../grading/custom-judge.ts";
import type { Task } from "../schema.ts";
import { attribution, writeText } from "./contents.ts";
import { type ExportableTask, exportName, openExportable } from "./exportable.ts";
import type { ExportFormat } from "./format.ts";
import { requireReplaceable, seal } from "./ownership.ts";

export interface ExportedTask {
  /** The export's folder. */
  path: string;
  /** The task's own id. */
  id: string;
  /** What the other harness calls it. */
  name: string;
  /** What is where, and what its leaderboard or reward means. Its README says the same. */
  notes: string[];
  /** Shell lines that run it there, given that `$EXPORTS` is the folder that holds it. */
  commands: string[];
  warnings: Finding[];
}

function refuseClashes(tasks: Task[], out: string): void {
  const holder = tasks.find(({ path }) => isWithin(out, path));
  if (holder) {
    throw inputError("out-inside-task", `${out} is inside the task ${holder.path}.`, "Choose an --out outside it.");
  }
  for (const [name, [first, second]] of Map.groupBy(tasks, ({ spec }) => exportName(spec.id))) {
    if (!first || !second) continue;
    const message = `${first.path} and ${second.path} would both be exported as "${name}".`;
    throw inputError("duplicate-task", message, 'Change the "id" of one, or export them to different folders.');
  }
}

function writeReadme(task: ExportableTask, format: ExportFormat, notes: string[], folder: string): Promise<void> {
  const { title, name, scoring } = task;
  return writeText(
    join(folder, "README.md"),
    `# ${title}`,
    `A task exported from heldout for ${format.label}. Its metric is \`${scoring.metric}\`; ${scoring.direction} is better.`,
    ...notes,
    "## Running it",
    ["```sh", "EXPORTS=$(cd .. && pwd)  # In this folder.", ...format.commands(name), "```"].join("\n"),
    attribution(task) || "The task states no licence for its data.",
  );
}

async function draft(task: ExportableTask, format: ExportFormat, folder: string): Promise<Omit<ExportedTask, "path">> {
  const { name, spec } = task;
  const written = await format.write(task, folder);
  const notes = written.notes.filter(Boolean);
  await writeReadme(task, format, notes, folder);
  await seal(folder, { exportFormat: format.name, id: spec.id });
  return { id: spec.id, name, notes, commands: format.commands(name), warnings: written.warnings };
}

/** Each task becomes one folder in `out`, by a rename. None appears until all are ready. */
export async function writeExports(
  tasks: Task[],
  format: ExportFormat,
  out: string,
  options: CustomMetricOptions,
): Promise<ExportedTask[]> {
  refuseClashes(tasks, out);
  const home = join(out, ".heldout", "export");
  const [drafts, replaced] = [join(home, "drafts"), join(home, "replaced")];
  const clear = () => Promise.all([drafts, replaced].map((folder) => rm(folder, { recursive: true, force: true })));
  await using _lock = await lockFolder(home);
  await clear();
  try {
    const exported: ExportedTask[] = [];
    for (const task of tasks) {
      const exportable = await openExportable(task, options);
      const path = join(out, exportable.name);
      await requireReplaceable(path, { exportFormat: format.name, id: task.spec.id });
      exported.push({ path, ...(await draft(exportable, format, join(drafts, exportable.name))) });
      options.signal?.throwIfAborted();
    }
    await mkdir(replaced);
    for (const { path, name } of exported) {
      if (existsSync(path)) await rename(path, join(replaced, name));
      await moveIntoPlace(join(drafts, name), path);
    }
    return exported;
  } finally {
    await clear();
  }
}
