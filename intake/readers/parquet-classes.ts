import { z } from "zod";
import type { Database } from "../../runtime/sql.ts";
import { fileLiteral, textRows } from "../staging.ts";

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

/** The names of each column's classes, which Hugging Face's `datasets` keeps in the file's metadata. */
export async function classesInParquet(database: Database, path: string): Promise<Map<string, string[]>> {
  const [[metadata = "null"] = []] = await textRows(
    database,
    `SELECT text FROM (SELECT try(decode(value)) AS text FROM parquet_kv_metadata(${fileLiteral(path)}) WHERE key = 'huggingface')
     WHERE json_valid(text)`,
  );
  return new Map(classesAmong(metadataSchema.safeParse(JSON.parse(metadata)).data?.info.features ?? {}));
}
