// Keeps the files that were cut from one source on one side of the split, where no column says which those are.

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { MEDIA, type MediaKind } from "../../intake/media/kinds.ts";
import { freeName, isSubjectName } from "../../intake/names.ts";
import { quotedList } from "../../intake/wording.ts";
import { counted } from "../../runtime/figures.ts";
import { literal } from "../../runtime/sql.ts";
import { DROPPING_FORMAT } from "../recipe.ts";
import { textRows } from "../split/sample.ts";
import { groupOf, MOST_ROWS_PER_FILE } from "../split/units.ts";
import type { BuildContext } from "./context.ts";
import { RecipeDefect } from "./defect.ts";
import { classOf, type Examples, namesOf, sqlOf } from "./examples.ts";
import { type Field, isMedia } from "./fields.ts";
import * as findings from "./findings.ts";
import { joinByLooks, joinByNames, MOST_SHARE, openKin, type Pair } from "./kin.ts";
import { MEASURED_KEY, runMediaJob } from "./media.ts";

/** Of the publisher's test rows. Those that would be left of more are no longer its test set. */
const MOST_DROPPED_SHARE = 0.5;
/** What it takes to doubt a column that puts two pictures in different groups. */
const SURE_LIKENESS = 0.85;
const MOST_STRAY_SHARE = 0.05;
/** Of the files. If more have a sure copy in another set, the sets are not sources. A stray and its original count as two. */
const MOST_CROSSING_SHARE = 2 * MOST_STRAY_SHARE;
/** A key with more values is no exposure or version. If pictures look alike across its groups, they all look alike. */
const MOST_VERSIONS = 30;

/** Runs a script on the field's files, and gives SQL for what it wrote. */
async function measureFiles(context: BuildContext, field: Field, script: string, columns: string): Promise<string> {
  const file = `${script}.jsonl`;
  await runMediaJob(context, {
    script: `${script}.py`,
    list: { file, query: `SELECT DISTINCT '${field.type}' AS kind, ${field.sql} AS path FROM example ORDER BY path` },
    mounts: { media: join(context.scratch, "media") },
    outputs: [file],
  });
  return `read_json(${literal(join(context.scratch, file))}, format = 'newline_delimited', columns = {${columns}})`;
}

/** Whether a key was read out of the files' names or made by a query, and so is no statement of the publisher's. */
function isGuessed({ dataset }: BuildContext, { name }: Field): boolean {
  const columns = dataset.tables.flatMap((table) => table.columns);
  const ofImages = columns.filter(({ annotates }) =>
    columns.some((c) => c.name === annotates?.input && c.type === "image"),
  );
  return (
    (!columns.some((column) => column.name === name && column.origin !== "file-name") && !isSubjectName(name)) ||
    ofImages.some(({ annotates }) => annotates?.group === name)
  );
}

/**
 * Makes the table `found_source`: each file's `path` and its `source`, or null for one that must be left out. Gives whether
 * those sources are to be split by, which they are not where the `keys` stand.
 */
async function findSources(context: BuildContext, field: Field, targets: Field[], keys: Field[]): Promise<boolean> {
  const { database, scratch, notes } = context;
  const key = keys.length > 0 ? groupOf(sqlOf(keys)) : "0";
  const rows = await textRows(
    database,
    ["opaque", "label", "to_json(list(DISTINCT path ORDER BY path))", "key"],
    `(SELECT ${field.sql} AS opaque, min(${await classOf(database, targets, "example")}) AS label, min(${key}) AS key
      FROM example GROUP BY 1)
    JOIN encoded USING (opaque) GROUP BY opaque, label, key ORDER BY opaque`,
  );
  const places = new Map(rows.map(([path], file) => [path, file]));
  const filesAt = (paths: string[]) => paths.map((path) => places.get(path) as number);
  const files = rows.map(([, label = "", names = ""]) => ({ label, names: JSON.parse(names) as string[] }));
  let kin = openKin(files);
  let leftOut = new Set<string>();
  const { likeness } = MEDIA[field.type as MediaKind];
  if (likeness === "sources") {
    const found = await measureFiles(context, field, "sources", "path: 'VARCHAR', source: 'BIGINT'");
    for (const [source, held] of Map.groupBy(await textRows(database, ["path", "source"], found), ([, each]) => each)) {
      const paths = held.map(([path = ""]) => path);
      if (source === "") leftOut = new Set(paths);
      else kin.force(filesAt(paths));
    }
  }
  const pairs: Pair[] = [];
  if (likeness === "alike") {
    const alike = await measureFiles(context, field, "alike", "one: 'VARCHAR', other: 'VARCHAR', likeness: 'DOUBLE'");
    const found = database.stream(`SELECT likeness, one, other FROM ${alike} ORDER BY likeness DESC, one, other`);
    for await (const [value, ...paths] of found) pairs.push({ likeness: Number(value), files: filesAt(paths) });
  }
  const sure = pairs.filter((pair) => pair.likeness >= SURE_LIKENESS);
  const isCrossed = (setOf: (file: number) => unknown) => {
    const across = sure.filter((pair) => new Set(pair.files.map(setOf)).size > 1);
    return new Set(across.map((pair) => pair.files[0])).size > MOST_CROSSING_SHARE * files.length;
  };
  const keyOf = (file: number) => rows[file]?.[3];
  const mayBeVersions = new Set(rows.map((_, file) => keyOf(file))).size <= MOST_VERSIONS;
  const isOverruled =
    keys.length > 0 && mayBeVersions && keys.every((each) => isGuessed(context, each)) && isCrossed(keyOf);
  if (keys.length > 0 && !isOverruled) joinByLooks(files, kin, sure);
  else {
    if (!isOverruled) {
      joinByNames(files, kin);
      joinByLooks(files, kin, pairs);
    }
    // Names that part the copies tell an exposure or a version, not a source. They then join only what the looks leave room for.
    if (isOverruled || isCrossed(kin.setOf)) {
      const byLooks = openKin(files);
      joinByLooks(files, byLooks, pairs);
      if (!isOverruled) joinByNames(files, byLooks);
      else for (const group of Map.groupBy(files.keys(), keyOf).values()) byLooks.join(group, MOST_SHARE.doubtful);
      if (!isCrossed(byLooks.setOf)) kin = byLooks;
      else if (isOverruled) throw new RecipeDefect(findings.copiesAcrossGroups({ columns: namesOf(keys) }));
    }
  }
  if (isOverruled)
    notes.push(`Set the groups of ${quotedList(namesOf(keys))} aside, since many files have a copy in another group.`);
  const list = join(scratch, "found-sources.csv");
  await writeFile(
    list,
    rows.map(([path = ""], file) => `${path},${leftOut.has(path) ? "" : kin.setOf(file)}\n`).join(""),
  );
  await database.run(`
    CREATE TABLE found_source AS
    FROM read_csv(${literal(list)}, auto_detect = false, header = false, columns = {path: 'VARCHAR', source: 'BIGINT'})`);
  return keys.length === 0 || isOverruled;
}

