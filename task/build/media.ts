import { existsSync } from "node:fs";
import { constants, copyFile, mkdir, mkdtemp, readFile, rename, rm, utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import { linkFiles } from "../../intake/files/inventory.ts";
import { isMediaKind, MEDIA } from "../../intake/media/kinds.ts";
import { derivedFolder } from "../../intake/types.ts";
import { listed, quoted } from "../../intake/wording.ts";
import { mapUntilFailure } from "../../runtime/abort.ts";
import { faultError } from "../../runtime/errors.ts";
import { counted } from "../../runtime/figures.ts";
import { listFiles, sha256 } from "../../runtime/files.ts";
import { literal } from "../../runtime/sql.ts";
import type { Recipe } from "../recipe.ts";
import { textRows } from "../split/sample.ts";
import type { BuildContext } from "./context.ts";
import { RecipeDefect } from "./defect.ts";
import type { Field } from "./fields.ts";
import * as findings from "./findings.ts";
import { code } from "./markdown.ts";

/** The key of a split by measured source. No table or query of the dataset has it. */
export const MEASURED_KEY = "source_key";
const MOST_LISTED_CHANNELS = 60;
const JOB_LIMITS = { seconds: 4 * 3600, diskMb: 64_000 };
/** Every published file gets this time, so that none looks older than another. */
const MEDIA_TIME = new Date("2000-01-01T00:00:00Z");

const ONE_SIZE = "The pictures were stretched to one size, where they had several.";
const ONE_RATE = "The clips have one channel, and were resampled to one rate where they had several.";
const EVENED: Partial<Record<Field["type"], Record<NonNullable<Recipe["evenMedia"]>, string>>> = {
  image: { format: ONE_SIZE, length: ONE_SIZE },
  audio: {
    format: ONE_RATE,
    length: `${ONE_RATE} They have one length too: a longer clip is cut to its loudest part, and a shorter one is repeated.`,
  },
};

/** Runs a script of this folder on the rows of a query, which it finds in `list/`. Its outputs go to the scratch folder. */
export async function runMediaJob(
  { database, executor, scratch, signal }: BuildContext,
  job: { script: string; list: { file: string; query: string }; mounts: Record<string, string>; outputs: string[] },
): Promise<void> {
  const list = join(scratch, "list");
  await mkdir(list, { recursive: true });
  await database.run(`COPY (${job.list.query}) TO ${literal(join(list, job.list.file))} (FORMAT json)`);
  const execution = await executor.run({
    code: await readFile(new URL(job.script, import.meta.url), "utf8"),
    trusted: true,
    mounts: { list, ...job.mounts },
    outputs: job.outputs,
    outFolder: scratch,
    limits: JOB_LIMITS,
    signal,
  });
  if (execution.outcome === "finished" && execution.refused.length === 0) return;
  const detail = [execution.output, ...execution.refused.map(({ reason }) => reason)].join("\n");
  const message = `Preparing the media ended with the outcome ${execution.outcome}.\n${detail}`;
  throw faultError("media-job-failed", message, "Check the free disk space, and run `heldout doctor`.");
}

/** Media take minutes to encode, so the repairs and other tasks of a dataset that was read once share the result. */
async function encodeOnce({ database, dataset, scratch }: BuildContext, files: string, encode: () => Promise<void>) {
  const listing = await textRows(database, ['"column"', "kind", "path", "format", "even"], `(${files}) ORDER BY ALL`);
  const kept = join(derivedFolder(dataset.database), sha256(JSON.stringify(listing)));
  const linkAll = async (from: string, to: string) => {
    const names = ["results.jsonl", ...(await listFiles(join(from, "media"))).map((name) => `media/${name}`)];
    await linkFiles(
      names.map((name) => ({ name, path: join(from, name), bytes: 0 })),
      to,
    );
  };
  if (existsSync(kept)) return linkAll(kept, scratch);
  await encode();
  await mkdir(dirname(kept), { recursive: true });
  const partial = await mkdtemp(`${kept}.partial-`);
  await linkAll(scratch, partial);
  // Another build may have kept the same files meanwhile.
  await rename(partial, kept).catch(() => rm(partial, { recursive: true }));
}

/**
 * Re-encodes the files that the media fields of `labelled` name, and makes the table `example` of its rows with opaque
 * paths. A row whose file cannot be decoded is left out.
 */
export async function reencodeMedia(context: BuildContext, media: Field[], madeFiles?: string): Promise<void> {
  const { database, dataset, recipe, scratch, notes } = context;
  const files = media.map(
    ({ sql, type }) =>
      `SELECT DISTINCT '${sql}' AS "column", '${type}' AS kind, ${sql} AS path, ${recipe.format} AS format,
        '${recipe.evenMedia ?? ""}' AS even FROM labelled`,
  );
  const query = files.join(" UNION ALL ");
  const encode = () =>
    runMediaJob(context, {
      script: "reencode.py",
      list: { file: "media.jsonl", query },
      mounts: { raw: dataset.root, ...(madeFiles && { files: madeFiles }) },
      outputs: ["media", "results.jsonl"],
    });
  await (madeFiles ? encode() : encodeOnce(context, query, encode));
  await database.run(`
    CREATE TABLE encoded AS FROM read_json(${literal(join(scratch, "results.jsonl"))}, format = 'newline_delimited',
      columns = {"column": 'VARCHAR', path: 'VARCHAR', opaque: 'VARCHAR', problem: 'VARCHAR', extent: 'BIGINT[]'})`);

  const pathsThatAre = async (problem: string) =>
    (await textRows(database, ["path"], `encoded WHERE problem = '${problem}' ORDER BY path`)).flat();
  const [outside] = await pathsThatAre("outside");
  if (outside !== undefined) throw new RecipeDefect(findings.mediaOutside({ path: outside }));
  const unreadable = await pathsThatAre("unreadable");
  if (unreadable.length > 0) {
    const examples = listed(unreadable.map(quoted), 3);
    notes.push(`Dropped the rows of ${counted(unreadable.length, "missing or undecodable file")}: ${examples}.`);
  }

  const joins = media.map(
    ({ sql }) => `JOIN encoded AS ${sql}_file ON ${sql}_file."column" = '${sql}' AND ${sql}_file.path = ${sql}`,
  );
  await database.run(`
    CREATE TABLE example AS
    SELECT labelled.* REPLACE (${media.map(({ sql }) => `${sql}_file.opaque AS ${sql}`)})
    FROM labelled ${joins.join(" ")}
    WHERE ${media.map(({ sql }) => `${sql}_file.problem IS NULL`).join(" AND ")}`);
}

/** Copies the files that the task's rows name. Going by name, one at a time, keeps the source's order out of the file system. */
export async function publishMedia(
  { database, scratch }: BuildContext,
  media: Field[],
  folder: string,
): Promise<number> {
  if (media.length === 0) return 0;
  const used = `(SELECT DISTINCT unnest([${media.map(({ sql }) => sql)}]) AS path FROM task_row)`;
  const paths = (await textRows(database, ["path"], `${used} ORDER BY path`)).flat();
  await copyFiles(
    paths.map((name) => ({ name, path: join(scratch, name) })),
    folder,
    1,
  );
  for (const path of paths) await utimes(join(folder, path), MEDIA_TIME, MEDIA_TIME);
  return paths.length;
}

/** Copies, since a link would let a script that runs without a sandbox write to the user's own files. */
export async function copyFiles(files: { name: string; path: string }[], folder: string, atOnce = 16): Promise<void> {
  await mapUntilFailure(files, atOnce, async ({ name, path }) => {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await copyFile(path, join(folder, name), constants.COPYFILE_FICLONE);
  });
}

/** What the files of one source share and, for video or arrays, how large the training examples are and how to load one. */
export async function describeMedia(
  { database, dataset, recipe }: BuildContext,
  features: Field[],
  keys: Field[],
): Promise<string[]> {
  const paragraphs: string[] = [];
  for (const { name, sql, type } of features) {
    const { published, source } = isMediaKind(type) ? MEDIA[type] : {};
    const key = source && paragraphs.length === 0 && keys.find((field) => field.sql === MEASURED_KEY);
    const ofKey = key && `The rows of one ${code(key.name)} are ${source}.`;
    if (!published) {
      const evened = recipe.evenMedia && EVENED[type]?.[recipe.evenMedia];
      if (ofKey || evened) paragraphs.push([evened, ofKey].filter(Boolean).join(" "));
      continue;
    }
    const ranges = await textRows(
      database,
      ["if(min(figure) = max(figure), min(figure)::VARCHAR, concat(min(figure), ' to ', max(figure)))"],
      `(SELECT unnest(extent) AS figure, generate_subscripts(extent, 1) AS place
        FROM encoded WHERE opaque IN (SELECT ${sql} FROM train_values)) GROUP BY place ORDER BY place`,
    );
    const { channels = [] } =
      dataset.tables.flatMap(({ columns }) => columns).find((column) => column.name === name) ?? {};
    const sentences: (string | false | undefined)[] = [
      `The training files of ${code(name)} have ${published.extent(ranges.flat())}.`,
      channels.length > 1 && `Along the last axis are ${listed(channels.map(code), MOST_LISTED_CHANNELS)}.`,
      published.loading,
      ofKey,
    ];
    paragraphs.push(sentences.filter(Boolean).join(" "));
  }
  return paragraphs;
}
