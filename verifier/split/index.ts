import { allEnded } from "../../runtime/abort.ts";
import { combine, type Gate } from "../gate.ts";
import { checkCopies } from "./copies.ts";
import { checkDeclaredSplit } from "./declared.ts";
import { checkDistributions } from "./distributions.ts";
import { checkRepeats } from "./repeats.ts";
import { openSplitRows } from "./rows.ts";
import { checkUndeclaredStructure } from "./undeclared.ts";

/** Could a contestant do well by recognising test rows, their groups or their times? Are both sides alike? */
export const splitGate: Gate = {
  name: "split",
  async run(context) {
    const columns = await openSplitRows(context);
    const [copies, repeats, declared, undeclared, distributions] = await allEnded([
      checkCopies(context, columns),
      checkRepeats(context, columns),
      checkDeclaredSplit(context, columns),
      checkUndeclaredStructure(context, columns),
      checkDistributions(context, columns),
    ]);
    // Both searches find exact repeats, and one report of them is enough.
    const reported = new Set(repeats.defects?.map(({ code }) => code));
    return combine([
      declared,
      repeats,
      { ...copies, defects: copies.defects.filter(({ code }) => !reported.has(code)) },
      undeclared,
      distributions,
    ]);
  },
};
