import { existsSync } from "node:fs";
import { mkdir, readdir, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { HeldoutError, messageOf, sharedInputError } from "../../runtime/errors.ts";
import { readJson, sha256, writeJson } from "../../runtime/files.ts";
import { lockFolder } from "../../runtime/runs/run-folder.ts";
import { sum } from "../../runtime/statistics.ts";
import { walk } from "../files/walk.ts";
import { LIMITS } from "../limits.ts";
import { type DownloadRecord, readRecord, writeRecord } from "./record.ts";
import type { Remote } from "./source.ts";

const LOCK_POLL_MS = 250;
const NAME_LENGTH = 60;

const pointerSchema = z.object({ format: z.literal(1), folder: z.string() });

/** One revision of a dataset in the cache. It appears by one rename and never changes. */
export interface Copy {
  path: string;
  record: DownloadRecord;
}

type Identity = Omit<DownloadRecord, "format" | "size">;
type Key = Pick<Remote, "endpoint" | "address">;

const digest = (value: unknown) => sha256(JSON.stringify(value)).slice(0, 16);

/** Holds an address's pointer to its copy, its lock and its unfinished download. */
function addressFolder(cache: string, { endpoint, address }: Key): string {
  return join(cache, ".addresses", digest([endpoint.href, address]));
}

function pathOf(cache: string, identity: Identity): string {
  const { name, origin, description, skipped } = identity;
  return join(cache, `${name.slice(0, NAME_LENGTH)}-${digest([origin, description, skipped])}`);
}

async function sizeOf(folder: string): Promise<DownloadRecord["size"]> {
  const { files } = await walk(folder, LIMITS);
  return { files: files.length, bytes: sum(files.map((file) => file.bytes)) };
}

/** A cached copy counts only if no file has been removed from it since. */
async function wholeCopyAt(path: string): Promise<Copy | undefined> {
  const record = await readRecord(path);
  if (record === undefined) return undefined;
  const { files, bytes } = await sizeOf(path);
  return files === record.size.files && bytes === record.size.bytes ? { path, record } : undefined;
}

/** The copy that an address led to last time. */
export async function recall(cache: string, key: Key): Promise<Copy | undefined> {
  const pointer = join(addressFolder(cache, key), "copy.json");
  return existsSync(pointer) ? wholeCopyAt(join(cache, (await readJson(pointer, pointerSchema)).folder)) : undefined;
}

export function remember(cache: string, key: Key, copy: Copy): Promise<void> {
  return writeJson(join(addressFolder(cache, key), "copy.json"), { format: 1, folder: basename(copy.path) });
}

/** The copy of this revision, by whichever address it came. */
export function findCopy(cache: string, identity: Identity): Promise<Copy | undefined> {
  return wholeCopyAt(pathOf(cache, identity));
}

/** Waits for any other command that is downloading from the same address. */
export async function lockAddress(cache: string, key: Key, signal?: AbortSignal): Promise<AsyncDisposable> {
  for (;;) {
    try {
      return await lockFolder(addressFolder(cache, key));
    } catch (error) {
      if (!(error instanceof HeldoutError) || error.code !== "run-in-use")
        throw sharedInputError("unwritable-cache", messageOf(error), "Choose another --cache.", error);
    }
    await sleep(LOCK_POLL_MS, undefined, { signal });
  }
}

/**
 * Folders for a download: `folder` keeps the whole files of an earlier try at the same revision, and `scratch` is
 * empty. Without a revision nothing tells that two tries met the same data, so nothing is kept.
 */
export async function openDownload(
  cache: string,
  key: Key,
  revision: string | undefined,
): Promise<{ folder: string; scratch: string }> {
  const home = join(addressFolder(cache, key), "unfinished");
  const [folder, scratch] = [join(home, digest(revision ?? null)), join(home, "scratch")];
  for (const entry of existsSync(home) ? await readdir(home) : []) {
    if (revision === undefined || entry !== basename(folder)) await rm(join(home, entry), { recursive: true });
  }
  for (const path of [folder, scratch]) await mkdir(path, { recursive: true });
  return { folder, scratch };
}

/** Makes a copy of a folder that holds all of a dataset's files. */
export async function store(cache: string, folder: string, identity: Identity): Promise<Copy> {
  const path = pathOf(cache, identity);
  const record: DownloadRecord = { format: 1, ...identity, size: await sizeOf(folder) };
  await writeRecord(folder, record);
  if (existsSync(path) && !(await wholeCopyAt(path))) await rm(path, { recursive: true, force: true });
  await rename(folder, path).catch((error: unknown) => {
    // Another address may have led to the same copy meanwhile.
    if (!existsSync(path)) throw error;
  });
  return { path, record };
}

/** Removes what is left of a download. */
export function closeDownload(cache: string, key: Key): Promise<void> {
  return rm(join(addressFolder(cache, key), "unfinished"), { recursive: true, force: true });
}
