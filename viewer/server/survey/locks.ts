import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path/posix";
import type { RunState } from "../../documents.ts";
import type { FolderReader } from "../folder-reader.ts";

const LOCKS_FILE = "/proc/locks";

/** Tells which runs are going. */
export interface Locks {
  isHeld(folder: string): boolean;
  stateOf(folder: string, finished: boolean): RunState;
}

/**
 * Asks the kernel, and never opens a lock file: trying the lock could turn away a run that is starting, and merely
 * closing the file would release a lock that this process holds. Devices are not compared, because on btrfs and
 * overlays the table and `stat` disagree about them.
 */
export function readLocks(reader: FolderReader): Locks {
  const known = existsSync(LOCKS_FILE);
  const table = known ? readFileSync(LOCKS_FILE, "utf8") : "";
  const inodes = new Set(Array.from(table.matchAll(/ WRITE +\S+ +\w+:\w+:(\d+) /g), ([, inode]) => Number(inode)));
  const isHeld = (folder: string) => inodes.size > 0 && inodes.has(reader.stat(join(folder, "run.lock"))?.ino ?? -1);
  return {
    isHeld,
    stateOf(folder, finished) {
      if (isHeld(folder)) return "running";
      if (finished) return "finished";
      return known ? "stopped" : "unfinished";
    },
  };
}
