import { z } from "zod";

const fieldsSchema = z.record(z.string(), z.unknown());
const metadataSchema = z.object({ info: z.object({ features: fieldsSchema }) });
const classLabelSchema = z.object({ _type: z.literal("ClassLabel"), names: z.array(z.coerce.string()) });
const namesSchema = z.union([
  classLabelSchema,
  z.object({ _type: z.string(), feature: classLabelSchema }).transform(({ feature }) => feature),
  z.tuple([classLabelSchema]).transform(([feature]) => feature),
]);

function classesAmong(features: Record<string, unknown>, prefix = ""): [string, string[]][] {
  return Object.entries(features).flatMap(([name, feature]) => {
    const names = namesSchema.safeParse(feature).data?.names;
    if (names) return [[prefix + name, names]];
    const members = fieldsSchema.safeParse(feature).data;
    return members && !("_type" in members) ? classesAmong(members, `${prefix}${name}.`) : [];
  });
}

/** The names of each column's classes, which Hugging Face's `datasets` keeps as JSON in a file's metadata. */
export function classesIn(metadata: string | undefined): Map<string, string[]> {
  try {
    return new Map(classesAmong(metadataSchema.parse(JSON.parse(metadata ?? "")).info.features));
  } catch {
    // Without the names, the numbers are still right.
    return new Map();
  }
}
