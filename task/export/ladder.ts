import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { inputError } from "../../runtime/errors.ts";
import { figure } from "../../runtime/figures.ts";
import { disk } from "../../runtime/runs/reader.ts";
import { constantPrediction } from "../blind.ts";
import { readTaskTable } from "../grading/read-table.ts";
import { matcherOf } from "../grading/spelling.ts";
import { isBetter, rewardOf } from "../reward.ts";
import { type Anchors, type Direction, TASK_FILES } from "../schema.ts";
import { readTestScores } from "../verification.ts";
import type { ExportableTask } from "./exportable.ts";

export interface Rung {
  name: string;
  score: number;
}

/** What is known of how hard a task is, as scores on its test set. */
export interface Ladder {
  rungs: Rung[];
  anchors: Anchors;
  /** False if the task has no anchors of its own, so that these only stand in for them. */
  verified: boolean;
}

/** A calibrated task holds its own ladder. For any other, the report counts only if it froze the task's anchors. */
function reportedRungs({ path, spec }: ExportableTask): Rung[] {
  if (spec.calibration) return spec.calibration.ladder.map(({ name, test }) => ({ name, score: test }));
  const report = readTestScores(disk, path);
  if (!report || !isDeepStrictEqual(report.reward, spec.reward)) return [];
  return report.ladder.flatMap(({ name, test }) => (test === null ? [] : [{ name, score: test }]));
}

/** A hand-written sample may be all zeros, which is far worse than knowing nothing, so the best constant is tried too. */
async function blindPredictions({ path, spec, scoring, grader }: ExportableTask): Promise<string[][][]> {
  const sample = await grader.read(join(path, TASK_FILES.sample));
  if (!sample.valid) {
    const message = `The sample submission of ${path} is not valid. ${sample.reason}`;
    throw inputError("invalid-sample", message, "Mend it, and check the task with `heldout verify --write`.");
  }
  if (spec.layout === "free") return [sample.predictions];
  const { header, rows } = await readTaskTable(join(path, TASK_FILES.train), [scoring.idColumn]);
  const columns = scoring.targets.map(matcherOf(header));
  const targets = rows.map((row) => columns.map((column) => row[column ?? -1] ?? ""));
  return [sample.predictions, new Array(grader.ids.length).fill(constantPrediction(scoring, targets))];
}

export async function ladderOf(task: ExportableTask): Promise<Ladder> {
  const { spec, scoring, grader } = task;
  if (spec.reward) {
    const anchors = spec.reward.test;
    const reported = reportedRungs(task);
    const frozen = [
      { name: "label-blind", score: anchors.blind },
      { name: "baseline", score: anchors.baseline },
    ];
    return { rungs: reported.length > 0 ? reported : frozen, anchors, verified: true };
  }
  const cases = [grader.perfect(), ...(await blindPredictions(task))].map((predictions) => ({ predictions }));
  const [perfect = 0, ...scores] = await grader.scoreMany(cases);
  const blind = scores.reduce((best, score) => (isBetter(score, best, scoring.direction) ? score : best));
  return {
    rungs: [{ name: "label-blind", score: blind }],
    anchors: { blind, baseline: blind, perfect },
    verified: false,
  };
}

/** One sentence that says what each anchor earns. */
export function describeReward(anchors: Anchors, direction: Direction): string {
  const { blind, baseline, best = baseline } = anchors;
  const earns = (score: number, whose: string) =>
    `${Number(rewardOf(score, anchors, direction).toFixed(2))} for ${whose} (${figure(score)})`;
  const steps = [earns(blind, "a label-blind test score"), earns(baseline, "the baseline's score")];
  if (best !== baseline) steps.push(earns(best, "the best honest score known"));
  return `The reward is ${steps.join(", ")} and 1 for a perfect score.`;
}
