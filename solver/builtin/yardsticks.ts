import type { TaskBrief } from "../engineer.ts";
import { assemble, withSettings } from "./script.ts";

export type YardstickName = "constant" | "linear" | "boosted";
type ScriptBrief = Pick<TaskBrief, "scoring" | "modality" | "media" | "sideTables">;

export const YARDSTICK_PLANS: Record<YardstickName, string> = {
  constant: "Predict the same thing for every row.",
  linear: "A linear model on standardised and one-hot features.",
  boosted: "Gradient-boosted trees with fixed settings.",
};

/** What `parts/learned.py` is told. Rewards and published ratings are anchored to it, so it never changes. */
const SETTINGS = {
  penalty: 1,
  rounds: 100,
  // Without a penalty, LightGBM diverges on rare classes.
  trees: { learning_rate: 0.1, num_leaves: 31, min_data_in_leaf: 20, lambda_l2: 1 },
  forestLeaf: 2,
  logTarget: false,
  letters: false,
};

/** The parts that turn a task's images and clips into a few hundred numbers each. */
export function mediaParts({ media }: Pick<TaskBrief, "media">): string[] {
  return media.map(({ kind }) => (kind === "image" ? "images" : "audio"));
}

export async function yardstickScript(name: YardstickName, brief: ScriptBrief): Promise<string> {
  if (name === "constant") return assemble(["constant"]);
  const sideTables = brief.sideTables.length > 0 ? ["side_tables"] : [];
  const code = await assemble([...sideTables, ...mediaParts(brief), "learned"]);
  return withSettings(code, { ...SETTINGS, models: { [name]: 1 } });
}
