import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { readJsonIfPresent } from "../../runtime/files.ts";
import { askStructured } from "../../runtime/model/structured.ts";
import { defineFinding, type Finding, type Public, type Repair, Secret, type Show } from "../../task/finding.ts";
import { findMetric } from "../../task/metrics/index.ts";
import { recipeSchema } from "../../task/recipe.ts";
import { TASK_FILES } from "../../task/schema.ts";
import { columnsOf } from "../context.ts";
import { combine, type Gate, skipped, unchecked } from "../gate.ts";
import { reviewPrompt } from "./prompt.ts";

const replySchema = z.object({
  findings: z.array(
    z.object({
      severity: z.enum(["defect", "warning"]),
      topic: z.enum(["leak", "metric", "description"]),
      message: z.string().min(1).describe("The evidence, in one sentence"),
      fix: z.string(),
      columns: z.array(z.string()).default([]).describe("For a leak that is a defect: the columns to withhold"),
      sideTables: z.array(z.string()).default([]).describe("For a leak: the side tables' files to drop"),
      metric: z.string().optional().describe("A better metric's name"),
    }),
  ),
});
type Remark = z.infer<typeof replySchema>["findings"][number];

const inOwnWords = (
  f: { message: Public | Secret; fix: Public | Secret; columns: Public[]; repair?: Repair },
  show: Show,
) => ({
  message: show(f.message),
  fix: show(f.fix),
  repair: f.repair,
});

const FINDING_BY_TOPIC = {
  leak: defineFinding("review-leak", inOwnWords),
  metric: defineFinding("review-metric", inOwnWords),
  description: defineFinding("review-description", inOwnWords),
};

const reviewFailed = defineFinding("review-failed", (f: { model: Public; reason: Public }) => ({
  message: `${f.model} gave no usable review (${f.reason}).`,
  fix: "Verify again with another model.",
}));

/** A model judges what the task means. It can add findings, and has no way to remove one. */
export const reviewGate: Gate = {
  name: "review",
  async run({ task, database, reviewer, card = "", earlier = combine([]), signal }) {
    if (!reviewer) return skipped("Without a model, nothing judged whether each column is known at prediction time.");
    const { idColumn, targets, metric } = task.scoring;
    const features = (await columnsOf(database, "test")).filter((name) => name !== idColumn);
    const sideTables = (task.spec.sideTables ?? []).map(({ file }) => file);
    const recipePath = join(task.path, TASK_FILES.recipe);
    const recipe = await readJsonIfPresent(recipePath, recipeSchema);
    const source = recipe?.source;
    const messages = reviewPrompt({
      scoring: JSON.stringify({ targets, metric, split: task.spec.split }),
      columns: JSON.stringify({ features, sideTables }),
      description: await readFile(join(task.path, TASK_FILES.description), "utf8"),
      derivation: source?.kind === "query" ? source.sql : source?.kind === "script" ? source.code : "",
      card,
      withheld: (recipe?.withheld ?? []).map(({ column, reason }) => `${column}: ${reason}`).join("\n"),
      measurements: [...earlier.warnings.map(({ message }) => `Warning: ${message}`), ...earlier.evidence].join("\n"),
    });
    const reply = await askStructured(reviewer, {
      node: "review",
      role: "reviewer",
      name: "review",
      messages,
      schema: replySchema,
      signal,
    });
    if (!reply.ok) {
      const warning = reviewFailed({ model: reviewer.id, reason: reply.reason });
      return { ...combine([unchecked(warning)]), skipped: true, usage: reply.usage };
    }
    const sawAnswers = earlier.warnings.some(({ withoutAnswers }) => withoutAnswers);
    const of = (severity: Remark["severity"]) =>
      reply.value.findings
        .filter((remark) => remark.severity === severity)
        .flatMap((remark) => asFindings(remark, features, sideTables, sawAnswers));
    return { ...combine([{ defects: of("defect"), warnings: of("warning") }]), usage: reply.usage };
  },
};

/** One finding for each repair. A name that the task does not have gives none. */
function asFindings(remark: Remark, features: string[], sideTables: string[], sawAnswers: boolean): Finding[] {
  // A model that was shown an answer may repeat it in any form.
  const guarded = (text: string) => (sawAnswers ? new Secret(text) : text);
  const columns = features.filter((name) => remark.columns.includes(name));
  const finding = (repair?: Repair) =>
    FINDING_BY_TOPIC[remark.topic]({ message: guarded(remark.message), fix: guarded(remark.fix), columns, repair });
  const repairs: Repair[] = [];
  if (remark.topic === "leak") {
    if (columns.length > 0) repairs.push({ kind: "withhold", columns });
    for (const file of sideTables)
      if (remark.sideTables.includes(file)) repairs.push({ kind: "drop-side-table", file });
  }
  const metric = remark.topic === "metric" && remark.metric ? findMetric(remark.metric) : undefined;
  if (metric) repairs.push({ kind: "metric", metric: metric.name });
  return repairs.length > 0 ? repairs.map(finding) : [finding()];
}
