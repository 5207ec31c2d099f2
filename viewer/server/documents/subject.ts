import { basename, dirname, join } from "node:path/posix";
import { z } from "zod";
import { RESULT_FILES } from "../../../solver/finish/solution.ts";
import { type Direction, directionSchema } from "../../../task/schema.ts";
import type { FolderReader } from "../folder-reader.ts";

const scoringSchema = z.object({ metric: z.string(), direction: directionSchema });
const aboutSchema = scoringSchema.extend({ task: z.string() });
const runSchema = z.object({ settings: z.object({ engineer: z.string(), strategy: z.string(), seed: z.number() }) });

const FOLD_TASK = ".heldout-staging/folds/0/input/task.json";
const REPORTED_METRIC = /^Test (\S+): \*\*\S+\*\* \((higher|lower) is better\)/m;
const HASH = /-[\da-f]{8}$/;
const COMPARED = /-seed-\d+-[\da-f]{8}$/;

/** What a search is about. */
interface Subject {
  engineer: string;
  strategy: string;
  seed: number;
  task: string | null;
  metric: string | null;
  direction: Direction | null;
}

export function subjectOf(reader: FolderReader, folder: string): Subject {
  const unknown = { engineer: "unknown", strategy: "unknown", seed: 0 };
  const settings = reader.cachedJson(join(folder, "run.json"), runSchema)?.settings ?? unknown;
  const about = reader.cachedJson(join(folder, RESULT_FILES.about), aboutSchema);
  return { ...settings, ...(about ?? { task: taskInName(folder, settings.engineer), ...scoringOf(reader, folder) }) };
}

/** The folder of the `compare` run that a search belongs to. */
export function comparisonOf(folder: string): string | undefined {
  return COMPARED.test(folder) ? dirname(dirname(folder)) : undefined;
}

/** A folder from before about.json is named after its task, unless the user named it. */
function taskInName(folder: string, engineer: string): string | null {
  if (COMPARED.test(folder)) return HASH.test(dirname(folder)) ? basename(dirname(folder)).replace(HASH, "") : null;
  const label = basename(folder).replace(HASH, "");
  const suffix = `-${engineer.replace(/[^\w-]+/g, "-")}`;
  return label.endsWith(suffix) ? label.slice(0, -suffix.length) : null;
}

/** Such a folder tells its metric in the report once it has finished, and in a fold until then. */
function scoringOf(reader: FolderReader, folder: string): Pick<Subject, "metric" | "direction"> {
  const report = join(folder, RESULT_FILES.report);
  const text = () => reader.bytes(report)?.toString() ?? "";
  const [, metric, direction] = reader.kept([report], REPORTED_METRIC, () => REPORTED_METRIC.exec(text())) ?? [];
  const scoring =
    scoringSchema.safeParse({ metric, direction }).data ?? reader.cachedJson(join(folder, FOLD_TASK), scoringSchema);
  return scoring ?? { metric: null, direction: null };
}
