import { constants, copyFile, mkdir, readFile, utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { listed, quoted } from "../../intake/wording.ts";
import { faultError } from "../../runtime/errors.ts";
import { counted } from "../../runtime/figures.ts";
import { literal } from "../../runtime/sql.ts";
import { textRows } from "../split/sample.ts";
import type { BuildContext } from "./context.ts";
import { RecipeDefect } from "./defect.ts";
import type { Field } from "./fields.ts";
import * as findings from "./findings.ts";

const REENCODE_LIMITS = { seconds: 4 * 3600, diskMb: 64_000 };
/** Every published file gets this time, so that none looks older than another. */
const MEDIA_TIME = new Date("2000-01-01T00:00:00Z");

/**
 * Re-encodes the files that the media fields of `labelled` name, and makes the table `example` of its rows with opaque
 * paths. A row whose file cannot be decoded is left out.
 */
export async function reencodeMedia(context: BuildContext, media: Field[], madeFiles?: string): Promise<void> {
  const { database, dataset, executor, scratch, signal, notes } = context;
  const list = join(scratch, "list");
  await mkdir(list);
  const files = media.map(
    ({ sql, type }) => `SELECT DISTINCT '${sql}' AS "column", '${type}' AS kind, ${sql} AS path FROM labelled`,
  );
  await database.run(`
    COPY (${files.join(" UNION ALL ")}) TO ${literal(join(list, "media.jsonl"))} (FORMAT json)`);
  const execution = await executor.run({
    code: await readFile(new URL("./reencode.py", import.meta.url), "utf8"),
    trusted: true,
    mounts: { list, raw: dataset.root, ...(madeFiles && { files: madeFiles }) },
    outputs: ["media", "results.jsonl"],
    outFolder: scratch,
    limits: REENCODE_LIMITS,
    signal,
  });
  if (execution.outcome !== "finished" || execution.refused.length > 0) {
    const detail = [execution.output, ...execution.refused.map(({ reason }) => reason)].join("\n");
    const message = `Re-encoding the media ended with the outcome ${execution.outcome}.\n${detail}`;
    throw faultError("media-job-failed", message, "Check the free disk space, and run `heldout doctor`.");
  }
  await database.run(`
    CREATE TABLE encoded AS FROM read_json(${literal(join(scratch, "results.jsonl"))}, format = 'newline_delimited',
      columns = {"column": 'VARCHAR', path: 'VARCHAR', opaque: 'VARCHAR', problem: 'VARCHAR'})`);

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
  await pLimit(atOnce).map(files, async ({ name, path }) => {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await copyFile(path, join(folder, name), constants.COPYFILE_FICLONE);
  });
}
