import { z } from "zod";
import { directionSchema, mediaSchema, metricFields, sideTableFields, splitSchema } from "./schema.ts";

export const RECIPE_FORMAT = 3;
/** Up to this format, a test row that equals a training row is dropped even where that is by chance. */
export const DROPPING_FORMAT = 2;
/**
 * A recipe of this format is described in fewer words, which must never change: stored tasks are rebuilt byte for byte,
 * and `solve --data` finds the run to resume by the task that it makes.
 */
export const TERSE_FORMAT = 1;

const withheldSchema = z.array(z.object({ column: z.string(), reason: z.string() }));

/** Everything that the builder needs to turn a dataset into a task. */
export const recipeSchema = z.object({
  format: z.literal([TERSE_FORMAT, DROPPING_FORMAT, RECIPE_FORMAT]),
  /** The task's id and the name of its folder. */
  id: z.string().regex(/^[a-z0-9]+(-[a-z0-9]+)*$/, "Use lower-case letters, digits and single hyphens"),
  /** Where the rows come from: one row for each example, targets included. */
  source: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("table"), table: z.string() }),
    z.object({ kind: z.literal("query"), sql: z.string() }),
    /** `prepare.py` reads `tables/<name>.csv` and `raw/`, and writes `rows.csv` and any new media under `files/`. */
    z.object({ kind: z.literal("script"), code: z.string() }),
  ]),
  targets: z.array(z.string()).min(1),
  /** Values of a target that stand for no label, such as `?`. Their rows are dropped. */
  unlabelled: z.array(z.string()).optional(),
  metric: z.string(),
  ...metricFields,
  /** For the metric `custom`. */
  customMetric: z
    .object({
      /** `metric.py`: defines `score(answers, submission)` over aligned DataFrames of text; raises ValueError to refuse. */
      code: z.string(),
      direction: directionSchema,
      /** For contestants: how a prediction is written and scored. */
      explanation: z.string(),
      /** A well-formed, uninformed prediction, for the sample submission. */
      sampleValue: z.string(),
    })
    .optional(),
  split: splitSchema,
  testFraction: z.number().min(0.05).max(0.5).optional(),
  /** Draws the test rows by the source and not by the targets, so that a dataset's tasks test on the same rows. */
  sharedDraw: z.literal(true).optional(),
  /** Keeps the rows of about half of this column's values. The other half is another task's. */
  half: z.object({ column: z.string(), which: z.literal([1, 2]) }).optional(),
  /** The ids of rows that copy others, as a gate found them. They are dropped after the cut, so no other row moves. */
  copies: z.array(z.number().int()).optional(),
  /** Drops the test rows whose texts have nearly the words of a training row's. */
  withoutNearTexts: z.literal(true).optional(),
  /**
   * Classes that were gathered from different places differ in more than their content. `format` gives all pictures one
   * size and all sounds one rate and one channel, and `length` gives the sounds one length too.
   */
  evenMedia: z.enum(["format", "length"]).optional(),
  /** Needed only for columns that a query renames or a script makes; intake knows the rest. */
  media: z.array(mediaSchema).default([]),
  /** Columns that contestants do not get. A withheld split key is still used to split. */
  withheld: withheldSchema.default([]),
  /** Columns that the user, and never a model, states are known at prediction time. */
  knownColumns: z.array(z.string()).optional(),
  sideTables: z
    .array(
      z.object({
        /** A table of the dataset; with `sql` or `trainSql`, the name to give to their result. */
        table: z.string(),
        /** A SELECT over the dataset's tables that makes this table. */
        sql: z.string().optional(),
        ...sideTableFields,
        withheld: withheldSchema.default([]),
      }),
    )
    .default([]),
  /** The prose of `description.md`. The builder adds the files, column types, metric, submission format and credit. */
  description: z.object({
    title: z.string(),
    /** Markdown: where the data comes from, what is to be predicted, and why it matters. */
    story: z.string(),
    columns: z.array(z.object({ name: z.string(), meaning: z.string() })).default([]),
  }),
});
export type Recipe = z.infer<typeof recipeSchema>;
