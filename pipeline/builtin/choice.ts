import type { HeldoutError } from "../../runtime/errors.ts";

/** A target, metric or split that the rules chose. */
export interface Choice<Value> {
  value: Value;
  /** What they went by, worded to follow the value: "from the goal". */
  reason: string;
  /** Set where the evidence allows several. `solve --data` refuses with this error, and `generate` carries on. */
  doubt?: HeldoutError;
}

export function refuseDoubt<Chosen extends Choice<unknown>>(choice: Chosen): Chosen {
  if (choice.doubt) throw choice.doubt;
  return choice;
}
