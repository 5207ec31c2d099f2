import { join } from "node:path";
import { columnKey } from "../../intake/tables/draft.ts";
import type { IntakeOptions } from "../../intake/types.ts";
import { checkSteering, resolveSteering } from "../../pipeline/steering.ts";
import { HeldoutError, inputError } from "../../runtime/errors.ts";
import { RecipeDefect } from "../../task/build/defect.ts";
import { intakeOptions } from "../inspect.ts";
import type { ExecutionOptions } from "../options.ts";
import { stageFree } from "./free.ts";
import { stageHeldOut } from "./held-out.ts";
import { libraryName, namedMetric } from "./metric.ts";
import { readFolder } from "./read.ts";
import { CANNOT_SHAPE, type DataRequest, type Staged } from "./request.ts";
import { askedFor } from "./targets.ts";
import { stageTrainAndTest } from "./train-test.ts";

type Options = DataRequest & IntakeOptions & ExecutionOptions & { seed?: number };

interface Setting {
  /** Gets the task. */
  folder: string;
  scratch: string;
  /** Whether a model writes the scripts. The built-in ones read only tables. */
  hasModel: boolean;
}

/** Makes a task of a user's folder, with folds wherever its files allow. */
export async function stageData(path: string, options: Options, setting: Setting): Promise<Staged> {
  checkSteering({ group: options.group, time: options.time });
  let why = reasonToSelfReport(options);
  try {
    if (why === undefined) return await stageTables(path, options, setting);
  } catch (error) {
    if (error instanceof RecipeDefect) {
      const code = error.findings[0]?.code ?? "unfit-data";
      throw inputError(
        code,
        error.message,
        "Mend the data, or choose again with --target, --metric, --group or --time.",
      );
    }
    if (!(error instanceof HeldoutError && [CANNOT_SHAPE, "no-tables"].includes(error.code))) throw error;
    why = error.code === CANNOT_SHAPE ? error.message : "No file is a table that heldout reads.";
  }

  if (!setting.hasModel) {
    const message = `${why} So there are no folds, and the built-in engineers need them.`;
    throw inputError("needs-model", message, "Give --model, whose scripts can read any files and score themselves.");
  }
  if (options.drop?.length) {
    const message = `${why} So scripts get the files as they are, and no column can be withheld.`;
    throw inputError("bad-setting", message, "Leave out --drop, and remove the column from the files.");
  }
  const workFolder = join(setting.scratch, "files");
  return stageFree(path, { ...options, workFolder }, { folder: setting.folder, why });
}

function reasonToSelfReport(request: DataRequest): string | undefined {
  if (request.selfReport) return "--self-report is given.";
  const isOwnMetric = request.direction !== undefined && !libraryName(namedMetric(request)?.value ?? "");
  return isOwnMetric ? "--direction is given, and no metric that heldout can work out." : undefined;
}

async function stageTables(path: string, options: Options, { folder, scratch }: Setting): Promise<Staged> {
  const { targets, goal = "", signal, onEvent } = options;
  const flagged = targets?.flatMap((given) => [given, ...given.split(",")]).map((name) => columnKey(name.trim()));
  const isWanted = (name: string) => flagged?.includes(columnKey(name)) ?? askedFor(goal, [name]).length > 0;
  const reading = { ...intakeOptions(options), workFolder: join(scratch, "intake"), signal, onEvent };
  const { dataset, rows } = await readFolder(path, reading, isWanted);
  const request = { ...options, ...resolveSteering(options, rows ? { ...dataset, tables: [rows.table] } : dataset) };

  const staged = await (rows
    ? stageTrainAndTest(dataset, rows, request, folder)
    : stageHeldOut(dataset, request, folder));
  const skipped = dataset.skipped.map(({ file, reason }) => `Not used: ${file}. ${reason}`);
  return { ...staged, details: [...skipped, ...dataset.tables.flatMap(({ notes }) => notes)] };
}
