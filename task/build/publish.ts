import { join } from "node:path";
import { writeAtomic } from "../../runtime/files.ts";
import { removeTree } from "../../runtime/runs/leftovers.ts";
import type { Database } from "../../runtime/sql.ts";
import { type Scoring, TASK_FILES } from "../schema.ts";
import { writeCsv } from "../split/csv.ts";
import type { Cut } from "../split/cut.ts";
import { constantOf, textRows, writeSample } from "../split/sample.ts";
import type { Units } from "../split/units.ts";
import type { BuildContext } from "./context.ts";
import { describeTask, type Published } from "./description.ts";
import { type Examples, sqlOf } from "./examples.ts";
import { type Field, fieldsNamed, isMedia } from "./fields.ts";
import { describeMedia, publishMedia } from "./media.ts";
import { type SideTable, writeSideTable } from "./side-tables.ts";
import { summarise } from "./summary.ts";
import { scoringOf } from "./targets.ts";

const EXAMPLE_ROWS = 3;

/** One side of a task. `id` is SQL for each row's id, and `from` for the rows in their order. */
interface Side {
  id: string;
  features: Field[];
  from: string;
}

/** Writes train.csv, test.csv and any answers, and returns how many rows each side has. */
export async function writeRows(
  database: Database,
  folder: string,
  rows: { scoring: Scoring; targets: Field[]; train: Side; test: Side; hasAnswers: boolean },
): Promise<{ train: number; test: number }> {
  const { scoring, targets, train, test } = rows;
  const write = (file: string, { id, from }: Side, fields: Field[]) =>
    writeCsv(database, join(folder, file), [{ name: scoring.idColumn, sql: id }, ...fields], from);
  const query = fieldsNamed(train.features, [scoring.queryColumn ?? []].flat());
  if (rows.hasAnswers) await write(TASK_FILES.answers, test, [...targets, ...query]);
  return {
    train: await write(TASK_FILES.train, train, [...train.features, ...targets]),
    test: await write(TASK_FILES.test, test, test.features),
  };
}

/** Writes `public/`, the answers and the split keys for the rows of `task_row`, in place of any earlier attempt. */
export async function publish(
  context: BuildContext,
  { examples, units, sideTables, cut }: { examples: Examples; units: Units; sideTables: SideTable[]; cut: Cut },
  folder: string,
): Promise<Published> {
  const { database, dataset, recipe } = context;
  const { features, targets, keys, split } = examples;
  await removeTree(folder);
  const publicFolder = join(folder, TASK_FILES.public);
  const scoring = await scoringOf(database, recipe, examples.scoring.idColumn, targets, "train_values", features);

  const id = { name: scoring.idColumn, sql: "position" };
  const rows = await writeRows(database, folder, {
    scoring,
    targets,
    train: { id: id.sql, features, from: "train ORDER BY position" },
    test: { id: id.sql, features, from: "test ORDER BY position" },
    hasAnswers: true,
  });
  const hiddenKeys = keys.filter((key) => !features.includes(key));
  if (hiddenKeys.length > 0) {
    await writeCsv(database, join(folder, TASK_FILES.splitKeys), [id, ...hiddenKeys], "task_row ORDER BY position");
  }

  const ids = (await textRows(database, [id.sql], "test ORDER BY position")).flat();
  const { customMetric } = recipe;
  const constant = customMetric
    ? targets.map(() => customMetric.sampleValue)
    : await constantOf(database, scoring, sqlOf(targets), "train");
  await writeSample(join(folder, TASK_FILES.sample), scoring, ids, constant);

  const sides = [];
  for (const side of sideTables) sides.push(await writeSideTable(context, side, publicFolder, units.salt));
  const summaries = await summarise(database, [...features, ...targets], "train_values", recipe.format);
  const keyAt = async (end: "min" | "max") =>
    (await textRows(database, sqlOf(keys), `task_row WHERE position = (SELECT ${end}(position) FROM placed)`)).flat();
  const published = {
    scoring,
    split,
    rows,
    sourceRows: examples.sourceRows,
    period: split.kind === "time" ? [await keyAt("min"), await keyAt("max")] : undefined,
    features: summaries.slice(0, features.length),
    targets: summaries.slice(features.length),
    isMarkerMade: !dataset.tables.some(({ columns }) => columns.some(({ name }) => name === split.given?.column)),
    separatedRepeats: units.repeats > 0 && !units.coarse && !units.equalByChance,
    equalByChance: units.equalByChance,
    droppedRepeats: cut.dropped.repeats,
    droppedNearTexts: cut.dropped.nearTexts,
    mediaFiles: await publishMedia(context, features.filter(isMedia), publicFolder),
    mediaGuides: await describeMedia(context, features, keys),
    sideTables: sides,
    sample: ids.slice(0, EXAMPLE_ROWS).map((sampleId) => [sampleId, ...constant]),
  };
  await writeAtomic(join(folder, TASK_FILES.description), describeTask(recipe, published, dataset));
  return published;
}
