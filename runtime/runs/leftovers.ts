// A killed process cannot remove its temporary files. So their names hold its process id, and a later command removes
// those whose process has gone.
import { createHash, randomBytes } from "node:crypto";
import { existsSync, lstatSync, readdirSync, readlinkSync, rmdirSync, unlinkSync } from "node:fs";
import { lstat, opendir, readdir, rm, unlink } from "node:fs/promises";
import { hostname } from "node:os";
import { join, resolve } from "node:path";

const NAMESPACE = "/proc/self/ns/pid";
const SMALL_TREE = { entries: 24, bytesEach: 1 << 18 };

/** Identifies this machine and container, since a process id means nothing outside them. */
const PLACE = createHash("sha256")
  .update(hostname() + (existsSync(NAMESPACE) ? readlinkSync(NAMESPACE) : ""))
  .digest("hex")
  .slice(0, 8);

const OWNER = new RegExp(`heldout-${PLACE}-(\\d+)-[0-9a-f]{8}(\\.partial)?$`);

const OWN_PREFIX = `heldout-${PLACE}-${process.pid}-`;

/** A new name for something that is of no use once this process has ended. */
export function temporaryName(): string {
  return OWN_PREFIX + randomBytes(4).toString("hex");
}

/** Whether any process, on any machine, gave this name. */
export function isTemporary(name: string): boolean {
  return /heldout-[0-9a-f]{8}-\d+-[0-9a-f]{8}(\.partial)?$/.test(name);
}

/** Whether a path lies under such a name of this process. */
export function isScratch(path: string): boolean {
  return path.includes(OWN_PREFIX);
}

/** Removes what dead processes of this user have left under such names. It never fails: tidiness is not worth a run. */
export async function removeLeftovers(folder: string, { recursive = false } = {}): Promise<void> {
  const entries = await readdir(folder, { recursive, withFileTypes: true }).catch(() => []);
  const abandoned = entries.filter(({ name }) => {
    const owner = OWNER.exec(name)?.[1];
    return owner !== undefined && !isRunning(Number(owner));
  });
  await Promise.allSettled(abandoned.map(({ parentPath, name }) => removeIfOurs(join(parentPath, name))));
}

async function removeIfOurs(path: string): Promise<void> {
  if ((await lstat(path)).uid === process.getuid?.()) await removeTree(path);
}

/** Removes a folder that a script may have written in. Node cannot, where that closed a folder or nested some too deeply. */
export async function removeTree(path: string): Promise<void> {
  if (removeIfSmall(path)) return;
  try {
    // Whatever this cannot remove is left to `rm`.
    await unlinkInTurn(path).catch(() => {});
    await rm(path, { recursive: true, force: true, maxRetries: 3 });
  } catch {
    const { execa } = await import("execa");
    await execa("chmod", ["-R", "u+rwx", resolve(path)], { reject: false });
    await execa("rm", ["-rf", resolve(path)]);
  }
}

/** `rm` starts on all of a folder's files at once, which takes 4 kB of memory for each. No link is followed. */
async function unlinkInTurn(folder: string): Promise<void> {
  if (!(await lstat(folder)).isDirectory()) return;
  for await (const entry of await opendir(folder))
    await (entry.isDirectory() ? unlinkInTurn : unlink)(join(folder, entry.name));
}

/**
 * Most scratch folders hold a few small files, and handing each call to a thread costs several times what the call does.
 * False where this has left anything, since more would hold up the process.
 */
function removeIfSmall(root: string): boolean {
  let left = SMALL_TREE.entries;
  function remove(path: string): boolean {
    const found = lstatSync(path, { throwIfNoEntry: false });
    if (!found) return true;
    if (--left < 0 || found.size > SMALL_TREE.bytesEach) return false;
    if (!found.isDirectory()) unlinkSync(path);
    else if (readdirSync(path).every((name) => remove(join(path, name)))) rmdirSync(path);
    else return false;
    return true;
  }
  try {
    return remove(root);
  } catch {
    return false;
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}