/**
 * Where a column names the groups already, a file's copies in other groups than its commonest are dropped. If many seem to
 * be such, the files are only all much alike.
 */
async function dropStrayCopies({ database, notes }: BuildContext, field: Field, keys: Field[]): Promise<void> {
  const rows = `
    SELECT row FROM (
      SELECT row, source, ${groupOf(sqlOf(keys))} AS key, count(*) OVER (PARTITION BY source, key) AS size
      FROM example JOIN found_source ON path = ${field.sql})
    QUALIFY key <> first(key) OVER (PARTITION BY source ORDER BY size DESC, key)`;
  const share = await database.number(`SELECT avg((row IN (${rows}))::INT) FROM example`);
  if (share > MOST_STRAY_SHARE) return;
  const strays = await database.number(`DELETE FROM example WHERE row IN (${rows})`);
  if (strays > 0) notes.push(`Dropped ${counted(strays, "row")} whose file seems a copy of another group's.`);
}

/** Measures the files of the table `example`. If any share a source, it adds a key to that table and splits by it. */
export async function splitBySource(context: BuildContext, examples: Examples): Promise<Examples> {
  const { database, recipe, notes } = context;
  const { features, targets, keys, split, given } = examples;
  const field = features.find(isMedia);
  if (!field || split.kind === "time") return examples;
  const { likeness, source } = MEDIA[field.type as MediaKind];
  // Stored recipes of pictures and sounds must rebuild as they were. None has video or arrays.
  if (recipe.format <= DROPPING_FORMAT && likeness !== "sources") return examples;
  const isGrouped = split.kind === "group";
  if (isGrouped && (likeness !== "alike" || recipe.queryColumn !== undefined)) return examples;
  const rowsPerFile = await database.number(`SELECT count(*) / count(DISTINCT ${field.sql}) FROM example`);
  if (rowsPerFile > MOST_ROWS_PER_FILE) return examples;
  if (!(await findSources(context, field, targets, isGrouped ? keys : []))) {
    await dropStrayCopies(context, field, keys);
    return examples;
  }
  const sharing = await database.number(
    "SELECT count(*) FROM (FROM found_source QUALIFY count(source) OVER (PARTITION BY source) > 1)",
  );
  if (sharing === 0) return examples;

  const key: Field = {
    name: freeName("source_group", namesOf([...features, ...targets])),
    sql: MEASURED_KEY,
    type: "integer",
  };
  await database.run(`
    CREATE OR REPLACE TABLE example AS
    SELECT example.*, source AS ${MEASURED_KEY} FROM example JOIN found_source ON path = ${field.sql} ORDER BY row`);
  notes.push(`Split by source, since ${counted(sharing, "file")} are ${source}.`);
  const across = await database.number(`DELETE FROM example WHERE ${MEASURED_KEY} IS NULL`);
  if (across > 0)
    notes.push(`Cut a long recording into stretches, and dropped the ${counted(across, "row")} across the cuts.`);
  const grouped: Examples = { ...examples, keys: [key], split: { kind: "group", column: key.name }, given: undefined };
  if (!given) return grouped;

  const isShared = `${given} AND ${MEASURED_KEY} IN (SELECT ${MEASURED_KEY} FROM example WHERE NOT ${given})`;
  const sharedShare = await database.number(
    `SELECT count(*) FILTER (${isShared}) / count(*) FILTER (${given}) FROM example`,
  );
  if (sharedShare > MOST_DROPPED_SHARE) {
    notes.push("Set the publisher's split aside, since most of its test rows share a source with training rows.");
    return grouped;
  }
  const shared = await database.number(`DELETE FROM example WHERE ${isShared}`);
  if (shared > 0) notes.push(`Dropped ${counted(shared, "test row")} whose source is in training too.`);
  return { ...grouped, split: { ...grouped.split, given: split.given }, given };
}
