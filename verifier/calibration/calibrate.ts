import { join } from "node:path";
import { allEnded } from "../../runtime/abort.ts";
import { faultError } from "../../runtime/errors.ts";
import { scratchFolder } from "../../runtime/files.ts";
import { builtinEngineer } from "../../solver/engineers/builtin/index.ts";
import { isUnsuited, type YardstickName, yardstickScript } from "../../solver/engineers/builtin/yardsticks.ts";
import { allRows, foldRows, type Rows } from "../../solver/scoring/rows.ts";
import { type Scorer, scoreScript } from "../../solver/scoring/score-script.ts";
import { DEFAULT_SCRIPT_SECONDS } from "../../solver/search/timetable.ts";
import { type Grader, graderFor } from "../../task/grade.ts";
import { isBetter } from "../../task/reward.ts";
import type { Calibrated, Task } from "../../task/schema.ts";
import { openGateContext } from "../context.ts";
import type { VerifierEvent } from "../events.ts";
import type { GateContext } from "../gate.ts";
import { openBlind, type Scored } from "../worth/blind.ts";
import { resampleFold } from "../worth/validation.ts";
import { type Entrant, LABEL_BLIND, measureCalibration, resampleTestRows } from "./measure.ts";
import { type CalibrationSearch, type Searched, searchForBest, withinEstimate } from "./search.ts";

const SHORT_STEPS = 8;
/** The estimated seconds of one script in the short search. Media must be decoded, which no sample makes cheap. */
const SHORT_SCRIPT_SECONDS = { tables: 3, media: 12 };
const YARDSTICKS = ["linear", "boosted"] as const;

interface ShortOptions extends Pick<CalibrationSearch, "executor" | "folder" | "signal"> {
  steps?: number;
  onEvent?: (event: VerifierEvent) => void;
}

/** The short built-in search that follows a task's first verification. The gates have already ranked the yardsticks. */
export async function calibrateNewTask(task: Task, { steps = SHORT_STEPS, onEvent, ...options }: ShortOptions) {
  const { reward, calibration, media } = task.spec;
  if (!reward || (steps === 0 && calibration)) return undefined;
  onEvent?.({ type: "calibration-started", path: task.path });
  const engineer = withinEstimate(builtinEngineer("search"), SHORT_SCRIPT_SECONDS[media?.length ? "media" : "tables"]);
  return await calibrateTask(task, { ...options, engineer, steps });
}

/** Searches, and gives a verified task's new anchors, or its own if their best score is as good. The task is not changed. */
export async function calibrateTask(task: Task, options: CalibrationSearch): Promise<Calibrated> {
  await using searched = await searchForBest(task, options);
  const winner = await searched.finish();
  const { reward, calibration } = await anchorsAfter(task, options, searched, winner);
  // A search that scored and did not beat the baseline has measured that there is no headroom.
  const isEasy = winner !== undefined && calibration.headroom === null;
  return { reward, calibration: isEasy ? { ...calibration, headroom: 0, difficulty: "easy" } : calibration };
}

