import { constants } from "node:fs";
import { chmod, copyFile, mkdir, readdir, realpath, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { mapUntilFailure } from "../../runtime/abort.ts";
import { inputError } from "../../runtime/errors.ts";
import { isWithin } from "../../runtime/files.ts";
import { sum } from "../../runtime/statistics.ts";
import { linkFile } from "../split/stage.ts";
import type { Competition } from "./format.ts";

/** A larger public folder is shared with its source by hard links, where the two are on one disk. */
const MOST_COPIED_BYTES = 2 ** 30;
const OPEN_FILES = 16;
const NOT_CODE = /^\.|\.md$|leaderboard\.csv$|^(description|kernels)\.txt$/;

const rawFolders = (prepared: Competition) =>
  [prepared.root, dirname(prepared.public)].map((folder) => join(folder, "raw"));

/** The copy can be changed or replaced even if its source is read-only. */
export async function copyInto(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true });
  await copyFile(from, to, constants.COPYFILE_FICLONE);
  await chmod(to, 0o644);
}

export interface CopyOptions {
  followLinks?: boolean;
  signal?: AbortSignal;
}

interface PublicFile {
  name: string;
  /** With every link resolved. */
  source: string;
  bytes: number;
}

/** Copies the public folder, and nothing else, with files in the place of links. `secrets` are further private files. */
export async function copyPublic(prepared: Competition, secrets: string[], to: string, options: CopyOptions) {
  const files = await listPublic(prepared, secrets, options);
  const place = sum(files.map(({ bytes }) => bytes)) > MOST_COPIED_BYTES ? linkFile : copyInto;
  await mkdir(to, { recursive: true });
  await mapUntilFailure(files, OPEN_FILES, async ({ name, source }) => {
    options.signal?.throwIfAborted();
    await place(source, join(to, name));
  });
}

async function listPublic(prepared: Competition, secrets: string[], options: CopyOptions): Promise<PublicFile[]> {
  const top = await realpath(prepared.public);
  const hidden = [prepared.private, ...rawFolders(prepared), ...secrets];
  const kept = await Promise.all(hidden.map((path) => realpath(path).catch(() => path)));
  const files: PublicFile[] = [];

  async function visit(name: string, path: string, above: string[]): Promise<void> {
    options.signal?.throwIfAborted();
    const refuse = (code: string, problem: string, remedy = "Remove it, or put the file itself there.") =>
      inputError(code, `${join(prepared.public, name)} ${problem}.`, remedy);
    const source = await realpath(path).catch(() => {
      throw refuse("bad-link", "is a link that leads nowhere");
    });
    if (kept.some((secret) => isWithin(source, secret))) {
      throw refuse("private-in-public", `is or leads to ${source}, which contestants must not see`);
    }
    if (!isWithin(source, top) && !options.followLinks) {
      const remedy = "If contestants may see what it leads to, add --follow-links.";
      throw refuse("link-outside", `is a link to ${source}, outside the public folder`, remedy);
    }
    const found = await stat(source);
    if (found.isFile()) return void files.push({ name, source, bytes: found.size });
    if (!found.isDirectory()) throw refuse("not-a-file", "is a pipe or device");
    if (above.includes(source)) throw refuse("bad-link", "is a link to a folder that holds it");
    for (const inner of await readdir(source)) await visit(join(name, inner), join(source, inner), [...above, source]);
  }
  await visit("", top, []);
  return files;
}

/** A grader may import or read anything beside it. Of the folders there, only those with Python in them are taken. */
export async function copyCode(from: string, to: string, prepared: Competition): Promise<void> {
  const data = [dirname(prepared.public), prepared.public, prepared.private, ...rawFolders(prepared)];
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const path = join(from, entry.name);
    if (NOT_CODE.test(entry.name) || data.includes(path)) continue;
    if (entry.isDirectory()) {
      const isPackage = (await readdir(path)).some((name) => name.endsWith(".py"));
      if (isPackage) await copyCode(path, join(to, entry.name), prepared);
    } else if ((await stat(path).catch(() => undefined))?.isFile()) {
      await copyInto(path, join(to, entry.name));
    }
  }
}
