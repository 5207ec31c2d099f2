// Where scripts' working folders are made.
import { accessSync, constants, statfsSync } from "node:fs";
import { tmpdir } from "node:os";

const TMPFS = 0x01021994;
const ON_DISK = "/var/tmp";
const LEAST_DISK_MB = 1024;

/** The temporary folder, unless it is a /tmp that the system keeps in memory. A TMPDIR that is set is obeyed. */
export function scratchRoot(): string {
  try {
    if (tmpdir() !== "/tmp" || statfsSync("/tmp").type !== TMPFS) return tmpdir();
    accessSync(ON_DISK, constants.W_OK);
    return ON_DISK;
  } catch {
    return tmpdir();
  }
}

/** The workers share half of the free space, in whole gigabytes, so that contestants are not told different limits. */
export function defaultDiskMb(workers: number): number {
  const { bavail, bsize } = statfsSync(scratchRoot());
  return Math.max(LEAST_DISK_MB, 1024 * Math.floor((bavail * bsize) / 2 ** 30 / 2 / workers));
}
