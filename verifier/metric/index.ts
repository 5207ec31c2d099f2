import { join } from "node:path";
import { identifier } from "../../runtime/sql.ts";
import { graderFor } from "../../task/grade.ts";
import type { Refusal } from "../../task/grading/refusal.ts";
import { TASK_FILES } from "../../task/schema.ts";
import { combine, type Gate, type GateContext, type GateResult } from "../gate.ts";
import { checkBehaviour, checkRefusals } from "./behaviour.ts";
import { checkFit } from "./fit.ts";
import { checkGaming } from "./gaming.ts";
import { openTrial } from "./trial.ts";

/** Does the metric suit the target, and does it pay for good predictions and nothing else? */
export const metricGate: Gate = {
  name: "metric",
  async run(context) {
    const fit = await checkFit(context);
    if (fit.defects) return combine([fit]);
    const trial = await openTrial(context);
    const defects = [...(await checkBehaviour(trial)), ...(await checkRefusals(trial))];
    const gaming = trial.scoring.prediction === "custom" && defects.length === 0 ? await checkGaming(trial) : {};
    return combine([fit, { defects }, gaming, await checkSample(context)]);
  },
};

async function checkSample({ task, database, executor, signal }: GateContext): Promise<Partial<GateResult>> {
  const grade = await (await graderFor(task, { executor, signal })).grade(join(task.path, TASK_FILES.sample));
  if (grade.valid) return {};
  const filled = task.scoring.submissionColumns.map(
    (name) => `try_cast(${identifier(name)} AS DOUBLE) IS DISTINCT FROM 0`,
  );
  const placeholder = (await database.number(`SELECT count(*) FROM sample WHERE ${filled.join(" OR ")}`)) === 0;
  return invalidSample(grade, placeholder);
}

/** Zeros are the customary placeholder, even where no class is called 0, so a sample of them is only a warning. */
export function invalidSample({ reason }: Refusal, placeholder: boolean): Partial<GateResult> {
  const finding = {
    code: "sample-invalid",
    message: `The grader refuses the sample submission. ${reason}`,
    fix: "Fill it with a valid constant prediction.",
  };
  return placeholder ? { warnings: [finding] } : { defects: [finding] };
}
