import { z } from "zod";

/** The hub takes one value or a list in most places. */
const oneOrMore = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => (value === undefined || value === null ? [] : [value].flat()), z.array(item));

/** YAML reads a config called 2020, or a class called no, as something other than text. */
const name = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const globs = oneOrMore(z.string());

const configSchema = z.object({
  config_name: name,
  data_files: oneOrMore(z.union([z.string(), z.object({ path: globs }).transform(({ path }) => path)])),
  data_dir: z.string().nullish(),
  default: z.boolean().optional(),
});
export type Config = z.infer<typeof configSchema>;

const classColumnSchema = z
  .object({
    name,
    dtype: z.object({ class_label: z.object({ names: z.union([z.array(name), z.record(z.string(), name)]) }) }),
  })
  .transform((feature): [string, string[]] => [feature.name, Object.values(feature.dtype.class_label.names)]);

const infoSchema = z.object({
  config_name: name.optional(),
  features: z.array(z.unknown()).default([]),
});

/** A card's front matter, as the hub has parsed it. Old cards have other shapes under the same keys. */
export const metadataSchema = z.object({
  pretty_name: name.optional().catch(undefined),
  license: oneOrMore(z.string()),
  license_name: z.string().optional().catch(undefined),
  configs: oneOrMore(z.union([configSchema, name.transform(() => [])])).transform((configs) => configs.flat()),
  dataset_info: oneOrMore(infoSchema).catch([]),
});
type Metadata = z.infer<typeof metadataSchema>;

export function licenceIn({ license, license_name }: Metadata): string | undefined {
  return license.map((id) => (id === "other" && license_name ? `other (${license_name})` : id)).join(", ") || undefined;
}

/** The names of each column's classes, if the card gives them for this config. */
export function classesIn({ dataset_info }: Metadata, config = "default"): [string, string[]][] {
  const info = dataset_info.find(({ config_name = "default" }) => config_name === config);
  return (info?.features ?? [])
    .map((feature) => classColumnSchema.safeParse(feature).data)
    .filter((entry) => entry !== undefined);
}
