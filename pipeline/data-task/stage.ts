import { join } from "node:path";
import { readDataset } from "../../intake/dataset.ts";
import type { IntakeEvent } from "../../intake/events.ts";
import { columnKey } from "../../intake/tables/draft.ts";
import { UnclearLayout } from "../../intake/tables/layout.ts";
import type { IntakeOptions } from "../../intake/types.ts";
import { HeldoutError, inputError } from "../../runtime/errors.ts";
import { RecipeDefect } from "../../task/build/defect.ts";
import { hasTestRows } from "../../task/build/submission-form.ts";
import { askedFor } from "../builtin/card.ts";
import { refuseDoubt } from "../builtin/choice.ts";
import { namedMetrics } from "../builtin/metric-names.ts";
import { metricNamed } from "../builtin/metrics.ts";
import { checkSteering, resolveSteering } from "../steering.ts";
import { stageFree } from "./free.ts";
import { type HeldOutRequest, stageHeldOut } from "./held-out.ts";
import type { DataRequest, Staged } from "./request.ts";
import { stageTrainAndTest } from "./train-test.ts";

export type StageOptions = HeldOutRequest & IntakeOptions & { onEvent?: (event: IntakeEvent) => void };

interface Destination {
  /** Gets the task. */
  folder: string;
  scratch: string;
  /** Whether a model writes the scripts. The built-in ones read only tables. */
  hasModel: boolean;
}

/** Makes the one task that `solve --data` solves, with folds wherever the user's files allow. */
export async function stageData(path: string, options: StageOptions, destination: Destination): Promise<Staged> {
  checkSteering({ group: options.group, time: options.time });
  let why = reasonToSelfReport(options);
  try {
    if (why === undefined) return await stageTables(path, options, destination);
  } catch (error) {
    if (error instanceof RecipeDefect) {
      const code = error.findings[0]?.code ?? "unfit-data";
      throw inputError(
        code,
        error.message,
        "Mend the data, or choose again with --target, --metric, --group or --time.",
      );
    }
    if (error instanceof UnclearLayout) why = error.message;
    else if (error instanceof HeldoutError && error.code === "no-tables")
      why = "No file is a table that heldout reads.";
    else throw error;
  }

  if (!destination.hasModel) {
    const message = `${why} So there are no folds, and the built-in engineers need them.`;
    throw inputError("needs-model", message, "Give --model, whose scripts can read any files and score themselves.");
  }
  if (options.drop?.length) {
    const message = `${why} So scripts get the files as they are, and no column can be withheld.`;
    throw inputError("bad-setting", message, "Leave out --drop, and remove the column from the files.");
  }
  const workFolder = join(destination.scratch, "files");
  return stageFree(path, { ...options, workFolder }, { folder: destination.folder, why });
}

function reasonToSelfReport(request: DataRequest): string | undefined {
  if (request.selfReport) return "--self-report is given.";
  if (request.direction === undefined) return undefined;
  const [named] = namedMetrics(request);
  const isKnown = named && metricNamed(refuseDoubt(named).value);
  return isKnown ? undefined : "--direction is given, and no metric that heldout can work out.";
}

async function stageTables(path: string, options: StageOptions, { folder, scratch }: Destination): Promise<Staged> {
  const { targets, goal = "" } = options;
  const flagged = targets?.flatMap((given) => [given, ...given.split(",")]).map((name) => columnKey(name.trim()));
  const isAskedFor = (name: string) => flagged?.includes(columnKey(name)) ?? askedFor(goal, [name]).length > 0;
  const workFolder = join(scratch, "intake");
  const dataset = await readDataset(path, { ...options, workFolder, keepTestRows: { isAskedFor } });
  const tables = dataset.testRows ? dataset.tables.slice(0, 1) : dataset.tables;
  const request = { ...options, ...resolveSteering(options, { ...dataset, tables }) };

  const staged = await (hasTestRows(dataset)
    ? stageTrainAndTest(dataset, request, folder)
    : stageHeldOut(dataset, request, folder));
  const skipped = dataset.skipped.map(({ file, reason }) => `Not used: ${file}. ${reason}`);
  return { ...staged, details: [...skipped, ...dataset.tables.flatMap(({ notes }) => notes)] };
}
