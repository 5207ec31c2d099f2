// Makes files survive a power cut. A file is safe once its bytes, its name and the names of the folders above it are.
import { lstat, open, readdir, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { mapUntilFailure } from "./abort.ts";
import { isScratch } from "./runs/leftovers.ts";

/** Flushes that wait at the same time share one commit of the file system's journal. */
const OPEN_FILES = 32;
/** Beyond this, as with a task's media, it is several times faster to flush the whole file system at once. */
const MANY_FILES = 500;
const MS_PER_FILE = 1;
/** Some file systems cannot flush a folder, and a folder above the user's own may be closed to them. */
const CANNOT_FLUSH = ["EINVAL", "ENOTSUP", "EROFS", "EACCES", "EPERM", "EISDIR"];

/** The folders whose own names this process has flushed. One that is removed and made again counts as another. */
const anchored = new Set<string>();

async function flushOne(path: string): Promise<void> {
  try {
    await using handle = await open(path);
    await handle.sync();
  } catch (error) {
    if (!CANNOT_FLUSH.includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}

/** Flushes the names in a folder, and the way to it. */
export async function flushFolder(folder: string): Promise<void> {
  if (!isScratch(folder)) await Promise.all([flushOne(folder), anchor(resolve(folder))]);
}

async function anchor(folder: string): Promise<void> {
  const { ino, birthtimeNs } = await stat(folder, { bigint: true });
  const [parent, identity] = [dirname(folder), `${ino} ${birthtimeNs} ${folder}`];
  if (parent === folder || anchored.has(identity)) return;
  await Promise.all([flushOne(parent), anchor(parent)]);
  anchored.add(identity);
}

/** Flushes a file's bytes, or all that a folder holds. Links and pipes are not opened. */
export async function flushContents(path: string): Promise<void> {
  const found = await lstat(path);
  if (found.isFile()) return flushOne(path);
  if (!found.isDirectory()) return;
  const entries = await readdir(path, { recursive: true, withFileTypes: true });
  const inside = entries.filter((entry) => entry.isFile() || entry.isDirectory());
  if (inside.length > MANY_FILES && (await flushFileSystem(path, inside.length * MS_PER_FILE))) return;
  await mapUntilFailure([...inside.map(({ parentPath, name }) => join(parentPath, name)), path], OPEN_FILES, flushOne);
}

/** False where there is no such command, or where other programs have so much to flush that it is no shortcut. */
async function flushFileSystem(path: string, timeout: number): Promise<boolean> {
  if (process.platform !== "linux") return false;
  const { execa } = await import("execa");
  return !(await execa("sync", ["-f", resolve(path)], { timeout, reject: false })).failed;
}
