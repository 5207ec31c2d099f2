import { counted } from "../../runtime/figures.ts";
import { identifier } from "../../runtime/sql.ts";
import type { GateContext, GateResult } from "../gate.ts";
import { percent, quoted } from "../wording.ts";

/** More distinct numbers than this are a quantity rather than classes; whole numbers may be codes, so they get more. */
const MOST_CLASSES = { fractional: 20, whole: 100 };
const RARE_CLASS_ROWS = 5;
/** Past this share of one class, accuracy mostly counts that class. */
const LOPSIDED_SHARE = 0.9;

/** Does the metric suit what the target holds? */
export async function checkFit({ task, database }: GateContext): Promise<Partial<GateResult>> {
  const { metric, prediction, targets } = task.scoring;
  const swap = (message: string, better: string, code = "metric-unfit") => [
    { code, message, fix: `Use ${better}.`, repair: { kind: "metric", metric: better } as const },
  ];
  if (!prediction.startsWith("class") && metric !== "mape") return {};
  for (const target of targets) {
    const [found] = await database.rows(`
      SELECT count(*) AS classes, avg((rows <= ${RARE_CLASS_ROWS})::INTEGER) AS rare, max(rows) / sum(rows) AS commonest,
        sum(rows) FILTER (rows = 1) / sum(rows) AS single, bool_and(number IS NOT NULL) AS numeric,
        bool_or(number % 1 <> 0) AS fractional, sum(rows) FILTER (number = 0) AS zeros
      FROM (SELECT label, try_cast(label AS DOUBLE) AS number, count(*) AS rows
            FROM (SELECT ${identifier(target)} AS label FROM train UNION ALL SELECT ${identifier(target)} FROM answers) GROUP BY ALL)`);
    const classes = Number(found?.classes);
    if (prediction === "class" || prediction === "class-probabilities") {
      const quantity = found?.fractional
        ? classes > MOST_CLASSES.fractional
        : classes > MOST_CLASSES.whole && Number(found?.rare) > 0.2;
      const message = `${metric} takes each of the ${counted(classes, "value")} of ${quoted(target)} as a class of its own.`;
      if (found?.numeric && quantity) return { defects: swap(message, "rmse") };
      if (Number(found?.single) > 0.5)
        return { defects: swap(`${message} Most appear once.`, found?.numeric ? "rmse" : "token_f1") };
    }
    if (metric === "mape" && Number(found?.zeros) > 0) {
      return {
        defects: swap(
          `mape divides by ${quoted(target)}, which is 0 on ${counted(Number(found?.zeros), "row")}.`,
          "mae",
        ),
      };
    }
    if (metric === "accuracy" && Number(found?.commonest) > LOPSIDED_SHARE) {
      const message = `One class has ${percent(Number(found?.commonest))} of ${quoted(target)}, so accuracy says little about the others.`;
      return { warnings: swap(message, "balanced_accuracy", "metric-lopsided") };
    }
  }
  return {};
}
