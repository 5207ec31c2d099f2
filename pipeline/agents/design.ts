import { z } from "zod";
import type { Dataset } from "../../intake/types.ts";
import { findMetric, METRICS } from "../../task/metrics/index.ts";
import { RECIPE_FORMAT, type Recipe, recipeSchema } from "../../task/recipe.ts";
import { mediaSchema, sideTableFields, splitColumns, splitSchema } from "../../task/schema.ts";

/** A server that enforces the schema can then only write one of the names. Other replies are checked afterwards. */
export const nameAmong = (names: string[]) => z.string().meta({ enum: names });

export const metricName = nameAmong([...METRICS.map(({ name }) => name), "custom"]);

const withheld = z.array(z.object({ column: z.string(), reason: z.string() }));

/** A model may write 0 for a horizon or a gap that it does not want. */
const pointCount = splitSchema.shape.gap;

/** A recipe as a model writes it: flat, with everything that is rarely needed left optional. */
export const designSchema = z.object({
  table: z.string().optional(),
  sql: z.string().optional(),
  prepareScript: z.string().optional(),
  targets: z.array(z.string()).min(1),
  metric: metricName,
  split: z.object({
    kind: splitSchema.shape.kind,
    columns: z.array(z.string()).optional(),
    horizon: pointCount,
    gap: pointCount,
    given: splitSchema.shape.given,
  }),
  withheld: withheld.optional(),
  title: z.string(),
  story: z.string(),
  columns: z.array(z.object({ name: z.string(), meaning: z.string() })).optional(),
  unlabelled: recipeSchema.shape.unlabelled,
  positiveClass: z.coerce.string().optional(),
  classes: z.array(z.coerce.string()).optional(),
  queryColumn: z.string().optional(),
  k: recipeSchema.shape.k,
  testFraction: recipeSchema.shape.testFraction,
  media: z.array(mediaSchema).optional(),
  sideTables: z
    .array(
      z.object({ table: z.string(), sql: z.string().optional(), ...sideTableFields, withheld: withheld.optional() }),
    )
    .optional(),
  customMetric: recipeSchema.shape.customMetric,
});
export type WrittenDesign = z.infer<typeof designSchema>;

export function unknownMetric(metric: string): string | undefined {
  return metric === "custom" || findMetric(metric) ? undefined : `"${metric}" is not one of the metrics listed.`;
}

export function unknownTable(table: string, dataset: Dataset): string | undefined {
  const names = dataset.tables.map(({ name }) => name);
  return names.includes(table) ? undefined : `There is no table "${table}". The tables are: ${names.join(", ")}.`;
}

/** Brings a model's design into the one recipe format. The builder finds whatever is still wrong with it. */
export function toRecipe(design: WrittenDesign, id: string, fallbackTable: string): Recipe {
  const { table, sql, prepareScript, title, story, columns = [], split, ...rest } = design;
  const keyed = (split.kind === "group" || split.kind === "time") && split.columns?.length;
  const metric = findMetric(design.metric)?.name ?? design.metric;
  return {
    format: RECIPE_FORMAT,
    id,
    source: prepareScript
      ? { kind: "script", code: prepareScript }
      : sql
        ? { kind: "query", sql }
        : { kind: "table", table: table || fallbackTable },
    ...rest,
    metric,
    customMetric: metric === "custom" ? design.customMetric : undefined,
    positiveClass: design.positiveClass || undefined,
    queryColumn: design.queryColumn || undefined,
    classes: design.classes?.length ? design.classes : undefined,
    split: {
      kind: split.kind,
      column: keyed ? (keyed === 1 ? split.columns?.[0] : split.columns) : undefined,
      ...(split.kind === "time" && { horizon: split.horizon || undefined, gap: split.gap || undefined }),
      ...(split.given && { given: split.given }),
    },
    media: design.media ?? [],
    withheld: design.withheld ?? [],
    sideTables: (design.sideTables ?? []).map((side) => ({
      ...side,
      sql: side.sql || undefined,
      trainSql: side.trainSql || undefined,
      withheld: side.withheld ?? [],
    })),
    description: { title, story, columns },
  };
}

export function toDesign(recipe: Recipe): WrittenDesign {
  const {
    format,
    id,
    sharedDraw,
    half,
    withoutNearTexts,
    evenMedia,
    knownColumns,
    source,
    split,
    description,
    ...rest
  } = recipe;
  const rows =
    source.kind === "table"
      ? { table: source.table }
      : source.kind === "query"
        ? { sql: source.sql }
        : { prepareScript: source.code };
  const { column: _, ...settings } = split;
  return { ...rows, ...rest, split: { ...settings, columns: splitColumns(split) }, ...description };
}
