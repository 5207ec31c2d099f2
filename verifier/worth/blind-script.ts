import { rm } from "node:fs/promises";
import { join } from "node:path";
import { faultError } from "../../runtime/errors.ts";
import { scratchFolder } from "../../runtime/files.ts";
import { type Database, identifier } from "../../runtime/sql.ts";
import { baselineScript } from "../../solver/engineers/builtin/kinds.ts";
import type { Rows } from "../../solver/scoring/rows.ts";
import { scoreScript } from "../../solver/scoring/score-script.ts";
import { stageInput } from "../../task/fold.ts";
import { readSubmission } from "../../task/grading/submission.ts";
import type { TargetKind } from "../../task/kinds/kind.ts";
import { writeCsv } from "../../task/split/csv.ts";
import { textRows } from "../../task/split/sample.ts";
import { columnsOf } from "../context.ts";
import type { GateContext } from "../gate.ts";

/** A guess may take kilobytes, so rows are guessed in batches, and equal guesses are kept once. */
const ROWS_AT_ONCE = 2000;

type Guesses = Map<string, string[]>;

/** By verification, which is known by its database. */
const guessed = new WeakMap<Database, Promise<Guesses>>();

/** A kind's label-blind guess for every training and test row, by its id. It varies with the size of each row's input. */
export function blindGuesses(context: GateContext, kind: TargetKind): Promise<Guesses> {
  const guesses = guessed.get(context.database) ?? runBlindScript(context, kind);
  guessed.set(context.database, guesses);
  return guesses;
}

async function runBlindScript({ task, database, executor, workFolder, signal }: GateContext, kind: TargetKind) {
  const cells = (await columnsOf(database, "test")).map((name) => ({ name, sql: identifier(name) }));
  const everyRow =
    '(SELECT *, 0 AS "#side" FROM train UNION ALL BY NAME SELECT *, 1 AS "#side" FROM test) ORDER BY "#side", "#row"';
  const ids = (await textRows(database, [identifier(task.scoring.idColumn)], everyRow)).flat();
  const script = { code: await baselineScript(kind, kind.baseline.blind), trusted: true };
  await using scratch = await scratchFolder(workFolder);
  const input = await stageInput(task, join(scratch.path, "input"));
  const [guesses, distinct]: [Guesses, Guesses] = [new Map(), new Map()];
  for (let start = 0; start < ids.length; start += ROWS_AT_ONCE) {
    const some = ids.slice(start, start + ROWS_AT_ONCE);
    // The staged file is a link to the task's own, which must not be written to.
    await rm(join(input, "test.csv"));
    await writeCsv(database, join(input, "test.csv"), cells, `${everyRow} LIMIT ${ROWS_AT_ONCE} OFFSET ${start}`);
    const rows: Rows = { input: () => input, check: (submission) => readSubmission(submission, task.scoring, some) };
    const result = await scoreScript(script, rows, async ({ predictions }) => ({ ok: true, predictions }), {
      executor,
      folder: workFolder,
      signal,
    });
    if (!result.ok) {
      throw faultError(
        "baseline-failed",
        `The label-blind guess for ${task.spec.id} ended in ${result.outcome}. ${result.detail}`,
        "Run `heldout solve --model builtin/constant` on the task to see why.",
      );
    }
    for (const [row, guess] of result.predictions.entries()) {
      const key = guess.join();
      if (!distinct.has(key)) distinct.set(key, guess);
      guesses.set(some[row] as string, distinct.get(key) as string[]);
    }
  }
  return guesses;
}
