import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, readdir, realpath, rm, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { tool } from "@langchain/core/tools";
import { z } from "zod";
import { openQueries } from "../../intake/query.ts";
import type { Dataset } from "../../intake/types.ts";
import { clip } from "../../runtime/excerpt.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";
import { stageDataset } from "../../task/build/stage-dataset.ts";

const MAX_RESULT_LENGTH = 3000;
const MAX_ROWS = 30;
const PYTHON_SECONDS = 60;

async function query(dataset: Dataset, sql: string): Promise<string> {
  const queries = await openQueries(dataset);
  try {
    const result = await queries.preview(sql, MAX_ROWS);
    if (!result.ok) return `Error: ${result.error}`;
    const rows = [result.columns.map(({ name }) => name), ...result.rows];
    return [...rows.map((row) => JSON.stringify(row)), ...(result.truncated ? ["(more rows)"] : [])].join("\n");
  } finally {
    queries.close();
  }
}

/** Only files that intake itself met can be read: a lone file's folder may hold anything. */
async function readStart(dataset: Dataset, name: string): Promise<string> {
  const known = [...dataset.files.map(({ path }) => path), ...dataset.skipped.map(({ file }) => file)];
  if (dataset.card) known.push(dataset.card.file);
  const visible = known.filter((file) => !file.split("/").some((part) => /^\.[^.]/.test(part)));
  const root = await realpath(dataset.root);
  const path = await realpath(resolve(root, name)).catch(() => undefined);
  if (!path || !visible.some((file) => resolve(root, file) === path)) {
    return `Error: there is no such file. The files are: ${visible.join(", ")}`;
  }
  if ((await stat(path)).isDirectory()) return (await readdir(path)).sort().join("\n");
  const bytes = await buffer(createReadStream(path, { end: MAX_RESULT_LENGTH }));
  return bytes.includes(0) ? "Error: that file is not text." : new TextDecoder().decode(bytes);
}

/** What an agent can look at a dataset with. Nothing here can change it. */
export function explorationTools(
  dataset: Dataset,
  executor: Executor,
  { signal, onFault }: { signal: AbortSignal; onFault(error: unknown): void },
) {
  async function python(code: string): Promise<string> {
    const folder = join(dirname(dataset.database), `explore-${randomUUID()}`);
    await mkdir(folder);
    try {
      const mounts = await stageDataset(dataset, folder);
      const job = {
        code,
        trusted: false,
        mounts,
        outputs: [],
        outFolder: folder,
        limits: { seconds: PYTHON_SECONDS },
        signal,
      };
      const { outcome, output } = await executor.run(job);
      return outcome === "finished"
        ? output || "(nothing was printed)"
        : `Error (${outcome}):\n${output.slice(-MAX_RESULT_LENGTH / 2)}`;
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
  const bounded = async (result: Promise<string>) =>
    clip(await result, MAX_RESULT_LENGTH, `\n(cut at ${MAX_RESULT_LENGTH} characters)`);
  // A mistake in a query or a script comes back as text, so whatever those two throw is not the model's doing.
  function reportFault(error: unknown): never {
    onFault(error);
    throw error;
  }
  return [
    tool(({ sql }) => bounded(query(dataset, sql).catch(reportFault)), {
      name: "sql",
      description: `Runs one DuckDB SELECT over the dataset's tables and shows up to ${MAX_ROWS} rows.`,
      schema: z.object({ sql: z.string() }),
    }),
    tool(({ path }) => bounded(readStart(dataset, path)), {
      name: "read_file",
      description: "Shows the start of one of the dataset's text files.",
      schema: z.object({ path: z.string() }),
    }),
    tool(({ code }) => bounded(python(code).catch(reportFault)), {
      name: "python",
      description: "Runs Python in a sandbox that has tables/<name>.csv and raw/, and shows what it prints.",
      schema: z.object({ code: z.string() }),
    }),
  ];
}
