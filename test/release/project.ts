import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { extract } from "tar";
import { tempFolder } from "../support/folders.ts";
import { ROLES } from "./model.ts";

export const ARCHIVE = join(import.meta.dirname, "stored.tar.gz");
export const MADE_IN = "/srv/heldout-release";

/** The release's shapes are deliberately not today's types, which may change with the code. */
export type Json = ReturnType<typeof JSON.parse>;

export const readJson = async (path: string): Promise<Json> => JSON.parse(await readFile(path, "utf8"));

/**
 * Unpacks the release's folders as if it had made them here, with its model at `baseUrl`. The release stores absolute
 * paths and the model's address, so both are replaced in its JSON files. Nothing else in any file is touched.
 */
export async function unpack(baseUrl?: string) {
  const root = await tempFolder();
  await extract({ file: ARCHIVE, cwd: root, preserveOwner: false });
  const madeWith: string = (await readJson(join(root, "printed.json"))).baseUrl;
  const hostOf = (url = madeWith) => new URL(url).host;
  for (const name of await readdir(root, { recursive: true })) {
    if (!name.endsWith(".json")) continue;
    const text = await readFile(join(root, name), "utf8");
    const moved = text.replaceAll(MADE_IN, root).replaceAll(hostOf(), hostOf(baseUrl));
    if (moved !== text) await writeFile(join(root, name), moved);
  }
  const at = (...path: string[]) => join(root, "project", ...path);
  for (const out of ["tasks", "paused-tasks"]) await renameRuns(at(out, ".heldout"), root);
  return { at, printed: await readJson(join(root, "printed.json")) };
}

/**
 * The release names a dataset's run, and the ledger, after a hash that covers the dataset's absolute path, so
 * `generate` on a moved dataset starts afresh. This gives them the names that the release would have given them here.
 */
async function renameRuns(work: string, root: string): Promise<void> {
  const hash = (text: string, length: number) => createHash("sha256").update(text).digest("hex").slice(0, length);
  async function move(nameFor: (identity: string) => string, identity: unknown): Promise<void> {
    const here = JSON.stringify(identity);
    const stored = join(work, nameFor(here.replaceAll(root, MADE_IN)));
    if (!existsSync(stored)) throw new Error(`The release stored no ${stored}.`);
    await rename(stored, join(work, nameFor(here)));
  }
  for (const run of await readdir(join(work, "runs"))) {
    const { settings } = await readJson(join(work, "runs", run, "run.json"));
    await move((identity) => join("runs", hash(identity, 12)), settings);
  }
  const dataset = join(dirname(work), "../data/kiosk.csv");
  await move((identity) => `spending-${hash(identity, 8)}.jsonl`, [[dataset], [...Object.values(ROLES), "builtin"]]);
}

/** The documents that the viewer's app can reach from its home page, by path. An arena's matches are left out. */
export async function documentsAt(url: string): Promise<Record<string, Json>> {
  const documents: Record<string, Json> = {};
  async function read(path: string): Promise<Json> {
    const reply = await fetch(new URL(`data/${path}.json`, url));
    if (!reply.ok) throw new Error(`The viewer answered ${reply.status} for ${path}.`);
    documents[path] = await reply.json();
    return documents[path];
  }
  const { factories, arenas, searches } = await read("home");
  for (const { id } of factories) for (const task of (await read(`factory/${id}`)).tasks) await read(`task/${task.id}`);
  for (const { id } of arenas) await read(`arena/${id}`);
  for (const { id } of searches)
    for (const { index } of (await read(`search/${id}`)).nodes) await read(`node/${id}/${index}`);
  return documents;
}
