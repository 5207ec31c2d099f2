import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { z } from "zod";
import { inputError, messageOf } from "../runtime/errors.ts";
import { readJson } from "../runtime/files.ts";
import { matcherOf } from "./grading/spelling.ts";
import { TASK_FILES, TASK_FORMAT, type Task, type TaskSpec, taskSpecSchema } from "./schema.ts";
import { resolveScoring } from "./scoring.ts";

const COMMAS = "delim = ',',";

/** The values that the targets take in the training rows. */
export async function distinctTargetValues(trainPath: string, targets: string[]): Promise<string[]> {
  // Imported on demand: most tasks need no classes read, and grading them should not wait for DuckDB to load.
  const { literal, openDatabaseFor } = await import("../runtime/sql.ts");
  const database = await openDatabaseFor({ files: [trainPath] });
  const file = (header: boolean, delimiter: string) => `
    read_csv(${literal(trainPath.replace(/[*?[]/g, "[$&]"))}, header = ${header}, skip = 0, all_varchar = true,
             ${delimiter} quote = '"', escape = '"', comment = '', hive_partitioning = false, strict_mode = false)`;
  try {
    // Columns are picked by place, because DuckDB does not tell `Y` from `y`.
    const placesWith = async (delimiter: string) =>
      matcherOf(Object.values((await database.rows(`FROM ${file(false, delimiter)} LIMIT 1`))[0] ?? {}).map(String));
    // heldout writes commas, so the separator is left to DuckDB's guess only in a file that a person saved otherwise.
    const plain = await placesWith(COMMAS).catch(() => undefined);
    const delimiter = targets.every((target) => plain?.(target) !== undefined) ? COMMAS : "";
    const placeOf = (delimiter && plain) || (await placesWith(delimiter));
    const columns = targets.map((target) => {
      const place = placeOf(target);
      if (place === undefined) throw new Error(`it has no column "${target}".`);
      return `#${place + 1}`;
    });
    const rows = await database.rows(
      `SELECT DISTINCT unnest([${columns.join(", ")}]) AS value FROM ${file(true, delimiter)}`,
    );
    return rows.flatMap(({ value }) => (typeof value === "string" ? [value] : []));
  } catch (error) {
    throw inputError(
      "unreadable-training-rows",
      `Cannot read the classes of ${targets.join(", ")} from ${trainPath}: ${messageOf(error).split("\n")[0]}`,
      'Check that the file is there and has every column in "targets", or list the classes in "classes".',
      error,
    );
  } finally {
    database.close();
  }
}

/** Opens a task folder, named by its path or by that of its task.json. Nothing under `private/` is read. */
export async function loadTask(given: string): Promise<Task> {
  const path = resolve(basename(given) === TASK_FILES.spec ? dirname(given) : given);
  const specPath = join(path, TASK_FILES.spec);
  if (!existsSync(specPath)) {
    throw inputError(
      "task-not-found",
      existsSync(path) ? `${path} is not a task: it has no ${TASK_FILES.spec}.` : `There is no task at ${path}.`,
      `Name a folder that holds ${TASK_FILES.spec}, public/ and private/. \`heldout generate\` makes them.`,
    );
  }
  const { format } = await readJson(specPath, z.object({ format: z.number() }));
  if (format > TASK_FORMAT) {
    throw inputError(
      "later-format",
      `${specPath} is in format ${format}, but this heldout reads up to format ${TASK_FORMAT}.`,
      "Upgrade heldout.",
    );
  }
  return taskOf(path, await readJson(specPath, taskSpecSchema));
}

/** Opens a folder as a task with the given spec, without reading its task.json. */
export async function taskOf(path: string, spec: TaskSpec): Promise<Task> {
  const scoring = await resolveScoring(spec, () => distinctTargetValues(join(path, TASK_FILES.train), spec.targets));
  return { path, spec, scoring: spec.grader ? { ...scoring, grader: spec.grader } : scoring };
}
