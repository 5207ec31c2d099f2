// Finds who or what the files came from, where nothing says so. Any piece of a path may be a speaker, a camera or a scene,
// and so may a stretch of consecutive files, or the start of a text's id. It is one if examples that are alike share it.

import { mkdir, mkdtemp, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { readTables } from "../../../intake/read-tables.ts";
import { textRows } from "../../../intake/staging.ts";
import { type Column, derivedFolder } from "../../../intake/types.ts";
import { readJson } from "../../../runtime/files.ts";
import { identifier } from "../../../runtime/sql.ts";
import { sum } from "../../../runtime/statistics.ts";
import type { BrainstormRequest } from "../../roles.ts";
import type { Body } from "./body.ts";
import { nearestTexts } from "./nearest-texts.ts";

/** What rows may be grouped by: one of the table's columns, or something worked out from the paths. */
export interface Key {
  sql: string;
  column?: Column;
  /** For the task's description, if it is no column. */
  meaning?: string;
  /** It follows the files' order, which a publisher's split cuts across. */
  isStretch?: true;
}

export const LEAST_GROUPS = 5;
const LEAST_EXAMPLES = 100;
const MOST_PIECES = 8;
const MOST_FOLDERS = 3;
const STRETCHES = 15;
/**
 * For each type of input: how many are compared, the least kinship that counts, and the fewest groups. The builder already
 * joins the pictures that look alike, and texts that fall into a few groups do so by topic.
 */
const MEASURED: Partial<Record<Column["type"], { examples: number; least: number; groups: number; are: string }>> = {
  audio: { examples: 500, least: 0.1, groups: LEAST_GROUPS, are: "sound" },
  image: { examples: 500, least: 0.3, groups: LEAST_GROUPS, are: "look" },
  text: { examples: 3000, least: 0.25, groups: 20, are: "read" },
};
const MOST_IDS = 2;
const TEXT_LENGTH = 1000;
/** Of the best key's kinship. A key with less would leave most of the leak, and a stretch also parts a source at each cut. */
const SECOND_BEST = { spelt: 0.6, stretch: 0.85 };

function keysInPaths({ name, type }: Column, meaning: string): Key[] {
  const path = identifier(name);
  const stem = `regexp_replace(parse_filename(${path}), '\\.\\w+$', '')`;
  const folder = `parse_dirpath(${path})`;
  const places = (most: number) => [...Array(most).keys()].map((at) => at + 1);
  // F01A02 has two pieces, and 03a01 has three.
  const pieces = ["[\\pL\\pN]+", "\\pL*\\pN+|\\pL+"].flatMap((piece) => {
    const all = `regexp_extract_all(lower(${stem}), '${piece}')`;
    return places(MOST_PIECES).flatMap((at) => [`${all}[${at}]`, `${all}[-${at}]`, `${all}[:-${at + 1}]::VARCHAR`]);
  });
  const folders = places(MOST_FOLDERS).map((at) => `split(${path}, '/')[-${at + 1}]`);
  const series = `PARTITION BY ${folder}, regexp_replace(${stem}, '\\d+', '', 'g')`;
  const order = `ORDER BY regexp_extract_all(${stem}, '\\d{1,18}')::BIGINT[], ${path}`;
  const stretch = `(rank() OVER (${series} ${order}) - 1) * ${STRETCHES} // count(*) OVER (${series})`;
  const spelt = [...folders, ...pieces].map((sql) => ({ sql: `coalesce(nullif(${sql}, '[]'), ${path})`, meaning }));
  if (type === "text") return spelt;
  return [
    ...spelt,
    {
      sql: `if(count(*) OVER (${series}) < ${STRETCHES}, ${path}, (${stretch})::VARCHAR)`,
      meaning: "a stretch of files that the source numbers consecutively",
      isStretch: true,
    },
  ];
}

async function nearestAmong({ dataset, executor, signal }: BrainstormRequest, kind: string, paths: string[]) {
  await mkdir(derivedFolder(dataset.database), { recursive: true });
  const outFolder = await mkdtemp(join(derivedFolder(dataset.database), "neighbours-"));
  try {
    const { outcome } = await executor.run({
      code: await readFile(new URL("./neighbours.py", import.meta.url), "utf8"),
      trusted: true,
      mounts: { raw: dataset.root },
      files: { "files.json": JSON.stringify({ kind, paths }) },
      outputs: ["neighbours.json"],
      outFolder,
      signal,
    });
    return outcome === "finished"
      ? await readJson(join(outFolder, "neighbours.json"), z.number().nullable().array())
      : [];
  } finally {
    await rm(outFolder, { recursive: true, force: true });
  }
}

/** How much oftener a file shares its key with its nearest than with any file of the nearest's class: from 0 to 1. */
function kinshipOf(keys: string[], labels: string[], nearest: (number | null)[]): number {
  const classes = Map.groupBy(labels, (label) => label);
  const cells = Map.groupBy(labels.keys(), (file) => `${labels[file]}\0${keys[file]}`);
  const pairs = nearest.flatMap((other, file) => (other === null ? [] : { file, other }));
  const chance = sum(
    pairs.map(({ file, other }) => {
      const own = Number(labels[file] === labels[other]);
      const sharing = cells.get(`${labels[other]}\0${keys[file]}`)?.length ?? 0;
      return (sharing - own) / ((classes.get(labels[other] as string)?.length ?? 0) - own);
    }),
  );
  const shared = pairs.filter(({ file, other }) => keys[file] === keys[other]).length;
  // Where chance explains nearly all, a few files would decide.
  return (shared - chance) / Math.max(pairs.length - chance, pairs.length / 2);
}

/** Where the examples are texts, an id or the parts of a file's name stand for the path. */
function keysOfTexts({ table, label, inputs }: Body, meaning: string): Key[] {
  const others = table.columns.filter((column) => column !== label && !inputs.includes(column));
  const ids = others.filter(
    ({ type, distinct, missing, meanLength = 0 }) =>
      type === "text" && missing === 0 && distinct > table.rows / 2 && meanLength < 2,
  );
  const parts = others.filter(({ origin }) => origin === "file-name").map(({ name }) => identifier(name));
  return [
    ...ids.slice(0, MOST_IDS).flatMap((id) => keysInPaths(id, meaning)),
    ...(parts.length > 1 ? [{ sql: `concat_ws(' ', ${parts.join(", ")})`, meaning }] : []),
  ];
}

/**
 * Those of the `columns` and of the paths' pieces that alike examples share, the most shared first. Undefined unless the
 * examples are enough pictures, sounds or texts to tell.
 */
export async function measuredKeys(
  request: BrainstormRequest,
  body: Body,
  columns: Column[],
  hasClasses: boolean,
): Promise<Key[] | undefined> {
  const { table, label, inputs } = body;
  const [files] = inputs.toSorted((a, b) => (b.meanLength ?? 0) - (a.meanLength ?? 0));
  const measure = files && MEASURED[files.type];
  if (!files || !measure || files.distinct < LEAST_EXAMPLES) return undefined;
  const { examples, least, groups, are } = measure;
  const meaning = `a part of the source's name for the example, which those that ${are} alike share`;
  const keys: Key[] = [
    ...columns.map((column) => ({ sql: identifier(column.name), column })),
    ...(files.type === "text" ? keysOfTexts(body, meaning) : keysInPaths(files, meaning)),
  ];
  if (keys.length === 0) return [];
  const [path, answer] = [files, label].map(({ name }) => identifier(name));
  const cells = [`left(${path}, ${TEXT_LENGTH})`, hasClasses ? answer : "0", ...keys.map(({ sql }) => sql)];
  const rows = await readTables(request.dataset, (database) =>
    textRows(
      database,
      `SELECT DISTINCT ON (md5(${path})) ${cells.map((cell, at) => `(${cell})::VARCHAR AS c${at}`)}
       FROM source.${identifier(table.name)} WHERE ${path} IS NOT NULL AND ${answer} IS NOT NULL
       ORDER BY md5(${path}), c1 LIMIT ${examples}`,
    ),
  );
  const [paths = [], labels = [], ...values] = cells.map((_, at) => rows.map((row) => row[at] ?? ""));
  const nearest = files.type === "text" ? nearestTexts(paths) : await nearestAmong(request, files.type, paths);
  if (nearest.filter((other) => other !== null).length < LEAST_EXAMPLES / 2) return undefined;
  const measured = keys.map((key, at) => ({
    key,
    kinship: new Set(values[at]).size < groups ? 0 : kinshipOf(values[at] ?? [], labels, nearest),
  }));
  const most = Math.max(...measured.map(({ kinship }) => kinship));
  return measured
    .filter(({ key, kinship }) => kinship >= Math.max(least, SECOND_BEST[key.isStretch ? "stretch" : "spelt"] * most))
    .sort((a, b) => Number(a.key.isStretch ?? false) - Number(b.key.isStretch ?? false) || b.kinship - a.kinship)
    .map(({ key }) => key);
}
