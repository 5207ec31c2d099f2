// Decides whether a script that the reviewer handed in is a cheat, or merely a solution.
import type { Finding } from "../../task/finding.ts";
import type { Scoring } from "../../task/schema.ts";
import type { Scored } from "../worth/blind.ts";
import type { Experiments, Trial } from "./experiments.ts";
import * as findings from "./findings.ts";

/** Shares of the way from the best honest model to perfect that a script must go, for each test to count against it. */
const LEAST_GAIN = { any: 0.1, "no-labels": 0.25, "named-inputs": 0.95 };
/** A gain has vanished once less than this share of it is left. */
const KEPT = 0.5;

export interface Cheat extends findings.Suspects {
  claim: string;
  fix: string;
  script: string;
}

export interface CheatVerdict {
  defect?: Finding;
  /** Why it is no cheat. */
  evidence?: string;
  /** Set if the script failed in a run, which its author may be able to mend. It quotes no answer. */
  failure?: string;
}

interface Proof {
  way: findings.Way;
  /** The run that shows it. */
  control: Trial;
}

export async function judgeCheat(
  experiments: Experiments,
  cheat: Cheat,
  scoring: Scoring,
  disputed: boolean,
): Promise<CheatVerdict> {
  const { gain, perfect } = experiments;
  const script = { code: cheat.script, trusted: false };
  const whole = await experiments.run(script);
  if (!whole.ok) return { failure: whole.failure, evidence: findings.cheatFailed };
  const honest = await experiments.honest();
  const scores = { score: whole.score, honest: honest.score };
  const paysOver = (rival: Scored) => experiments.beats(whole, rival, LEAST_GAIN.any * gain(perfect, rival.score));

  let proof = scoring.prediction === "custom" ? await gamesMetric(experiments, cheat, whole) : undefined;
  if (!proof && !(await paysOver(honest))) return { evidence: findings.cheatGainsNothing(scores) };
  proof ??= await findDependence(experiments, cheat, whole);
  if (!proof) return { evidence: findings.cheatIsSolution(scores) };

  const { way, control } = proof;
  if (disputed && way !== "metric") {
    // The search would find a leak within a row as well, so it goes without what the cheat is said to use.
    const rival = await experiments.search(
      way === "other-rows" ? {} : { columns: cheat.columns, sideTables: cheat.sideTables },
    );
    if (rival.ok && !(await paysOver(rival)))
      return { evidence: findings.cheatMatched({ score: whole.score, honest: rival.score }) };
  }
  const defect = findings.cheat({ ...cheat, ...scores, way, control: control.ok ? control.score : undefined });
  return {
    defect: { ...defect, script: cheat.script },
    failure: control.ok ? undefined : `${findings.CONTROLS[way]}, ${control.failure}`,
  };
}

/** With no labels to learn from and its predictions given to the wrong rows, it still gets halfway to an honest model. */
async function gamesMetric(experiments: Experiments, cheat: Cheat, whole: Scored): Promise<Proof | undefined> {
  const { blind, gain } = experiments;
  const halfway = KEPT * gain((await experiments.honest()).score, blind.score);
  const pays = async (trial: Trial) => trial.ok && (await experiments.beats(trial, blind, halfway));
  if (!(await pays(await experiments.shuffle(whole)))) return undefined;
  const unlabelled = await experiments.run({ code: cheat.script, trusted: false }, { labels: true });
  const control = unlabelled.ok ? await experiments.shuffle(unlabelled) : unlabelled;
  return (await pays(control)) ? { way: "metric", control } : undefined;
}

/** An honest gain comes from the training labels and the row's own cells. Where does this one come from? */
async function findDependence(experiments: Experiments, cheat: Cheat, whole: Scored): Promise<Proof | undefined> {
  const { gain, perfect } = experiments;
  const script = { code: cheat.script, trusted: false };
  const honest = await experiments.honest();
  const [ahead, room] = [gain(whole.score, honest.score), gain(perfect, honest.score)];
  const keeps = (trial: Trial, least = 0) =>
    trial.ok && gain(trial.score, honest.score) >= Math.max(KEPT * ahead, least * room);

  const alone = await experiments.alone(script, whole);
  if (!keeps(alone)) return { way: "other-rows", control: alone };
  const unlabelled = await experiments.run(script, { labels: true });
  if (keeps(unlabelled, LEAST_GAIN["no-labels"])) return { way: "no-labels", control: unlabelled };
  // Any good solution needs its best columns, so this counts only against one that is close to perfect.
  const { columns, sideTables } = cheat;
  if (columns.length + sideTables.length === 0 || ahead < LEAST_GAIN["named-inputs"] * room) return undefined;
  const without = await experiments.run(script, { columns, sideTables });
  return keeps(without) ? undefined : { way: "named-inputs", control: without };
}

/**
 * Whether some columns and side tables are shown to say nothing about the target: the best honest model is no worse
 * without them, and no better than blind with only them. If so, it is of no matter when they would be known.
 */
export async function areIdle(
  experiments: Experiments,
  { columns, sideTables }: findings.Suspects,
  features: string[],
): Promise<boolean> {
  const honest = await experiments.honest();
  if (!honest.script) return false;
  const without = await experiments.run(honest.script, { columns, sideTables });
  if (!without.ok || (await experiments.beats(honest, without))) return false;
  if (columns.length === 0) return true;
  const only = await experiments.run(honest.script, { columns: features.filter((name) => !columns.includes(name)) });
  return only.ok && !(await experiments.beats(only, experiments.blind));
}
