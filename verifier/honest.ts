import { join } from "node:path";
import { allEnded } from "../runtime/abort.ts";
import type { GateContext } from "./gate.ts";
import { leaningScripts } from "./metric/leaning.ts";
import { openBlind } from "./worth/blind.ts";
import { LADDER, validateOnce } from "./worth/ladder.ts";
import type { Validation } from "./worth/validation.ts";

/** The cheap honest models on one validation fold, for a gate that has a trick to compare with them. */
export async function validateHonestModels(context: GateContext, gate: string): Promise<Validation> {
  const apart = { ...context, workFolder: join(context.workFolder, gate) };
  const [scoreBlind, leaning] = [await openBlind(context), await leaningScripts(context)];
  const [ladder, leaned] = await allEnded([
    validateOnce(apart, scoreBlind, LADDER),
    Promise.resolve(leaning && validateOnce(apart, scoreBlind, leaning)),
  ]);
  return { ...ladder, solutions: [...ladder.solutions, ...(leaned?.solutions ?? [])] };
}
