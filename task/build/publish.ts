import { rm } from "node:fs/promises";
import { join } from "node:path";
import { writeAtomic } from "../../runtime/files.ts";
import { TASK_FILES } from "../schema.ts";
import { writeCsv } from "../split/csv.ts";
import { constantOf, textRows, writeSample } from "../split/sample.ts";
import type { Units } from "../split/units.ts";
import type { BuildContext } from "./context.ts";
import { describeTask, type Published } from "./description.ts";
import { type Examples, sqlOf } from "./examples.ts";
import { fieldsNamed, isMedia } from "./fields.ts";
import { publishMedia } from "./media.ts";
import { type SideTable, writeSideTable } from "./side-tables.ts";
import { summarise } from "./summary.ts";
import { scoringOf } from "./targets.ts";

const EXAMPLE_ROWS = 3;

/** Writes `public/`, the answers and the split keys for the rows of `task_row`, in place of any earlier attempt. */
export async function publish(
  context: BuildContext,
  { examples, units, sideTables }: { examples: Examples; units: Units; sideTables: SideTable[] },
  folder: string,
): Promise<Published> {
  const { database, dataset, recipe } = context;
  const { features, targets, keys, split } = examples;
  await rm(folder, { recursive: true, force: true });
  const publicFolder = join(folder, TASK_FILES.public);
  const scoring = await scoringOf(database, recipe, examples.scoring.idColumn, targets, "train_values");

  const id = { name: scoring.idColumn, sql: "position" };
  const write = (file: string, fields: Examples["features"], table: string) =>
    writeCsv(database, join(folder, file), [id, ...fields], `${table} ORDER BY position`);
  const rows = {
    train: await write(TASK_FILES.train, [...features, ...targets], "train"),
    test: await write(TASK_FILES.test, features, "test"),
  };
  await write(TASK_FILES.answers, [...targets, ...fieldsNamed(features, [scoring.queryColumn ?? []].flat())], "test");
  const hiddenKeys = keys.filter((key) => !features.includes(key));
  if (hiddenKeys.length > 0) await write(TASK_FILES.splitKeys, hiddenKeys, "task_row");

  const ids = (await textRows(database, [id.sql], "test ORDER BY position")).flat();
  const { customMetric } = recipe;
  const constant = customMetric
    ? targets.map(() => customMetric.sampleValue)
    : await constantOf(database, scoring, sqlOf(targets), "train");
  await writeSample(join(folder, TASK_FILES.sample), scoring, ids, constant);

  const sides = [];
  for (const side of sideTables)
    sides.push({ ...side, rows: await writeSideTable(context, side, units.salt, publicFolder) });
  const summaries = await summarise(database, [...features, ...targets], "train_values");
  const published = {
    scoring,
    split,
    rows,
    features: summaries.slice(0, features.length),
    targets: summaries.slice(features.length),
    separatedRepeats: units.repeats > 0 && !units.coarse,
    mediaFiles: await publishMedia(context, features.filter(isMedia), publicFolder),
    sideTables: sides,
    sample: ids.slice(0, EXAMPLE_ROWS).map((sampleId) => [sampleId, ...constant]),
  };
  await writeAtomic(join(folder, TASK_FILES.description), describeTask(recipe, published, dataset));
  return published;
}
