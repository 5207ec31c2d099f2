// The leak gate runs the Python probes in `probes/`, and words what they find. Rules judge a row's own cells and the
// other files. The adversary measures what the other rows give away.
//
// A new rule is a module with `probe(task, report)`, listed in `__main__.py`. A new way for rows to belong together is
// a `Relation` in `adversary/relations.py` or a `Link` in `adversary/pointers.py`, a new hidden column is a piece in
// `adversary/pieces.py`, and any other cheat is a `Trial`. A probe writes no sentence: it reports a code and a fact,
// and wraps in `secret` any cell that could be an answer. `phrases.ts` words each kind of fact, and `findings.ts` has
// each code's fix.
//
// It cannot see a salted hash of values that never repeat. Past 10,000 rows the adversary tries fewer maps and windows,
// and it takes no free-text target. Where a file is only sampled, the totals of its groups cannot be matched.
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { faultError } from "../../runtime/errors.ts";
import { readJson } from "../../runtime/files.ts";
import { ADVERSARY_GAIN, type Measurement } from "../../task/measurement.ts";
import { findMetric } from "../../task/metrics/index.ts";
import { TASK_FILES } from "../../task/schema.ts";
import type { Gate, GateContext, GateResult } from "../gate.ts";
import { exportRows } from "./export-rows.ts";
import { findingsOf, probedSchema } from "./findings.ts";
import { checkFreeLayout } from "./free-layout.ts";
import { type ProbeFact, probeFactSchema, sentence } from "./phrases.ts";
import { listPublicFiles } from "./public-files.ts";

const REPORT = "report.json";
const SECONDS = 300;

const reportSchema = z.object({
  defects: z.array(probedSchema),
  warnings: z.array(probedSchema),
  notChecked: z.array(probeFactSchema),
  evidence: z.array(probeFactSchema),
});

const passedSchema = z.object({
  target: z.object({ name: z.string().optional() }),
  gain: z.number(),
  standardErrors: z.number(),
  most: z.number(),
});

/** Tries what a contestant could use from `public/` to score without learning. The probes are in `probes/`. */
export const leakGate: Gate = {
  name: "leaks",
  async run(context) {
    const folder = await mkdtemp(join(context.workFolder, "leaks-"));
    try {
      return await runProbes(context, folder);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  },
  runOnFreeLayout: checkFreeLayout,
};

async function runProbes(context: GateContext, folder: string): Promise<GateResult> {
  const { task, executor, signal } = context;
  const plan = {
    scoring: { ...task.scoring, orderedClasses: findMetric(task.scoring.metric)?.target === "ordered-classes" },
    splitKind: task.spec.split?.kind ?? "random",
    media: (task.spec.media ?? []).map((media) => media.column),
    known: task.spec.knownColumns ?? [],
    sideTables: task.spec.sideTables ?? [],
    ...(await exportRows(context, folder)),
    ...(await listPublicFiles(context, folder)),
  };
  const execution = await executor.run({
    code: await readFile(new URL("./launch.py", import.meta.url), "utf8"),
    trusted: true,
    mounts: {
      probes: fileURLToPath(new URL("./probes", import.meta.url)),
      exported: folder,
      public: join(task.path, TASK_FILES.public),
    },
    files: { "plan.json": JSON.stringify(plan) },
    outputs: [REPORT],
    outFolder: join(folder, "out"),
    limits: { seconds: SECONDS },
    signal,
  });
  if (execution.outcome !== "finished") {
    throw faultError(
      "leak-probes-failed",
      `The leak probes ended with "${execution.outcome}" on ${task.path}:\n${execution.output}`,
      "Run `heldout doctor`. If it finds nothing, report this output as a bug.",
    );
  }
  const report = await readJson(join(folder, "out", REPORT), reportSchema);
  const sideTables = plan.sideTables.map(({ file }) => file);
  return {
    defects: findingsOf(report.defects, sideTables, plan.features),
    warnings: findingsOf(report.warnings, sideTables, plan.features),
    notChecked: report.notChecked.map((fact) => sentence(fact)),
    evidence: report.evidence.map((fact) => sentence(fact)),
    measurements: report.evidence.filter(({ kind }) => kind === "adversary-passed").map(adversaryGain),
  };
}

function adversaryGain(fact: ProbeFact): Measurement {
  const { target, gain, standardErrors, most } = passedSchema.parse(fact);
  return { name: ADVERSARY_GAIN, column: target.name, unit: "share", value: Math.max(0, gain), standardErrors, most };
}