async function anchorsAfter(
  task: Task,
  { executor, signal, engineer }: CalibrationSearch,
  searched: Searched,
  winner: Awaited<ReturnType<Searched["finish"]>>,
): Promise<Calibrated> {
  const { reward, calibration } = task.spec;
  const { direction } = task.scoring;
  const frozen = reward?.formula === 2 && calibration ? { reward, calibration } : undefined;
  const [{ fold }, grader] = [searched, await graderFor(task, { executor, signal })];
  // Only a winner that leads on the validation rows is scored on the test set, so that searches cannot select on it.
  async function testIfAheadOf(scores: number[]): Promise<Scored | undefined> {
    if (!winner || !scores.every((score) => isBetter(winner.validation.score, score, direction))) return undefined;
    const submitted = await grader.read(winner.submission);
    return submitted.valid ? scored(grader, submitted.predictions) : undefined;
  }
  const improves = (test: Scored | undefined, best: number) => test && isBetter(test.score, best, direction);
  // The yardsticks' predictions are needed only for new anchors, so their stored scores are consulted first.
  const stored = frozen?.calibration.ladder.map(({ validation }) => validation) ?? [];
  if (frozen && !improves(await testIfAheadOf(stored), frozen.reward.test.best)) return frozen;

  await using scratch = await scratchFolder();
  using context = await openGateContext(task, { executor, signal, workFolder: join(scratch.path, "work") });
  const [scoreBlind, results] = await allEnded([
    openBlind(context),
    allEnded(YARDSTICKS.map((name) => runYardstick(name, context, searched, grader))),
  ]);
  const blind = { name: LABEL_BLIND, validation: await scoreBlind(fold.grader), test: await scoreBlind(grader) };
  const measured = results.filter((result) => result !== undefined);
  const known = [...measured, ...earlierEntrants(task, [blind, ...measured])];
  const yardsticks = YARDSTICKS.flatMap((name) => known.filter((entrant) => entrant.name === `builtin/${name}`));
  const others = known.filter((entrant) => !yardsticks.includes(entrant));

  const test = await testIfAheadOf([blind, ...known].map(({ validation }) => validation.score));
  if (frozen && !improves(test, frozen.reward.test.best)) return frozen;

  const entrant = winner && test && { name: engineer.id, validation: winner.validation, test };
  return await measureCalibration(
    { blind, yardsticks, others: entrant ? [...others.filter(({ name }) => name !== entrant.name), entrant] : others },
    {
      validation: { grader: fold.grader, resampling: resampleFold(task, fold) },
      test: await resampleTestRows(context, grader),
    },
    direction,
  );
}

async function scored(grader: Grader, predictions: string[][]): Promise<Scored> {
  return { predictions, score: await grader.score(predictions) };
}

/** The scores that the task holds and that were not measured again. Under formula 1, a model may have set the baseline. */
function earlierEntrants({ spec: { reward, calibration }, scoring }: Task, measured: Entrant[]): Entrant[] {
  const asEntrant = (name: string, validation: number, test: number) => [
    { name, validation: { score: validation }, test: { score: test } },
  ];
  if (calibration) {
    const isNew = (name: string) => measured.every((entrant) => entrant.name !== name);
    return calibration.ladder.flatMap(({ name, validation, test }) =>
      isNew(name) ? asEntrant(name, validation, test) : [],
    );
  }
  const isBest = (score: number) => measured.every(({ test }) => isBetter(score, test.score, scoring.direction));
  if (!reward?.validation || !isBest(reward.test.baseline)) return [];
  return asEntrant("earlier baseline", reward.validation.baseline, reward.test.baseline);
}

/** Undefined where the yardstick does not suit the task. Any other failure throws, as it would move the scale. */
async function runYardstick(
  name: YardstickName,
  { task, executor, signal, workFolder: folder }: GateContext,
  { fold, brief }: Searched,
  testGrader: Grader,
): Promise<Entrant | undefined> {
  const code = await yardstickScript(name, { ...brief, scriptSeconds: DEFAULT_SCRIPT_SECONDS });
  async function run(rows: Rows, grader: Grader): Promise<Scored | undefined> {
    const scorer: Scorer<Scored> = async ({ path }) => {
      const parsed = await grader.read(path);
      if (!parsed.valid) return { ok: false, outcome: "invalid-submission", detail: parsed.reason };
      return { ok: true, ...(await scored(grader, parsed.predictions)) };
    };
    const result = await scoreScript({ code, trusted: true }, rows, scorer, { executor, folder, signal });
    if (result.ok) return { predictions: result.predictions, score: result.score };
    if (isUnsuited(result.outcome) && task.spec.calibration?.baseline !== `builtin/${name}`) return undefined;
    const message = `builtin/${name}, which anchors the rewards of ${task.spec.id}, ended in ${result.outcome}.`;
    throw faultError(
      "baseline-failed",
      message,
      `Run \`heldout solve --model builtin/${name}\` on the task to see why.`,
    );
  }
  const rows = await allRows(task, testGrader);
  const [validation, test] = await allEnded([run(foldRows(fold), fold.grader), run(rows, testGrader)]);
  return validation && test && { name: `builtin/${name}`, validation, test };
}
