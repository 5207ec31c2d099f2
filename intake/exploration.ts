// The tools with which an agent looks at tables and files. None of them can change anything.
import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, readdir, realpath, rm, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import type { Tool } from "../runtime/agent/loop.ts";
import { clip } from "../runtime/excerpt.ts";
import type { Executor } from "../runtime/sandbox/types.ts";
import { openQueries } from "./query.ts";

const MAX_RESULT_LENGTH = 3000;
const MAX_ROWS = 30;
const PYTHON_SECONDS = 60;

interface Sandbox {
  executor: Executor;
  workFolder: string;
  /** Lays out in a new folder what a script may see, and gives the mounts. */
  stage(folder: string): Promise<Record<string, string>>;
  /** The same in words, for the model. */
  contents: string;
}

/** All that an agent may see. */
interface Explorable {
  /** The path of a DuckDB file. */
  database(): Promise<string>;
  root: string;
  /** The only paths under `root` that may be read. */
  files: string[];
  /** Without it there is no Python. */
  sandbox?: Sandbox;
}

async function query({ database }: Explorable, sql: string): Promise<string> {
  const queries = await openQueries({ database: await database() });
  try {
    const result = await queries.preview(sql, MAX_ROWS);
    if (!result.ok) return `Error: ${result.error}`;
    const rows = [result.columns.map(({ name }) => name), ...result.rows];
    return [...rows.map((row) => JSON.stringify(row)), ...(result.truncated ? ["(more rows)"] : [])].join("\n");
  } finally {
    queries.close();
  }
}

async function readStart(data: Explorable, name: string): Promise<string> {
  const visible = data.files.filter((file) => !file.split("/").some((part) => /^\.[^.]/.test(part)));
  const root = await realpath(data.root);
  const path = await realpath(resolve(root, name)).catch(() => undefined);
  if (!path || !visible.some((file) => resolve(root, file) === path)) {
    return `Error: there is no such file. The files are: ${visible.join(", ")}`;
  }
  if ((await stat(path)).isDirectory()) return (await readdir(path)).sort().join("\n");
  const bytes = await buffer(createReadStream(path, { end: MAX_RESULT_LENGTH })).catch(() => undefined);
  if (!bytes) return "Error: that file cannot be read.";
  return bytes.includes(0) ? "Error: that file is not text." : new TextDecoder().decode(bytes);
}

async function python({ executor, workFolder, stage }: Sandbox, code: string, signal: AbortSignal): Promise<string> {
  const folder = join(workFolder, `explore-${randomUUID()}`);
  await mkdir(folder);
  try {
    const job = { code, trusted: false, mounts: await stage(folder), outputs: [], outFolder: folder };
    const { outcome, output } = await executor.run({ ...job, limits: { seconds: PYTHON_SECONDS }, signal });
    return outcome === "finished"
      ? output || "(nothing was printed)"
      : `Error (${outcome}):\n${output.slice(-MAX_RESULT_LENGTH / 2)}`;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export function explorationTools(data: Explorable): Tool[] {
  const { sandbox } = data;
  const bounded = async (result: Promise<string>) =>
    clip(await result, MAX_RESULT_LENGTH, `\n(cut at ${MAX_RESULT_LENGTH} characters)`);
  const tools: Tool[] = [
    {
      name: "sql",
      description: `Runs one DuckDB SELECT over the dataset's tables and shows up to ${MAX_ROWS} rows.`,
      argument: "sql",
      run: (sql) => bounded(query(data, sql)),
    },
    {
      name: "read_file",
      description: "Shows the start of one of the dataset's text files.",
      argument: "path",
      run: (path) => bounded(readStart(data, path)),
    },
  ];
  if (sandbox) {
    tools.push({
      name: "python",
      description: `Runs Python in a sandbox that has ${sandbox.contents}, and shows what it prints.`,
      argument: "code",
      run: (code, signal) => bounded(python(sandbox, code, signal)),
    });
  }
  return tools;
}
